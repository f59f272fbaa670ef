//! A crawl's queue for one site: what waits for robots.txt or the governor, and what is in flight.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Permit, Run, RunStep};
use mannerly_policy::crawl::{PageStatus, Skip, UrlKey, outage};
use mannerly_policy::governor::{Fingerprint, GiveUp, QueueEntry, Symptom};
use mannerly_policy::{Note, Site, Time};
use mannerly_store::crawls::frontier::PageOutcome;
use mannerly_store::crawls::sitemaps::KnownSitemap;
use tokio::task::JoinSet;
use url::Url;

use super::download::{
    self, AttemptHistory, CrawlDownload, FetchResult, FileResult, Resource, SuspectResult,
};
use super::fetcher::CrawlFetcher;
use super::folder_download::read_from_folder;
use super::page_result::{PageResult, error_row, rate_limited_row};
use super::parsed_file::{ParsedFile, ParsedRobots};
use super::pending_page::PendingPage;
use super::robots::{RobotsCache, RobotsCheck};
use super::silent_refusals::{IdenticalPageVerdict, Refetch, SilentRefusals};
use super::sitemaps::SitemapResult;

pub(super) struct SiteQueue {
    pub fetcher: Arc<CrawlFetcher>,
    /// The downloads that wait for the governor.
    pub run: Run<CrawlDownload>,
    /// Each task also returns how many requests it sent.
    pub in_flight: JoinSet<(FetchResult, u32)>,
    parsing: JoinSet<ParsedFile>,
    /// Downloads that join the run at a later time.
    delayed: VecDeque<(Time, Resource)>,
    events: VecDeque<SiteEvent>,
    robots: RobotsCache,
    silent_refusals: SilentRefusals,
    /// The site refuses everything, so what is left ends as rate limited.
    pub gave_up: bool,
    /// Why the site's pages are left pending, if it is down or has banned us.
    pub outage: Option<Note>,
    /// No more requests are started.
    pub is_closed: bool,
    pub crawl_delay: Duration,
    pub last_request_at: Time,
    unreported_requests: u64,
    reported_refusals: u64,
}

pub(super) enum SiteEvent {
    Page(Box<PageStage>),
    Sitemap(Box<SitemapResult>),
    Refetch(Refetch),
    /// There is no result, but there may be a pause or an outage to show.
    StatusChanged,
}

/// How far a page has come in [`crawl_page`](super::page::crawl_page).
pub(super) enum PageStage {
    /// The frontier has handed it out.
    Pending(PendingPage),
    /// The governor lets its request start.
    Permitted(PendingPage, QueueEntry<AttemptHistory>, Permit),
    Done(PendingPage, Box<PageResult>),
}

impl SiteQueue {
    pub fn new(fetcher: Arc<CrawlFetcher>, site: &Site) -> Self {
        Self {
            run: fetcher.door.run(site, fetcher.limits),
            fetcher,
            in_flight: JoinSet::new(),
            parsing: JoinSet::new(),
            delayed: VecDeque::new(),
            events: VecDeque::new(),
            robots: RobotsCache::default(),
            silent_refusals: SilentRefusals::default(),
            gave_up: false,
            outage: None,
            is_closed: false,
            crawl_delay: Duration::ZERO,
            last_request_at: Time::MIN,
            unreported_requests: 0,
            reported_refusals: 0,
        }
    }

    /// Queues the page for the governor, once the opt-outs and robots.txt allow it.
    pub fn push_if_allowed(&mut self, page: PendingPage) {
        if let Some(page) = self.admit(page) {
            self.push(Resource::Page(page));
        }
    }

    /// Returns the page if the opt-outs and robots.txt allow it now. Otherwise the queue keeps it:
    /// it ends as disallowed, or is admitted again when its robots.txt has arrived.
    fn admit(&mut self, page: PendingPage) -> Option<PendingPage> {
        if self.fetcher.folder.is_some() {
            return Some(page);
        }
        let check = match self.fetcher.door.check(&page.url) {
            Err(error) => RobotsCheck::Disallowed(page, PageResult::new(error_row(&error))),
            Ok(()) if self.fetcher.would_sign_out(&page) => {
                let row = PageOutcome::new(PageStatus::Skipped, Some(Skip::SignOut.note()));
                RobotsCheck::Disallowed(page, PageResult::new(row))
            }
            Ok(()) if self.fetcher.ignore_robots => RobotsCheck::Allowed(page),
            Ok(()) => self.robots.check(page, self.fetcher.clock.now()),
        };
        match check {
            RobotsCheck::Allowed(page) => return Some(page),
            RobotsCheck::Disallowed(page, result) => self.finish_page(page, result),
            RobotsCheck::Waiting(Some(url)) => self.push(Resource::Robots(url)),
            RobotsCheck::Waiting(None) => {}
        }
        None
    }

