//! Runs one crawl through its stages: its pages, all that they refer to, and the review.

mod loading;
mod notices;
mod requests;

use std::mem;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use mannerly_fetch::Clock;
use mannerly_policy::crawl::{Counts, UrlKey};
use mannerly_policy::{Note, Time};
use mannerly_store::crawls::{Crawl, CrawlId, Live};
use mannerly_store::processes::ProcessId;
use mannerly_store::{self as store, Store, Tx};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::batch::{NextWork, ROWS_PER_STEP};
use super::claim::claim_lost;
use super::collector::ResultCollector;
use super::ending::{self, CrawlerReport, StopReason};
use super::enqueue::reopen_some;
use super::former_pages::FormerPages;
use super::frontier::{Frontier, Stage, Written};
use super::live::RateMeter;
use super::outside::OutsideSites;
use super::render::Rendering;
use super::review::{Review, Reviewer};
use super::session::Session;
use super::site_queue::SiteQueue;
use super::site_queues::SiteQueues;
use crate::marker::CRASHED;
use crate::{Error, Result};

/// A crawl that this process has claimed.
pub struct Crawler {
    id: CrawlId,
    process: ProcessId,
    store: Store,
    clock: Clock,
    queues: SiteQueues,
    outside: OutsideSites,
    rendering: Option<Rendering>,
    results: ResultCollector,
    /// `None` while `write` has it: one write is in flight at a time.
    frontier: Option<Box<Frontier>>,
    write: Option<BatchWrite>,
    write_due: Time,
    /// Whether anything has happened on its own sites since the last write began.
    has_unwritten_changes: bool,
    /// Since when it has waited for outside sites, with its own done.
    waiting_since: Option<Time>,
    /// Those of the last crawl that nothing leads to any more, and that are asked for once more.
    former_pages: Vec<UrlKey>,
    /// When it would have started, had it never been interrupted.
    started: Time,
    meter: RateMeter,
    snapshot: watch::Sender<CrawlSnapshot>,
    /// Why it stops, and until when it waits for its requests in flight.
    stopping: Option<(StopReason, Time)>,
}

type BatchWrite = BoxFuture<'static, Result<(Box<Frontier>, Written<NextWork>)>>;

/// How a running crawl stands.
#[derive(Debug, Clone, Default)]
pub struct CrawlSnapshot {
    pub pages: Counts,
    pub live: Live,
}

/// Why the crawl stops before its end, if it does.
type EarlyStop = Option<StopReason>;

impl Crawler {
    pub fn watch(&self) -> watch::Receiver<CrawlSnapshot> {
        self.snapshot.subscribe()
    }

    /// Runs the crawl to its end, or until `interrupt`. How it ended is in its state.
    pub async fn run(mut self, interrupt: CancellationToken) -> Result<Crawl> {
        let work = AssertUnwindSafe(Box::pin(self.work(&interrupt))).catch_unwind();
        let (reason, review) = match work.await {
            Ok(Ok(ending)) => ending,
            Ok(Err(Error::Failed(why))) => (StopReason::Failed(why), None),
            Ok(Err(error)) => return Err(error),
            Err(_) => {
                let why = "the crawl met a bug in Mannerly; please report it";
                (StopReason::Failed(Note::new(CRASHED, why)), None)
            }
        };
        let statuses = || self.queues.all().map(|queue| queue.run.status());
        let session = self.queues.fetcher.session.as_ref();
        let report = CrawlerReport {
            reason,
            session_failure: session.and_then(Session::failure_at_end),
            session_doubt: session.and_then(Session::doubt),
            review,
            left_unreached: self.results.left_unreached,
            connections: statuses().map(|status| status.max_connections).max().unwrap_or(0),
            opted_out: self.results.opted_out,
            sites: self.queues.all().map(|queue| queue.run.observations()).collect(),
            asked_until: statuses().filter_map(|status| status.asked_until).max(),
            unlisted: self
                .frontier
                .iter()
                .flat_map(|frontier| frontier.unlisted.by_reason())
                .collect(),
        };
        drop((self.queues, self.outside));
        if let Some(doubt) = report.session_doubt.clone() {
            self.store
                .write(move |tx| ending::keep_doubt(tx, self.id, self.process, doubt))
                .await?;
        }
        let at = self.clock.now();
        let ending = self.store.read(move |tx| ending::conclude(tx, self.id, report, at)).await?;
        let end = self.store.write(move |tx| ending::end(tx, self.id, self.process, ending));
        end.await?.ok_or_else(|| claim_lost(self.id))
    }

    async fn work(
        &mut self,
        interrupt: &CancellationToken,
    ) -> Result<(StopReason, Option<Review>)> {
        let mut stop = self.prepare(interrupt).await?;
        if stop.is_none() {
            self.recall_possible_notices().await?;
            stop = self.add_files(interrupt).await?;
        }
        if stop.is_none() {
            stop = self.crawl_pages(interrupt).await?;
        }
        if let Some(rendering) = &mut self.rendering {
            rendering.stop().await;
        }
        if stop.is_none() {
            stop = self.add_former_pages(interrupt).await?;
        }
        if stop.is_none() {
            stop = self.check_targets(interrupt).await?;
        }
        self.outside.close();
        let reason = match stop.unwrap_or(StopReason::Exhausted) {
            reason @ (StopReason::Interrupted | StopReason::Cancelled) => {
                return Ok((reason, None));
            }
            reason => reason,
        };
        self.frontier_mut().forget_links();
        let reviewer = Reviewer { store: &self.store, id: self.id, process: self.process };
        let review =
            reviewer.review(self.results.take_settled(), mem::take(&mut self.former_pages));
        Ok(match interrupt.run_until_cancelled(review).await {
            Some(review) => (reason, Some(review?)),
            None => (StopReason::Interrupted, None),
        })
    }

