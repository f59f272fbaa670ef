//! The loop that runs one crawl: pages go from the frontier to their sites' queues, and results
//! go back in batches.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture};
use mannerly_fetch::{Clock, Credentials, Door};
use mannerly_formats::warc::Redaction;
use mannerly_policy::crawl::{Counts, PageStatus};
use mannerly_policy::{Note, SECOND, Site, Time};
use mannerly_store::crawls::{self, Crawl, CrawlId, CrawlOwner, Live, StoredCrawl, pages};
use mannerly_store::processes::ProcessId;
use mannerly_store::{self as store, Store, Tx};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::archive::Archive;
use super::batch::NextWork;
use super::collector::ResultCollector;
use super::download::Resource;
use super::ending::{self, CrawlerReport, StopReason};
use super::enqueue::reopen_some;
use super::fetcher::CrawlFetcher;
use super::frontier::{Frontier, Written};
use super::link_resolver::LinkResolver;
use super::live::RateMeter;
use super::options::CrawlSettings;
use super::page::crawl_page;
use super::parse_guard;
use super::site_queue::{PageStage, SiteEvent, SiteQueue};
use super::site_queues::SiteQueues;
use crate::marker::{CRASHED, Markers};
use crate::process::Process;
use crate::{Error, Result};

/// How often a waiting crawl stores its status, and looks for a request to cancel.
const HEARTBEAT: Duration = SECOND;
/// How long a result waits for others to share its write. A kill loses no more than this.
const BATCH_DELAY: Duration = Duration::from_millis(20);
/// How long a crawl that stops waits for its requests in flight.
const GRACE: Duration = SECOND.saturating_mul(2);
/// A service stops taking up a crawl whose process has died so often with nothing to show.
const MOST_DEATHS: u32 = 10;

/// A crawl that this process has claimed.
pub struct Crawler {
    id: CrawlId,
    process: ProcessId,
    store: Store,
    clock: Clock,
    queues: SiteQueues,
    results: ResultCollector,
    /// `None` while `write` has it: one write is in flight at a time.
    frontier: Option<Box<Frontier>>,
    write: Option<BatchWrite>,
    write_due: Time,
    /// Whether anything has happened since the last write began.
    has_unwritten_changes: bool,
    /// When it would have started, had it never been interrupted.
    started: Time,
    meter: RateMeter,
    snapshot: watch::Sender<CrawlSnapshot>,
    /// Why it stops, and until when it waits for its requests in flight.
    stopping: Option<(StopReason, Time)>,
}

type BatchWrite = BoxFuture<'static, Result<(Box<Frontier>, Written<NextWork>, Live)>>;

/// How a running crawl stands.
#[derive(Debug, Clone, Default)]
pub struct CrawlSnapshot {
    pub pages: Counts,
    pub live: Live,
}

impl Crawler {
    /// Loads a crawl that `runner` has claimed.
    pub(super) async fn load(
        id: CrawlId,
        runner: CrawlOwner,
        store: Store,
        mut door: Door,
        process: Process,
        clock: Clock,
    ) -> Result<Self> {
        let read = store.read(move |tx| {
            let stored: StoredCrawl<CrawlSettings> = crawls::stored(tx, id)?;
            let working_page = pages::list(tx, id, &[PageStatus::Ok], 0, 1)?.items.pop();
            Ok((stored, working_page))
        });
        let (stored, working_page) = read.await?;
        let frontier = Frontier::new(id, runner.process, &stored, door.clone());
        let StoredCrawl { settings, start_url, progress, deaths, .. } = stored;
        if deaths >= MOST_DEATHS && !runner.is_command {
            return Err(died_too_often(id));
        }
        let options = &settings.options;
        let typed_url = options.typed_url()?;
        let headers = options.headers()?;
        if settings.typed && runner.is_command {
            door = door.trusting(&typed_url);
        }
        let mut archive = None;
        if let Some(file) = &settings.archive {
            let redaction = Redaction::new(&typed_url, &headers);
            archive = Some(Arc::new(Archive::open(file, progress.warc_length, redaction)?));
        }
        let resolver = LinkResolver::new(options.scope(&start_url)?, options.ignored_parameters());
        let fetcher = Arc::new(CrawlFetcher {
            door,
            clock,
            limits: settings.limits(),
            credentials: Credentials::new(&typed_url, headers),
            ignore_robots: options.ignore_robots,
            archive,
            markers: Markers {
                store: store.clone(),
                process,
                clock,
                explain: parse_guard::explain_crash,
            },
        });
        let mut queues = SiteQueues { fetcher: fetcher.clone(), by_site: BTreeMap::new() };
        // All that is left of a resumed crawl may be broken, so the governor needs a control.
        if let Some(url) = working_page.and_then(|page| page.url.parse().ok())
            && let Some(site) = fetcher.door.governors().site_of(&url)
        {
            queues.of(&site).run.add_control(&fetcher.request(url));
        }
        Ok(Self {
            id,
            process: runner.process,
            store,
            clock,
            queues,
            results: ResultCollector::new(resolver, start_url),
            frontier: Some(Box::new(frontier)),
            write: None,
            write_due: clock.now(),
            has_unwritten_changes: false,
            started: clock.now() - progress.elapsed,
            meter: RateMeter::default(),
            snapshot: watch::Sender::default(),
            stopping: None,
        })
    }

