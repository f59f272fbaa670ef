//! Gathers the results of all sites into batches of bounded size.

use std::collections::VecDeque;
use std::mem;

use mannerly_formats::Base;
use mannerly_policy::Note;
use mannerly_policy::audit::{OtherHosts, Role};
use mannerly_policy::crawl::outage::OPTED_OUT;
use mannerly_policy::crawl::{PageStatus, TargetKind, UrlKey};
use mannerly_store::crawls::CrawlProgress;
use mannerly_store::crawls::sitemaps::{KnownSitemap, SitemapSource};
use url::Url;

use super::batch::{Batch, FoundTarget};
use super::link_resolver::LinkResolver;
use super::other_hosts;
use super::page_result::PageResult;
use super::pending_page::PendingPage;
use super::references::ReferenceSorter;
use super::robots::origin_of;
use super::settled::SettledTargets;
use super::silent_refusals::Refetch;
use super::sitemaps::SitemapResult;
use super::written_document::WrittenDocument;

/// With more bytes of links waiting for a batch, no request starts.
const MOST_WAITING_BYTES: usize = 2 << 20;

pub(super) struct ResultCollector {
    batch: Batch,
    /// What the batch had no room for, each with its bytes.
    waiting: VecDeque<(Arrival, usize)>,
    waiting_bytes: usize,
    sorter: ReferenceSorter,
    /// After its redirects so far.
    start_url: Url,
    /// Why the crawl cannot go on: the start URL's robots.txt could not be read.
    pub fatal_error: Option<Note>,
    /// Whether a page was never requested, since its site refused all else.
    pub left_unreached: bool,
    /// The first opt-out that kept one of the site's own URLs from being requested.
    pub opted_out: Option<Note>,
    other_hosts: OtherHosts,
}

enum Arrival {
    Result(PendingPage, Box<PageResult>, Option<Box<WrittenDocument>>),
    Sitemap(Box<SitemapResult>),
    NewSitemap(KnownSitemap),
    NewTarget(FoundTarget),
    RefusedPage(UrlKey),
    RefusedSitemap(Url),
}

impl ResultCollector {
    pub fn new(sorter: ReferenceSorter, start_url: Url, other_hosts: OtherHosts) -> Self {
        Self {
            batch: Batch::default(),
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            sorter,
            start_url,
            fatal_error: None,
            left_unreached: false,
            opted_out: None,
            other_hosts,
        }
    }

    pub fn resolver(&self) -> &LinkResolver {
        &self.sorter.resolver
    }

    /// Finds the URL that a page redirects to. The start page takes the crawl's scope with it.
    pub fn resolve_redirect(&mut self, page: &PendingPage, result: &mut PageResult) {
        let Some(history) = &mut result.redirect else { return };
        let resolver = &mut self.sorter.resolver;
        if page.depth == 0 {
            resolver.scope.move_to(&history.url);
        }
        let mut target = resolver.normalise(history.url.clone());
        // A browser takes a route along.
        if page.url.fragment().is_some() && resolver.scope.contains(&target) {
            target.set_fragment(page.url.fragment());
            history.url.set_fragment(page.url.fragment());
        }
        if page.depth == 0 {
            self.start_url = target.clone();
            self.batch.new_start_url = Some(target.clone());
        }
        result.redirect_is_in_scope = page.depth == 0 || resolver.scope.contains(&target);
        if !result.redirect_is_in_scope
            && let Some(kind) = resolver.target_kind(&target)
        {
            self.add_target(FoundTarget::after(page, target.clone(), kind));
        }
        result.row.redirects_to = Some(target);
    }

    pub fn add_target(&mut self, target: FoundTarget) {
        self.add(Arrival::NewTarget(target), 0);
    }

    /// Takes the result of a page, or of another target.
    pub fn add_result(&mut self, page: PendingPage, mut result: Box<PageResult>) {
        if result.robots_unreadable && origin_of(&page.url) == origin_of(&self.start_url) {
            self.fatal_error = result.row.error;
            return;
        }
        self.resolver().locator.locate_sitemaps(&mut result.sitemaps);
        let written = result.written.take();
        if page.kind == TargetKind::Page {
            self.note_page(&page, &result, written.as_deref());
        }
        if page.kind != TargetKind::Outside
            && let Some(why) = &result.row.error
            && why.code == OPTED_OUT
        {
            self.opted_out.get_or_insert_with(|| why.clone());
        }
        let bytes = written.as_ref().map_or(0, |written| written.size());
        self.add(Arrival::Result(page, result, written), bytes);
    }

