//! Entries of two feeds that are one post. A reader who has the earlier does not get the later.

use super::{EntryId, LogPosition};
use crate::feeds::{self, FeedId, Predecessor};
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

/// For each of the entries, the earlier ones that stand in for it: those of the feeds that were
/// merged into its own. Each pair has the later entry first.
pub fn stand_ins(
    tx: &Tx,
    entries: impl IntoIterator<Item = EntryId>,
) -> Result<Vec<(EntryId, EntryId)>> {
    let sql = "SELECT DISTINCT entry_id, earlier_id, earlier_feed_id, feed_id
               FROM batch CROSS JOIN entry_twins WHERE entry_id = wanted";
    let pairs: Vec<(_, _, FeedId, FeedId)> = tx.all_for_rows("wanted", sql, Rows::of(entries))?;
    let merges = feeds::successors(tx, pairs.iter().map(|&(_, _, earlier_feed, _)| earlier_feed))?;
    let merged = pairs.into_iter().filter(|&(_, _, from, into)| merges.contains(&(from, into)));
    Ok(merged.map(|(later, earlier, ..)| (later, earlier)).collect())
}
