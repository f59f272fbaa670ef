//! The sitemaps that a crawl has heard of, so that each is read once, also across a resumption.

use mannerly_policy::Note;
use mannerly_policy::crawl::UrlKey;
use serde::{Deserialize, Serialize};
use strum::{AsRefStr, EnumString};
use url::Url;

use super::CrawlId;
use crate::sql::{AsJson, params, text_column};
use crate::{Result, Tx};

#[derive(Debug, Clone)]
pub struct KnownSitemap {
    pub url: Url,
    pub source: SitemapSource,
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

/// Does nothing for one that is known.
pub fn add(tx: &Tx, crawl: CrawlId, sitemap: &KnownSitemap) -> Result<()> {
    tx.execute(
        "INSERT INTO crawl_sitemaps (crawl, url_key, state, source, url)
         VALUES (?1, ?2, 'pending', ?3, ?4) ON CONFLICT DO NOTHING",
        params![crawl, UrlKey::of(&sitemap.url), AsJson(sitemap.source), sitemap.url],
    )
}

pub fn next(tx: &Tx, crawl: CrawlId) -> Result<Option<KnownSitemap>> {
    let row = tx.optional(
        "SELECT url, source FROM crawl_sitemaps
         WHERE crawl = ?1 AND state = 'pending' ORDER BY url_key LIMIT 1",
        params![crawl],
    )?;
    Ok(row.map(|(url, AsJson(source))| KnownSitemap { url, source }))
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

/// Makes those that were out of reach pending again.
pub fn reopen(tx: &Tx, crawl: CrawlId) -> Result<()> {
    tx.execute(
        "UPDATE crawl_sitemaps SET state = 'pending', error = NULL
         WHERE crawl = ?1 AND state = 'out_of_reach'",
        params![crawl],
    )
}

pub fn errors(tx: &Tx, crawl: CrawlId, limit: usize) -> Result<Vec<(Url, Note)>> {
    tx.all(
        "SELECT url, error FROM crawl_sitemaps
         WHERE crawl = ?1 AND error IS NOT NULL ORDER BY url_key LIMIT ?2",
        params![crawl, limit],
    )
}
