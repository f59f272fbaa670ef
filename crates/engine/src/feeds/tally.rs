use std::time::Duration;

use mannerly_store::checks::{Check, CheckOutcome};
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
        let count = match check.outcome {
            CheckOutcome::Updated => &mut self.updated,
            CheckOutcome::Unchanged => &mut self.unchanged,
            CheckOutcome::NotModified => &mut self.not_modified,
            CheckOutcome::Pushed => &mut self.pushed,
            CheckOutcome::Failed => &mut self.failed,
            CheckOutcome::RateLimited => &mut self.rate_limited,
            CheckOutcome::Disallowed => &mut self.disallowed,
        };
        *count += 1;
        self.new_entries += u64::from(check.new_entries);
        self.lateness = self.lateness.saturating_add(lateness);
    }

    pub fn by_outcome(&self) -> [(CheckOutcome, u64); 7] {
        [
            (CheckOutcome::Updated, self.updated),
            (CheckOutcome::Unchanged, self.unchanged),
            (CheckOutcome::NotModified, self.not_modified),
            (CheckOutcome::Pushed, self.pushed),
            (CheckOutcome::Failed, self.failed),
            (CheckOutcome::RateLimited, self.rate_limited),
            (CheckOutcome::Disallowed, self.disallowed),
        ]
    }

    pub fn checks(&self) -> u64 {
        self.by_outcome().iter().map(|(_, count)| count).sum()
    }
}
