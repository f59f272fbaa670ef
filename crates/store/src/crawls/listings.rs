//! What each sitemap listed: its part of the link graph.

use mannerly_policy::audit::Flaw;
use mannerly_policy::crawl::{ReadState, SitemapNode, UrlKey};
use url::Url;

use super::CrawlId;
use super::link_graph::{pack, unpack};
use super::sitemaps::{SitemapSource, SitemapState};
use crate::sql::{AsJson, FromRow, Packed, SqlRow, params, text_column};
use crate::{Result, Tx};

text_column!(ReadState);

pub struct SitemapListing {
    pub answer: ReadState,
    pub sitemaps: Vec<UrlKey>,
    pub pages: Vec<UrlKey>,
    pub flaws: Vec<Flaw>,
}

impl SitemapListing {
    pub fn empty(answer: ReadState) -> Self {
        Self { answer, sitemaps: Vec::new(), pages: Vec::new(), flaws: Vec::new() }
    }
}

/// Replaces what an earlier try gave.
pub fn record(tx: &Tx, crawl: CrawlId, sitemap: UrlKey, listing: &SitemapListing) -> Result<()> {
    let SitemapListing { answer, sitemaps, pages, flaws } = listing;
    tx.execute(
        "INSERT INTO crawl_listings (crawl, url_key, answer, sitemaps, pages, flaws)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6)
         ON CONFLICT (crawl, url_key) DO UPDATE
         SET answer = excluded.answer, sitemaps = excluded.sitemaps, pages = excluded.pages,
             flaws = excluded.flaws",
        params![crawl, sitemap, answer, pack(sitemaps), pack(pages), Packed(flaws)],
    )
}

impl FromRow for SitemapNode {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let (key, AsJson(source), state): (_, AsJson<SitemapSource>, SitemapState) = row.take()?;
        let (error, answer, sitemaps): (Option<String>, Option<ReadState>, Option<Vec<u8>>) =
            row.take()?;
        let is_unrecorded =
            answer.is_none() && state == SitemapState::Done && source != SitemapSource::Robots;
        // No error was stored for a guessed URL that failed, so only a named one was surely read.
        let was_read = is_unrecorded && error.is_none() && source != SitemapSource::Guessed;
        Ok(Self {
            key,
            is_indexed: !is_unrecorded && matches!(source, SitemapSource::Named { indexes: 1.. }),
            answer: answer.unwrap_or(if was_read { ReadState::Read } else { ReadState::Unknown }),
            sitemaps: unpack(&sitemaps.unwrap_or_default()).collect(),
            is_unrecorded,
        })
    }
}

/// Each sitemap that the crawl has heard of, and what it knows of its list.
pub fn states(tx: &Tx, crawl: CrawlId) -> Result<Vec<(Url, ReadState)>> {
    let rows: Vec<(Url, SitemapState, Option<String>, Option<ReadState>)> = tx.all(
        "SELECT url, state, error,
             (SELECT answer FROM crawl_listings WHERE crawl = ?1 AND url_key = known.url_key)
         FROM crawl_sitemaps known WHERE crawl = ?1 ORDER BY url_key",
        params![crawl],
    )?;
    let of_row = |(url, state, error, answer): (_, _, Option<_>, _)| match answer {
        // It was a guess, and what stands there is no sitemap.
        Some(ReadState::Unknown) if state == SitemapState::Done && error.is_none() => {
            (url, ReadState::Gone)
        }
        answer => (url, answer.unwrap_or(ReadState::Unknown)),
    };
    Ok(rows.into_iter().map(of_row).collect())
}

pub(super) fn summaries(tx: &Tx, crawl: CrawlId) -> Result<Vec<SitemapNode>> {
    tx.all(
        "SELECT known.url_key, known.source, known.state, known.error,
             (SELECT answer FROM crawl_listings WHERE crawl = ?1 AND url_key = known.url_key),
             (SELECT sitemaps FROM crawl_listings WHERE crawl = ?1 AND url_key = known.url_key)
         FROM crawl_sitemaps known WHERE known.crawl = ?1",
        params![crawl],
    )
}

pub fn pages(tx: &Tx, crawl: CrawlId, sitemap: UrlKey) -> Result<Vec<UrlKey>> {
    let sql = "SELECT pages FROM crawl_listings WHERE crawl = ?1 AND url_key = ?2";
    let packed: Vec<u8> = tx.optional(sql, params![crawl, sitemap])?.unwrap_or_default();
    Ok(unpack(&packed).collect())
}

pub fn flaws(tx: &Tx, crawl: CrawlId, sitemap: UrlKey) -> Result<Vec<Flaw>> {
    let sql = "SELECT flaws FROM crawl_listings
               WHERE crawl = ?1 AND url_key = ?2 AND flaws IS NOT NULL";
    Ok(tx.optional(sql, params![crawl, sitemap])?.map_or_else(Vec::new, |Packed(flaws)| flaws))
}