    pub fn push(&mut self, resource: Resource) {
        if let Some(folder) = self.fetcher.folder.clone() {
            self.in_flight.spawn(read_from_folder(self.fetcher.clone(), folder, resource));
            return;
        }
        let download = CrawlDownload::new(resource);
        if self.gave_up {
            return self.finish_as_refused(download);
        }
        let request = download.governor_request();
        self.run.push(download, request);
    }

    /// Takes a page from elsewhere in the frontier, which the governor asked for as a sample.
    pub fn push_sample(&mut self, page: PendingPage) {
        let Some(page) = self.admit(page) else { return };
        let download = CrawlDownload::new(Resource::Page(page));
        if self.gave_up {
            return self.finish_as_refused(download);
        }
        let request = download.governor_request();
        self.run.push_sample(download, request);
    }

    /// The sitemaps of a page's origin that are to be read, now that the page has its result.
    pub fn take_sitemaps(&mut self, page: &PendingPage, result: &PageResult) -> Vec<KnownSitemap> {
        let had_no_answer =
            result.row.status == PageStatus::Failed && result.row.http_status.is_none();
        // The scope, which the sitemaps' URLs must be in, moves with the start page.
        let start_is_moving = page.depth == 0 && result.redirect.is_some();
        // A site that has answered nothing has no sitemap for us either.
        if had_no_answer || start_is_moving || !self.run.has_working_url() {
            return Vec::new();
        }
        self.robots.take_sitemaps(page)
    }

    /// For a page that the crawl stored, and did not test, before it was resumed.
    pub fn recall_possible_notice(&mut self, url: &Url, page: Fingerprint) {
        let now = self.fetcher.clock.now();
        self.silent_refusals.add_possible_notice(UrlKey::of(url), url, page, now);
    }

    /// For the control of their test.
    pub fn recall_page_with_links(&mut self, url: Url) {
        self.silent_refusals.set_control(url);
    }

    /// Asks again for each short page that several URLs returned. That is left for the end, when
    /// the site has had a moment with no requests.
    pub fn test_identical_pages(&mut self) {
        let wait = self.fetcher.limits.second_try_wait();
        for (page, (url, last_seen)) in self.silent_refusals.begin_tests() {
            self.delayed.push_back((last_seen + wait, Resource::IdenticalPage(url, page)));
        }
    }

    /// If it has given up on a site that answered earlier, one more request decides.
    pub fn try_once_more(&mut self) {
        if self.run.has_working_url() {
            self.run.try_once_more();
            self.gave_up = false;
        }
    }

    /// Whether it is empty, or is refused all that it has.
    pub fn needs_pages(&self) -> bool {
        let has_files = self.fetcher.folder.is_some() && !self.in_flight.is_empty();
        let is_empty = self.run.is_empty() && self.events.is_empty() && !has_files;
        is_empty || self.run.wanted_sample().is_some()
    }

    /// Whether a result is on its way.
    pub fn is_busy(&self) -> bool {
        !self.in_flight.is_empty() || !self.parsing.is_empty() || !self.events.is_empty()
    }

    /// Whether it will do nothing more unless it is given pages.
    pub fn is_idle(&self) -> bool {
        let has_work = !self.run.is_empty() || self.silent_refusals.is_testing();
        !self.is_busy() && (self.outage.is_some() || !has_work)
    }

    /// The requests and refusals since the last call.
    pub fn take_counts(&mut self) -> (u64, u64) {
        let requests = mem::take(&mut self.unreported_requests) + self.run.take_control_count();
        let refusals = self.run.refusals() - self.reported_refusals;
        self.reported_refusals += refusals;
        (requests, refusals)
    }

    /// Works until there is something for the crawler to do. Cancelling this loses nothing.
    /// While it `is_held`, it starts no request.
    pub async fn next_event(&mut self, is_held: bool) -> SiteEvent {
        loop {
            if let Some(event) = self.events.pop_front() {
                return event;
            }
            let may_start = !(self.is_closed || is_held || self.run.is_empty());
            let delay_ends = self.delayed.front().map_or(Time::MAX, |&(until, _)| until);
            tokio::select! {
                biased;
                Some(task) = self.in_flight.join_next() => match task {
                    Ok((result, requests)) => self.on_fetched(result, requests),
                    Err(error) => std::panic::resume_unwind(error.into_panic()),
                },
                Some(task) = self.parsing.join_next() => match task {
                    Ok(file) => self.on_parsed(file),
                    Err(error) => std::panic::resume_unwind(error.into_panic()),
                },
                step = self.run.next(), if may_start => self.on_governor_step(step),
                () = self.fetcher.clock.sleep_until(delay_ends), if !self.delayed.is_empty() => {
                    if let Some((_, resource)) = self.delayed.pop_front() {
                        self.push(resource);
                    }
                }
                else => std::future::pending().await,
            }
        }
    }

