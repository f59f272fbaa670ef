//! Fetching the full text of entries.
//!
//! A check queues its new entries in the database. This job gives each its site, and claims the
//! sites that are ready. A [`site_worker`] then goes through one site's articles, one at a time.
//! Start reading at `Download::article`, which shows one article's way.

mod download;
mod extractor;
mod outcome;
mod queue;
mod robots;
mod site_worker;
mod tally;
mod workers;

use std::time::Duration;

use mannerly_store::articles::{self, sites};
use mannerly_store::feeds::FeedId;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

pub(crate) use extractor::Extractor;
pub use tally::ArticleTally;

use crate::Result;
use crate::feeds::FeedContext;
use crate::process::Process;
use robots::RobotsCache;
use site_worker::{Scope, SiteJob};
use workers::Workers;

#[derive(Clone)]
pub struct Articles {
    context: FeedContext,
    process: Process,
    extractor: Extractor,
    robots: RobotsCache,
}

impl Articles {
    pub(crate) fn new(context: FeedContext, process: Process, extractor: Extractor) -> Self {
        Self { context, process, extractor, robots: RobotsCache::default() }
    }

    /// Fetches the articles of this node's sites as they come, until `stop` or until the database
    /// fails.
    pub(crate) async fn serve(&self, look_every: Duration, stop: &CancellationToken) -> Result<()> {
        let FeedContext { store, door, clock, .. } = &self.context;
        let mut workers = self.workers(Scope::Ongoing, stop).await?;
        while !stop.is_cancelled() {
            let has_more = queue::assign_sites(&self.context).await?.has_more;
            let (owned, now, room) = (door.ownership().owned(), clock.now(), workers.room());
            workers.start(store.read(move |tx| sites::ready(tx, owned, now, room)).await?).await?;
            let pause = if has_more { Duration::ZERO } else { look_every };
            tokio::select! {
                biased;
                () = stop.cancelled() => {}
                ended = workers.next_end(), if !workers.is_idle() => ended?,
                () = sleep(pause) => {}
            }
        }
        workers.finish().await?;
        Ok(())
    }

    /// Goes once through the articles that are due, of one feed or of all. Those of a site that
    /// another process is at are left to it.
    pub async fn fetch_waiting(
        &self,
        feed: Option<FeedId>,
        stop: &CancellationToken,
    ) -> Result<ArticleTally> {
        let store = &self.context.store;
        if store.read(move |tx| articles::count(tx, feed)).await? == 0 {
            return Ok(ArticleTally::default());
        }
        let mut linkless = 0;
        while !stop.is_cancelled() {
            let assigned = queue::assign_sites(&self.context).await?;
            linkless += assigned.linkless;
            if !assigned.has_more {
                break;
            }
        }
        let due_by = self.context.clock.now();
        let mut workers = self.workers(Scope::Once { feed, due_by }, stop).await?;
        let mut last_site = None;
        while !stop.is_cancelled() {
            if workers.room() == 0 {
                workers.next_end().await?;
            }
            let (after, room) = (last_site.take(), workers.room());
            let read = store
                .read(move |tx| sites::with_due_articles(tx, after.as_ref(), feed, due_by, room));
            let sites = read.await?;
            let Some(last) = sites.last() else { break };
            last_site = Some(last.clone());
            workers.start(sites).await?;
        }
        let ArticleTally { stored, failed, .. } = workers.finish().await?;
        let waiting = store.read(move |tx| articles::count(tx, feed)).await?;
        Ok(ArticleTally { stored, failed: failed + linkless, waiting })
    }

    async fn workers(&self, scope: Scope, stop: &CancellationToken) -> Result<Workers> {
        let Self { context, process, extractor, robots } = self.clone();
        let process = process.id().await?;
        Ok(Workers::new(SiteJob { context, process, extractor, robots, scope, stop: stop.clone() }))
    }
}
