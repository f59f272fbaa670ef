//! The entries of each feed's last document. Most of the next document is found here, at the
//! cost of one row.

use mannerly_policy::identity::StableHash;

use super::EntryId;
use crate::feeds::FeedId;
use crate::sql::{Rows, params};
use crate::{Result, Tx};

/// Each entry's digest (a hash of all its fields) and id.
pub type ListedEntries = Vec<(StableHash, EntryId)>;

/// What a feed's next document is compared with.
pub struct Baseline {
    /// `None` if the feed has been erased.
    pub feed_version: Option<u64>,
    pub listing: ListedEntries,
    pub has_entries: bool,
}

type BaselineRow = (usize, Option<u64>, Option<Vec<u8>>, Option<FeedId>);

/// One for each feed, in their order.
pub fn baselines(tx: &Tx, feeds: impl IntoIterator<Item = FeedId>) -> Result<Vec<Baseline>> {
    let mut rows = Rows::default();
    for (number, feed) in feeds.into_iter().enumerate() {
        rows.push(params![number, feed]);
    }
    let sql = "SELECT number, (SELECT version FROM feeds WHERE id = feed),
                   (SELECT entries FROM feed_listings WHERE feed_id = feed),
                   (SELECT feed_id FROM entry_marks WHERE feed_id = feed LIMIT 1)
               FROM batch";
    let mut found: Vec<BaselineRow> = tx.all_for_rows("number, feed", sql, rows)?;
    found.sort_by_key(|&(number, ..)| number);
    let baselines = found.into_iter().map(|(_, feed_version, bytes, any_entry)| Baseline {
        feed_version,
        listing: decode(&bytes.unwrap_or_default()),
        has_entries: any_entry.is_some(),
    });
    Ok(baselines.collect())
}

pub fn get(tx: &Tx, feed: FeedId) -> Result<ListedEntries> {
    let sql = "SELECT entries FROM feed_listings WHERE feed_id = ?1";
    Ok(decode(&tx.optional::<Vec<u8>>(sql, params![feed])?.unwrap_or_default()))
}

fn decode(bytes: &[u8]) -> ListedEntries {
    let (numbers, _) = bytes.as_chunks();
    let (pairs, _) = numbers.as_chunks();
    let read = |pair: &[[u8; 8]; 2]| pair.map(i64::from_le_bytes);
    pairs.iter().map(read).map(|[digest, id]| (StableHash(digest), EntryId(id))).collect()
}

/// Keeps which entries were listed, and has each of them compared in full the next time.
pub fn forget_digests(tx: &Tx, feed: FeedId) -> Result<()> {
    let listing = get(tx, feed)?.into_iter().map(|(_, id)| (StableHash(0), id)).collect();
    set_all(tx, &[(feed, listing)])
}

pub fn set_all(tx: &Tx, listings: &[(FeedId, ListedEntries)]) -> Result<()> {
    let mut rows = Rows::default();
    for (feed, listing) in listings {
        let numbers = listing.iter().flat_map(|(digest, id)| [digest.0, id.0]);
        let bytes: Vec<u8> = numbers.flat_map(i64::to_le_bytes).collect();
        rows.push(params![feed, bytes]);
    }
    let on_conflict = "ON CONFLICT (feed_id) DO UPDATE SET entries = excluded.entries";
    tx.insert_rows("feed_listings (feed_id, entries)", on_conflict, rows)
}
