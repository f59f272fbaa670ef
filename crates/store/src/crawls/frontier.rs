//! Writing a crawl's inventory, many pages at a time.
//!
//! A link becomes a pending row of `crawl_pages` in [`insert`], and [`record`] stores the
//! result of its request. A page's position in the crawl's queue is the column `turn`.
//!
//! `C` is the crawler's own record of the redirects that led to a page.

use mannerly_policy::audit::Facts;
use mannerly_policy::crawl::{PageStatus, UrlKey};
use mannerly_policy::governor::Fingerprint;
use mannerly_policy::{Note, Site};
use serde::Serialize;
use url::Url;

use super::CrawlId;
use super::indexes::BY_KEY;
use crate::sql::{AsJson, Dialect, Rows, from_row, params};
use crate::{Result, Tx};

/// A URL that the crawl has just discovered.
pub struct DiscoveredPage<'a, C> {
    pub position: i64,
    pub key: UrlKey,
    pub url: &'a Url,
    pub site: Site,
    pub depth: u32,
    pub linked_from: Option<&'a str>,
    /// Why it is not to be requested.
    pub skipped: Option<Note>,
    pub redirects: Option<&'a C>,
    /// The key of its path, if it is a deferred [variant](super::variants).
    pub variant_of: Option<UrlKey>,
}

/// What became of a page.
#[derive(Debug, Clone, Default)]
pub struct PageOutcome {
    pub status: PageStatus,
    pub http_status: Option<u16>,
    /// How many more requests it took.
    pub attempts: u32,
    pub error: Option<Note>,
    pub redirects_to: Option<Url>,
    pub content_type: Option<String>,
    pub bytes: Option<u64>,
    pub title: Option<String>,
    pub facts: Option<Facts>,
    /// Of a page that is short and has no links, as a rate limiter's notice would be.
    pub fingerprint: Option<Fingerprint>,
}

impl PageOutcome {
    pub fn new(status: PageStatus, error: Option<Note>) -> Self {
        Self { status, error, ..Self::default() }
    }
}

/// Where a page stands in the queue and in the graph.
#[derive(Debug)]
pub struct KnownPage {
    pub key: UrlKey,
    pub position: i64,
    pub status: PageStatus,
    pub depth: u32,
    pub site: Site,
    pub redirects_to: Option<Url>,
    /// These two are read only for a skipped page.
    pub skipped_url: Option<Url>,
    pub skipped_for: Option<Note>,
}

from_row!(KnownPage: key, position, status, depth, site, redirects_to, skipped_url, skipped_for);

/// A page that becomes pending again.
pub struct RequeuedPage<'a, C> {
    pub old_position: i64,
    pub position: i64,
    pub redirects: Option<&'a C>,
    pub variant_of: Option<UrlKey>,
}

/// The pages that have a row, in no order.
pub fn find(
    tx: &Tx,
    crawl: CrawlId,
    keys: impl IntoIterator<Item = UrlKey>,
) -> Result<Vec<KnownPage>> {
    let rows = Rows::each_after(crawl, keys);
    let sql = format!(
        "SELECT url_key, turn, status, depth, site, redirects_to,
             CASE WHEN status = 'skipped' THEN url END, CASE WHEN status = 'skipped' THEN error END
         FROM batch CROSS JOIN crawl_pages WHERE {BY_KEY} = batch.id + 0 AND url_key = batch.wanted"
    );
    tx.all_for_rows("id, wanted", &sql, rows)
}

/// Makes URLs rows.
pub fn insert(tx: &Tx, crawl: CrawlId, pages: &[DiscoveredPage<impl Serialize>]) -> Result<()> {
    let mut rows = Rows::default();
    for page in pages {
        let status = if page.skipped.is_some() { PageStatus::Skipped } else { PageStatus::Pending };
        rows.push(params![
            crawl,
            page.position,
            page.key,
            status,
            page.site,
            page.depth,
            0_u32,
            page.url,
            page.linked_from,
            page.skipped,
            page.redirects.map(AsJson),
            page.variant_of
        ]);
    }
    let into = "crawl_pages (crawl, turn, url_key, status, site, depth, attempts, url,
                    linked_from, error, chain, variant_of)";
    tx.insert_rows(into, "", rows)
}

