use mannerly_policy::crawl::CrawlExtent;

use crate::crawls::CrawlId;
use crate::crawls::indexes::BY_KEY;
use crate::crawls::part::STEP;
use crate::sql::{FromRow, params};
use crate::{Result, Tx};

/// One of the two crawls.
#[derive(Debug)]
pub struct ComparedCrawl {
    pub id: CrawlId,
    pub extent: CrawlExtent,
}

// The ids are hidden from PostgreSQL's planner. It takes a crawl that is newer than its statistics
// for one row, and would read all of it for each row of a join.
pub(super) const OWN: &str = "(SELECT CAST(?1 AS BIGINT))";
const OTHER: &str = "(SELECT CAST(?2 AS BIGINT))";

/// The crawl that is read, and the one in which its pages are looked up.
#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    pub own: &'a ComparedCrawl,
    pub other: &'a ComparedCrawl,
}

impl Sides<'_> {
    pub fn next_pages<T: FromRow>(self, tx: &Tx, columns: &str, after: i64) -> Result<Vec<T>> {
        next_pages(tx, [self.own.id, self.other.id], columns, after)
    }
}

/// The next [`STEP`] pages of `own`, each beside the same URL in `other`.
pub(in crate::crawls) fn next_pages<T: FromRow>(
    tx: &Tx,
    [own, other]: [CrawlId; 2],
    columns: &str,
    after: i64,
) -> Result<Vec<T>> {
    let sql = format!(
        "SELECT {columns} FROM crawl_pages own
         LEFT JOIN crawl_pages other ON other.{BY_KEY} = {OTHER} + 0
             AND other.url_key = own.url_key
         WHERE own.crawl = {OWN} AND own.turn > ?3 ORDER BY own.turn LIMIT ?4"
    );
    tx.all(&sql, params![own, other, after, STEP])
}
