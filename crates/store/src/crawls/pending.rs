//! Reading a crawl's pending pages.
//!
//! `C` is the crawler's own record of the redirects that led to a page.

use mannerly_policy::Site;
use mannerly_policy::crawl::{TargetKind, UrlKey};
use serde::de::DeserializeOwned;
use url::Url;

use super::CrawlId;
use super::indexes::BY_STATUS;
use crate::sql::{AsJson, FromRow, Rows, SqlRow, from_row, params};
use crate::{Result, Tx};

const COLUMNS: &str = "turn, url_key, url, site, depth, chain";
pub(super) const CANDIDATE_COLUMNS: &str = "turn, url_key, depth, url";

/// A page or another target that waits for its request.
#[derive(Debug)]
pub struct PendingRow<C> {
    pub kind: TargetKind,
    pub position: i64,
    pub key: UrlKey,
    pub url: Url,
    pub site: Site,
    pub depth: u32,
    pub redirects: Option<C>,
}

impl<C: DeserializeOwned> FromRow for PendingRow<C> {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        Ok(Self {
            kind: TargetKind::Page,
            position: row.take()?,
            key: row.take()?,
            url: row.take()?,
            site: row.take()?,
            depth: row.take()?,
            redirects: row.take::<Option<AsJson<C>>>()?.map(|redirects| redirects.0),
        })
    }
}

/// A pending page that a limit may leave out.
#[derive(Debug)]
pub struct CandidatePage {
    pub position: i64,
    pub key: UrlKey,
    pub depth: u32,
    pub url: String,
}

from_row!(CandidatePage: position, key, depth, url);

#[derive(Debug, Clone, Copy)]
pub enum PendingOrder {
    Queue,
    /// The shallowest and then the shortest first, which does not depend on timing.
    Rank,
    ReverseRank,
}

impl PendingOrder {
    fn sql(self) -> &'static str {
        match self {
            Self::Queue => "turn",
            Self::Rank => "depth, length(url), url",
            Self::ReverseRank => "depth DESC, length(url) DESC, url DESC",
        }
    }
}

fn select(columns: &str, rest: &str) -> String {
    format!(
        "SELECT {columns} FROM crawl_pages WHERE {BY_STATUS} = ?1 AND status = 'pending' {rest}"
    )
}

pub fn sites(tx: &Tx, crawl: CrawlId) -> Result<Vec<Site>> {
    tx.all(&select("DISTINCT site", ""), params![crawl])
}

/// A site's pages that can be handed out, in the order of the queue.
pub fn of_site<C: DeserializeOwned>(
    tx: &Tx,
    crawl: CrawlId,
    site: &Site,
    after: i64,
    limit: usize,
) -> Result<Vec<PendingRow<C>>> {
    let rest = "AND variant_of IS NULL AND turn > ?2 AND site = ?3 ORDER BY turn LIMIT ?4";
    tx.all(&select(COLUMNS, rest), params![crawl, after, site, limit])
}

/// The pages at these positions, in the order of the queue.
pub fn at<C: DeserializeOwned>(
    tx: &Tx,
    crawl: CrawlId,
    positions: impl IntoIterator<Item = i64>,
) -> Result<Vec<PendingRow<C>>> {
    let rows = Rows::each_after(crawl, positions);
    let sql = format!(
        "SELECT {COLUMNS} FROM batch CROSS JOIN crawl_pages WHERE crawl = id AND turn = wanted"
    );
    let mut pages: Vec<PendingRow<C>> = tx.all_for_rows("id, wanted", &sql, rows)?;
    pages.sort_by_key(|page| page.position);
    Ok(pages)
}

/// The last in the queue of the pages that can be handed out, and are shallower than `depth`.
pub fn last_shallower_than(tx: &Tx, crawl: CrawlId, depth: u32) -> Result<Option<UrlKey>> {
    let rest = "AND variant_of IS NULL AND depth < ?2 ORDER BY turn DESC LIMIT 1";
    tx.optional(&select("url_key", rest), params![crawl, depth])
}

/// The first pages by [rank](PendingOrder::Rank) that can be handed out.
pub fn shallowest<C: DeserializeOwned>(
    tx: &Tx,
    crawl: CrawlId,
    limit: usize,
) -> Result<Vec<PendingRow<C>>> {
    let rest = format!("AND variant_of IS NULL ORDER BY {} LIMIT ?2", PendingOrder::Rank.sql());
    tx.all(&select(COLUMNS, &rest), params![crawl, limit])
}

/// The first pages in this order, deferred variants too.
pub fn first(
    tx: &Tx,
    crawl: CrawlId,
    order: PendingOrder,
    limit: usize,
) -> Result<Vec<CandidatePage>> {
    let rest = format!("ORDER BY {} LIMIT ?2", order.sql());
    tx.all(&select(CANDIDATE_COLUMNS, &rest), params![crawl, limit])
}
