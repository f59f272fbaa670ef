//! Removing a crawl: its own row goes at once, and the others in steps.

use super::CrawlId;
use crate::sql::{Rows, params};
use crate::{Result, Tx};

const ROWS_PER_STEP: usize = 2000;
/// Deleting so many bytes of a packed list takes about as long as deleting a row.
const BYTES_PER_ROW: usize = 4096;

/// A table, the second column of its primary key, and the bytes of a row's packed lists.
type Table = (&'static str, &'static str, &'static str);

const FINDINGS: [Table; 2] =
    [("crawl_findings", "number", "0"), ("crawl_finding_groups", "number", "0")];
const TABLES: [Table; 9] = [
    ("crawl_pages", "turn", "0"),
    ("crawl_links", "turn", "length(targets)"),
    ("crawl_documents", "turn", "coalesce(length(document), 0)"),
    ("crawl_targets", "turn", "coalesce(length(document), 0)"),
    ("crawl_variants", "path_key", "0"),
    ("crawl_sitemaps", "url_key", "0"),
    ("crawl_listings", "url_key", "length(pages) + length(sitemaps)"),
    ("crawl_lowered", "depth", "0"),
    ("crawl_unlisted", "part", "length(url_keys)"),
];

/// From here on the crawls do not exist. [`step`] frees their space.
pub fn begin(tx: &Tx, crawls: &[CrawlId]) -> Result<()> {
    let sql = "DELETE FROM crawls WHERE id IN (SELECT crawl FROM batch)";
    tx.execute_for_rows("crawl", sql, Rows::of(crawls))?;
    tx.insert_rows("crawl_removals (crawl)", "", Rows::of(crawls))
}

/// A crawl that is gone, and has rows left.
pub fn next(tx: &Tx) -> Result<Option<CrawlId>> {
    tx.optional("SELECT crawl FROM crawl_removals ORDER BY crawl LIMIT 1", params![])
}

/// Deletes some of a removed crawl's rows. Returns whether none is left.
pub fn step(tx: &Tx, crawl: CrawlId) -> Result<bool> {
    // Two processes that are at the same crawl take turns.
    let lock = tx.locking("crawl_removals");
    let sql = format!("SELECT crawl FROM crawl_removals WHERE crawl = ?1 {lock}");
    if tx.optional::<CrawlId>(&sql, params![crawl])?.is_none() {
        return Ok(true);
    }
    let is_done = delete_some(tx, crawl, &[TABLES.as_slice(), &FINDINGS].concat())?;
    if is_done {
        tx.execute("DELETE FROM crawl_removals WHERE crawl = ?1", params![crawl])?;
    }
    Ok(is_done)
}

/// Deletes some of the findings of a crawl that is to be reviewed. Returns whether none is left.
pub fn clear_findings(tx: &Tx, crawl: CrawlId) -> Result<bool> {
    delete_some(tx, crawl, &FINDINGS)
}

fn delete_some(tx: &Tx, crawl: CrawlId, tables: &[Table]) -> Result<bool> {
    let mut room = ROWS_PER_STEP;
    for (table, column, bytes) in tables {
        let sql = format!(
            "SELECT {column}, CAST({bytes} AS BIGINT) FROM {table}
             WHERE crawl = ?1 ORDER BY {column} LIMIT ?2"
        );
        let mut last = None;
        for (key, bytes) in tx.all::<(i64, usize)>(&sql, params![crawl, room])? {
            last = Some(key);
            room = room.saturating_sub(1 + bytes / BYTES_PER_ROW);
            if room == 0 {
                break;
            }
        }
        if let Some(last) = last {
            let sql = format!("DELETE FROM {table} WHERE crawl = ?1 AND {column} <= ?2");
            tx.execute(&sql, params![crawl, last])?;
        }
        if room == 0 {
            return Ok(false);
        }
    }
    Ok(true)
}
