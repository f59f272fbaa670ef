//! Writing a crawl's inventory, and taking its pending pages.
//!
//! A link becomes a pending row of `crawl_pages` in [`insert`], and [`record`] stores the
//! result of its request. A page's position in the crawl's queue is the column `turn`.
//!
//! `C` is the crawler's own record of the redirects that led to a page.

use mannerly_policy::crawl::{PageStatus, UrlKey};
use mannerly_policy::{Note, Site};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::CrawlId;
use crate::sql::{AsJson, FromRow, SqlRow, from_row, params};
use crate::{Result, Tx};

/// A URL that the crawl has just discovered.
pub struct DiscoveredPage<'a, C> {
    pub key: UrlKey,
    pub url: &'a Url,
    pub site: &'a Site,
    pub depth: u32,
    pub linked_from: Option<&'a str>,
    /// Why it is not to be requested.
    pub skipped: Option<Note>,
    pub redirects: Option<&'a C>,
}

/// A page that waits for its request.
#[derive(Debug)]
pub struct PendingRow<C> {
    pub position: i64,
    pub key: UrlKey,
    pub url: Url,
    pub site: Site,
    pub depth: u32,
    pub redirects: Option<C>,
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
}

const PENDING: &str = "SELECT turn, url_key, url, site, depth, chain FROM crawl_pages
                       WHERE crawl = ?1 AND status = 'pending' AND variant_of IS NULL";

impl<C: DeserializeOwned> FromRow for PendingRow<C> {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        Ok(Self {
            position: row.take()?,
            key: row.take()?,
            url: row.take()?,
            site: row.take()?,
            depth: row.take()?,
            redirects: row.take::<Option<AsJson<C>>>()?.map(|redirects| redirects.0),
        })
    }
}

from_row!(KnownPage: key, position, status, depth, site, redirects_to);

pub fn find(tx: &Tx, crawl: CrawlId, key: UrlKey) -> Result<Option<KnownPage>> {
    tx.optional(
        "SELECT url_key, turn, status, depth, site, redirects_to FROM crawl_pages
         WHERE crawl = ?1 AND url_key = ?2",
        params![crawl, key],
    )
}

/// Makes a URL a row. With the key of its path, the page is a deferred [variant](super::variants).
pub fn insert(
    tx: &Tx,
    crawl: CrawlId,
    position: i64,
    page: &DiscoveredPage<impl Serialize>,
    path: Option<UrlKey>,
) -> Result<()> {
    let DiscoveredPage { key, url, site, depth, linked_from, skipped, redirects } = page;
    let status = if skipped.is_some() { PageStatus::Skipped } else { PageStatus::Pending };
    let redirects = redirects.map(AsJson);
    tx.execute(
        "INSERT INTO crawl_pages (crawl, turn, url_key, status, site, depth, attempts, url,
             linked_from, error, chain, variant_of)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0, ?7, ?8, ?9, ?10, ?11)",
        params![
            crawl,
            position,
            key,
            status,
            site,
            depth,
            url,
            linked_from,
            skipped,
            redirects,
            path
        ],
    )
}

pub fn record(tx: &Tx, crawl: CrawlId, position: i64, page: &PageOutcome) -> Result<()> {
    tx.execute(
        "UPDATE crawl_pages SET status = ?3, http_status = ?4, attempts = attempts + ?5, error = ?6,
             redirects_to = ?7, content_type = ?8, bytes = ?9, title = ?10, chain = NULL
         WHERE crawl = ?1 AND turn = ?2",
        params![
            crawl, position, page.status, page.http_status, page.attempts, page.error,
            page.redirects_to, page.content_type, page.bytes, page.title
        ],
    )
}

/// Lowers a page's depth, if it is greater. Then returns the page's URL, and its error.
pub fn lower_depth(
    tx: &Tx,
    crawl: CrawlId,
    key: UrlKey,
    depth: u32,
    linked_from: &str,
) -> Result<Option<(String, Option<Note>)>> {
    tx.optional(
        "UPDATE crawl_pages SET depth = ?3, linked_from = ?4
         WHERE crawl = ?1 AND url_key = ?2 AND depth > ?3 RETURNING url, error",
        params![crawl, key, depth, linked_from],
    )
}

