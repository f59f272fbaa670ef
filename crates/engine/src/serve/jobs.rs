//! The background jobs. Each works until its token is cancelled, stops whole when it is dropped,
//! and may simply return an error: it is started again, and finds its place in the database.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;
use mannerly_policy::{MINUTE, SECOND};
use mannerly_store::Error as StoreError;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::Service;
use crate::feeds::{Retention, SchedulerOptions};
use crate::{Engine, Error, Result, websub};

const FIRST_REST: Duration = Duration::from_millis(250);
const LONGEST_REST: Duration = Duration::from_secs(2);
/// On a full disk a claim may still fit, and what was then fetched not. Each try costs sites requests.
const LONGEST_REST_FOR_DISK: Duration = MINUTE;

impl Service {
    /// Runs the jobs until `stop`, and then waits for what they have in flight.
    pub async fn run(&self, stop: &CancellationToken) {
        let engine = self.engine();
        let term = || {
            self.0.member.serve(
                stop,
                |engine| async move {
                    tokio::try_join!(site_jobs(&engine, stop), engine.validate_for_others(stop))
                        .map(drop)
                },
                |engine| async move { self.shared_jobs(&engine, stop).await },
            )
        };
        tokio::join!(
            self.persist("outbox", stop, || self.outbox().watch(engine, stop)),
            self.persist("sites", stop, term),
        );
    }

    /// The jobs that a database needs once, and that hold no claims.
    async fn shared_jobs(&self, engine: &Engine, stop: &CancellationToken) {
        tokio::join!(
            self.persist("websub", stop, || websub::run(engine, self.public_url(), SECOND, stop)),
            self.persist("webhooks", stop, || self.outbox().send_webhooks(engine, stop)),
            self.persist("schedules", stop, || follow_crawl_schedules(engine, stop)),
            self.persist("retention", stop, || apply_retention(engine, stop)),
        );
    }

    /// Starts a job again whenever it fails.
    async fn persist<F: Future<Output = Result<()>>>(
        &self,
        name: &'static str,
        stop: &CancellationToken,
        job: impl Fn() -> F,
    ) {
        let mut pause = FIRST_REST;
        loop {
            let ended = AssertUnwindSafe(job()).catch_unwind().await;
            match &ended {
                Ok(Ok(())) => return,
                Ok(Err(error)) => tracing::error!(job = name, %error, "job failed"),
                Err(_) => tracing::error!(job = name, "job panicked"),
            }
            pause = pause.min(match ended {
                Ok(Err(Error::Store(StoreError::Full | StoreError::Disk(_)))) => {
                    LONGEST_REST_FOR_DISK
                }
                _ => LONGEST_REST,
            });
            self.0.troubles.record(name, self.engine().now() + pause + LONGEST_REST);
            if !rest(pause, stop).await {
                return;
            }
            pause *= 2;
        }
    }
}

/// Waits, and says whether the job should go on.
pub(super) async fn rest(duration: Duration, stop: &CancellationToken) -> bool {
    stop.run_until_cancelled(sleep(duration)).await.is_some()
}

/// The jobs that claim sites, and fetch from them.
async fn site_jobs(engine: &Engine, stop: &CancellationToken) -> Result<()> {
    let feeds = engine.check_feeds(stop.clone(), SchedulerOptions::default());
    tokio::try_join!(feeds, engine.crawls().serve(stop)).map(drop)
}

async fn follow_crawl_schedules(engine: &Engine, stop: &CancellationToken) -> Result<()> {
    while rest(SECOND, stop).await {
        engine.crawls().follow_schedules().await?;
    }
    Ok(())
}

async fn apply_retention(engine: &Engine, stop: &CancellationToken) -> Result<()> {
    let Retention { entries, checks, events, private_feeds } = engine.config().retention;
    // Nothing outstays its time by more than a tenth.
    let shortest = entries.unwrap_or(checks).min(checks).min(events).min(private_feeds);
    let every = (shortest / 10).clamp(SECOND, 10 * MINUTE);
    loop {
        stop.run_until_cancelled(engine.apply_retention()).await.transpose()?;
        if !rest(every, stop).await {
            return Ok(());
        }
    }
}
