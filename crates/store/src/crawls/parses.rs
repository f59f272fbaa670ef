//! Which documents were being parsed when a crawl's process died.

use mannerly_policy::crawl::UrlKey;

use super::CrawlId;
use crate::sql::params;
use crate::{Result, Tx};

/// Returns how often parsing it has begun before, and not ended.
pub fn begin(tx: &Tx, crawl: CrawlId, document: UrlKey) -> Result<u32> {
    tx.one(
        "INSERT INTO crawl_parses (crawl, url_key, tries) VALUES (?1, ?2, 1)
         ON CONFLICT (crawl, url_key) DO UPDATE SET tries = crawl_parses.tries + 1
         RETURNING tries - 1",
        params![crawl, document],
    )
}

pub fn end(tx: &Tx, crawl: CrawlId, document: UrlKey) -> Result<()> {
    let sql = "DELETE FROM crawl_parses WHERE crawl = ?1 AND url_key = ?2";
    tx.execute(sql, params![crawl, document])
}
