use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use mannerly_policy::{Site, Time};
use mannerly_store::checks::{Check, Outcome};
use parking_lot::Mutex;
use serde::Serialize;

/// Checks by their outcome.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub updated: u64,
    pub unchanged: u64,
    pub not_modified: u64,
    pub pushed: u64,
    pub failed: u64,
    pub rate_limited: u64,
    pub disallowed: u64,
    pub new_entries: u64,
    /// How long after their due times the checks began, added up.
    #[serde(skip)]
    pub lateness: Duration,
}

impl Tally {
    pub(crate) fn count(&mut self, check: &Check, lateness: Duration) {
        *match check.outcome {
            Outcome::Updated => &mut self.updated,
            Outcome::Unchanged => &mut self.unchanged,
            Outcome::NotModified => &mut self.not_modified,
            Outcome::Pushed => &mut self.pushed,
            Outcome::Failed => &mut self.failed,
            Outcome::RateLimited => &mut self.rate_limited,
            Outcome::Disallowed => &mut self.disallowed,
        } += 1;
        self.new_entries += u64::from(check.new_entries);
        self.lateness = self.lateness.saturating_add(lateness);
    }

    pub fn by_outcome(&self) -> [(Outcome, u64); 7] {
        [
            (Outcome::Updated, self.updated),
            (Outcome::Unchanged, self.unchanged),
            (Outcome::NotModified, self.not_modified),
            (Outcome::Pushed, self.pushed),
            (Outcome::Failed, self.failed),
            (Outcome::RateLimited, self.rate_limited),
            (Outcome::Disallowed, self.disallowed),
        ]
    }

    pub fn checks(&self) -> u64 {
        self.by_outcome().iter().map(|(_, count)| count).sum()
    }
}

/// How far a poll has come. Clones see the same figures.
#[derive(Debug, Clone, Default)]
pub struct Progress(Arc<Mutex<Figures>>);

#[derive(Debug, Default)]
struct Figures {
    due: u64,
    tally: Tally,
    paused: BTreeMap<Site, Time>,
}

impl Progress {
    /// How many feeds were due at the start.
    pub fn due(&self) -> u64 {
        self.0.lock().due
    }

    pub fn tally(&self) -> Tally {
        self.0.lock().tally
    }

    /// The sites that are being waited for, and until when.
    pub fn paused(&self, now: Time) -> Vec<(Site, Time)> {
        let figures = self.0.lock();
        let paused = figures.paused.iter().filter(|&(_, &until)| until > now);
        paused.map(|(site, &until)| (site.clone(), until)).collect()
    }

    pub(super) fn set_due(&self, due: u64) {
        self.0.lock().due = due;
    }

    pub(super) fn count(&self, check: &Check, lateness: Duration) {
        self.0.lock().tally.count(check, lateness);
    }

    pub(super) fn set_pause(&self, site: &Site, until: Option<Time>) {
        let paused = &mut self.0.lock().paused;
        match until {
            Some(until) => paused.insert(site.clone(), until),
            None => paused.remove(site),
        };
    }
}
