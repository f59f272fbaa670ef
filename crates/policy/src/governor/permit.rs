//! What passes between the governor and those who make requests.

use std::sync::Arc;
use std::time::Duration;

use super::beat::{Beat, Spacing};
use crate::Time;

/// One of the runs that share a governor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId(pub(super) u64);

/// What the governor needs to know of a URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    pub host: Arc<str>,
    /// How often this run has had the URL refused.
    pub refusals: u32,
}

impl Request {
    /// A URL that has not been refused.
    pub fn to(host: impl Into<Arc<str>>) -> Self {
        Self { host: host.into(), refusals: 0 }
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
    pub(super) width: u32,
    /// Whether it would have gone sooner if it could, so that its answer tests the pace.
    pub(super) pressing: bool,
    /// The site's spacing and the run's as they stood before.
    pub(super) spacing_before: (Beat, Spacing),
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
    /// Any response that is not a refusal.
    Answer { quota: Option<Quota> },
    /// A 429, or a 503 with Retry-After.
    Refusal { retry_after: Option<Duration>, quota: Option<Quota> },
    /// A timeout or a connection error, which says nothing of a limit.
    NoResponse,
}

impl Verdict {
    pub const ANSWER: Self = Self::Answer { quota: None };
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

/// What becomes of a URL that was refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    At(Time),
    /// It has used its attempts, or would wait longer than its run can: it is rate limited.
    Never,
}
