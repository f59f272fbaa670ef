//! The link graph: one packed list of targets for each page.
//!
//! A row for each link would cost more than fetching the page does. The price is that finding the
//! pages that link to a URL reads the lists one by one.

use std::sync::LazyLock;

use mannerly_policy::crawl::UrlKey;

use super::pages::{self, Page};
use super::part::STEP;
use super::{CrawlId, Part};
use crate::sql::{Param, params};
use crate::{Result, Tx};

/// How many pages [`from_all`] takes.
pub(super) const BATCH: usize = 200;

/// Adds to the page's list, which it has already if it redirected and was then requested again.
pub fn add(tx: &Tx, crawl: CrawlId, position: i64, targets: &[UrlKey]) -> Result<()> {
    let sql = "INSERT INTO crawl_links (crawl, turn, targets) VALUES (?1, ?2, ?3)
               ON CONFLICT DO NOTHING";
    if tx.execute_and_count(sql, params![crawl, position, pack(targets)])? > 0 {
        return Ok(());
    }
    let mut all = from(tx, crawl, position)?;
    all.extend(targets);
    all.sort_unstable();
    all.dedup();
    let sql = "UPDATE crawl_links SET targets = ?3 WHERE crawl = ?1 AND turn = ?2";
    tx.execute(sql, params![crawl, position, pack(&all)])
}

/// Keeps a page's list with it when it gets a new turn.
pub fn move_to(tx: &Tx, crawl: CrawlId, old_turn: i64, new_turn: i64) -> Result<()> {
    let sql = "UPDATE crawl_links SET turn = ?3 WHERE crawl = ?1 AND turn = ?2";
    tx.execute(sql, params![crawl, old_turn, new_turn])
}

/// What the page at `position` links or redirects to.
pub fn from(tx: &Tx, crawl: CrawlId, position: i64) -> Result<Vec<UrlKey>> {
    let sql = "SELECT targets FROM crawl_links WHERE crawl = ?1 AND turn = ?2";
    let packed: Vec<u8> = tx.optional(sql, params![crawl, position])?.unwrap_or_default();
    Ok(unpack(&packed).collect())
}

/// What the pages at up to [`BATCH`] turns link or redirect to.
pub(super) fn from_all(tx: &Tx, crawl: CrawlId, turns: &[i64]) -> Result<Vec<UrlKey>> {
    // One statement serves every batch: a short one is filled up with a turn that no page has.
    // It has no `IN`, for which PostgreSQL may read all of the crawl's lists.
    static SQL: LazyLock<String> = LazyLock::new(|| {
        let rows: Vec<_> = (2..BATCH + 2).map(|n| format!("(CAST(?{n} AS BIGINT))")).collect();
        format!(
            "SELECT (SELECT targets FROM crawl_links WHERE crawl = ?1 AND turn = wanted.column1)
             FROM (VALUES {}) AS wanted",
            rows.join(", ")
        )
    });
    let mut values: Vec<&dyn Param> = vec![&crawl];
    for position in turns {
        values.push(position);
    }
    values.resize(BATCH + 1, &0_i64);
    let mut targets = Vec::new();
    tx.each(&SQL, &values, |packed: Option<Vec<u8>>| {
        targets.extend(unpack(&packed.unwrap_or_default()));
    })?;
    Ok(targets)
}

/// The pages that link or redirect to `target`.
pub fn to(tx: &Tx, crawl: CrawlId, target: UrlKey, after: i64, limit: usize) -> Result<Part<Page>> {
    Part::search(after, limit, |after| {
        let lists: Vec<(i64, Vec<u8>)> = tx.all(
            "SELECT turn, targets FROM crawl_links
             WHERE crawl = ?1 AND turn > ?2 ORDER BY turn LIMIT ?3",
            params![crawl, after, STEP],
        )?;
        let mut found = Vec::new();
        for (position, packed) in &lists {
            if unpack(packed).any(|key| key == target)
                && let Some(page) = pages::at_turn(tx, crawl, *position)?
            {
                found.push((*position, page));
            }
        }
        Ok(lists.last().map(|&(read_to, _)| (found, read_to)))
    })
}

pub(super) fn pack(keys: &[UrlKey]) -> Vec<u8> {
    keys.iter().flat_map(|key| key.0.to_le_bytes()).collect()
}

pub(super) fn unpack(packed: &[u8]) -> impl Iterator<Item = UrlKey> {
    packed.as_chunks().0.iter().map(|&bytes| UrlKey(i64::from_le_bytes(bytes)))
}
