//! The results that go into the next write of the frontier, and the work that comes out of it.

use mannerly_policy::Site;
use mannerly_policy::crawl::UrlKey;
use mannerly_store::crawls::Live;
use mannerly_store::crawls::sitemaps::KnownSitemap;
use url::Url;

use super::link_resolver::ResolvedLink;
use super::page_result::PageResult;
use super::pending_page::PendingPage;
use super::sitemaps::SitemapResult;

/// How many rows one step of a crawl's work adds or changes, so that no other write waits long.
pub(super) const ROWS_PER_STEP: usize = 4000;

/// What has happened since the last write, or as much of it as one write should take.
///
/// The links of a page or sitemap may fill several batches, and its result comes with the last.
/// After a kill in between, it is still pending and is read again.
#[derive(Default)]
pub(super) struct Batch {
    /// In the order in which they were resolved.
    pub links: Vec<FoundLinks>,
    pub pages: Vec<(PendingPage, Box<PageResult>)>,
    pub sitemaps: Vec<SitemapResult>,
    pub new_sitemaps: Vec<KnownSitemap>,
    /// Those whose results were refusals after all.
    pub refused_pages: Vec<UrlKey>,
    pub refused_sitemaps: Vec<Url>,
    pub new_start_url: Option<Url>,
    /// Sites whose governors want a page from elsewhere in the queue, and from where, from 0 to 1.
    pub wanted_samples: Vec<(Site, f64)>,
    pub refusals: u64,
    pub live: Live,
}

/// Some or all of the links of one page or sitemap.
pub(super) struct FoundLinks {
    pub source: LinkSource,
    pub from: Url,
    pub links: Vec<ResolvedLink>,
}

#[derive(Clone, Copy)]
pub(super) enum LinkSource {
    /// With its depth when it was handed out.
    Page(UrlKey, u32),
    Sitemap,
}

impl LinkSource {
    pub fn target_depth(self) -> u32 {
        match self {
            Self::Page(_, depth) => depth + 1,
            Self::Sitemap => 1,
        }
    }
}

#[derive(Default)]
pub(super) struct NextWork {
    pub pages: Vec<PendingPage>,
    pub samples: Vec<PendingPage>,
    pub sitemap: Option<KnownSitemap>,
}
