//! The entries from before a move, which later subscribers get only once the new URL lists them.

use super::{EntryId, LogPosition};
use crate::feeds::FeedId;
use crate::sql::{Dialect, Rows, params};
use crate::{Result, Tx};

pub(crate) fn withhold_all(tx: &Tx, feed: FeedId, moved_at: LogPosition) -> Result<()> {
    tx.execute(
        "INSERT INTO withheld_entries (entry_id, feed_id, moved_at)
         SELECT id, feed_id, ?2 FROM entry_marks m WHERE feed_id = ?1 AND NOT EXISTS (
             SELECT 1 FROM withheld_entries w WHERE w.entry_id = m.id AND w.listed_at IS NULL)",
        params![feed, moved_at],
    )
}

/// Each entry comes with the position at which it was listed.
pub fn release_all(tx: &Tx, entries: &[(EntryId, LogPosition)]) -> Result<()> {
    let mut rows = Rows::default();
    for (entry, listed_at) in entries {
        rows.push(params![entry, listed_at]);
    }
    let sql = match tx.dialect() {
        Dialect::Sqlite => {
            "UPDATE withheld_entries SET listed_at = ?2 WHERE entry_id = ?1 AND listed_at IS NULL"
        }
        Dialect::Postgres => {
            "UPDATE withheld_entries SET listed_at = at FROM unnest(?1, ?2) AS batch (entry, at)
             WHERE entry_id = entry AND listed_at IS NULL"
        }
    };
    tx.run_for_rows(sql, rows)
}

/// Forgets the releases that no subscriber has waited for, so that they do not pile up in a feed
/// that moves at every check.
pub fn forget_unawaited(tx: &Tx, feed: FeedId) -> Result<()> {
    let sql = "DELETE FROM withheld_entries WHERE feed_id = ?1 AND listed_at IS NOT NULL
                   AND moved_at > (SELECT max(since) FROM subscriptions WHERE feed_id = ?1)";
    tx.execute(sql, params![feed])
}
