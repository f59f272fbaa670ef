//! Pages that were found by a shorter way, until the pages that they lead to have been too.

use mannerly_policy::crawl::UrlKey;

use super::CrawlId;
use super::indexes::BY_KEY;
use super::link_graph::{KEY_BYTES, unpack};
use crate::sql::{FromRow, Rows, SqlRow, params};
use crate::{Result, Tx};

/// These bound what [`take`] reads.
const PAGES_PER_READ: usize = 200;
const LINKS_PER_PAGE: usize = 1000;

/// Some or all of what a lowered page leads to.
pub struct LoweredPage {
    pub key: UrlKey,
    pub url: String,
    /// The depth at which it leads to them.
    pub target_depth: u32,
    pub targets: Vec<UrlKey>,
    queued_at_depth: u32,
    links_done: usize,
}

impl FromRow for LoweredPage {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        Ok(Self {
            queued_at_depth: row.take()?,
            key: row.take()?,
            links_done: row.take()?,
            url: row.take::<Option<String>>()?.unwrap_or_default(),
            target_depth: row.take::<Option<u32>>()?.unwrap_or_default(),
            targets: unpack(&row.take::<Option<Vec<u8>>>()?.unwrap_or_default()).collect(),
        })
    }
}

/// Takes each page's new depth.
pub fn add(tx: &Tx, crawl: CrawlId, pages: &[(UrlKey, u32)]) -> Result<()> {
    let mut rows = Rows::default();
    for (key, depth) in pages {
        rows.push(params![crawl, depth, key, 0_u32]);
    }
    insert(tx, rows)
}

/// Takes the shallowest out, with about `most_links` targets in all. None are left if it is empty.
pub fn take(tx: &Tx, crawl: CrawlId, most_links: usize) -> Result<Vec<LoweredPage>> {
    let mut pages = shallowest(tx, crawl)?;
    let mut links = 0;
    pages.retain(|page| {
        let has_room = links < most_links;
        links += page.targets.len();
        has_room
    });
    let (mut taken, mut unfinished) = (Rows::default(), Rows::default());
    for LoweredPage { key, queued_at_depth, links_done, targets, .. } in &pages {
        taken.push(params![crawl, queued_at_depth, key]);
        if targets.len() == LINKS_PER_PAGE {
            unfinished.push(params![crawl, queued_at_depth, key, links_done + LINKS_PER_PAGE]);
        }
    }
    let sql = "DELETE FROM crawl_lowered
               WHERE (crawl, depth, url_key) IN (SELECT id, level, wanted FROM batch)";
    tx.execute_for_rows("id, level, wanted", sql, taken)?;
    insert(tx, unfinished)?;
    Ok(pages)
}

fn insert(tx: &Tx, rows: Rows) -> Result<()> {
    tx.insert_rows(
        "crawl_lowered (crawl, depth, url_key, links_done)",
        "ON CONFLICT DO NOTHING",
        rows,
    )
}

fn shallowest(tx: &Tx, crawl: CrawlId) -> Result<Vec<LoweredPage>> {
    let sql = "SELECT depth, url_key, links_done FROM crawl_lowered
               WHERE crawl = ?1 ORDER BY depth, url_key LIMIT ?2";
    let mut rows = Rows::default();
    tx.each(sql, params![crawl, PAGES_PER_READ], |(depth, key, done): (u32, UrlKey, usize)| {
        rows.push(params![crawl, depth, key, done]);
    })?;
    let sql = format!(
        "SELECT level, wanted, done, url,
             CASE WHEN redirects_to IS NULL THEN depth + 1 ELSE depth END,
             (SELECT substr(targets, CAST(done * {KEY_BYTES} + 1 AS INTEGER), {bytes})
              FROM crawl_links list WHERE list.crawl = id AND list.turn = page.turn)
         FROM batch LEFT JOIN crawl_pages page ON {BY_KEY} = id + 0 AND url_key = wanted",
        bytes = LINKS_PER_PAGE * KEY_BYTES
    );
    tx.all_for_rows("id, level, wanted, done", &sql, rows)
}
