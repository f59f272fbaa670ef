//! The entries that reach a reader only when another of their subscriptions ends, since that one
//! had the [same posts](super::duplicates).

use super::delivery::{NEVER, arrival, is_covered};
use super::{EntryId, LogPosition, position};
use crate::ids::{FeedId, ReaderId};
use crate::sql::{Rows, params};
use crate::{Result, Tx};

/// `ended` has the feeds that the reader has just left, each with the position from which they
/// held it. Other writes then wait for this one, so do it late.
pub fn deliver(tx: &Tx, reader: ReaderId, ended: &[(FeedId, LogPosition)]) -> Result<()> {
    // No other write may pair entries between this look and the commit.
    tx.backend.lock_positions()?;
    let mut holdings = Rows::default();
    for (feed, since) in ended {
        holdings.push(params![reader, feed, since]);
    }
    let arrival = arrival("t.entry_id");
    let sql = format!(
        "SELECT t.entry_id, t.feed_id
         FROM batch earlier CROSS JOIN entry_twins t CROSS JOIN subscriptions h
         WHERE h.reader_id = earlier.reader AND h.feed_id = t.feed_id + 0
             AND (SELECT 1 FROM entries WHERE id = t.entry_id) = 1
             AND {arrival} < {NEVER} AND {}",
        is_covered(&arrival)
    );
    let mut entries: Vec<(EntryId, FeedId)> =
        tx.all_for_rows("reader, feed_id, since", &sql, holdings)?;
    if entries.is_empty() {
        return Ok(());
    }
    entries.sort_unstable();
    entries.dedup();

    let mut rows = Rows::default();
    let first = position::reserve(tx, entries.len())?;
    for (position, (entry, feed)) in (first.0..).zip(entries) {
        rows.push(params![reader, feed, entry, position]);
    }
    // A third feed may have kept an entry back the last time.
    let on_conflict =
        "ON CONFLICT (reader_id, feed_id, entry_id) DO UPDATE SET position = excluded.position";
    tx.insert_rows("late_entries (reader_id, feed_id, entry_id, position)", on_conflict, rows)
}

pub(super) fn exist_for(tx: &Tx, reader: ReaderId) -> Result<bool> {
    let sql = "SELECT entry_id FROM late_entries WHERE reader_id = ?1 LIMIT 1";
    Ok(tx.optional::<EntryId>(sql, params![reader])?.is_some())
}
