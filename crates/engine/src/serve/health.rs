//! Whether the service is well, and if not, why.

use std::time::Duration;

use mannerly_policy::{MINUTE, Note, SECOND, words};
use serde::Serialize;
use utoipa::ToSchema;

/// Longer than a frozen node can keep a lock, which the others get over by themselves.
const HANGING_WRITE: Duration = SECOND.saturating_mul(10);
const STALLED_CHECKS: Duration = MINUTE;

/// The service is well.
#[derive(Debug, Serialize, ToSchema)]
pub struct Health {
    /// Always `ok`.
    status: &'static str,
}

pub(super) struct VitalSigns {
    pub can_read: bool,
    pub longest_pending_write: Duration,
    pub checks_stalled_for: Duration,
    pub failing_jobs: Vec<&'static str>,
}

impl VitalSigns {
    pub fn judge(&self) -> Result<Health, Note> {
        if !self.can_read {
            let message = "the database does not answer; the service waits for it";
            return Err(Note::new("database_unavailable", message));
        }
        if self.longest_pending_write >= HANGING_WRITE {
            let message = format!(
                "a write to the database has hung for over {}; look for another program that \
                 holds a lock, or a disk or replica that does not answer",
                words::duration(HANGING_WRITE)
            );
            return Err(Note::new("writes_hanging", message));
        }
        if !self.failing_jobs.is_empty() {
            let jobs = self.failing_jobs.join(", ");
            let message = format!("these jobs failed, and are tried again: {jobs}");
            return Err(Note::new("jobs_failing", message));
        }
        if self.checks_stalled_for >= STALLED_CHECKS {
            let message = format!(
                "feeds are due, and no check has moved for over {}; look at the load of this \
                 machine and of the database, or restart the service",
                words::duration(STALLED_CHECKS)
            );
            return Err(Note::new("checks_stalled", message));
        }
        Ok(Health { status: "ok" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_that_stand_still_for_a_minute_are_a_fault() {
        let fault = |checks_stalled_for| {
            let signs = VitalSigns {
                can_read: true,
                longest_pending_write: Duration::ZERO,
                checks_stalled_for,
                failing_jobs: Vec::new(),
            };
            signs.judge().err().map(|note| note.code.to_string())
        };
        assert_eq!(fault(MINUTE - SECOND), None);
        assert_eq!(fault(MINUTE).as_deref(), Some("checks_stalled"));
    }
}