    fn on_governor_step(&mut self, step: RunStep<CrawlDownload>) {
        match step {
            RunStep::Start(entry, permit) => self.start(entry, permit),
            RunStep::Failed(entry) => self.finish_with_suspect_result(entry.item),
            RunStep::Postpone { entry, .. } => self.finish_as_refused(entry.item),
            RunStep::GaveUp(GiveUp::Refused) => {
                self.gave_up = true;
                for entry in self.run.drain() {
                    self.finish_as_refused(entry.item);
                }
            }
            RunStep::GaveUp(_) if self.fetcher.is_for_outside => self.leave_outside_site(),
            RunStep::GaveUp(GiveUp::Down(symptom)) => {
                self.close(outage::site_down(self.run.site(), symptom));
            }
            RunStep::GaveUp(GiveUp::Banned(symptom)) => {
                self.close(outage::banned(self.run.site(), symptom));
            }
            RunStep::Empty => {}
        }
    }

    fn start(&mut self, entry: QueueEntry<CrawlDownload>, permit: Permit) {
        self.last_request_at = self.fetcher.clock.now();
        if let Resource::Page(page) = entry.item.resource {
            let attempts = QueueEntry { item: entry.item.attempts, request: entry.request };
            let stage = PageStage::Permitted(page, attempts, permit);
            self.events.push_back(SiteEvent::Page(Box::new(stage)));
        } else {
            self.in_flight.spawn(download::fetch_file(self.fetcher.clone(), entry, permit));
        }
    }

    /// The crawl goes on without it. One that has answered may well have shut out only us.
    fn leave_outside_site(&mut self) {
        let has_answered = self.run.has_working_url();
        let (tried, untried): (Vec<_>, Vec<_>) = (self.run.drain().map(|entry| entry.item))
            .partition(|download| download.attempts.suspect.is_some());
        // A domain may have many hosts that are dead, and one that lives.
        let is_dead_host = |download: &CrawlDownload| match &download.attempts.suspect {
            Some(SuspectResult::File(file)) => matches!(**file, FileResult::Failed(_)),
            _ => false,
        };
        if !has_answered && !tried.is_empty() && tried.iter().all(is_dead_host) {
            self.run = self.fetcher.door.run(self.run.site(), self.fetcher.limits);
            self.reported_refusals = 0;
        } else {
            self.gave_up = true;
        }
        for download in tried {
            if has_answered {
                self.finish_as_refused(download);
            } else {
                self.finish_with_suspect_result(download);
            }
        }
        untried.into_iter().for_each(|download| self.push(download.resource));
    }

    fn close(&mut self, outage: Note) {
        self.outage = Some(outage);
        self.is_closed = true;
        self.events.push_back(SiteEvent::StatusChanged);
    }

    fn on_fetched(&mut self, result: FetchResult, requests: u32) {
        self.unreported_requests += u64::from(requests);
        match result {
            FetchResult::Retry(entry, decision) => {
                if self.is_untestable_robots(&entry.item) {
                    self.finish_with_suspect_result(entry.item);
                } else if let Some(entry) = self.run.requeue(entry, decision) {
                    self.finish_as_refused(entry.item);
                }
                self.events.push_back(SiteEvent::StatusChanged);
            }
            FetchResult::Page(page, result) => {
                self.silent_refusals.add_page(&page, &result, self.fetcher.clock.now());
                self.finish_page(page, result);
            }
            FetchResult::File(download, url, file) => self.finish_file(download, url, file),
        }
        self.refetch_refused_robots();
    }

    /// A robots.txt may always answer as a rate limiter would, and only a page that works can
    /// tell the two apart. So its result stands for now, and may be fetched again later.
    fn is_untestable_robots(&self, download: &CrawlDownload) -> bool {
        let Some(SuspectResult::File(file)) = &download.attempts.suspect else { return false };
        matches!(**file, FileResult::Absent(_) | FileResult::Challenged | FileResult::Read(_))
            && matches!(download.resource, Resource::Robots(_))
            && download.attempts.count >= 2
            && !self.run.has_working_url()
    }

