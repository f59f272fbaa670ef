//! The results that go into the next write of the frontier, and the work that comes out of it.

use mannerly_policy::crawl::PageStatus;
use mannerly_policy::crawl::outage::OPTED_OUT;
use mannerly_policy::{Note, Site};
use mannerly_store::crawls::Live;
use mannerly_store::crawls::sitemaps::KnownSitemap;
use url::Url;

use super::link_resolver::LinkResolver;
use super::page_result::PageResult;
use super::pending_page::PendingPage;
use super::robots::origin_of;
use super::silent_refusals::Refetch;
use super::sitemaps::SitemapResult;

/// What has happened since the last write.
#[derive(Default)]
pub(super) struct Batch {
    /// In the order in which their links were resolved.
    pub items: Vec<BatchItem>,
    pub new_sitemaps: Vec<KnownSitemap>,
    pub new_start_url: Option<Url>,
    /// Sites whose governors want a page from elsewhere in the queue, and from where, from 0 to 1.
    pub wanted_samples: Vec<(Site, f64)>,
    pub refusals: u64,
    pub live: Live,
}

pub(super) enum BatchItem {
    Page(Box<PendingPage>, Box<PageResult>),
    Sitemap(Box<SitemapResult>),
    Refetch(Refetch),
}

#[derive(Default)]
pub(super) struct NextWork {
    pub pages: Vec<PendingPage>,
    pub samples: Vec<PendingPage>,
    pub sitemap: Option<KnownSitemap>,
    pub cancel_requested: bool,
}

/// Gathers the results of all sites into the next batch.
pub(super) struct ResultCollector {
    pub batch: Batch,
    pub resolver: LinkResolver,
    /// After its redirects so far.
    start_url: Url,
    /// Why the crawl cannot go on: the start URL's robots.txt could not be read.
    pub fatal_error: Option<Note>,
    /// Whether a page was never requested, since its site refused all else.
    pub left_unreached: bool,
    /// The first opt-out that kept a page from being requested.
    pub opted_out: Option<Note>,
}

impl ResultCollector {
    pub fn new(resolver: LinkResolver, start_url: Url) -> Self {
        Self {
            batch: Batch::default(),
            resolver,
            start_url,
            fatal_error: None,
            left_unreached: false,
            opted_out: None,
        }
    }

    /// Finds the page that a redirect leads to. The start page takes the crawl's scope with it.
    pub fn resolve_redirect(&mut self, page: &PendingPage, result: &mut PageResult) {
        let Some(history) = &result.redirect else { return };
        let target = self.resolver.normalise(history.url.clone());
        if page.depth == 0 {
            self.resolver.scope.move_to(&target);
            self.start_url = target.clone();
            self.batch.new_start_url = Some(target.clone());
        }
        result.redirect_is_in_scope = page.depth == 0 || self.resolver.scope.contains(&target);
        result.row.redirects_to = Some(target);
    }

    pub fn add_page(&mut self, page: PendingPage, result: Box<PageResult>) {
        if result.robots_unreadable && origin_of(&page.url) == origin_of(&self.start_url) {
            self.fatal_error = result.row.error;
            return;
        }
        let row = &result.row;
        self.left_unreached |= row.status == PageStatus::RateLimited && row.attempts == 0;
        if let Some(why) = &row.error
            && why.code == OPTED_OUT
        {
            self.opted_out.get_or_insert_with(|| why.clone());
        }
        self.batch.items.push(BatchItem::Page(Box::new(page), result));
    }

    pub fn add_sitemap(&mut self, mut result: Box<SitemapResult>) {
        let pages = std::mem::take(&mut result.pages);
        result.links = self.resolver.resolve(&result.base, pages.iter().map(String::as_str));
        self.batch.items.push(BatchItem::Sitemap(result));
    }
}