/// Stores what became of the pages at these positions.
pub fn record(tx: &Tx, crawl: CrawlId, pages: &[(i64, &PageOutcome)]) -> Result<()> {
    let mut rows = Rows::default();
    for (position, page) in pages {
        rows.push(params![
            crawl,
            position,
            page.status,
            page.http_status,
            page.attempts,
            page.error,
            page.redirects_to,
            page.content_type,
            page.bytes,
            page.title,
            page.facts,
            page.fingerprint
        ]);
    }
    // SQLite would copy each row through a temporary table for the statement with FROM.
    match tx.dialect() {
        Dialect::Sqlite => tx.run_for_rows(
            "UPDATE crawl_pages SET status = ?3, http_status = ?4, attempts = attempts + ?5,
                 error = ?6, redirects_to = ?7, content_type = ?8, bytes = ?9, title = ?10,
                 facts = ?11, fingerprint = ?12, chain = NULL
             WHERE crawl = ?1 AND turn = ?2",
            rows,
        ),
        Dialect::Postgres => tx.execute_for_rows(
            "id, turn, status, http_status, attempts, error, target, content_type, bytes, title,
             facts, fingerprint",
            "UPDATE crawl_pages page SET status = batch.status, http_status = batch.http_status,
                 attempts = page.attempts + batch.attempts, error = batch.error,
                 redirects_to = batch.target, content_type = batch.content_type,
                 bytes = batch.bytes, title = batch.title, facts = batch.facts,
                 fingerprint = batch.fingerprint, chain = NULL
             FROM batch WHERE crawl = batch.id AND page.turn = batch.turn",
            rows,
        ),
    }
}

/// Gives the page at each position its depth, and the page that leads to it by that shorter way.
pub fn set_depths(tx: &Tx, crawl: CrawlId, pages: &[(i64, u32, &str)]) -> Result<()> {
    let mut rows = Rows::default();
    for (position, depth, linked_from) in pages {
        rows.push(params![crawl, position, depth, linked_from]);
    }
    tx.update_rows("crawl_pages", "crawl, turn", "depth, linked_from", rows)
}

/// For the pending pages at these positions.
pub fn set_redirects(tx: &Tx, crawl: CrawlId, pages: &[(i64, &impl Serialize)]) -> Result<()> {
    let mut rows = Rows::default();
    for (position, redirects) in pages {
        rows.push(params![crawl, position, AsJson(redirects)]);
    }
    tx.update_rows("crawl_pages", "crawl, turn", "chain", rows)
}

/// Each page takes its links and its document along to its new position.
pub fn requeue(tx: &Tx, crawl: CrawlId, pages: &[RequeuedPage<impl Serialize>]) -> Result<()> {
    let mut rows = Rows::default();
    for RequeuedPage { old_position, position, redirects, variant_of } in pages {
        rows.push(params![crawl, old_position, position, redirects.map(AsJson), variant_of]);
    }
    tx.execute_for_rows(
        "id, old_turn, new_turn, redirects, path_key",
        "UPDATE crawl_pages SET turn = new_turn, status = 'pending', error = NULL,
             chain = redirects, variant_of = path_key, http_status = NULL, redirects_to = NULL,
             content_type = NULL, bytes = NULL
         FROM batch WHERE crawl = batch.id AND turn = old_turn",
        rows,
    )?;
    for table in ["crawl_links", "crawl_documents"] {
        let mut moves = Rows::default();
        for RequeuedPage { old_position, position, .. } in pages {
            moves.push(params![crawl, old_position, position]);
        }
        let sql = format!(
            "UPDATE {table} SET turn = new_turn FROM batch WHERE crawl = batch.id AND turn = old_turn"
        );
        tx.execute_for_rows("id, old_turn, new_turn", &sql, moves)?;
    }
    Ok(())
}

/// Turns the redirects at these positions into failures.
pub fn fail_redirects(tx: &Tx, crawl: CrawlId, pages: &[(i64, &Note)]) -> Result<()> {
    let mut rows = Rows::default();
    for (position, error) in pages {
        rows.push(params![crawl, position, PageStatus::Failed, error]);
    }
    tx.update_rows("crawl_pages", "crawl, turn", "status, error", rows)
}

/// For the pending pages at these positions.
pub fn skip(
    tx: &Tx,
    crawl: CrawlId,
    positions: impl IntoIterator<Item = i64>,
    why: &Note,
) -> Result<()> {
    let mut rows = Rows::default();
    for position in positions {
        rows.push(params![crawl, position, PageStatus::Skipped, why, None::<&str>, None::<UrlKey>]);
    }
    tx.update_rows("crawl_pages", "crawl, turn", "status, error, chain, variant_of", rows)
}

pub fn delete(tx: &Tx, crawl: CrawlId, positions: impl IntoIterator<Item = i64>) -> Result<()> {
    let rows = Rows::each_after(crawl, positions);
    let sql = "DELETE FROM crawl_pages WHERE (crawl, turn) IN (SELECT id, wanted FROM batch)";
    tx.execute_for_rows("id, wanted", sql, rows)
}
