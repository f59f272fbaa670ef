//! The loop of one stage: URLs go from the frontier to their sites' queues, and results go back in
//! batches.

use std::time::Duration;

use futures_util::future::OptionFuture;
use mannerly_policy::crawl::TargetKind;
use mannerly_policy::{SECOND, Site, Time};
use tokio_util::sync::CancellationToken;

use super::{BatchWrite, CrawlSnapshot, Crawler};
use crate::Result;
use crate::crawl::batch::NextWork;
use crate::crawl::claim::claim_lost;
use crate::crawl::download::Resource;
use crate::crawl::ending::StopReason;
use crate::crawl::frontier::{Frontier, Stage, Written};
use crate::crawl::page::crawl_page;
use crate::crawl::page_result::PageResult;
use crate::crawl::pending_page::{PendingPage, requested_url};
use crate::crawl::render::RenderEvent;
use crate::crawl::site_queue::{PageStage, SiteEvent, SiteQueue};
use crate::crawl::target_redirects::{NextHop, next_hop};

/// How often a waiting crawl stores its status, and looks for a request to cancel.
const HEARTBEAT: Duration = SECOND;
/// How long a result waits for others to share its write. A kill loses no more than this.
const BATCH_DELAY: Duration = Duration::from_millis(100);
/// How long a crawl that stops waits for its requests in flight.
const GRACE: Duration = SECOND.saturating_mul(2);
/// How long a crawl waits for outside sites alone. With its ending, that stays within 5 minutes.
const OUTSIDE_WAIT: Duration = SECOND.saturating_mul(290);

