//! The loop that runs one crawl.

mod results;

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture, select_all};
use mannerly_policy::crawl::{Counts, PageStatus};
use mannerly_policy::{Note, SECOND, Site, Time};
use mannerly_store::crawls::{Crawl, CrawlId, Live};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::Crawls;
use super::ending::{self, Stop, Summary};
use super::frontier::{Batch, Delivery, Frontier};
use super::lane::{Event, Lane};
use super::links::Resolver;
use super::live::Meter;
use super::options::Settings;
use super::visit::Context;
use crate::{Error, Result};

/// How often a waiting crawl shows itself, and looks for a request to cancel.
const HEARTBEAT: Duration = SECOND;
/// How long a crawl that stops waits for its requests in flight.
const GRACE: Duration = SECOND.saturating_mul(2);

/// A crawl that this process has claimed.
pub struct Crawler {
    crawls: Crawls,
    id: CrawlId,
    settings: Settings,
    context: Arc<Context>,
    home: Url,
    resolver: Resolver,
    lanes: BTreeMap<Site, Lane>,
    /// Away while `write` has it: one write is in flight at a time.
    frontier: Option<Box<Frontier>>,
    write: Option<BoxFuture<'static, Written>>,
    batch: Batch,
    write_due: Time,
    /// Whether anything has happened since the last write began.
    has_news: bool,
    /// When it would have started, had it never been interrupted.
    started: Time,
    meter: Meter,
    snapshot: watch::Sender<Snapshot>,
    left_unreached: bool,
    /// The first opt-out that kept a page from being requested.
    opted_out: Option<Note>,
    /// Why it stops, and until when it waits for its requests in flight.
    stopping: Option<(Stop, Time)>,
}

type Written = Result<(Box<Frontier>, Delivery, Live)>;

/// How a running crawl stands.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    pub pages: Counts,
    pub live: Live,
}

impl Crawler {
    pub(super) fn new(
        crawls: Crawls,
        id: CrawlId,
        settings: Settings,
        context: Context,
        home: Url,
        frontier: Frontier,
    ) -> Result<Self> {
        let (now, options) = (crawls.clock.now(), &settings.options);
        Ok(Self {
            resolver: Resolver::new(options.scope(&home)?, options.ignored_parameters()),
            started: now - frontier.progress.elapsed,
            crawls,
            id,
            settings,
            context: Arc::new(context),
            home,
            lanes: BTreeMap::new(),
            frontier: Some(Box::new(frontier)),
            write: None,
            batch: Batch::default(),
            write_due: now,
            has_news: false,
            meter: Meter::default(),
            snapshot: watch::Sender::default(),
            left_unreached: false,
            opted_out: None,
            stopping: None,
        })
    }

    /// Names a page that worked before the crawl was resumed, since all that is left may be broken.
    pub(super) fn add_control(&mut self, url: Url) {
        if let Some(site) = self.context.door.sites().of(&url) {
            let request = self.context.request(url);
            self.lane(&site).run.add_control(&request);
        }
    }

    pub fn id(&self) -> CrawlId {
        self.id
    }

    /// The statuses that the crawl was told to fail on.
    pub fn fail_on(&self) -> &[PageStatus] {
        &self.settings.options.fail_on
    }

    pub fn watch(&self) -> watch::Receiver<Snapshot> {
        self.snapshot.subscribe()
    }

    /// Runs the crawl to its end, or until `interrupt`. How it ended is in its state.
    pub async fn run(mut self, interrupt: CancellationToken) -> Result<Crawl> {
        let stop = match self.work(&interrupt).await {
            Ok(stop) => stop,
            Err(Error::Failed(why)) => Stop::Failed(why),
            Err(error) => return Err(error),
        };
        let statuses = || self.lanes.values().map(|lane| lane.run.status());
        let summary = Summary {
            stop,
            left_unreached: self.left_unreached,
            connections: statuses().map(|status| status.max_connections).max().unwrap_or(0),
            opted_out: self.opted_out.take(),
            sites: self.lanes.values().map(|lane| lane.run.observations()).collect(),
            asked_until: statuses().filter_map(|status| status.asked_until).max(),
        };
        self.lanes.clear();
        ending::end(&self.crawls, self.id, summary).await
    }

