//! Reading a crawl's inventory.

use mannerly_policy::Note;
use mannerly_policy::crawl::{PageStatus, Skip, Skipped, UrlKey};
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;

use super::indexes::{BY_KEY, BY_STATUS};
use super::{CrawlId, Part};
use crate::sql::{from_row, params};
use crate::{Result, Tx};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct Page {
    pub url: String,
    pub status: PageStatus,
    pub http_status: Option<u16>,
    /// How often it was requested.
    pub attempts: u32,
    pub error: Option<Note>,
    /// The fewest links from the start URL. A redirect is no link.
    pub depth: u32,
    /// A page or sitemap that leads to it.
    pub linked_from: Option<String>,
    pub redirects_to: Option<String>,
    pub content_type: Option<String>,
    pub bytes: Option<u64>,
    pub title: Option<String>,
}

const COLUMNS: &str = "url, status, http_status, attempts, error, depth, linked_from, \
                       redirects_to, content_type, bytes, title";

from_row!(Page: url, status, http_status, attempts, error, depth, linked_from, redirects_to,
    content_type, bytes, title);

pub fn get(tx: &Tx, crawl: CrawlId, key: UrlKey) -> Result<Option<Page>> {
    let sql = format!("SELECT {COLUMNS} FROM crawl_pages WHERE {BY_KEY} = ?1 AND url_key = ?2");
    tx.optional(&sql, params![crawl, key])
}

pub(super) fn at_turn(tx: &Tx, crawl: CrawlId, position: i64) -> Result<Option<Page>> {
    let sql = format!("SELECT {COLUMNS} FROM crawl_pages WHERE crawl = ?1 AND turn = ?2");
    tx.optional(&sql, params![crawl, position])
}

/// The pages with any of `statuses`, or all if there are none, in the order of the queue.
pub fn list(
    tx: &Tx,
    crawl: CrawlId,
    statuses: &[PageStatus],
    after: i64,
    limit: usize,
) -> Result<Part<Page>> {
    let select = |filter: &str| {
        format!(
            "SELECT turn, {COLUMNS} FROM crawl_pages
             WHERE {filter} AND turn > ?2 ORDER BY turn LIMIT ?3"
        )
    };
    let wanted = limit.saturating_add(1);
    if statuses.is_empty() {
        let pages = tx.all(&select("crawl = ?1"), params![crawl, after, wanted])?;
        return Ok(Part::of(pages, after, limit));
    }
    // The index is in order for one status only, so each is read by itself.
    let mut pages: Vec<(i64, Page)> = Vec::new();
    let sql = select(&format!("{BY_STATUS} = ?1 AND status = ?4"));
    for status in statuses {
        pages.extend(tx.all(&sql, params![crawl, after, wanted, status])?);
    }
    pages.sort_by_key(|&(position, _)| position);
    pages.dedup_by_key(|&mut (position, _)| position);
    Ok(Part::of(pages, after, limit))
}

/// The skipped pages by reason, each group with a sample of up to `sample` URLs.
pub fn skipped(tx: &Tx, crawl: CrawlId, sample: usize) -> Result<Vec<Skipped>> {
    let sql = format!(
        "SELECT error, url, linked_from FROM crawl_pages
         WHERE {BY_STATUS} = ?1 AND status = 'skipped' ORDER BY turn"
    );
    let mut groups: Vec<Skipped> = Vec::new();
    tx.each(&sql, params![crawl], |(why, url, linked_from): (Note, String, Option<String>)| {
        let Ok(reason) = why.code.parse::<Skip>() else { return };
        let index = groups.iter().position(|group| group.reason == reason).unwrap_or_else(|| {
            groups.push(Skipped { reason, pages: 0, sample: Vec::new(), sources: Vec::new() });
            groups.len() - 1
        });
        let group = &mut groups[index];
        group.pages += 1;
        if group.sample.len() < sample {
            group.sample.extend(Url::parse(&url).ok());
            group.sources.extend(linked_from.and_then(|url| Url::parse(&url).ok()));
        }
    })?;
    Ok(groups)
}
