//! A crawl's failed downloads, by status and HTTP code.

use mannerly_policy::crawl::PageStatus;

use super::pages::{self, Page};
use super::{CrawlId, Part};
use crate::sql::params;
use crate::{Result, Tx};

/// It must match the text of the partial index, or the index is not used.
const FAILED: &str = "FROM crawl_pages
    WHERE status IN ('not_found', 'failed', 'rate_limited', 'challenged') AND crawl = ?1";

/// One way in which pages failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PageFailure {
    pub status: PageStatus,
    /// `None` for pages that were never reached, or gave no answer.
    pub http_status: Option<u16>,
}

/// Each kind, with its number of pages.
pub fn kinds(tx: &Tx, crawl: CrawlId) -> Result<Vec<(PageFailure, u64)>> {
    let sql = format!("SELECT status, http_status, count(*) {FAILED} GROUP BY status, http_status");
    let mut kinds: Vec<(PageStatus, Option<u16>, u64)> = tx.all(&sql, params![crawl])?;
    kinds.sort();
    let named = |(status, http_status, pages)| (PageFailure { status, http_status }, pages);
    Ok(kinds.into_iter().map(named).collect())
}

pub fn list(
    tx: &Tx,
    crawl: CrawlId,
    kind: PageFailure,
    after: i64,
    limit: usize,
) -> Result<Part<Page>> {
    let code = kind.http_status.map_or("IS NULL".to_owned(), |code| format!("= {code}"));
    let sql = format!(
        "SELECT turn {FAILED} AND status = ?2 AND http_status {code} AND turn > ?3
         ORDER BY turn LIMIT ?4"
    );
    let mut found = Vec::new();
    for position in tx.all(&sql, params![crawl, kind.status, after, limit.saturating_add(1)])? {
        found.extend(pages::at_turn(tx, crawl, position)?.map(|page| (position, page)));
    }
    Ok(Part::of(found, after, limit))
}