    async fn work(&mut self, interrupt: &CancellationToken) -> Result<Stop> {
        let clock = self.crawls.clock;
        let mut interrupted = std::pin::pin!(interrupt.cancelled());
        loop {
            let now = clock.now();
            if self.write.is_none() {
                if let Some(stop) = self.stop_if_quiet(now) {
                    self.write_batch(now).await?;
                    return Ok(stop);
                }
                if now >= self.write_due {
                    self.write = Some(self.write_batch(now));
                }
            }
            tokio::select! {
                biased;
                () = &mut interrupted, if self.stopping.is_none() => self.stop(Stop::Interrupted),
                Some(written) = OptionFuture::from(self.write.as_mut()) => {
                    if let Some(stop) = self.take_delivery(written?) {
                        return Ok(stop);
                    }
                }
                (site, event) = next_event(&mut self.lanes) => self.handle(&site, event),
                () = clock.sleep_until(self.write_due), if self.write.is_none() => {}
            }
        }
    }

    fn stop(&mut self, why: Stop) {
        self.stopping.get_or_insert((why, self.crawls.clock.now() + GRACE));
        self.lanes.values_mut().for_each(|lane| lane.closing = true);
    }

    fn stop_if_quiet(&mut self, now: Time) -> Option<Stop> {
        let lanes = &self.lanes;
        let is_busy = || lanes.values().any(|lane| lane.is_flying() || lane.has_events());
        self.stopping.take_if(|(_, deadline)| now >= *deadline || !is_busy()).map(|(why, _)| why)
    }

    fn write_batch(&mut self, now: Time) -> BoxFuture<'static, Written> {
        let mut batch = mem::take(&mut self.batch);
        for (site, lane) in &mut self.lanes {
            let (requests, refusals) = lane.take_counts();
            batch.requests += requests;
            batch.refusals += refusals;
            batch.draws.extend(lane.run.wanted_sample().map(|position| (site.clone(), position)));
        }
        batch.elapsed = now.since(self.started);
        batch.live = self.meter.live(self.lanes.values(), batch.requests, now);
        self.write_due = now + HEARTBEAT;
        self.has_news = false;

        let mut frontier = self.frontier.take().expect("no other write is in flight");
        let (id, store, archive) =
            (self.id, self.crawls.store.clone(), self.context.archive.clone());
        async move {
            if let Some(archive) = archive {
                batch.warc_length = archive.sync().await?;
            }
            let live = batch.live.clone();
            let write = store.write(move |tx| Ok((frontier.exchange(tx, batch)?, frontier)));
            let (delivery, frontier) = write.await?;
            Ok((frontier, delivery.ok_or_else(|| ending::claim_lost(id))?, live))
        }
        .boxed()
    }

    /// Returns why the crawl ends, if nothing is left that it can do.
    fn take_delivery(
        &mut self,
        (frontier, delivery, live): (Box<Frontier>, Delivery, Live),
    ) -> Option<Stop> {
        self.snapshot.send_replace(Snapshot { pages: frontier.progress.pages, live });
        let is_exhausted = frontier.is_exhausted();
        (self.write, self.frontier) = (None, Some(frontier));
        if delivery.cancel_requested {
            self.stop(Stop::Cancelled);
        }
        if self.stopping.is_none() {
            delivery.pages.into_iter().for_each(|page| self.lane(&page.site).add_page(page));
            delivery.drawn.into_iter().for_each(|page| self.lane(&page.site).add_drawn(page));
            if let Some(sitemap) = delivery.sitemap
                && let Some(site) = self.context.door.sites().of(&sitemap.url)
            {
                self.lane(&site).add_sitemap(sitemap);
            }
        }
        if is_exhausted && self.stopping.is_none() {
            self.lanes.values_mut().for_each(Lane::test_lookalikes);
        }
        if self.has_news || !self.lanes.values().all(Lane::is_idle) {
            return None;
        }
        match self.lanes.values().find_map(|lane| lane.outage.clone()) {
            _ if is_exhausted => Some(Stop::Exhausted),
            Some(why) if self.stopping.is_none() => Some(Stop::Failed(why)),
            _ => None,
        }
    }

    fn lane(&mut self, site: &Site) -> &mut Lane {
        self.lanes.entry(site.clone()).or_insert_with(|| Lane::new(self.context.clone(), site))
    }
}

async fn next_event(lanes: &mut BTreeMap<Site, Lane>) -> (Site, Event) {
    if lanes.is_empty() {
        return std::future::pending().await;
    }
    let events = lanes
        .iter_mut()
        .map(|(site, lane)| Box::pin(lane.next().map(|event| (site.clone(), event))));
    select_all(events).await.0
}
