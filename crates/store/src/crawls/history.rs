//! The crawls of one start URL.

use super::crawl::COLUMNS;
use super::{Crawl, CrawlId};
use crate::sql::params;
use crate::{Result, Tx};

const SAME_URL: &str = "url = (SELECT url FROM crawls WHERE id = ?1)";

/// Up to and including `crawl`, newest first.
pub fn list(tx: &Tx, crawl: CrawlId, limit: usize) -> Result<Vec<Crawl>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM crawls WHERE id <= ?1 AND {SAME_URL} ORDER BY id DESC LIMIT ?2"
    );
    tx.all(&sql, params![crawl, limit])
}

/// The latest before `crawl` that ran to its end.
pub fn previous(tx: &Tx, crawl: CrawlId) -> Result<Option<CrawlId>> {
    let sql = format!(
        "SELECT id FROM crawls WHERE id < ?1 AND {SAME_URL} AND state IN ('finished', 'gave_up')
         ORDER BY id DESC LIMIT 1"
    );
    tx.optional(&sql, params![crawl])
}