    pub fn watch(&self) -> watch::Receiver<CrawlSnapshot> {
        self.snapshot.subscribe()
    }

    /// Runs the crawl to its end, or until `interrupt`. How it ended is in its state.
    pub async fn run(mut self, interrupt: CancellationToken) -> Result<Crawl> {
        let reason = match AssertUnwindSafe(self.work(&interrupt)).catch_unwind().await {
            Ok(Ok(reason)) => reason,
            Ok(Err(Error::Failed(why))) => StopReason::Failed(why),
            Ok(Err(error)) => return Err(error),
            Err(_) => {
                let why = "the crawl met a bug in Mannerly; please report it";
                StopReason::Failed(Note::new(CRASHED, why))
            }
        };
        let statuses = || self.queues.all().map(|queue| queue.run.status());
        let report = CrawlerReport {
            reason,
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
        drop(self.queues);
        let at = self.clock.now();
        let ending = self.store.read(move |tx| ending::conclude(tx, self.id, report, at)).await?;
        let end = self.store.write(move |tx| ending::end(tx, self.id, self.process, ending));
        end.await?.ok_or_else(|| ending::claim_lost(self.id))
    }

    async fn work(&mut self, interrupt: &CancellationToken) -> Result<StopReason> {
        let id = self.id;
        self.load_frontier().await?;
        if self.frontier.as_ref().is_some_and(|frontier| frontier.progress.reopened_to.is_some()) {
            let reopen = move |frontier: &mut Frontier, tx: &Tx| {
                reopen_some(tx, id, &mut frontier.progress)?;
                Ok(frontier.progress.reopened_to.is_some())
            };
            if let Some(reason) = self.take_steps(interrupt, reopen).await? {
                return Ok(reason);
            }
            self.load_frontier().await?;
        }
        let reason = self.run_until_stopped(interrupt).await?;
        if !matches!(reason, StopReason::Exhausted) {
            return Ok(reason);
        }
        Ok(self.take_steps(interrupt, Frontier::skip_some_pending).await?.unwrap_or(reason))
    }

    async fn load_frontier(&mut self) -> Result<()> {
        let mut frontier = self.take_frontier();
        self.frontier =
            Some(self.store.read(move |tx| frontier.load(tx).map(|()| frontier)).await?);
        Ok(())
    }

    /// Gives `step` one write after another, for as long as it says that more is left. Returns why
    /// it stopped before that, if it did.
    async fn take_steps(
        &mut self,
        interrupt: &CancellationToken,
        step: impl Fn(&mut Frontier, &Tx) -> store::Result<bool> + Copy + Send + 'static,
    ) -> Result<Option<StopReason>> {
        loop {
            let mut frontier = self.take_frontier();
            let write = self.store.write_own(move |tx| {
                Ok((frontier.write(tx, &Live::default(), |frontier| step(frontier, tx))?, frontier))
            });
            let (written, frontier) = write.await?;
            self.frontier = Some(frontier);
            match written.ok_or_else(|| ending::claim_lost(self.id))? {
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

    async fn run_until_stopped(&mut self, interrupt: &CancellationToken) -> Result<StopReason> {
        let mut interrupted = std::pin::pin!(interrupt.cancelled());
        loop {
            let now = self.clock.now();
            if self.write.is_none() {
                if let Some(reason) = self.take_stop_reason(now) {
                    self.frontier = Some(self.start_write(now).await?.0);
                    return Ok(reason);
                }
                if now >= self.write_due {
                    self.write = Some(self.start_write(now));
                }
            }
            tokio::select! {
                biased;
                () = &mut interrupted, if self.stopping.is_none() => {
                    self.stop(StopReason::Interrupted);
                }
                Some(written) = OptionFuture::from(self.write.as_mut()) => {
                    let (frontier, Written { value: work, cancel_requested }, live) = written?;
                    if cancel_requested {
                        self.stop(StopReason::Cancelled);
                    }
                    if frontier.is_behind() {
                        self.write_due = now;
                    }
                    let is_exhausted = frontier.is_exhausted();
                    self.snapshot.send_replace(CrawlSnapshot { pages: frontier.progress.pages, live });
                    self.frontier = Some(frontier);
                    self.write = None;
                    self.queue_work(work, is_exhausted);
                    if let Some(reason) = self.reason_to_end(is_exhausted) {
                        return Ok(reason);
                    }
                }
                (site, event) = self.queues.next_event(self.results.is_swamped()) => {
                    self.on_event(&site, event);
                }
                () = self.clock.sleep_until(self.write_due), if self.write.is_none() => {}
            }
        }
    }

    fn queue_work(&mut self, work: NextWork, is_exhausted: bool) {
        if self.stopping.is_some() {
            return;
        }
        for page in work.pages {
            let queue = self.queues.of(&page.site);
            crawl_page(PageStage::Pending(page), queue, &mut self.results);
        }
        for page in work.samples {
            self.queues.of(&page.site).push_sample(page);
        }
        if let Some(sitemap) = work.sitemap
            && let Some(site) = self.queues.fetcher.door.governors().site_of(&sitemap.url)
        {
            self.queues.of(&site).push(Resource::Sitemap(sitemap));
        }
        if is_exhausted {
            for queue in self.queues.by_site.values_mut() {
                queue.test_identical_pages();
            }
        }
    }

    fn on_event(&mut self, site: &Site, event: SiteEvent) {
        let queue = self.queues.of(site);
        match event {
            SiteEvent::Page(stage) => {
                let is_done = matches!(*stage, PageStage::Done(..));
                crawl_page(*stage, queue, &mut self.results);
                if !is_done {
                    return;
                }
            }
            SiteEvent::Sitemap(result) => self.results.add_sitemap(result),
            SiteEvent::Refetch(urls) => self.results.add_refetch(urls),
            SiteEvent::StatusChanged => {}
        }
        // A queue that is empty, or is refused all it has, needs the pages that a write brings.
        let is_empty = queue.run.is_empty() && !queue.has_events();
        let needs_pages = is_empty || queue.run.wanted_sample().is_some();
        let delay =
            if needs_pages || self.results.is_full() { Duration::ZERO } else { BATCH_DELAY };
        self.write_due = self.write_due.min(self.clock.now() + delay);
        self.has_unwritten_changes = true;
        if let Some(why) = self.results.fatal_error.take() {
            self.stop(StopReason::Failed(why));
        }
    }

    /// Hands the batch to [`Frontier::write_batch`]. Requests go on while it is written.
    fn start_write(&mut self, now: Time) -> BatchWrite {
        let mut frontier = self.take_frontier();
        let mut batch = self.results.take_batch();
        for (site, queue) in &mut self.queues.by_site {
            let (requests, refusals) = queue.take_counts();
            frontier.progress.requests += requests;
            batch.refusals += refusals;
            if let Some(fraction) = queue.run.wanted_sample() {
                batch.wanted_samples.push((site.clone(), fraction));
            }
        }
        frontier.progress.refusals += batch.refusals;
        frontier.progress.elapsed = now.since(self.started);
        batch.live = self.meter.live(self.queues.all(), frontier.progress.requests, now);
        self.has_unwritten_changes = !self.results.is_empty();
        self.write_due = if self.has_unwritten_changes { now } else { now + HEARTBEAT };

        let id = self.id;
        let store = self.store.clone();
        let archive = self.queues.fetcher.archive.clone();
        Box::pin(async move {
            if let Some(archive) = archive {
                frontier.progress.warc_length = archive.sync().await?;
            }
            let live = batch.live.clone();
            let write = store.write_own(move |tx| {
                let work =
                    frontier.write(tx, &batch.live, |frontier| frontier.write_batch(tx, &batch))?;
                Ok((work, frontier))
            });
            let (work, frontier) = write.await?;
            Ok((frontier, work.ok_or_else(|| ending::claim_lost(id))?, live))
        })
    }

    /// `None` while there is something left that the crawl can do.
    fn reason_to_end(&self, is_exhausted: bool) -> Option<StopReason> {
        if self.has_unwritten_changes || !self.queues.all().all(SiteQueue::is_idle) {
            None
        } else if is_exhausted {
            Some(StopReason::Exhausted)
        } else if self.stopping.is_none() {
            self.queues.all().find_map(|queue| queue.outage.clone()).map(StopReason::Failed)
        } else {
            None
        }
    }

    fn stop(&mut self, reason: StopReason) {
        self.stopping.get_or_insert((reason, self.clock.now() + GRACE));
        for queue in self.queues.by_site.values_mut() {
            queue.is_closed = true;
        }
    }

    /// `None` unless the crawl is stopping, and has waited enough for its requests in flight.
    fn take_stop_reason(&mut self, now: Time) -> Option<StopReason> {
        let (_, deadline) = self.stopping.as_ref()?;
        if now < *deadline && (self.results.is_full() || self.queues.all().any(SiteQueue::is_busy))
        {
            return None;
        }
        self.stopping.take().map(|(reason, _)| reason)
    }
}

fn died_too_often(id: CrawlId) -> Error {
    let why = format!(
        "its process died {MOST_DEATHS} times in a row before it stored a page; look for the cause \
         in the log, such as a lack of memory, and then `mannerly crawls resume {id}`"
    );
    Error::Failed(Note::new(CRASHED, why))
}
