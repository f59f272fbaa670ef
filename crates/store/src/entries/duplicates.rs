//! Entries of two feeds that are one post. A reader who has the earlier does not get the later.

use super::{EntryId, LogPosition};
use crate::feeds::{FeedId, Predecessor};
use crate::sql::params;
use crate::{Result, Tx};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DuplicatePair {
    pub earlier: EntryId,
    pub later: EntryId,
}

/// `feed` has the later one. Those whom it reached before `paired_at` keep it. An entry has one
/// duplicate at most in each feed.
pub fn insert(
    tx: &Tx,
    pair: DuplicatePair,
    feed: FeedId,
    predecessor: Predecessor,
    paired_at: LogPosition,
) -> Result<()> {
    tx.execute(
        "INSERT INTO entry_twins (entry_id, earlier_id, feed_id, earlier_feed_id, held_before,
             paired_at)
         SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE NOT EXISTS (
             SELECT 1 FROM entry_twins WHERE earlier_feed_id = ?4 AND earlier_id = ?2
                 AND feed_id + 0 = ?3 AND held_before = ?5)",
        params![pair.later, pair.earlier, feed, predecessor.feed, predecessor.until, paired_at],
    )
}
