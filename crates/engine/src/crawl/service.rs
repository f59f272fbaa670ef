//! Runs the crawls that wait for a service: those queued, and those that a stop interrupted.

use std::collections::HashMap;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::Crawls;
use super::{Crawl, CrawlId, Crawler};
use crate::{Error, Result};

const LOOK_EVERY: Duration = Duration::from_millis(500);

impl Crawls {
    pub(crate) async fn serve(&self, stop: &CancellationToken) -> Result<()> {
        let mut runner =
            Runner { crawls: self, stop, running: HashMap::new(), tasks: JoinSet::new() };
        while !stop.is_cancelled() {
            runner.hand_over_lost();
            runner.claim().await?;
            tokio::select! {
                ended = runner.next_ended(), if !runner.running.is_empty() => ended?,
                _ = stop.run_until_cancelled(tokio::time::sleep(LOOK_EVERY)) => {}
            }
        }
        while !runner.running.is_empty() {
            runner.next_ended().await?;
        }
        Ok(())
    }
}

struct Runner<'a> {
    crawls: &'a Crawls,
    stop: &'a CancellationToken,
    /// Each crawl's partition, and what interrupts it.
    running: HashMap<CrawlId, (u16, CancellationToken)>,
    tasks: JoinSet<(CrawlId, Result<Crawl>)>,
}

impl Runner<'_> {
    fn owns(&self, partition: u16) -> bool {
        self.crawls.door.tenancy().partitions().borrow().contains(partition)
    }

    /// Interrupts the crawls whose sites are now another node's, which resumes them.
    fn hand_over_lost(&self) {
        let lost = self.running.values().filter(|(partition, _)| !self.owns(*partition));
        lost.for_each(|(_, interrupt)| interrupt.cancel());
    }

    async fn claim(&mut self) -> Result<()> {
        for (id, partition) in self.crawls.claimable().await? {
            let has_room = self.running.len() < self.crawls.at_once.get();
            if !has_room || !self.owns(partition) || self.running.contains_key(&id) {
                continue;
            }
            if let Some(Some(crawler)) = unless_own_fault(id, self.crawls.claim(id).await)? {
                self.start(crawler, partition);
            }
        }
        Ok(())
    }

    fn start(&mut self, crawler: Crawler, partition: u16) {
        let (id, interrupt) = (crawler.id(), self.stop.child_token());
        tracing::info!(crawl = id.0, "crawl started");
        self.running.insert(id, (partition, interrupt.clone()));
        self.tasks.spawn(async move { (id, crawler.run(interrupt).await) });
    }

    async fn next_ended(&mut self) -> Result<()> {
        let Some(task) = self.tasks.join_next().await else { return Ok(()) };
        let (id, ended) = task.expect("a crawl does not panic");
        self.running.remove(&id);
        if let Some(Crawl { state, requests, .. }) = unless_own_fault(id, ended)? {
            tracing::info!(crawl = id.0, %state, requests, "crawl ended");
        }
        Ok(())
    }
}

/// Only a failure of the database concerns more than the one crawl.
fn unless_own_fault<T>(id: CrawlId, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if !matches!(error, Error::Store(_)) => {
            tracing::warn!(crawl = id.0, %error, "crawl failed");
            Ok(None)
        }
        other => other.map(Some),
    }
}
