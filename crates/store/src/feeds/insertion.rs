//! Adding feeds.

use std::collections::HashMap;

use super::{Feed, FeedId, stored_predecessors, url_hash};
use crate::sql::{Rows, params};
use crate::{Error, Result, Tx};

const COLUMNS: &str = "url, url_hash, site, mirror_secret, added_at, subscribers, active_readers,
    plan_interval, boosted, readers_stale_at, opted_out, check_interval, due_at, headers, owner_id,
    predecessors";

/// Stores feeds that have never been checked, and gives each its id.
pub fn insert_all(tx: &Tx, feeds: &mut [Feed]) -> Result<()> {
    let mut rows = Rows::default();
    for feed in feeds.iter() {
        let audience = &feed.facts.audience;
        rows.push(params![
            feed.url,
            url_hash(&feed.url),
            feed.site,
            feed.mirror_secret,
            feed.facts.added,
            audience.subscribers,
            audience.active,
            audience.max_interval,
            audience.boosted,
            audience.stale_at,
            feed.facts.opted_out,
            feed.interval,
            feed.due,
            feed.access.headers.stored(),
            feed.access.owner,
            stored_predecessors(feed),
        ]);
    }
    // The rows may come back in any order, and no two have the same secret.
    let sql =
        format!("INSERT INTO feeds ({COLUMNS}) SELECT * FROM batch RETURNING mirror_secret, id");
    let ids: HashMap<String, FeedId> = tx.all_for_rows(COLUMNS, &sql, rows)?.into_iter().collect();
    for feed in feeds {
        let id = ids.get(&feed.mirror_secret);
        feed.id = *id.ok_or_else(|| Error::Other("a new feed was given no id".to_owned()))?;
    }
    Ok(())
}
