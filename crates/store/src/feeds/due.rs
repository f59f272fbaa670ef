//! Which feeds of a site are due.

use std::collections::HashMap;
use std::time::Duration;

use mannerly_policy::refresh::ExtraChecks;
use mannerly_policy::{Site, Time};
use url::Url;

use super::FeedId;
use crate::sql::{Rows, from_row, params};
use crate::{Result, Tx};

#[derive(Debug, Clone, Copy)]
pub struct DueFeed {
    pub id: FeedId,
    pub due: Time,
    pub interval: Option<Duration>,
}

from_row!(DueFeed: id, due, interval);

/// For each site, its feeds that are due by that time.
pub fn of_sites(tx: &Tx, sites: &[(Site, Time)]) -> Result<Vec<Vec<DueFeed>>> {
    let mut rows = Rows::default();
    for (number, (site, by)) in sites.iter().enumerate() {
        rows.push(params![number, site, by]);
    }
    let sql = "SELECT number, id, due_at, check_interval FROM batch CROSS JOIN feeds
               WHERE site = wanted AND due_at <= due_by";
    let mut found = vec![Vec::new(); sites.len()];
    for (number, feed) in tx.all_for_rows::<(usize, _)>("number, wanted, due_by", sql, rows)? {
        found[number].push(feed);
    }
    Ok(found)
}

/// Each site's first due time after the one given, if it has any.
pub fn next<'a>(
    tx: &Tx,
    sites: impl IntoIterator<Item = (&'a Site, Time)>,
) -> Result<HashMap<Site, Time>> {
    let mut rows = Rows::default();
    for (site, after) in sites {
        rows.push(params![site, after]);
    }
    let sql =
        "SELECT wanted, (SELECT min(due_at) FROM feeds WHERE site = wanted AND due_at > due_after)
               FROM batch";
    let found = tx.all_for_rows::<(Site, Option<Time>)>("wanted, due_after", sql, rows)?;
    Ok(found.into_iter().filter_map(|(site, due)| Some((site, due?))).collect())
}

/// How many of the site's feeds are due, and since when the first is.
pub fn backlog(tx: &Tx, site: &Site, now: Time) -> Result<(u64, Option<Time>)> {
    let sql = "SELECT count(*), min(due_at) FROM feeds WHERE site = ?1 AND due_at <= ?2";
    tx.one(sql, params![site, now])
}

/// As [`backlog`], for all sites.
pub fn all(tx: &Tx, by: Time) -> Result<(u64, Option<Time>)> {
    tx.one(
        "SELECT count(*), min(f.due_at) FROM feed_sites s CROSS JOIN feeds f
         WHERE s.due_at <= ?1 AND f.site = s.site AND f.due_at <= ?1",
        params![by],
    )
}

/// What tells whether a check that was asked for has been made.
#[derive(Debug, Clone)]
pub struct CheckState {
    pub id: FeedId,
    pub site: Site,
    pub extra_checks: ExtraChecks,
    pub last_check: Option<Time>,
}

from_row!(CheckState: id, site, extra_checks, last_check);

/// Leaves out the feeds that get no more checks.
pub fn check_states(tx: &Tx, ids: impl IntoIterator<Item = FeedId>) -> Result<Vec<CheckState>> {
    let sql = "SELECT id, site, asked_at, extra_check_at, checked_at FROM batch CROSS JOIN feeds
               WHERE id = wanted AND subscribers > 0 AND merged_into IS NULL";
    tx.all_for_rows("wanted", sql, Rows::of(ids))
}

/// Of the site's feeds that have a next check.
pub fn urls(tx: &Tx, site: &Site, limit: usize) -> Result<Vec<Url>> {
    let sql = "SELECT url FROM feeds WHERE site = ?1 AND due_at IS NOT NULL LIMIT ?2";
    tx.all(sql, params![site, limit])
}
