//! Removing the checks, events and entries that have had their time.

use std::collections::{BTreeMap, HashMap};

use mannerly_policy::Time;

use crate::entries::EntryId;
use crate::events::{EventKind, EventPosition};
use crate::feeds::FeedId;
use crate::gaps::{self, Log};
use crate::sql::params;
use crate::{Result, Tx};

/// Removes those of the `limit` oldest checks that are from before then, and says how many.
pub fn remove_checks(tx: &Tx, time: Time, limit: usize) -> Result<u64> {
    tx.execute_and_count(
        "DELETE FROM checks WHERE id IN (SELECT id FROM checks ORDER BY id LIMIT ?2) AND at < ?1",
        params![time, limit],
    )
}

/// Removes those of the `limit` oldest events that are from before then, and says how many.
pub fn remove_events(tx: &Tx, time: Time, limit: usize) -> Result<u64> {
    let mut removed: Vec<(EventKind, EventPosition)> = tx.all(
        "DELETE FROM events
         WHERE position IN (SELECT position FROM events ORDER BY position LIMIT ?2) AND at < ?1
         RETURNING kind, position",
        params![time, limit],
    )?;
    removed.sort_by_key(|&(_, position)| position);
    let last_of_each_kind: HashMap<_, _> = removed.iter().copied().collect();
    for (kind, last) in last_of_each_kind {
        gaps::add_expired(tx, Log::Events, Some(kind), last.0)?;
    }
    Ok(removed.len() as u64)
}

/// Removes those of the `limit` oldest entries that were first seen before then, and says how
/// many. Their hashes stay.
pub fn remove_entries(tx: &Tx, time: Time, limit: usize) -> Result<u64> {
    let mut removed: Vec<(FeedId, EntryId)> = tx.all(
        "DELETE FROM entries
         WHERE id IN (SELECT id FROM entries ORDER BY id LIMIT ?2) AND first_seen < ?1
         RETURNING feed_id, id",
        params![time, limit],
    )?;
    removed.sort_by_key(|&(_, id)| id);
    let last_of_each_feed: BTreeMap<_, _> = removed.iter().copied().collect();
    for (feed, last) in last_of_each_feed {
        let sql = "UPDATE feeds SET expired_through = ?2 WHERE id = ?1 AND expired_through < ?2";
        tx.execute(sql, params![feed, last])?;
    }
    if let Some((_, last)) = removed.last() {
        gaps::add_expired(tx, Log::Entries, None, last.0)?;
    }
    Ok(removed.len() as u64)
}
