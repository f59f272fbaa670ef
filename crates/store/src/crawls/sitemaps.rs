//! The sitemaps that a crawl has heard of, so that each is read once, also across a resumption.

use mannerly_policy::Note;
use mannerly_policy::crawl::UrlKey;
use serde::{Deserialize, Serialize};
use strum::{AsRefStr, EnumString};
use url::Url;

use super::CrawlId;
use super::indexes::BY_STATUS;
use crate::sql::{AsJson, FromRow, Rows, SqlRow, params, text_column};
use crate::{Result, Tx};

#[derive(Debug, Clone)]
pub struct KnownSitemap {
    pub url: Url,
    pub source: SitemapSource,
}

impl FromRow for KnownSitemap {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let (url, AsJson(source)) = row.take()?;
        Ok(Self { url, source })
    }
}

/// How a crawl came to know of a sitemap.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SitemapSource {
    /// It is a robots.txt, whose rules are ignored, and is read only for the sitemaps it names.
    Robots,
    /// It is where sites usually have one.
    Guessed,
    /// By robots.txt, through so many indexes.
    Named { indexes: u8 },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, AsRefStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum SitemapState {
    Pending,
    Done,
    /// It may list pages that the crawl does not know.
    OutOfReach,
}

text_column!(SitemapState);

/// Does nothing for those that are known.
pub fn add(tx: &Tx, crawl: CrawlId, sitemaps: &[KnownSitemap]) -> Result<()> {
    let mut rows = Rows::default();
    for KnownSitemap { url, source } in sitemaps {
        rows.push(params![crawl, UrlKey::of(url), SitemapState::Pending, AsJson(source), url]);
    }
    let into = "crawl_sitemaps (crawl, url_key, state, source, url)";
    tx.insert_rows(into, "ON CONFLICT DO NOTHING", rows)
}

pub fn get(tx: &Tx, crawl: CrawlId, key: UrlKey) -> Result<Option<KnownSitemap>> {
    let sql = "SELECT url, source FROM crawl_sitemaps WHERE crawl = ?1 AND url_key = ?2";
    tx.optional(sql, params![crawl, key])
}

pub fn next(tx: &Tx, crawl: CrawlId) -> Result<Option<KnownSitemap>> {
    let sql = format!(
        "SELECT url, source FROM crawl_sitemaps
         WHERE {BY_STATUS} = ?1 AND state = 'pending' ORDER BY url_key LIMIT 1"
    );
    tx.optional(&sql, params![crawl])
}

pub fn record(
    tx: &Tx,
    crawl: CrawlId,
    url: &Url,
    state: SitemapState,
    error: Option<&Note>,
) -> Result<()> {
    let sql = "UPDATE crawl_sitemaps SET state = ?3, error = ?4 WHERE crawl = ?1 AND url_key = ?2";
    tx.execute(sql, params![crawl, UrlKey::of(url), state, error])
}

/// Makes up to `limit` that were out of reach pending again, and says how many.
pub fn reopen(tx: &Tx, crawl: CrawlId, limit: usize) -> Result<usize> {
    let sql = format!(
        "SELECT url_key FROM crawl_sitemaps WHERE {BY_STATUS} = ?1 AND state = 'out_of_reach' LIMIT ?2"
    );
    let keys: Vec<UrlKey> = tx.all(&sql, params![crawl, limit])?;
    let mut rows = Rows::default();
    for key in &keys {
        rows.push(params![crawl, key, SitemapState::Pending, None::<&Note>]);
    }
    tx.update_rows("crawl_sitemaps", "crawl, url_key", "state, error", rows)?;
    Ok(keys.len())
}

pub fn errors(tx: &Tx, crawl: CrawlId, limit: usize) -> Result<Vec<(Url, Note)>> {
    tx.all(
        "SELECT url, error FROM crawl_sitemaps
         WHERE crawl = ?1 AND error IS NOT NULL ORDER BY url_key LIMIT ?2",
        params![crawl, limit],
    )
}