impl Crawler {
    pub(super) async fn run_until_stopped(
        &mut self,
        interrupt: &CancellationToken,
    ) -> Result<StopReason> {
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
            if let Some(rendering) = &self.rendering {
                rendering.observe(&self.queues);
            }
            let resolver = self.results.resolver();
            let browser = self.rendering.as_mut().map(|rendering| rendering.next_event(resolver));
            tokio::select! {
                biased;
                () = &mut interrupted, if self.stopping.is_none() => {
                    self.stop(StopReason::Interrupted);
                }
                Some(written) = OptionFuture::from(self.write.as_mut()) => {
                    let (frontier, written) = written?;
                    if let Some(reason) = self.on_written(frontier, written) {
                        return Ok(reason);
                    }
                }
                (target, result) = self.outside.next_result() => {
                    self.on_fetched(target, result);
                    self.write_soon(false);
                }
                Some(event) = OptionFuture::from(browser) => self.on_render_event(event),
                (site, event) = self.queues.next_event(self.results.is_swamped()) => {
                    self.on_event(&site, event);
                }
                () = self.clock.sleep_until(self.write_due), if self.write.is_none() => {}
            }
        }
    }

    /// Returns why the stage ends, if it does.
    fn on_written(
        &mut self,
        frontier: Box<Frontier>,
        Written { value: work, cancel_requested, live }: Written<NextWork>,
    ) -> Option<StopReason> {
        let now = self.clock.now();
        if cancel_requested {
            self.stop(StopReason::Cancelled);
        }
        if frontier.is_behind() {
            self.write_due = now;
        }
        let (is_exhausted, stage) = (frontier.is_exhausted(), frontier.stage);
        self.snapshot.send_replace(CrawlSnapshot { pages: frontier.progress.pages, live });
        self.frontier = Some(frontier);
        self.write = None;
        self.queue_work(work, is_exhausted && stage == Stage::Pages);

        if self.waiting_since.is_some_and(|since| now.since(since) >= OUTSIDE_WAIT) {
            self.stop(StopReason::Exhausted);
        }
        if self.has_unwritten_changes || !self.queues.all().all(SiteQueue::is_idle) {
            return None;
        }
        if is_exhausted {
            return Some(self.stopping.take().map_or(StopReason::Exhausted, |(reason, _)| reason));
        }
        if stage == Stage::Targets && !self.frontier_mut().is_behind() {
            self.waiting_since.get_or_insert(now);
        }
        let outage = self.queues.all().find_map(|queue| queue.outage.clone());
        outage.filter(|_| self.stopping.is_none()).map(StopReason::Failed)
    }

    fn queue_work(&mut self, work: NextWork, is_out_of_pages: bool) {
        if self.stopping.is_some() {
            return;
        }
        for page in work.pages.into_iter().chain(work.targets) {
            self.request(page);
        }
        for page in work.samples {
            self.queues.of(&page.site).push_sample(page);
        }
        if let Some(sitemap) = work.sitemap
            && let Some(site) = self.queues.fetcher.door.governors().site_of(&sitemap.url)
        {
            self.queues.of(&site).push(Resource::Sitemap(sitemap));
        }
        if is_out_of_pages {
            for queue in self.queues.by_site.values_mut() {
                queue.test_identical_pages();
            }
        }
    }

    fn request(&mut self, page: PendingPage) {
        let known = self.rendering.as_mut().and_then(|rendering| rendering.known_result(&page));
        if let Some(result) = known {
            self.on_fetched(page, result);
            self.note_change(false);
        } else if page.kind == TargetKind::Outside {
            self.outside.push(page);
        } else {
            let queue = self.queues.of(&page.site);
            crawl_page(PageStage::Pending(page), queue);
        }
    }

    fn on_event(&mut self, site: &Site, event: SiteEvent) {
        match event {
            SiteEvent::Page(stage) => {
                let Some((page, result)) = crawl_page(*stage, self.queues.of(site)) else { return };
                self.on_fetched(page, result);
            }
            SiteEvent::Sitemap(result) => self.results.add_sitemap(result),
            SiteEvent::Refetch(urls) => self.results.add_refetch(urls),
            SiteEvent::StatusChanged => {}
        }
        // The tabs have pages waiting, however empty the queue is.
        let needs_pages = self.rendering.is_none() && self.queues.of(site).needs_pages();
        self.note_change(needs_pages);
    }

    fn on_render_event(&mut self, event: RenderEvent) {
        match event {
            RenderEvent::Load(_) if self.stopping.is_some() => {}
            RenderEvent::Load(target) => self.request(target),
            RenderEvent::Drawn(page, result) => {
                self.add_result(page, result);
                self.note_change(false);
            }
            RenderEvent::NoBrowser(why) => self.stop(StopReason::Failed(why)),
        }
    }

    fn on_fetched(&mut self, page: PendingPage, result: Box<PageResult>) {
        let finished = match &mut self.rendering {
            Some(rendering) => rendering.take_in(page, result),
            None => Some((page, result)),
        };
        if let Some((page, result)) = finished {
            self.add_result(page, result);
        }
    }

    fn note_change(&mut self, is_urgent: bool) {
        self.write_soon(is_urgent);
        self.has_unwritten_changes = true;
        if let Some(why) = self.results.fatal_error.take() {
            self.stop(StopReason::Failed(why));
        }
    }

    fn add_result(&mut self, page: PendingPage, mut result: Box<PageResult>) {
        if let Some(history) = &mut result.redirect {
            self.results.resolver().locator.map_redirect(requested_url(&page), &mut history.url);
        }
        if page.kind == TargetKind::Page {
            self.results.resolve_redirect(&page, &mut result);
        } else {
            match next_hop(&page, &mut result, self.results.resolver(), &self.queues.fetcher.door) {
                NextHop::None => {}
                NextHop::NewTarget(target) => self.results.add_target(target),
                NextHop::Request(_) if self.stopping.is_some() => return,
                NextHop::Request(hop) => return self.request(hop),
            }
        }
        self.results.add_result(page, result);
    }

    fn write_soon(&mut self, is_urgent: bool) {
        let delay = if is_urgent || self.results.is_full() { Duration::ZERO } else { BATCH_DELAY };
        self.write_due = self.write_due.min(self.clock.now() + delay);
    }

    /// Hands the batch to [`Frontier::write_batch`]. Requests go on while it is written.
    fn start_write(&mut self, now: Time) -> BatchWrite {
        let mut frontier = self.take_frontier();
        let mut batch = self.results.take_batch();
        self.results.save_into(&mut frontier.progress);
        for (site, queue) in &mut self.queues.by_site {
            let (requests, refusals) = queue.take_counts();
            frontier.progress.requests += requests;
            batch.refusals += refusals;
            if let Some(fraction) = queue.run.wanted_sample() {
                batch.wanted_samples.push((site.clone(), fraction));
            }
        }
        frontier.progress.requests += self.outside.take_request_count();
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
            let write = store.write_own(move |tx| {
                let work =
                    frontier.write(tx, &batch.live, |frontier| frontier.write_batch(tx, &batch))?;
                Ok((work, frontier))
            });
            let (work, frontier) = write.await?;
            Ok((frontier, work.ok_or_else(|| claim_lost(id))?))
        })
    }

    fn stop(&mut self, reason: StopReason) {
        self.stopping.get_or_insert((reason, self.clock.now() + GRACE));
        self.outside.close();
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
