//! What passes between the governor and those who make requests.

use std::sync::Arc;
use std::time::Duration;

use super::Symptom;
use super::diagnosis::UrlFailure;
use super::spacing::{RunSpacer, Spacer};
use crate::Time;

/// One of the runs that share a governor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId(pub(super) u64);

/// What the governor needs to know of a URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    pub host: Arc<str>,
    pub reputation: Reputation,
    /// How often this run has had the URL refused, and the number of the latest such request.
    pub refusals: u32,
    pub(super) last_refusal: Option<u64>,
    pub(super) failure: Option<UrlFailure>,
}

/// What was known of a URL before it was queued.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reputation {
    Unknown,
    /// It failed in an earlier run, so failing again is no news of its site.
    Failing,
    /// It worked in this run, and is asked again as a control: to see if the site still answers.
    Control,
}

impl Request {
    /// A URL that has not been requested yet.
    pub fn to(host: impl Into<Arc<str>>) -> Self {
        Self {
            host: host.into(),
            reputation: Reputation::Unknown,
            refusals: 0,
            last_refusal: None,
            failure: None,
        }
    }

    pub(super) fn is_fresh(&self) -> bool {
        self.refusals == 0 && self.failure.is_none()
    }
}

/// Leave for one request, starting now.
#[derive(Debug)]
#[must_use = "a permit holds a connection until it goes to `on_response` or `give_back`"]
pub struct Permit {
    pub(super) run: RunId,
    pub(super) limits: Arc<super::Limits>,
    pub(super) request: Request,
    pub(super) started: Time,
    /// How many bursts of refusals the site had sent by then.
    pub(super) bursts: u64,
    /// Its place among all of the site's requests, and how many were in flight with it.
    pub(super) number: u64,
    pub(super) concurrency: u32,
    pub(super) isolation: Isolation,
    /// Whether it would have gone sooner if it could, so that its answer tests the pace.
    pub(super) tests_pace: bool,
    /// The site's spacing and the run's as they stood before.
    pub(super) spacing_before: (Spacer, RunSpacer),
}

/// Whether other requests could have caused a request's failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Isolation {
    None,
    /// Alone, after a pause.
    AfterPause,
    /// Alone, after an answer and a silence.
    SoloRetry,
}

impl Permit {
    pub fn run(&self) -> RunId {
        self.run
    }

    pub fn request(&self) -> &Request {
        &self.request
    }
}

/// Why there is no permit yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wait {
    /// When to ask again, unless the governor changes first. `None`: only a change will help.
    pub until: Option<Time>,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    /// The site refused a request.
    Refused,
    /// Several requests failed, and it is not yet known why.
    Failures,
    /// This host asked for a long pause, which the site's other hosts need not keep.
    HostRefused,
    /// The quota that the server announced is used up.
    Quota,
    /// The site made its feed checks give up, and they rest.
    Resting,
    /// Requests are spaced: by the measured pace, a maximum rate or a crawl delay.
    Pace,
    /// Every connection is in use.
    Busy,
    /// Another run goes first.
    Turn,
    /// The site answers nothing. The run gets no more permits.
    GaveUp,
}

/// How a request ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// A response that is neither a refusal nor suspect. It is not `firsthand` if it came from a
    /// cache or by another route, and so does not show that the server answers us.
    Answer { quota: Option<Quota>, firsthand: bool },
    /// The server says that it limits us.
    Refusal { retry_after: Option<Duration>, quota: Option<Quota> },
    /// A failure that may not be the URL's fault.
    Suspect(Symptom),
    /// A failure that says nothing of the site.
    Inconclusive,
}

impl Verdict {
    pub const ANSWER: Self = Self::Answer { quota: None, firsthand: true };
    pub const REFUSAL: Self = Self::Refusal { retry_after: None, quota: None };

    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Refusal { .. })
    }
}

/// A server's word that it accepts `remaining` more requests until `reset` has passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quota {
    pub remaining: u64,
    pub reset: Duration,
}

/// Sends a URL back to its [queue](super::Queue::take_back).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setback {
    pub retry: Retry,
    /// With what this request has added to it.
    pub(super) request: Request,
}

impl Setback {
    /// What the result came as, unless it said that it was a refusal.
    pub fn symptom(&self) -> Option<Symptom> {
        let Request { failure, last_refusal, .. } = self.request;
        let is_latest =
            |failure: &UrlFailure| last_refusal.is_none_or(|last| failure.number >= last);
        failure.filter(is_latest).map(|failure| failure.symptom)
    }
}

/// What becomes of a URL that was refused, or whose result is suspect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    At(Time),
    /// It has used its attempts, or would wait longer than its run can: it is rate limited.
    Never,
    /// That depends on what the site does next.
    Undecided,
}

/// Why a run gets no more permits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GiveUp {
    /// The site refuses everything.
    Refused,
    /// Every request fails, also those that worked before.
    Down(Symptom),
    /// The same, ever since the site refused us.
    Banned(Symptom),
}
