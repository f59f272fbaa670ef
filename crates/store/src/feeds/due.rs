//! Which feeds of a site are due.

use std::time::Duration;

use mannerly_policy::{Site, Time};

use super::FeedId;
use crate::sql::params;
use crate::{Result, Tx};

/// Visits each feed of the site that is due by then, with its due time and its interval.
pub fn each(
    tx: &Tx,
    site: &Site,
    by: Time,
    visit: impl FnMut((FeedId, Time, Option<Duration>)),
) -> Result<()> {
    let sql = "SELECT id, due_at, check_interval FROM feeds WHERE site = ?1 AND due_at <= ?2";
    tx.each(sql, params![site, by], visit)
}

/// The site's first due time after this one.
pub fn next(tx: &Tx, site: &Site, after: Time) -> Result<Option<Time>> {
    tx.one("SELECT min(due_at) FROM feeds WHERE site = ?1 AND due_at > ?2", params![site, after])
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
