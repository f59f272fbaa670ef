//! The skipped URLs that are only counted. Their keys are kept, so that none is counted twice.

use std::collections::BTreeMap;

use mannerly_policy::crawl::{Skip, SkipTally, UrlKey};

use super::CrawlId;
use super::link_graph::{pack, unpack};
use crate::sql::params;
use crate::{Result, Tx};

/// Stores what has changed since the last call.
pub fn save(tx: &Tx, crawl: CrawlId, tally: &mut SkipTally) -> Result<()> {
    let mut by_reason: BTreeMap<Option<Skip>, Vec<UrlKey>> = BTreeMap::new();
    for (key, reason) in tally.take_changes() {
        by_reason.entry(reason).or_default().push(key);
    }
    for (reason, keys) in by_reason {
        tx.execute(
            "INSERT INTO crawl_unlisted (crawl, part, reason, url_keys) VALUES (?1,
                 (SELECT coalesce(max(part), 0) + 1 FROM crawl_unlisted WHERE crawl = ?1), ?2, ?3)",
            params![crawl, reason, pack(&keys)],
        )?;
    }
    Ok(())
}

pub fn load(tx: &Tx, crawl: CrawlId) -> Result<SkipTally> {
    let sql = "SELECT reason, url_keys FROM crawl_unlisted WHERE crawl = ?1 ORDER BY part";
    let mut tally = SkipTally::default();
    tx.each(sql, params![crawl], |(reason, keys): (Option<Skip>, Vec<u8>)| {
        unpack(&keys).for_each(|key| tally.set(key, reason));
        tally.take_changes();
    })?;
    Ok(tally)
}
