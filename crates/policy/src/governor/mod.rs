//! One site's governor: when a request may start, and what a refusal changes.
//!
//! Each run [joins](Governor::join), asks for a [permit](Governor::poll_permit) before every
//! request and hands it in [with the verdict](Governor::on_response). A run with many URLs keeps
//! them in a [`RunQueue`], which does the asking and knows which URL should go next.
//!
//! | file | decides |
//! |---|---|
//! | `admission` | whether a request may start now |
//! | `responses` | what an answer or a refusal changes |
//! | `pauses` | when the site is paused, and for how long; start at `pause_after_refusal` |
//! | `diagnosis`, `suspects` | whether a symptom is a limit, an outage or the URL's fault |
//! | `pace` | the rate that the site accepts |
//! | `quota`, `congestion`, `opening` | limits without a refusal: announced, measured or cautious |
//! | `run` | a run's connections, and when it gives up |

mod admission;
mod congestion;
mod diagnosis;
mod handover;
mod identical_pages;
mod limits;
mod memory;
mod opening;
mod pace;
mod pauses;
mod permit;
mod queue;
mod quota;
mod request;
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
pub use diagnosis::RECENT;
pub use identical_pages::IdenticalPages;
pub use limits::{RunLimits, SiteSettings, Work};
pub use memory::Memory;
pub use permit::{GiveUp, PermitWait, Quota, RunId, SitePermit, Verdict, WaitReason};
pub use queue::{QueueEntry, QueueStep, RunQueue};
pub use request::{Reputation, RequestState, Requeue, Retry};
pub use status::{Observations, SiteStatus};
pub use symptom::{Fingerprint, Symptom};

use crate::Time;

#[derive(Debug, Default)]
pub struct Governor {
    settings: SiteSettings,
    memory: Memory,
    memory_changed: bool,
    runs: BTreeMap<RunId, run::RunState>,
    joined: u64,
    quota: quota::QuotaTracker,
    pacer: pace::Pacer,
    opening: opening::Opening,
    congestion: congestion::Congestion,
    diagnosis: diagnosis::Diagnosis,

    /// How many requests have started, and so the number of the latest.
    started: u64,
    last_start: Option<Time>,
    spacer: spacing::Spacer,
    in_flight: u32,
    /// Whether the request in flight must stay alone.
    in_solo_retry: bool,
    answers_in_a_row: u64,

    /// How many bursts there have been. A permit from before the latest is revoked.
    bursts: u64,
    burst: Burst,
    /// While there are any, requests go alone.
    unanswered_bursts: u32,
    total_refusals: u64,

    /// Since the latest test began: failures, and URLs that used all their attempts.
    outage_failures: u32,
    outage_lost_urls: u32,
    /// How the site last failed until it came back, and for how long.
    last_outage: Option<(Symptom, Duration)>,
}

/// The refusals of the requests that were in flight together.
#[derive(Debug, Default)]
struct Burst {
    refusals: u32,
    has_halved_connections: bool,
    /// Whether it came as a symptom, and did not say that it was a refusal.
    is_silent: bool,
}

impl Governor {
    pub fn new(settings: SiteSettings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Changes the site's lasting settings, also for runs under way.
    pub fn set_settings(&mut self, settings: SiteSettings) {
        self.settings = settings;
    }

    /// Begins a run, with all of its connections.
    pub fn join(&mut self, limits: RunLimits) -> RunId {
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

    /// Changes [`RunLimits::delay`] for a run under way.
    pub fn set_delay(&mut self, run: RunId, delay: Duration) {
        if let Some(run) = self.runs.get_mut(&run) {
            Arc::make_mut(&mut run.limits).delay = delay;
        }
    }

    /// Reopens a run that gave up over refusals. Its counts stay, so one more ends it again.
    pub fn try_once_more(&mut self, run: RunId) {
        if let Some(run) = self.runs.get_mut(&run) {
            run.gave_up.take_if(|why| *why == GiveUp::Refused);
        }
    }
}