/// Does nothing to a page that is no longer pending.
pub fn set_redirects(
    tx: &Tx,
    crawl: CrawlId,
    key: UrlKey,
    redirects: &impl Serialize,
) -> Result<()> {
    tx.execute(
        "UPDATE crawl_pages SET chain = ?3 WHERE crawl = ?1 AND url_key = ?2 AND status = 'pending'",
        params![crawl, key, AsJson(redirects)],
    )
}

/// Makes a page pending, at a new turn.
pub fn requeue(
    tx: &Tx,
    crawl: CrawlId,
    key: UrlKey,
    position: i64,
    redirects: Option<&impl Serialize>,
) -> Result<()> {
    tx.execute(
        "UPDATE crawl_pages SET turn = ?3, status = 'pending', error = NULL, chain = ?4,
             http_status = NULL, redirects_to = NULL, content_type = NULL, bytes = NULL
         WHERE crawl = ?1 AND url_key = ?2",
        params![crawl, key, position, redirects.map(AsJson)],
    )
}

/// Turns a redirect into a failure. Returns how many pages that changed: one or none.
pub fn fail_redirect(tx: &Tx, crawl: CrawlId, key: UrlKey, error: &Note) -> Result<u64> {
    tx.execute_and_count(
        "UPDATE crawl_pages SET status = 'failed', error = ?3
         WHERE crawl = ?1 AND url_key = ?2 AND status = 'redirect'",
        params![crawl, key, error],
    )
}

/// Returns how many pages were pending.
pub fn skip_pending(tx: &Tx, crawl: CrawlId, why: &Note) -> Result<u64> {
    tx.execute_and_count(
        "UPDATE crawl_pages SET status = 'skipped', error = ?2, chain = NULL, variant_of = NULL
         WHERE crawl = ?1 AND status = 'pending'",
        params![crawl, why],
    )
}

/// Makes the rate-limited pages that were never requested pending, at their old turns.
pub fn reopen_unreached(tx: &Tx, crawl: CrawlId) -> Result<u64> {
    tx.execute_and_count(
        "UPDATE crawl_pages SET status = 'pending', error = NULL
         WHERE crawl = ?1 AND status = 'rate_limited' AND http_status IS NULL",
        params![crawl],
    )
}

pub fn keys(tx: &Tx, crawl: CrawlId, status: PageStatus) -> Result<Vec<UrlKey>> {
    let sql = "SELECT url_key FROM crawl_pages WHERE crawl = ?1 AND status = ?2 ORDER BY turn";
    tx.all(sql, params![crawl, status])
}

pub fn pending_sites(tx: &Tx, crawl: CrawlId) -> Result<Vec<Site>> {
    let sql = "SELECT DISTINCT site FROM crawl_pages WHERE crawl = ?1 AND status = 'pending'";
    tx.all(sql, params![crawl])
}

/// A site's pending pages, in the order of the queue.
pub fn pending<C: DeserializeOwned>(
    tx: &Tx,
    crawl: CrawlId,
    site: &Site,
    after: i64,
    limit: usize,
) -> Result<Vec<PendingRow<C>>> {
    let sql = format!("{PENDING} AND turn > ?2 AND site = ?3 ORDER BY turn LIMIT ?4");
    tx.all(&sql, params![crawl, after, site, limit])
}

/// The last in the queue of the pages that can be handed out, and are shallower than `depth`.
pub fn last_shallower_than(tx: &Tx, crawl: CrawlId, depth: u32) -> Result<Option<UrlKey>> {
    // Every turn is above 0, but saying so makes SQLite take the index of statuses.
    tx.optional(
        "SELECT url_key FROM crawl_pages
         WHERE crawl = ?1 AND status = 'pending' AND turn > 0 AND variant_of IS NULL AND depth < ?2
         ORDER BY turn DESC LIMIT 1",
        params![crawl, depth],
    )
}

/// Pending pages in an order that does not depend on timing: the shallowest, then the shortest URL.
pub fn shallowest_pending<C: DeserializeOwned>(
    tx: &Tx,
    crawl: CrawlId,
    limit: usize,
) -> Result<Vec<PendingRow<C>>> {
    tx.all(&format!("{PENDING} ORDER BY depth, length(url), url LIMIT ?2"), params![crawl, limit])
}
