//! Query variants: URLs that differ only in their parameters, of which a path may have so many.
//!
//! A variant is *deferred* when it is found: pending, but not handed out. Those of one depth are
//! counted together, so that which of them fit does not depend on the order of responses.

use std::collections::BTreeMap;

use mannerly_policy::crawl::UrlKey;

use super::CrawlId;
use super::indexes::DEFERRED;
use super::pending::{CANDIDATE_COLUMNS, CandidatePage};
use crate::sql::{Rows, params};
use crate::{Result, Tx};

/// The depth of the shallowest that is deferred.
pub fn next_depth(tx: &Tx, crawl: CrawlId) -> Result<Option<u32>> {
    let sql = format!(
        "SELECT depth FROM crawl_pages WHERE {DEFERRED} = ?1 AND variant_of IS NOT NULL
         ORDER BY depth LIMIT 1"
    );
    tx.optional(&sql, params![crawl])
}

/// The deferred pages at `depth`, path after path, each with the key of its path.
pub fn at_depth(
    tx: &Tx,
    crawl: CrawlId,
    depth: u32,
    limit: usize,
) -> Result<Vec<(UrlKey, CandidatePage)>> {
    let sql = format!(
        "SELECT variant_of, {CANDIDATE_COLUMNS} FROM crawl_pages
         WHERE {DEFERRED} = ?1 AND depth = ?2 AND variant_of IS NOT NULL
         ORDER BY variant_of LIMIT ?3"
    );
    tx.all(&sql, params![crawl, depth, limit])
}

/// One path's deferred pages at `depth`, the shortest first, but for the first `offset`.
pub fn of_path(
    tx: &Tx,
    crawl: CrawlId,
    depth: u32,
    path: UrlKey,
    offset: u64,
    limit: usize,
) -> Result<Vec<CandidatePage>> {
    let sql = format!(
        "SELECT {CANDIDATE_COLUMNS} FROM crawl_pages
         WHERE {DEFERRED} = ?1 AND depth = ?2 AND variant_of = ?3
         ORDER BY length(url), url LIMIT ?4 OFFSET ?5"
    );
    tx.all(&sql, params![crawl, depth, path, limit, offset])
}

/// How many variants each of these paths has had, unless that is none.
pub fn counts(
    tx: &Tx,
    crawl: CrawlId,
    paths: impl IntoIterator<Item = UrlKey>,
) -> Result<BTreeMap<UrlKey, u64>> {
    let rows = Rows::each_after(crawl, paths);
    let sql = "SELECT path_key, variants FROM batch CROSS JOIN crawl_variants
               WHERE crawl = id AND path_key = wanted";
    Ok(tx.all_for_rows::<(UrlKey, u64)>("id, wanted", sql, rows)?.into_iter().collect())
}

pub fn set_counts(tx: &Tx, crawl: CrawlId, counts: &BTreeMap<UrlKey, u64>) -> Result<()> {
    let mut rows = Rows::default();
    for (path, variants) in counts {
        rows.push(params![crawl, path, variants]);
    }
    let replace = "ON CONFLICT (crawl, path_key) DO UPDATE SET variants = excluded.variants";
    tx.insert_rows("crawl_variants (crawl, path_key, variants)", replace, rows)
}

/// Lets the deferred pages at these positions be handed out.
pub fn release(tx: &Tx, crawl: CrawlId, positions: &[i64]) -> Result<()> {
    let mut rows = Rows::default();
    for position in positions {
        rows.push(params![crawl, position, None::<UrlKey>]);
    }
    tx.update_rows("crawl_pages", "crawl, turn", "variant_of", rows)
}
