//! The results that go into the next write of the frontier, and the work that comes out of it.

use mannerly_policy::Site;
use mannerly_policy::crawl::{Skip, TargetKind, UrlKey};
use mannerly_store::crawls::Live;
use mannerly_store::crawls::sitemaps::KnownSitemap;
use url::Url;

use super::page_result::PageResult;
use super::pending_page::PendingPage;
use super::sitemaps::SitemapResult;

/// How many rows one step of a crawl's work adds or changes, so that no other write waits long.
pub(super) const ROWS_PER_STEP: usize = 4000;

/// What a row costs to write, where a link that was seen before costs 1.
const ROW_COST: usize = 16;
const URL_BYTES_PER_COST: usize = 64;
const BATCH_COST: usize = ROWS_PER_STEP * ROW_COST;

/// What has happened since the last write, or as much of it as one write should take.
///
/// The links of a document may fill several batches, and its result comes with the last.
/// After a kill in between, it is still pending and is read again.
#[derive(Default)]
pub(super) struct Batch {
    /// In the order in which they were resolved.
    pub links: Vec<FoundLinks>,
    pub pages: Vec<(PendingPage, Box<PageResult>)>,
    /// These two hold the URLs that are checked, and are no pages.
    pub found_targets: Vec<FoundTarget>,
    pub checked_targets: Vec<(PendingPage, Box<PageResult>)>,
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
    cost: usize,
}

impl Batch {
    pub fn is_full(&self) -> bool {
        self.cost >= BATCH_COST
    }

    pub fn is_empty(&self) -> bool {
        self.cost == 0
    }

    pub fn count_row(&mut self) {
        self.cost += ROW_COST;
    }

    /// `new_url` is the link's, if it may become a row.
    pub fn count_link(&mut self, new_url: Option<&Url>, from: &Url) {
        self.cost += new_url.map_or(1, |url| {
            ROW_COST + (url.as_str().len() + from.as_str().len()) / URL_BYTES_PER_COST
        });
    }
}

/// Some or all of the links of one page or sitemap that the frontier has not had at this depth.
pub(super) struct FoundLinks {
    pub source: LinkSource,
    pub from: Url,
    pub links: Vec<PageLink>,
}

#[derive(Debug)]
pub(super) struct PageLink {
    pub key: UrlKey,
    pub url: Box<Url>,
    /// Why this link is no reason to request the page.
    pub restraint: Option<Skip>,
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

pub(super) struct FoundTarget {
    pub url: Url,
    pub kind: TargetKind,
    /// How many references and redirects lie between it and a page.
    pub depth: u32,
}

impl FoundTarget {
    /// One that `source` refers or redirects to.
    pub fn after(source: &PendingPage, url: Url, kind: TargetKind) -> Self {
        Self { url, kind, depth: source.target_depth() + 1 }
    }
}

#[derive(Default)]
pub(super) struct NextWork {
    pub pages: Vec<PendingPage>,
    pub samples: Vec<PendingPage>,
    pub targets: Vec<PendingPage>,
    pub sitemap: Option<KnownSitemap>,
}