    pub fn add_sitemap(&mut self, mut result: Box<SitemapResult>) {
        self.resolver().locator.locate_sitemaps(&mut result.sitemaps);
        let settled = &mut self.sorter.settled;
        settled.error_page = settled.error_page.or(result.error_page);
        settled.awaits_error_page = result.sitemaps.iter().any(may_show_error_page);
        for sitemap in mem::take(&mut result.sitemaps) {
            result.listing.sitemaps.push(UrlKey::of(&sitemap.url));
            self.add(Arrival::NewSitemap(sitemap), 0);
        }
        if self.other_hosts.of_sitemap.is_none() {
            let base = Base::of(result.base.clone());
            let host = other_hosts::named_instead(self.resolver(), &base, result.pages.iter());
            self.other_hosts.of_sitemap = host.map(|host| (result.url.clone(), host));
        }
        let bytes = result.pages.size();
        self.add(Arrival::Sitemap(result), bytes);
    }

    pub fn add_refetch(&mut self, Refetch { pages, sitemaps }: Refetch) {
        pages.into_iter().for_each(|key| self.add(Arrival::RefusedPage(key), 0));
        sitemaps.into_iter().for_each(|url| self.add(Arrival::RefusedSitemap(url), 0));
    }

    /// For the end of the crawl. It also frees the memory that served to know links again.
    pub fn take_settled(&mut self) -> SettledTargets {
        self.sorter.resolver.forget();
        mem::take(&mut self.sorter.settled)
    }

    pub fn take_batch(&mut self) -> Batch {
        self.fill_batch();
        mem::take(&mut self.batch)
    }

    /// Adds what it has learned of the whole site, for a resumption to start from.
    pub fn save_into(&self, progress: &mut CrawlProgress) {
        progress.upgrades_requests = self.sorter.some_page_upgrades;
        progress.other_hosts = self.other_hosts.clone();
    }

    /// Whether the next batch has no reason to wait for more.
    pub fn is_full(&self) -> bool {
        self.batch.is_full() || !self.waiting.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.batch.is_empty() && self.waiting.is_empty()
    }

    /// Whether results come faster than they are stored.
    pub fn is_swamped(&self) -> bool {
        self.waiting_bytes > MOST_WAITING_BYTES
    }

    /// Keeps what the crawl's ending has to say of this page.
    fn note_page(
        &mut self,
        page: &PendingPage,
        result: &PageResult,
        written: Option<&WrittenDocument>,
    ) {
        self.sorter.settled.awaits_error_page |= result.sitemaps.iter().any(may_show_error_page);
        let row = &result.row;
        self.left_unreached |= row.status == PageStatus::RateLimited && row.attempts == 0;
        if let Some(WrittenDocument { base, references, .. }) = written.filter(|_| page.depth == 0)
        {
            let links = references.iter().filter(|reference| reference.role == Role::Link);
            let links = links.map(|link| link.url);
            self.other_hosts.of_start_page =
                other_hosts::named_instead(self.resolver(), base, links);
        }
    }

    fn add(&mut self, arrival: Arrival, bytes: usize) {
        self.waiting_bytes += bytes;
        self.waiting.push_back((arrival, bytes));
        self.fill_batch();
    }

    fn fill_batch(&mut self) {
        while !self.batch.is_full()
            && let Some((mut arrival, bytes)) = self.waiting.pop_front()
        {
            let Self { sorter, batch, .. } = self;
            let is_sorted = match &mut arrival {
                Arrival::Result(page, result, Some(written)) => {
                    sorter.sort_document(page, result, written, batch)
                }
                Arrival::Sitemap(result) => sorter.sort_sitemap(result, batch),
                _ => true,
            };
            if !is_sorted {
                return self.waiting.push_front((arrival, bytes));
            }
            self.waiting_bytes -= bytes;
            self.put_in_batch(arrival);
        }
    }

    fn put_in_batch(&mut self, arrival: Arrival) {
        let batch = &mut self.batch;
        batch.count_row();
        match arrival {
            Arrival::Result(page, result, _) => {
                self.sorter.settled.add(page.key, &result);
                match page.kind {
                    TargetKind::Page => batch.pages.push((page, result)),
                    _ => batch.checked_targets.push((page, result)),
                }
            }
            Arrival::Sitemap(result) => batch.sitemaps.push(*result),
            Arrival::NewSitemap(sitemap) => batch.new_sitemaps.push(sitemap),
            Arrival::NewTarget(target) => batch.found_targets.push(target),
            Arrival::RefusedPage(key) => batch.refused_pages.push(key),
            Arrival::RefusedSitemap(url) => batch.refused_sitemaps.push(url),
        }
    }
}

/// Whether it is a guess, or a robots.txt that may lead to one.
fn may_show_error_page(sitemap: &KnownSitemap) -> bool {
    !matches!(sitemap.source, SitemapSource::Named { .. })
}
