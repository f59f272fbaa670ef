//! Two crawls, page by page.

use mannerly_policy::crawl::{Change, PageStatus, Seen};
use serde::Serialize;
use utoipa::ToSchema;

use super::{CrawlId, Part, STEP};
use crate::sql::{FromRow, Row, params};
use crate::{Result, Tx};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = Change)]
pub struct PageChange {
    pub url: String,
    pub change: Change,
    pub old_status: Option<PageStatus>,
    pub new_status: Option<PageStatus>,
}

#[derive(Debug, Clone, Copy)]
pub struct Comparison {
    pub older: CrawlId,
    pub newer: CrawlId,
    /// The newer crawl had the same scope, and left nothing unfetched.
    pub exhaustive: bool,
}

/// A page of one crawl, and the same URL in the other.
struct Pair {
    turn: i64,
    url: String,
    own: Option<Seen>,
    other: Option<Seen>,
}

impl FromRow for Pair {
    fn from_row(row: &mut Row) -> Result<Self> {
        let (turn, url) = row.take()?;
        let mut seen = || -> Result<_> {
            let (status, http_status, title, redirects_to): (Option<_>, _, _, _) = row.take()?;
            Ok(status.map(|status| Seen { status, http_status, title, redirects_to }))
        };
        Ok(Self { turn, url, own: seen()?, other: seen()? })
    }
}

impl Comparison {
    /// First the newer crawl's pages, placed by their turns; then those that only the older one
    /// has, placed by their turns with a minus sign.
    pub fn changes(self, tx: &Tx, after: i64, limit: usize) -> Result<Part<PageChange>> {
        Part::search(after, limit, |after| {
            let own =
                if after < 0 { Vec::new() } else { pairs(tx, self.newer, self.older, after)? };
            if let Some(read_to) = own.last().map(|pair| pair.turn) {
                let changes = own.into_iter().filter_map(|pair| {
                    Some((pair.turn, self.change(pair.url, pair.other, pair.own)?))
                });
                return Ok(Some((changes.collect(), read_to)));
            }
            let own = pairs(tx, self.older, self.newer, after.min(0).saturating_neg())?;
            let read_to = own.last().map(|pair| -pair.turn);
            let missing = own.into_iter().filter(|pair| pair.other.is_none());
            let changes = missing
                .filter_map(|pair| Some((-pair.turn, self.change(pair.url, pair.own, None)?)));
            Ok(read_to.map(|read_to| (changes.collect(), read_to)))
        })
    }

    fn change(self, url: String, older: Option<Seen>, newer: Option<Seen>) -> Option<PageChange> {
        let change = Change::between(older.as_ref(), newer.as_ref(), self.exhaustive)?;
        let [old_status, new_status] = [older, newer].map(|page| Some(page?.status));
        Some(PageChange { url, change, old_status, new_status })
    }
}

fn pairs(tx: &Tx, own: CrawlId, other: CrawlId, after: i64) -> Result<Vec<Pair>> {
    let sql = "SELECT own.turn, own.url, own.status, own.http_status, own.title, own.redirects_to,
             other.status, other.http_status, other.title, other.redirects_to
         FROM crawl_pages own
         LEFT JOIN crawl_pages other ON other.crawl = ?2 AND other.url_key = own.url_key
         WHERE own.crawl = ?1 AND own.turn > ?3 ORDER BY own.turn LIMIT ?4";
    tx.all(sql, params![own, other, after, STEP])
}
