use std::collections::BTreeMap;
use std::time::Duration;

use mannerly_policy::{Note, Time};
use mannerly_store::{Tx, events};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::time::timeout;
use utoipa::ToSchema;

use super::Service;

const DATABASE_PATIENCE: Duration = Duration::from_secs(3);

/// The service is well.
#[derive(Debug, Serialize, ToSchema)]
pub struct Health {
    /// Always `ok`.
    status: &'static str,
}

/// For each background job that failed, when it will have shown that it works again.
#[derive(Default)]
pub(super) struct Troubles(Mutex<BTreeMap<&'static str, Time>>);

impl Troubles {
    pub(super) fn record(&self, job: &'static str, until: Time) {
        self.0.lock().insert(job, until);
    }

    fn current(&self, now: Time) -> Vec<&'static str> {
        let failures = self.0.lock();
        let recent = failures.iter().filter(|(_, until)| now < **until);
        recent.map(|(job, _)| *job).collect()
    }
}

impl Service {
    /// Anyone may ask, so the cause of a trouble is left to the log.
    pub async fn health(&self) -> Result<Health, Note> {
        if self.probe(events::latest).await.is_none() {
            let message = "the database does not answer; the service waits for it";
            return Err(Note::new("database_unavailable", message));
        }
        let failing = self.0.troubles.current(self.engine().now());
        if !failing.is_empty() {
            let message = format!("these jobs failed, and are tried again: {}", failing.join(", "));
            return Err(Note::new("jobs_failing", message));
        }
        Ok(Health { status: "ok" })
    }

    /// A read that does not wait long for a database that is away.
    pub(super) async fn probe<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tx) -> mannerly_store::Result<T> + Send + 'static,
    ) -> Option<T> {
        timeout(DATABASE_PATIENCE, self.engine().store().read(work)).await.ok()?.ok()
    }
}
