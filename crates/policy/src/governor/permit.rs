//! What passes between the governor and those who make requests.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Symptom;
use super::request::{RequestState, Start};
use super::spacing::{RunSpacer, Spacer};
use crate::Time;

/// One of the runs that share a governor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId(pub(super) u64);

/// Permission for one request, starting now.
#[derive(Debug)]
#[must_use = "a permit holds a connection until it goes to `on_response` or `give_back`"]
pub struct SitePermit {
    pub(super) run: RunId,
    pub(super) limits: Arc<super::RunLimits>,
    pub(super) request: RequestState,
    pub(super) start: Start,
    /// How many bursts of refusals the site had sent by then.
    pub(super) bursts: u64,
    /// Whether it would have gone sooner if it could, so that its answer tests the pace.
    pub(super) tests_pace: bool,
    /// Put back if the request is never sent.
    pub(super) site_spacer_before: Spacer,
    pub(super) run_spacer_before: RunSpacer,
}

impl SitePermit {
    pub fn request(&self) -> &RequestState {
        &self.request
    }
}

/// Why there is no permit yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PermitWait {
    /// When to ask again, unless the governor changes first. `None`: only a change will help.
    pub until: Option<Time>,
    pub reason: WaitReason,
}

/// A stored pause has one of the reasons that have a serde name.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum WaitReason {
    /// The site refused a request.
    #[default]
    #[serde(rename = "refusal")]
    Refused,
    /// Several requests failed, and it is not yet known why.
    #[serde(rename = "failures")]
    Failures,
    /// This host asked for a long pause, which the site's other hosts need not keep.
    HostRefused,
    /// The quota that the server announced is used up.
    #[serde(rename = "quota")]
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

/// A server's announcement that it accepts `remaining` more requests until `reset` has passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quota {
    pub remaining: u64,
    pub reset: Duration,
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
