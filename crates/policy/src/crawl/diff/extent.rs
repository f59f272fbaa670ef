//! What a crawl's settings let it find.

use url::Url;

use crate::crawl::{Bounds, Counts, CrawlScope};

#[derive(Debug, Clone)]
pub struct CrawlExtent {
    pub scope: CrawlScope,
    /// Sorted, and in one case.
    pub ignored_parameters: Vec<String>,
    pub bounds: Bounds,
    pub pages: Counts,
}

impl CrawlExtent {
    pub fn has_scope_of(&self, other: &Self) -> bool {
        self.scope == other.scope && self.ignores_same_parameters(other)
    }

    /// Whether a page that `other` found at `depth` could have had a row here.
    pub fn allows_row(&self, other: &Self, url: &str, depth: u32) -> bool {
        // What the deepest pages link to still gets a row, as `skipped`.
        if depth > self.bounds.max_depth.saturating_add(1) || !self.ignores_same_parameters(other) {
            return false;
        }
        self.scope == other.scope || Url::parse(url).is_ok_and(|url| self.scope.contains(&url))
    }

    /// Whether this crawl had no room for another page, while `other` had a higher limit.
    pub fn ran_out_before(&self, other: &Self) -> bool {
        let limit = self.bounds.max_pages;
        self.pages.spent() >= limit && limit < other.bounds.max_pages
    }

    /// If not, one page may stand in the two crawls under two URLs.
    fn ignores_same_parameters(&self, other: &Self) -> bool {
        self.ignored_parameters == other.ignored_parameters
    }
}
