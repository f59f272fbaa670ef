//! Whether the service is well, and if not, why.

use std::time::Duration;

use mannerly_policy::{Note, SECOND, words};
use serde::Serialize;
use utoipa::ToSchema;

/// Longer than a frozen node can keep a lock, which the others get over by themselves.
const HANGING_WRITE: Duration = SECOND.saturating_mul(10);

/// The service is well.
#[derive(Debug, Serialize, ToSchema)]
pub struct Health {
    /// Always `ok`.
    status: &'static str,
}

pub(super) struct VitalSigns {
    pub can_read: bool,
    pub longest_pending_write: Duration,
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
        Ok(Health { status: "ok" })
    }
}
