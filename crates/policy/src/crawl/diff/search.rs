//! The pages that only one crawl has, and whether the site changed or a crawl missed them.
//!
//! Both claims are settled by one search through the links of the crawl that has the page, from
//! sources that the other crawl knows too, and on through pages that it does not:
//!
//! - `New` starts from what the older crawl read. The pages that it reaches are new.
//! - `Unlinked` starts from what the newer crawl failed to read. The pages that it does not reach
//!   are unlinked, also those that link only to each other.

use std::collections::HashMap;

use strum::{AsRefStr, EnumString};

use super::PageSnapshot;
use crate::crawl::{PageStatus, UrlKey};

/// What may be true of a page that one crawl fetched, and the other has no row for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    New,
    Unlinked,
}

/// What a crawl knows of where a page or a sitemap leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, AsRefStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum ReadState {
    Read,
    /// It does not exist, and so leads nowhere.
    Gone,
    Unknown,
}

impl ReadState {
    pub fn of_page(status: PageStatus) -> Self {
        match status {
            PageStatus::Ok | PageStatus::Redirect => Self::Read,
            PageStatus::NotFound => Self::Gone,
            _ => Self::Unknown,
        }
    }
}

/// A sitemap that a crawl has heard of, without its pages.
#[derive(Debug)]
pub struct SitemapNode {
    pub key: UrlKey,
    /// An index named it, not robots.txt or our guess.
    pub is_indexed: bool,
    /// Those that it names, if it is an index.
    pub sitemaps: Vec<UrlKey>,
    pub answer: ReadState,
    /// Release 0.1.0 may have read it, and did not store what it listed.
    pub is_unrecorded: bool,
}

impl Claim {
    pub fn of(older: Option<&PageSnapshot>, newer: Option<&PageSnapshot>) -> Option<Self> {
        match (older, newer) {
            (None, Some(page)) if page.status.is_fetched() => Some(Self::New),
            (Some(page), None) if page.status.is_fetched() => Some(Self::Unlinked),
            _ => None,
        }
    }

    /// Whether the search starts from a page or a sitemap of which the other crawl has `evidence`.
    pub fn starts_from(self, evidence: ReadState) -> bool {
        match self {
            Self::New => evidence == ReadState::Read,
            Self::Unlinked => evidence == ReadState::Unknown,
        }
    }

    /// Those of `own` that the search starts from, given the sitemaps of the `other` crawl. An
    /// index leads to its sitemaps as a page leads to its links.
    pub fn starting_sitemaps(self, own: &[SitemapNode], other: &[SitemapNode]) -> Vec<UrlKey> {
        let in_other: HashMap<_, _> = other.iter().map(|node| (node.key, node.answer)).collect();
        let mut search = LinkSearch::new(self);
        for sitemap in own {
            match in_other.get(&sitemap.key) {
                Some(&evidence) => search.add_source(sitemap, evidence),
                None if sitemap.is_indexed => search.add_candidate(sitemap.key, sitemap),
                // A robots.txt that no longer names it looks like one that could not be read.
                None => search.add_source(sitemap, ReadState::Unknown),
            }
        }
        let mut found = Vec::new();
        while let Some(sitemap) = search.queue.pop() {
            found.push(sitemap.key);
            search.follow(sitemap.sitemaps.iter().copied());
        }
        found
    }
}

/// A search that holds no links: its caller looks them up, by a handle `H` for each page.
#[derive(Debug)]
pub struct LinkSearch<H> {
    claim: Claim,
    /// The candidates that nothing has led to yet.
    unreached: HashMap<UrlKey, H>,
    reached: Vec<UrlKey>,
    /// The pages whose links are still to be followed.
    queue: Vec<H>,
}

impl<H> LinkSearch<H> {
    pub fn new(claim: Claim) -> Self {
        Self { claim, unreached: HashMap::new(), reached: Vec::new(), queue: Vec::new() }
    }

    /// A page of which the claim may be true. All must be added before a link is followed.
    pub fn add_candidate(&mut self, key: UrlKey, page: H) {
        self.unreached.insert(key, page);
    }

    /// Any other page, with what the other crawl knows of it.
    pub fn add_source(&mut self, page: H, in_other: ReadState) {
        if self.claim.starts_from(in_other) {
            self.queue.push(page);
        }
    }

    /// Up to `most` pages whose links are wanted next. None once the search is over.
    pub fn next_pages(&mut self, most: usize) -> Vec<H> {
        if self.unreached.is_empty() {
            return Vec::new();
        }
        self.queue.split_off(self.queue.len().saturating_sub(most))
    }

    /// Takes the links of such a page, or of a sitemap that the search starts from.
    pub fn follow(&mut self, targets: impl IntoIterator<Item = UrlKey>) {
        for key in targets {
            if let Some(page) = self.unreached.remove(&key) {
                self.reached.push(key);
                self.queue.push(page);
            }
        }
    }

    /// The candidates of which the claim is true, sorted.
    pub fn proven(self) -> Vec<UrlKey> {
        let mut keys = match self.claim {
            Claim::New => self.reached,
            Claim::Unlinked => self.unreached.into_keys().collect(),
        };
        keys.sort_unstable();
        keys
    }
}
