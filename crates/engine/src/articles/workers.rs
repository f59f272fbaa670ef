//! The site workers that are running.

use std::panic;
use std::sync::Arc;

use mannerly_policy::Site;
use mannerly_store::articles::sites;
use mannerly_store::{Error, Result};
use tokio::task::JoinSet;

use super::site_worker::{self, SiteJob};
use super::tally::ArticleTally;

/// How many sites are worked on at once.
const MOST_SITES: usize = 512;

pub(super) struct Workers {
    job: Arc<SiteJob>,
    tasks: JoinSet<Result<ArticleTally>>,
    tally: ArticleTally,
}

impl Workers {
    pub fn new(job: SiteJob) -> Self {
        Self { job: Arc::new(job), tasks: JoinSet::new(), tally: ArticleTally::default() }
    }

    pub fn room(&self) -> usize {
        MOST_SITES - self.tasks.len()
    }

    pub fn is_idle(&self) -> bool {
        self.tasks.is_empty()
    }

    /// Claims the sites, and starts a worker for each that was free.
    pub async fn start(&mut self, wanted: Vec<Site>) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let process = self.job.process;
        let claim = self.job.context.store.write(move |tx| sites::claim(tx, process, &wanted));
        for site in claim.await? {
            self.tasks.spawn(site_worker::run(self.job.clone(), site));
        }
        Ok(())
    }

    /// Waits until a worker has ended. Cancelling this loses nothing.
    pub async fn next_end(&mut self) -> Result<()> {
        let mut ended = self.tasks.join_next().await;
        while let Some(task) = ended {
            let tally = task.map_err(|error| match error.try_into_panic() {
                Ok(cause) => panic::resume_unwind(cause),
                Err(cancelled) => Error::Other(cancelled.to_string()),
            })??;
            self.tally.stored += tally.stored;
            self.tally.failed += tally.failed;
            ended = self.tasks.try_join_next();
        }
        Ok(())
    }

    pub async fn finish(mut self) -> Result<ArticleTally> {
        while !self.is_idle() {
            self.next_end().await?;
        }
        Ok(self.tally)
    }
}
