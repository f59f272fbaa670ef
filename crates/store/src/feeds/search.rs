//! Searches and counts over all feeds. Each query reads a bounded number of rows.

use mannerly_policy::{Site, Time};
use serde::Deserialize;

use super::FeedId;
use crate::sql::{from_row, params};
use crate::{Result, Tx};

// Each must match the text of its partial index, or the index is not used.
const FAILING: &str =
    "(failures > 0 OR (last_error IS NOT NULL AND due_at IS NOT NULL)) AND subscribers > 0";
const QUIET: &str = "recent_posts = 0 AND fetched = 1 AND subscribers > 0";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FeedCondition {
    #[default]
    Any,
    Failing,
    Quiet,
}

/// As much of a feed as a search needs.
pub struct SearchRow {
    pub id: FeedId,
    pub url: String,
    pub title: Option<String>,
    pub followed: bool,
    /// For a feed without a dated post, when it was added.
    pub last_post: Time,
}

from_row!(SearchRow: id, url, title, last_post, followed);

/// The feeds that may be in this condition, newest first.
pub fn candidates(
    tx: &Tx,
    condition: FeedCondition,
    below: FeedId,
    limit: usize,
) -> Result<Vec<SearchRow>> {
    let filter = match condition {
        FeedCondition::Any => String::new(),
        FeedCondition::Failing => format!("AND {FAILING}"),
        FeedCondition::Quiet => format!("AND {QUIET}"),
    };
    let sql = format!(
        "SELECT id, url, title, coalesce(last_post_at, added_at), subscribers FROM feeds
         WHERE id < ?1 AND merged_into IS NULL {filter} ORDER BY id DESC LIMIT ?2"
    );
    tx.all(&sql, params![below, limit])
}

pub fn count_failing(tx: &Tx, at_most: u64) -> Result<u64> {
    let sql =
        format!("SELECT count(*) FROM (SELECT 1 FROM feeds WHERE {FAILING} LIMIT ?1) AS failing");
    tx.one(&sql, params![at_most])
}

#[derive(Debug)]
pub struct LateSite {
    pub site: Site,
    pub feeds: u64,
    pub since: Time,
}

from_row!(LateSite: site, feeds, since);

/// The sites with feeds that were due by then. The most overdue go first.
pub fn late_sites(tx: &Tx, by: Time, feeds_at_most: u64) -> Result<Vec<LateSite>> {
    tx.all(
        "SELECT site, count(*), min(due_at) FROM (
             SELECT f.site, f.due_at FROM feed_sites s CROSS JOIN feeds f
             WHERE s.due_at <= ?1 AND f.site = s.site AND f.due_at <= ?1
             ORDER BY s.due_at LIMIT ?2) AS late
         GROUP BY site ORDER BY 3",
        params![by, feeds_at_most],
    )
}