    /// Goes on with what a resumption makes pending again.
    async fn prepare(&mut self, interrupt: &CancellationToken) -> Result<EarlyStop> {
        let id = self.id;
        self.load_frontier().await?;
        if self.frontier_mut().progress.reopened_to.is_none() {
            return Ok(None);
        }
        let reopen = move |frontier: &mut Frontier, tx: &Tx| {
            reopen_some(tx, id, &mut frontier.progress)?;
            Ok(frontier.progress.reopened_to.is_some())
        };
        let stop = self.take_steps(interrupt, reopen).await?;
        self.load_frontier().await?;
        Ok(stop)
    }

    /// Each HTML file of a folder is a page, whether or not a link leads to it.
    async fn add_files(&mut self, interrupt: &CancellationToken) -> Result<EarlyStop> {
        let Some(folder) = self.queues.fetcher.folder.clone() else { return Ok(None) };
        let mut pages = folder.index.pages();
        let mut sitemaps = folder.index.sitemaps();
        loop {
            let (scope, step) = (&self.results.resolver().scope, pages.by_ref());
            let step: Vec<_> = step.filter(|url| scope.contains(url)).take(ROWS_PER_STEP).collect();
            let is_last = step.len() < ROWS_PER_STEP;
            let files = Arc::new((step, mem::take(&mut sitemaps)));
            let add = move |frontier: &mut Frontier, tx: &Tx| {
                frontier.add_files(tx, &files.0, &files.1).map(|()| false)
            };
            self.take_steps(interrupt, add).await?;
            if is_last || interrupt.is_cancelled() {
                return Ok(interrupt.is_cancelled().then_some(StopReason::Interrupted));
            }
        }
    }

    async fn crawl_pages(&mut self, interrupt: &CancellationToken) -> Result<EarlyStop> {
        match self.run_until_stopped(interrupt).await? {
            StopReason::Exhausted => {
                self.mark_notices_tested();
                self.take_steps(interrupt, Frontier::skip_some_pending).await
            }
            reason => Ok(Some(reason)),
        }
    }

    async fn add_former_pages(&mut self, interrupt: &CancellationToken) -> Result<EarlyStop> {
        let Some(former) = FormerPages::find(&self.store, self.id).await? else { return Ok(None) };
        for keys in former.keys.chunks(ROWS_PER_STEP) {
            let (previous, keys) = (former.previous, keys.to_vec());
            let pages =
                self.store.read(move |tx| FormerPages::to_check(tx, previous, keys)).await?;
            self.former_pages.extend(pages.iter().map(|page| UrlKey::of(&page.url)));
            let pages = Arc::new(pages);
            let add = move |frontier: &mut Frontier, tx: &Tx| {
                frontier.add_targets(tx, &pages).map(|()| false)
            };
            self.take_steps(interrupt, add).await?;
            if interrupt.is_cancelled() {
                return Ok(Some(StopReason::Interrupted));
            }
        }
        Ok(None)
    }

    async fn check_targets(&mut self, interrupt: &CancellationToken) -> Result<EarlyStop> {
        let frontier = self.frontier_mut();
        frontier.stage = Stage::Targets;
        if frontier.targets_left() == 0 {
            return Ok(None);
        }
        // With no page left to try, a few that are always refused look like a site that is closed.
        if !self.results.left_unreached {
            self.queues.by_site.values_mut().for_each(SiteQueue::try_once_more);
        }
        self.write_due = self.clock.now();
        match self.run_until_stopped(interrupt).await? {
            StopReason::Exhausted => {
                self.take_steps(interrupt, Frontier::abandon_some_targets).await
            }
            reason => Ok(Some(reason)),
        }
    }

    async fn load_frontier(&mut self) -> Result<()> {
        let mut frontier = self.take_frontier();
        self.frontier =
            Some(self.store.read(move |tx| frontier.load(tx).map(|()| frontier)).await?);
        Ok(())
    }

    /// Gives `step` one write after another, for as long as it says that more is left.
    async fn take_steps(
        &mut self,
        interrupt: &CancellationToken,
        step: impl Fn(&mut Frontier, &Tx) -> store::Result<bool> + Clone + Send + 'static,
    ) -> Result<EarlyStop> {
        loop {
            let (mut frontier, step) = (self.take_frontier(), step.clone());
            let live = self.snapshot.borrow().live.clone();
            let write = self.store.write_own(move |tx| {
                Ok((frontier.write(tx, &live, |frontier| step(frontier, tx))?, frontier))
            });
            let (written, frontier) = write.await?;
            self.frontier = Some(frontier);
            match written.ok_or_else(|| claim_lost(self.id))? {
                Written { value: false, .. } => return Ok(None),
                Written { cancel_requested: true, .. } => return Ok(Some(StopReason::Cancelled)),
                _ if interrupt.is_cancelled() => return Ok(Some(StopReason::Interrupted)),
                _ => {}
            }
        }
    }

    fn take_frontier(&mut self) -> Box<Frontier> {
        self.frontier.take().expect("no other write is in flight")
    }

    fn frontier_mut(&mut self) -> &mut Frontier {
        self.frontier.as_mut().expect("no write is in flight")
    }
}
