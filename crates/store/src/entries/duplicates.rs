//! Entries of two feeds that are one post. A reader who has the earlier does not get the later.

use super::{EntryId, LogPosition};
use crate::feeds::{FeedId, Predecessor};
use crate::sql::{Rows, params};
use crate::{Result, Tx};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DuplicatePair {
    pub earlier: EntryId,
    pub later: EntryId,
    /// It has the earlier one.
    pub predecessor: Predecessor,
    /// It has the later one.
    pub feed: FeedId,
    /// Those whom the later one reached before then keep it.
    pub paired_at: LogPosition,
}

/// An entry has one duplicate at most in each feed, so no two of `pairs` may give it one.
pub fn insert_all(tx: &Tx, pairs: &[DuplicatePair]) -> Result<()> {
    let mut rows = Rows::default();
    for DuplicatePair { earlier, later, predecessor, feed, paired_at } in pairs {
        rows.push(params![later, earlier, feed, predecessor.feed, predecessor.until, paired_at]);
    }
    tx.execute_for_rows(
        "later, earlier, feed, earlier_feed, until, at",
        "INSERT INTO entry_twins (entry_id, earlier_id, feed_id, earlier_feed_id, held_before,
             paired_at)
         SELECT * FROM batch WHERE (
             SELECT 1 FROM entry_twins WHERE earlier_feed_id = earlier_feed AND earlier_id = earlier
                 AND feed_id + 0 = feed AND held_before + 0 = until LIMIT 1) IS NULL",
        rows,
    )
}
