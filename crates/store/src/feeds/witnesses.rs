//! Healthy feeds, which can show whether our own network works.

use std::collections::HashMap;

use mannerly_policy::Site;

use super::FeedId;
use crate::sql::params;
use crate::{Result, Tx};

/// How many sites are looked at on each side.
const NEIGHBOURS: usize = 500;

/// Of each site whose name is near this one's, a feed that is scheduled and that the direct route
/// served at its last check, if it has any.
pub fn around(tx: &Tx, site: &Site) -> Result<HashMap<Site, FeedId>> {
    let sql = "
        SELECT near.site, (
            SELECT id FROM feeds
            WHERE feeds.site = near.site AND due_at IS NOT NULL AND active_readers > 0
                AND fetched = 1 AND failures = 0 AND preferred_route IS NULL
            LIMIT 1)
        FROM (
            SELECT site FROM (
                SELECT site FROM feed_sites WHERE site < ?1 ORDER BY site DESC LIMIT ?2) earlier
            UNION ALL SELECT site FROM (
                SELECT site FROM feed_sites WHERE site >= ?1 ORDER BY site LIMIT ?2) later
        ) near";
    let found = tx.all::<(Site, Option<FeedId>)>(sql, params![site, NEIGHBOURS])?;
    Ok(found.into_iter().filter_map(|(site, feed)| Some((site, feed?))).collect())
}
