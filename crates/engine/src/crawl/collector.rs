//! Gathers the results of all sites into batches of bounded size.

use std::collections::VecDeque;
use std::mem;

use mannerly_formats::LinkList;
use mannerly_policy::Note;
use mannerly_policy::crawl::outage::OPTED_OUT;
use mannerly_policy::crawl::{PageStatus, UrlKey};
use mannerly_store::crawls::sitemaps::KnownSitemap;
use url::Url;

use super::batch::{Batch, FoundLinks, LinkSource, ROWS_PER_STEP};
use super::link_resolver::LinkResolver;
use super::page_result::PageResult;
use super::pending_page::{PendingPage, requested_url};
use super::robots::origin_of;
use super::silent_refusals::Refetch;
use super::sitemaps::SitemapResult;

/// What a row costs to write, where a link that was seen before costs 1.
const ROW_COST: usize = 16;
const URL_BYTES_PER_COST: usize = 64;
const BATCH_COST: usize = ROWS_PER_STEP * ROW_COST;
/// With more bytes of links waiting for a batch, no request starts.
const MOST_WAITING_BYTES: usize = 2 << 20;

pub(super) struct ResultCollector {
    batch: Batch,
    batch_cost: usize,
    /// What the batch had no room for.
    waiting: VecDeque<Finding>,
    waiting_bytes: usize,
    resolver: LinkResolver,
    /// After its redirects so far.
    start_url: Url,
    /// Why the crawl cannot go on: the start URL's robots.txt could not be read.
    pub fatal_error: Option<Note>,
    /// Whether a page was never requested, since its site refused all else.
    pub left_unreached: bool,
    /// The first opt-out that kept a page from being requested.
    pub opted_out: Option<Note>,
}

enum Finding {
    Page(PendingPage, Box<PageResult>, Option<Box<WrittenLinks>>),
    Sitemap(Box<SitemapResult>, Box<WrittenLinks>),
    NewSitemap(KnownSitemap),
    RefusedPage(UrlKey),
    RefusedSitemap(Url),
}

/// A document's links, which are resolved only as batches have room for them.
struct WrittenLinks {
    source: LinkSource,
    from: Url,
    base: Url,
    list: LinkList,
    resolved: usize,
}

impl Finding {
    fn bytes(&self) -> usize {
        match self {
            Self::Page(_, _, Some(links)) | Self::Sitemap(_, links) => links.list.size(),
            _ => 0,
        }
    }
}

impl ResultCollector {
    pub fn new(resolver: LinkResolver, start_url: Url) -> Self {
        Self {
            batch: Batch::default(),
            batch_cost: 0,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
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

    pub fn add_page(&mut self, page: PendingPage, mut result: Box<PageResult>) {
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
        let links = result.html.take().map(|html| WrittenLinks {
            source: LinkSource::Page(page.key, page.depth),
            from: page.url.clone(),
            base: html.base(requested_url(&page)),
            list: html.into_links(),
            resolved: 0,
        });
        self.add(Finding::Page(page, result, links.map(Box::new)));
    }

    pub fn add_sitemap(&mut self, mut result: Box<SitemapResult>) {
        for sitemap in mem::take(&mut result.sitemaps) {
            result.listing.sitemaps.push(UrlKey::of(&sitemap.url));
            self.add(Finding::NewSitemap(sitemap));
        }
        let links = WrittenLinks {
            source: LinkSource::Sitemap,
            from: result.url.clone(),
            base: result.base.clone(),
            list: mem::take(&mut result.pages),
            resolved: 0,
        };
        self.add(Finding::Sitemap(result, Box::new(links)));
    }

    pub fn add_refetch(&mut self, Refetch { pages, sitemaps }: Refetch) {
        pages.into_iter().for_each(|key| self.add(Finding::RefusedPage(key)));
        sitemaps.into_iter().for_each(|url| self.add(Finding::RefusedSitemap(url)));
    }

    pub fn take_batch(&mut self) -> Batch {
        self.fill_batch();
        self.batch_cost = 0;
        mem::take(&mut self.batch)
    }

    /// Whether the next batch has no reason to wait for more.
    pub fn is_full(&self) -> bool {
        self.batch_cost >= BATCH_COST || !self.waiting.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.batch_cost == 0 && self.waiting.is_empty()
    }

    /// Whether results come faster than they are stored.
    pub fn is_swamped(&self) -> bool {
        self.waiting_bytes > MOST_WAITING_BYTES
    }

    fn fill_batch(&mut self) {
        while self.batch_cost < BATCH_COST
            && let Some(mut finding) = self.waiting.pop_front()
        {
            let is_resolved = match &mut finding {
                Finding::Page(_, result, Some(links)) => self.resolve(links, &mut result.targets),
                Finding::Sitemap(result, links) => self.resolve(links, &mut result.listing.pages),
                _ => true,
            };
            if !is_resolved {
                return self.waiting.push_front(finding);
            }
            self.waiting_bytes -= finding.bytes();
            self.batch_cost += ROW_COST;
            match finding {
                Finding::Page(page, result, _) => self.batch.pages.push((page, result)),
                Finding::Sitemap(result, _) => self.batch.sitemaps.push(*result),
                Finding::NewSitemap(sitemap) => self.batch.new_sitemaps.push(sitemap),
                Finding::RefusedPage(key) => self.batch.refused_pages.push(key),
                Finding::RefusedSitemap(url) => self.batch.refused_sitemaps.push(url),
            }
        }
    }

    fn add(&mut self, finding: Finding) {
        self.waiting_bytes += finding.bytes();
        self.waiting.push_back(finding);
        self.fill_batch();
    }

    /// Adds to the batch, and to `targets`, the links that it has room for. False if some are left.
    fn resolve(&mut self, written: &mut WrittenLinks, targets: &mut Vec<UrlKey>) -> bool {
        let WrittenLinks { source, from, base, list, resolved } = written;
        let mut links = Vec::new();
        for link in self.resolver.resolve(base, source.target_depth(), list.iter_from(*resolved)) {
            *resolved += 1;
            self.batch_cost += match link.as_ref().and_then(|link| link.url.as_deref()) {
                Some(url) => {
                    ROW_COST + (url.as_str().len() + from.as_str().len()) / URL_BYTES_PER_COST
                }
                None => 1,
            };
            links.extend(link);
            if self.batch_cost >= BATCH_COST {
                break;
            }
        }
        targets.extend(links.iter().map(|link| link.key));
        self.batch.links.push(FoundLinks { source: *source, from: from.clone(), links });
        *resolved == list.len()
    }
}