    fn finish_with_suspect_result(&mut self, mut download: CrawlDownload) {
        match download.attempts.suspect.take() {
            Some(SuspectResult::Page(mut result)) => {
                result.row.attempts = download.attempts.count;
                if let Resource::Page(page) = download.resource {
                    self.finish_page(page, result);
                }
            }
            Some(SuspectResult::File(file)) => {
                let url = download.url().clone();
                self.finish_file(download, url, *file);
            }
            None => self.finish_as_refused(download),
        }
    }

    /// For a download that was refused to the end, or never reached.
    fn finish_as_refused(&mut self, download: CrawlDownload) {
        if let Resource::Page(page) = download.resource {
            let row = rate_limited_row(download.attempts.count, download.attempts.last_status);
            self.finish_page(page, PageResult::new(row));
        } else {
            let url = download.url().clone();
            self.finish_file(download, url, FileResult::Refused);
        }
    }

    fn finish_page(&mut self, page: PendingPage, result: Box<PageResult>) {
        self.events.push_back(SiteEvent::Page(Box::new(PageStage::Done(page, result))));
    }

    fn finish_file(&mut self, download: CrawlDownload, found_at: Url, file: FileResult) {
        let fetcher = self.fetcher.clone();
        match download.resource {
            Resource::Robots(url) => {
                let last_status = download.attempts.last_status;
                let file = match file {
                    // The host that failed is not the one whose pages are wanted.
                    FileResult::Failed(error)
                        if error.is_network()
                            && fetcher.is_for_outside
                            && found_at.origin() != url.origin() =>
                    {
                        FileResult::ServerError(error.note())
                    }
                    file => file,
                };
                self.parsing.spawn(ParsedFile::robots(fetcher, url, file, last_status));
            }
            Resource::Sitemap(sitemap) => {
                self.parsing.spawn(ParsedFile::sitemap(fetcher, sitemap, found_at, file));
            }
            Resource::IdenticalPage(_, page) => self.continue_identical_page_test(page, &file),
            Resource::Page(_) => {}
        }
    }

    fn on_parsed(&mut self, file: ParsedFile) {
        match file {
            ParsedFile::Robots(robots) => {
                self.finish_robots(*robots);
                self.refetch_refused_robots();
            }
            ParsedFile::Sitemap(result, symptom) => {
                if let Some(symptom) = symptom
                    && result.pages.is_empty()
                {
                    self.silent_refusals.add_sitemap(&result.url, symptom);
                }
                self.events.push_back(SiteEvent::Sitemap(result));
            }
        }
    }

    fn finish_robots(&mut self, ParsedRobots { url, file, last_status, answer }: ParsedRobots) {
        let is_tested = self.run.has_working_url();
        let known = if is_tested { self.run.observations().refuses_with } else { Vec::new() };
        self.silent_refusals.add_robots(&url, &file, last_status, &known);

        let (delay, waiting) = self.robots.insert(&url, answer, self.fetcher.clock.now());
        self.crawl_delay = self.crawl_delay.max(delay.unwrap_or_default());
        self.run.set_delay(self.crawl_delay);
        for page in waiting {
            self.push_if_allowed(page);
        }
    }

    /// The pages in the queue were allowed for lack of rules, so they wait for the real ones.
    fn refetch_refused_robots(&mut self) {
        if !self.silent_refusals.has_robots() || !self.run.has_working_url() {
            return;
        }
        let refused = self.silent_refusals.take_refused_robots(&self.run.observations());
        if refused.is_empty() {
            return;
        }
        for url in &refused {
            self.robots.forget(url);
        }
        for entry in self.run.drain() {
            match entry.item.resource {
                Resource::Page(page) => self.push_if_allowed(page),
                resource => self.push(resource),
            }
        }
    }

    fn continue_identical_page_test(&mut self, page: Fingerprint, file: &FileResult) {
        match self.silent_refusals.continue_test(page, file) {
            IdenticalPageVerdict::Genuine => self.events.push_back(SiteEvent::StatusChanged),
            IdenticalPageVerdict::NeedsControl(url) => {
                self.push(Resource::IdenticalPage(url, page))
            }
            IdenticalPageVerdict::Refusal(refetch) => {
                let refusals = refetch.pages.len() + refetch.sitemaps.len();
                self.run.learn_limit(Symptom::IdenticalPage(page), refusals as u64);
                self.events.push_back(SiteEvent::Refetch(refetch));
            }
        }
    }
}
