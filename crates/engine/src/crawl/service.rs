//! Runs the crawls that wait for a service: those queued, and those that a stop interrupted.

use std::collections::HashMap;
use std::time::Duration;

use mannerly_store::crawls;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::{Crawl, CrawlId, Crawls};
use crate::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

impl Crawls {
    pub(crate) async fn serve(&self, stop: &CancellationToken) -> Result<()> {
        let mut service =
            CrawlService { crawls: self, stop, running: HashMap::new(), tasks: JoinSet::new() };
        while !stop.is_cancelled() {
            service.interrupt_lost();
            service.claim().await?;
            tokio::select! {
                ended = service.next_ended(), if !service.running.is_empty() => ended?,
                _ = stop.run_until_cancelled(tokio::time::sleep(POLL_INTERVAL)) => {}
            }
        }
        while !service.running.is_empty() {
            service.next_ended().await?;
        }
        Ok(())
    }
}

struct CrawlService<'a> {
    crawls: &'a Crawls,
    stop: &'a CancellationToken,
    /// Each crawl's partition, and what interrupts it.
    running: HashMap<CrawlId, (u16, CancellationToken)>,
    tasks: JoinSet<(CrawlId, Result<Crawl>)>,
}

impl CrawlService<'_> {
    fn owns(&self, partition: u16) -> bool {
        self.crawls.door.ownership().owned().contains(partition)
    }

    /// Interrupts the crawls whose sites are now another node's, which resumes them.
    fn interrupt_lost(&self) {
        for (partition, interrupt) in self.running.values() {
            if !self.owns(*partition) {
                interrupt.cancel();
            }
        }
    }

    async fn claim(&mut self) -> Result<()> {
        for (id, partition) in self.crawls.store.read(crawls::claimable).await? {
            let has_room = self.running.len() < self.crawls.at_once.get();
            if !has_room || !self.owns(partition) || self.running.contains_key(&id) {
                continue;
            }
            if let Some(Some(crawler)) = log_unless_fatal(id, self.crawls.claim(id).await)? {
                let interrupt = self.stop.child_token();
                tracing::info!(crawl = id.0, "crawl started");
                self.running.insert(id, (partition, interrupt.clone()));
                self.tasks.spawn(async move { (id, crawler.run(interrupt).await) });
            }
        }
        Ok(())
    }

    async fn next_ended(&mut self) -> Result<()> {
        let Some(task) = self.tasks.join_next().await else { return Ok(()) };
        let (id, ended) = task.expect("a crawl does not panic");
        self.running.remove(&id);
        if let Some(Crawl { state, requests, .. }) = log_unless_fatal(id, ended)? {
            tracing::info!(crawl = id.0, %state, requests, "crawl ended");
        }
        Ok(())
    }
}

/// Only a failure of the database concerns more than the one crawl.
fn log_unless_fatal<T>(id: CrawlId, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if !matches!(error, Error::Store(_)) => {
            tracing::warn!(crawl = id.0, %error, "crawl failed");
            Ok(None)
        }
        other => other.map(Some),
    }
}
