//! A URL's record of refusals and failures, which it carries from one attempt to the next.

use std::sync::Arc;

use super::Symptom;
use crate::Time;

/// What the governor needs to know of a URL.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RequestState {
    pub host: Arc<str>,
    pub reputation: Reputation,
    /// How often this run has had the URL refused, and the number of the latest such request.
    pub refusals: u32,
    pub(super) last_refusal: Option<u64>,
    pub(super) failure: Option<UrlFailure>,
}

/// What was known of a URL before it was queued.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reputation {
    #[default]
    Unknown,
    /// It failed in an earlier run, so failing again says nothing about its site.
    Failing,
    /// It worked in this run, and is asked again as a control: to see if the site still answers.
    Control,
}

impl RequestState {
    /// A URL that has not been requested yet.
    pub fn to(host: impl Into<Arc<str>>) -> Self {
        Self { host: host.into(), ..Self::default() }
    }

    pub(super) fn is_fresh(&self) -> bool {
        self.refusals == 0 && self.failure.is_none()
    }
}

/// How a request started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Start {
    pub at: Time,
    /// Counted among all of the site's requests.
    pub number: u64,
    /// How many requests were in flight, itself included.
    pub concurrency: u32,
    pub isolation: Isolation,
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

/// A URL's suspect results so far.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct UrlFailure {
    pub symptom: Symptom,
    /// The start and the end of the latest request.
    pub start: Start,
    pub ended: Time,
    /// How many results the site had given by then.
    pub position: u64,
    pub first_number: u64,
    pub count: u32,
    /// How many of them came in solo retries.
    pub solo_retries: u32,
    /// How often the site had been found at fault before these.
    pub site_faults: u32,
}

/// Sends a URL back to its [queue](super::RunQueue::take_back).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Requeue {
    pub retry: Retry,
    /// The URL's record, with this result added.
    pub(super) request: RequestState,
}

impl Requeue {
    /// The result's symptom. `None` for an outright refusal.
    pub fn symptom(&self) -> Option<Symptom> {
        let failure = self.request.failure?;
        let is_latest = self.request.last_refusal.is_none_or(|last| failure.start.number >= last);
        is_latest.then_some(failure.symptom)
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
