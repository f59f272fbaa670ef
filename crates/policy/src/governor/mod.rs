//! One site's governor: when a request may start, and what a refusal changes.
//!
//! Each run [joins](Governor::join), asks for a [permit](Governor::poll_permit) before every
//! request and hands it in [with the verdict](Governor::on_response). A run with many URLs keeps
//! them in a [`Queue`], which does the asking and knows which URL should go next.

mod admission;
mod congestion;
mod diagnosis;
mod handover;
mod identical_pages;
mod limits;
mod memory;
mod opening;
mod pace;
mod pause_list;
mod permit;
mod queue;
mod quota;
mod responses;
mod run;
#[cfg(test)]
mod simulation;
mod spacing;
mod status;
mod suspects;
mod symptom;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use congestion::Capacity;
pub use diagnosis::LATELY;
pub use identical_pages::Lookalikes;
pub use limits::{Limits, Settings, Work};
pub use memory::Memory;
pub use permit::{
    GiveUp, Permit, Quota, Reason, Reputation, Request, Retry, RunId, Setback, Verdict, Wait,
};
pub use queue::{Entry, Queue, Step};
pub use status::{Observations, Status};
pub use symptom::{Fingerprint, Symptom};

use crate::Time;

#[derive(Debug, Default)]
pub struct Governor {
    settings: Settings,
    memory: Memory,
    memory_changed: bool,
    runs: BTreeMap<RunId, run::RunState>,
    joined: u64,
    quota: quota::QuotaTracker,
    pacer: pace::Pacer,
    opening: opening::Opening,
    congestion: congestion::Congestion,
    diagnosis: diagnosis::Diagnosis,

    started: u64,
    last_start: Option<Time>,
    spacer: spacing::Spacer,
    in_flight: u32,
    /// Whether the request in flight must stay alone.
    in_solo_retry: bool,
    answers_in_a_row: u64,

    bursts: u64,
    burst: responses::Burst,
    /// While there are any, requests go alone.
    unanswered_bursts: u32,
    total_refusals: u64,

    /// Since the site was last put to the test: failures, and URLs that used all their attempts.
    outage_failures: u32,
    outage_lost_urls: u32,
    /// How the site last failed until it came back, and for how long.
    last_outage: Option<(Symptom, Duration)>,
}

impl Governor {
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Changes the site's lasting settings, also for runs under way.
    pub fn set_settings(&mut self, settings: Settings) {
        self.settings = settings;
    }

    /// Begins a run, with all of its connections.
    pub fn join(&mut self, limits: Limits) -> RunId {
        if self.runs.is_empty() {
            self.opening.restart(Duration::ZERO);
        }
        self.joined += 1;
        let id = RunId(self.joined);
        self.runs.insert(id, run::RunState::new(limits));
        id
    }

    /// Ends a run. Its permits that are still out must come back all the same.
    pub fn leave(&mut self, run: RunId) {
        self.runs.remove(&run);
        if self.runs.is_empty() {
            self.diagnosis.end_test();
            self.last_outage = None;
        }
    }

    /// Changes [`Limits::delay`] for a run under way.
    pub fn set_delay(&mut self, run: RunId, delay: Duration) {
        if let Some(run) = self.runs.get_mut(&run) {
            Arc::make_mut(&mut run.limits).delay = delay;
        }
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The memory, if there is news in it since the last call: the cue to store it.
    pub fn take_changed_memory(&mut self) -> Option<Memory> {
        std::mem::take(&mut self.memory_changed).then(|| self.memory.clone())
    }

    /// When the server last answered. That is not worth storing, but it should outlast a governor
    /// by [`LATELY`]: a failure soon after an answer may be a limiter's.
    pub fn answered_at(&self) -> Option<Time> {
        self.diagnosis.answered_at
    }

    pub fn recall_answer(&mut self, at: Time) {
        self.diagnosis.answered_at = self.diagnosis.answered_at.max(Some(at));
    }

    /// Takes in a stored memory, from before a restart or from another process.
    pub fn merge(&mut self, stored: &Memory, now: Time) {
        let known = self.memory.pauses.last_end();
        self.memory.merge(stored, now);
        self.spacer.follow(stored.last_request.map(|last| last.at));
        if let Some((pace, measured_at)) = self.memory.recent_pace(now) {
            self.pacer.recall(pace, measured_at, self.memory.was_banned_lately(now));
        }
        if self.memory.pauses.last_end() > known {
            // The refusal was another's, but the first request after it goes alone here too.
            self.bursts += 1;
            self.unanswered_bursts = self.unanswered_bursts.max(1);
        }
    }
}
