//! Starts a background job again whenever it fails.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;
use mannerly_fetch::Clock;
use mannerly_policy::{MINUTE, Time};
use mannerly_store::Error as StoreError;
use parking_lot::Mutex;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::{Error, Result};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(2);
/// On a full disk, claiming may work while storing fails, so each restart wastes requests.
const LONGEST_BACKOFF_FOR_DISK: Duration = MINUTE;

pub(super) struct Supervisor {
    clock: Clock,
    /// For each job that failed, when it will have shown that it works again.
    failing_until: Mutex<BTreeMap<&'static str, Time>>,
}

impl Supervisor {
    pub fn new(clock: Clock) -> Self {
        Self { clock, failing_until: Mutex::default() }
    }

    pub async fn keep_running<F: Future<Output = Result<()>>>(
        &self,
        name: &'static str,
        stop: &CancellationToken,
        job: impl Fn() -> F,
    ) {
        let mut backoff = FIRST_BACKOFF;
        loop {
            let ended = AssertUnwindSafe(job()).catch_unwind().await;
            match &ended {
                Ok(Ok(())) => return,
                Ok(Err(error)) => tracing::error!(job = name, %error, "job failed"),
                Err(_) => tracing::error!(job = name, "job panicked"),
            }
            let is_of_disk =
                matches!(ended, Ok(Err(Error::Store(StoreError::Full | StoreError::Disk(_)))));
            backoff =
                backoff.min(if is_of_disk { LONGEST_BACKOFF_FOR_DISK } else { LONGEST_BACKOFF });
            self.failing_until.lock().insert(name, self.clock.now() + backoff + LONGEST_BACKOFF);
            if stop.run_until_cancelled(sleep(backoff)).await.is_none() {
                return;
            }
            backoff *= 2;
        }
    }

    pub fn failing_jobs(&self) -> Vec<&'static str> {
        let (now, jobs) = (self.clock.now(), self.failing_until.lock());
        jobs.iter().filter(|(_, until)| now < **until).map(|(job, _)| *job).collect()
    }
}
