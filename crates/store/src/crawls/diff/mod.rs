//! Two crawls, page by page.

mod reachability;
pub(super) mod side;

use std::sync::OnceLock;

use mannerly_policy::crawl::{
    ChangeKind, Claim, Difference, HopComparison, PageSnapshot, PageStatus, UrlKey,
};
use serde::Serialize;
use utoipa::ToSchema;

pub use self::side::ComparedCrawl;
use self::side::Sides;
use super::indexes::BY_KEY;
use super::{CrawlId, Part};
use crate::sql::{FromRow, SqlRow, from_row, params};
use crate::{Result, Tx};

/// Ends the walk through a loop of redirects.
const MAX_HOPS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = Change)]
pub struct PageChange {
    pub url: String,
    pub change: ChangeKind,
    pub old_status: Option<PageStatus>,
    pub new_status: Option<PageStatus>,
    /// Empty unless both crawls fetched the page.
    pub differences: Vec<Difference>,
}

/// Which pages are new or unlinked takes a search through a whole crawl. It is made when a part
/// first needs it, so one comparison should serve all parts of a list.
#[derive(Debug)]
pub struct CrawlComparison {
    older: ComparedCrawl,
    newer: ComparedCrawl,
    new: OnceLock<Vec<UrlKey>>,
    unlinked: OnceLock<Vec<UrlKey>>,
}

/// A page of one crawl, and the same URL in the other.
struct PagePair {
    position: i64,
    url: String,
    own: Option<PageSnapshot>,
    other: Option<PageSnapshot>,
}

const PAIR_COLUMNS: &str =
    "own.turn, own.url, own.status, own.http_status, own.title, own.redirects_to,
     other.status, other.http_status, other.title, other.redirects_to";

from_row!(PagePair: position, url, own, other);

/// The columns of a page that may have no row.
impl FromRow for Option<PageSnapshot> {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let (status, http_status, title, redirects_to): (Option<_>, _, _, _) = row.take()?;
        Ok(status.map(|status| PageSnapshot { status, http_status, title, redirects_to }))
    }
}

impl CrawlComparison {
    pub fn new(older: ComparedCrawl, newer: ComparedCrawl) -> Self {
        Self { older, newer, new: OnceLock::new(), unlinked: OnceLock::new() }
    }

    /// How many keys it holds in memory.
    pub fn size(&self) -> usize {
        self.new.get().map_or(0, Vec::len) + self.unlinked.get().map_or(0, Vec::len)
    }

    /// First the newer crawl's pages, with their turns as cursors; then those that only the older
    /// one has, with their turns negated.
    pub fn changes(&self, tx: &Tx, after: i64, limit: usize) -> Result<Part<PageChange>> {
        Part::search(after, limit, |after| {
            if after >= 0
                && let Some(step) = self.step_in_newer(tx, after)?
            {
                return Ok(Some(step));
            }
            self.step_in_older(tx, after.min(0).saturating_neg())
        })
    }

    fn step_in_newer(&self, tx: &Tx, after: i64) -> Result<Option<ChangeBatch>> {
        let sides = Sides { own: &self.newer, other: &self.older };
        let pairs: Vec<PagePair> = sides.next_pages(tx, PAIR_COLUMNS, after)?;
        let Some(read_to) = pairs.last().map(|pair| pair.position) else { return Ok(None) };
        let mut found = Vec::new();
        for PagePair { position, url, own, other } in pairs {
            if let Some(change) = self.change(tx, url, other.as_ref(), own.as_ref())? {
                found.push((position, change));
            }
        }
        Ok(Some((found, read_to)))
    }

    fn step_in_older(&self, tx: &Tx, after: i64) -> Result<Option<ChangeBatch>> {
        let sides = Sides { own: &self.older, other: &self.newer };
        let pairs: Vec<PagePair> = sides.next_pages(tx, PAIR_COLUMNS, after)?;
        let Some(read_to) = pairs.last().map(|pair| pair.position) else { return Ok(None) };
        let mut found = Vec::new();
        for PagePair { position, url, own, other } in pairs {
            if other.is_none()
                && let Some(change) = self.change(tx, url, own.as_ref(), None)?
            {
                found.push((-position, change));
            }
        }
        Ok(Some((found, -read_to)))
    }

    fn change(
        &self,
        tx: &Tx,
        url: String,
        older: Option<&PageSnapshot>,
        newer: Option<&PageSnapshot>,
    ) -> Result<Option<PageChange>> {
        let is_proven = match Claim::of(older, newer) {
            Some(claim) => self.proven(tx, claim)?.binary_search(&UrlKey::of_stored(&url)).is_ok(),
            None => false,
        };
        let Some(change) = ChangeKind::between(older, newer, is_proven) else { return Ok(None) };
        if let HopComparison::Same(target) = HopComparison::between(older, newer)
            && !self.redirects_differ(tx, &target)?
        {
            return Ok(None);
        }
        Ok(Some(PageChange {
            url,
            change,
            old_status: older.map(|page| page.status),
            new_status: newer.map(|page| page.status),
            differences: Difference::between(older, newer),
        }))
    }

    /// The pages that nothing leads to in the newer crawl, sorted.
    pub fn unlinked(&self, tx: &Tx) -> Result<&[UrlKey]> {
        self.proven(tx, Claim::Unlinked)
    }

    fn proven(&self, tx: &Tx, claim: Claim) -> Result<&[UrlKey]> {
        let (cache, sides) = match claim {
            Claim::New => (&self.new, Sides { own: &self.newer, other: &self.older }),
            Claim::Unlinked => (&self.unlinked, Sides { own: &self.older, other: &self.newer }),
        };
        if let Some(keys) = cache.get() {
            return Ok(keys);
        }
        let keys = reachability::proven(tx, claim, sides)?;
        Ok(cache.get_or_init(|| keys))
    }

    /// Whether the redirects from `url` on differ, as far as both crawls followed them.
    fn redirects_differ(&self, tx: &Tx, url: &str) -> Result<bool> {
        let mut key = UrlKey::of_stored(url);
        for _ in 0..MAX_HOPS {
            let older = seen(tx, self.older.id, key)?;
            let newer = seen(tx, self.newer.id, key)?;
            key = match HopComparison::between(older.as_ref(), newer.as_ref()) {
                HopComparison::Same(target) => UrlKey::of_stored(&target),
                HopComparison::Differs => return Ok(true),
                HopComparison::End => break,
            };
        }
        Ok(false)
    }
}

/// The changes found, with their cursors, and the cursor that the reading came to.
type ChangeBatch = (Vec<(i64, PageChange)>, i64);

fn seen(tx: &Tx, crawl: CrawlId, key: UrlKey) -> Result<Option<PageSnapshot>> {
    let sql = format!(
        "SELECT status, http_status, title, redirects_to FROM crawl_pages
         WHERE {BY_KEY} = ?1 AND url_key = ?2"
    );
    Ok(tx.optional(&sql, params![crawl, key])?.flatten())
}
