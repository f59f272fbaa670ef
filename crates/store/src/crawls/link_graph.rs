//! The link graph: one packed list of targets for each page.
//!
//! A row for each link would cost more than fetching the page does. The price is that finding the
//! pages that link to a URL reads the lists one by one.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use mannerly_policy::crawl::UrlKey;

use super::pages::{self, Page};
use super::part::STEP;
use super::{CrawlId, Part};
use crate::sql::{Param, Rows, params};
use crate::{Result, Tx};

/// How many pages [`from_all`] takes.
pub(super) const BATCH: usize = 200;

/// Adds to the list of the page at each position, which has one already if it was requested before.
/// `lists` then has them as they are stored: whole, and sorted.
pub fn add(tx: &Tx, crawl: CrawlId, lists: &mut BTreeMap<i64, Vec<UrlKey>>) -> Result<()> {
    let positions = Rows::each_after(crawl, lists.keys());
    let sql =
        "SELECT turn, targets FROM batch CROSS JOIN crawl_links WHERE crawl = id AND turn = wanted";
    for (position, packed) in tx.all_for_rows::<(i64, Vec<u8>)>("id, wanted", sql, positions)? {
        lists.entry(position).or_default().extend(unpack(&packed));
    }
    let mut rows = Rows::default();
    for (position, targets) in lists {
        targets.sort_unstable();
        targets.dedup();
        rows.push(params![crawl, position, pack(targets)]);
    }
    let replace = "ON CONFLICT (crawl, turn) DO UPDATE SET targets = excluded.targets";
    tx.insert_rows("crawl_links (crawl, turn, targets)", replace, rows)
}

/// Visits the target of every link and redirect, once for each page that has it.
pub fn each_target(tx: &Tx, crawl: CrawlId, mut visit: impl FnMut(UrlKey)) -> Result<()> {
    let sql = "SELECT targets FROM crawl_links WHERE crawl = ?1";
    tx.each(sql, params![crawl], |packed: Vec<u8>| unpack(&packed).for_each(&mut visit))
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

pub(super) const KEY_BYTES: usize = size_of::<i64>();

pub(super) fn pack(keys: &[UrlKey]) -> Vec<u8> {
    keys.iter().flat_map(|key| key.0.to_le_bytes()).collect()
}

pub(super) fn unpack(packed: &[u8]) -> impl Iterator<Item = UrlKey> {
    packed.as_chunks().0.iter().map(|&bytes| UrlKey(i64::from_le_bytes(bytes)))
}
