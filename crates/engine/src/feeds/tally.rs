use std::time::Duration;

use mannerly_store::checks::{Check, Outcome};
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
            Outcome::Updated => &mut self.updated,
            Outcome::Unchanged => &mut self.unchanged,
            Outcome::NotModified => &mut self.not_modified,
            Outcome::Pushed => &mut self.pushed,
            Outcome::Failed => &mut self.failed,
            Outcome::RateLimited => &mut self.rate_limited,
            Outcome::Disallowed => &mut self.disallowed,
        };
        *count += 1;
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
