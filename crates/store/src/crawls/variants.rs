//! Query variants: URLs that differ only in their parameters, of which a path may have so many.
//!
//! A variant is *deferred* when it is found: pending, but not handed out. Those of one depth are
//! counted together, so that which of them fit does not depend on the order of responses.

use mannerly_policy::Note;
use mannerly_policy::crawl::UrlKey;

use super::CrawlId;
use crate::sql::params;
use crate::{Result, Tx};

const OF_DEPTH: &str = "crawl = ?1 AND depth = ?2 AND variant_of IS NOT NULL";
/// Every turn is above 0, but saying so makes SQLite take the index and not the whole crawl.
const OF_PATH: &str = "crawl = ?1 AND depth = ?2 AND variant_of = ?3 AND turn > 0";

/// Defers a page that has become pending again.
pub fn defer(tx: &Tx, crawl: CrawlId, key: UrlKey, path: UrlKey) -> Result<()> {
    let sql = "UPDATE crawl_pages SET variant_of = ?3 WHERE crawl = ?1 AND url_key = ?2";
    tx.execute(sql, params![crawl, key, path])
}

/// The depth of the shallowest that is deferred.
pub fn next_depth(tx: &Tx, crawl: CrawlId) -> Result<Option<u32>> {
    tx.optional(
        "SELECT depth FROM crawl_pages WHERE crawl = ?1 AND variant_of IS NOT NULL
         ORDER BY depth LIMIT 1",
        params![crawl],
    )
}

/// Counts the deferred pages at `depth`. Where that takes a path past `most`, skips its longest
/// URLs, and returns how many those were.
pub fn count(tx: &Tx, crawl: CrawlId, depth: u32, most: u64, why: &Note) -> Result<u64> {
    let add = format!(
        "INSERT INTO crawl_variants (crawl, path_key, variants)
         SELECT crawl, variant_of, count(*) FROM crawl_pages WHERE {OF_DEPTH}
         GROUP BY crawl, variant_of
         ON CONFLICT (crawl, path_key)
         DO UPDATE SET variants = crawl_variants.variants + excluded.variants
         RETURNING path_key, variants"
    );
    let last_kept = format!(
        "SELECT url FROM crawl_pages WHERE {OF_PATH}
         ORDER BY length(url) DESC, url DESC LIMIT 1 OFFSET ?4"
    );
    let skip_longer = format!(
        "UPDATE crawl_pages SET status = 'skipped', error = ?5, chain = NULL, variant_of = NULL
         WHERE {OF_PATH} AND (length(url), url) > (length(?4), ?4)"
    );
    let mut skipped = 0;
    for (path, variants) in tx.all::<(UrlKey, u64)>(&add, params![crawl, depth])? {
        if variants > most {
            // If the excess is all that the path has at this depth, none is kept.
            let excess = variants - most;
            let url: String =
                tx.optional(&last_kept, params![crawl, depth, path, excess])?.unwrap_or_default();
            skipped += tx.execute_and_count(&skip_longer, params![crawl, depth, path, url, why])?;
        }
    }
    Ok(skipped)
}

/// Lets the deferred pages at `depth` be handed out. Returns the first of their turns.
pub fn release(tx: &Tx, crawl: CrawlId, depth: u32) -> Result<Option<i64>> {
    let sql = format!("UPDATE crawl_pages SET variant_of = NULL WHERE {OF_DEPTH} RETURNING turn");
    Ok(tx.all(&sql, params![crawl, depth])?.into_iter().min())
}
