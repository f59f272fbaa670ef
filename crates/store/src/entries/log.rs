//! Entries in the order in which they reach someone.
//!
//! Whoever *holds* a feed, from some position on, gets its later entries as they are stored, and
//! all its earlier ones at that position. So a subscription and a merge each cost one row for a
//! reader, however many posts they bring. The exceptions are [withheld](super::withheld) entries
//! and [duplicates](super::duplicates).

use super::arrivals::{
    self, RELEASED, STORED_BEFORE, STORED_FOR_ALL, STORED_SINCE, has_no_duplicate,
};
use super::changes::{ChangeKind, LoggedChange};
use super::entry::{IS_NOT_ERASED, columns};
use super::{Cursor, Entry, position};
use crate::feeds::FeedId;
use crate::gaps::{self, Gap, Log};
use crate::readers::{self, ReaderId};
use crate::sql::params;
use crate::{Result, Tx};

/// Up to so many subscriptions, a reader's entries are gathered feed by feed. With more, it is
/// quicker to go through all entries.
const FEW_FEEDS: usize = 5000;

/// Whose entries a log has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LogScope {
    All,
    /// Those of its own that all its subscribers may see, and after a merge those of the feed
    /// that it became.
    Feed(FeedId),
    Reader(ReaderId),
    /// The reader's from one feed, and from those that they followed into it.
    Subscription(ReaderId, FeedId),
}

/// The table `held (feed_id, since)`, and the values of its `?1` and `?2`.
struct Holdings {
    table: &'static str,
    values: [i64; 2],
}

impl Holdings {
    fn of(scope: LogScope) -> Option<Self> {
        match scope {
            LogScope::All => None,
            LogScope::Feed(feed) => Some(Self::of_feed(feed)),
            LogScope::Reader(reader) => Some(Self {
                table: "WITH held AS NOT MATERIALIZED (
                    SELECT feed_id, since FROM subscriptions WHERE reader_id = ?1)",
                values: [reader.0, 0],
            }),
            LogScope::Subscription(reader, feed) => Some(Self {
                table: "WITH held AS (
                    SELECT feed_id, since FROM subscriptions WHERE reader_id = ?1 AND feed_id = ?2
                    UNION ALL
                    SELECT feed_id, since FROM subscriptions WHERE reader_id = ?1 AND moved_to = ?2)",
                values: [reader.0, feed.0],
            }),
        }
    }

    fn of_feed(feed: FeedId) -> Self {
        let table = "WITH RECURSIVE held (feed_id, since) AS (
            SELECT ?1, ?2
            UNION ALL
            SELECT merged_into, merged_at FROM held JOIN feeds ON id = feed_id
            WHERE merged_into IS NOT NULL)";
        Self { table, values: [feed.0, 0] }
    }
}

/// At most `limit` entries after a cursor.
pub fn page(tx: &Tx, scope: LogScope, Cursor(after): Cursor, limit: usize) -> Result<Vec<Entry>> {
    let columns = columns();
    let Some(Holdings { table, values }) = Holdings::of(scope) else {
        let sql = format!(
            "SELECT e.id, {columns} FROM entries e WHERE id > ?1 AND {IS_NOT_ERASED}
             ORDER BY id LIMIT ?2"
        );
        return tx.all(&sql, params![after.position, limit]);
    };
    let stored_since = match scope {
        LogScope::Reader(reader)
            if readers::count_subscriptions(tx, reader, FEW_FEEDS)? == FEW_FEEDS =>
        {
            arrivals::stored_since_among_all()
        }
        LogScope::Feed(_) => STORED_FOR_ALL.query(tx),
        _ => STORED_SINCE.query(tx),
    };
    let sql = format!(
        "{table}
         SELECT arrival.place, {columns} FROM (
             SELECT * FROM ({stored_since}) AS stored_since
             UNION ALL SELECT * FROM ({}) AS stored_before
             UNION ALL SELECT * FROM ({}) AS released
             ORDER BY 1, 2 LIMIT ?5) AS arrival
         CROSS JOIN entries e WHERE e.id = arrival.id ORDER BY arrival.place, e.id",
        STORED_BEFORE.query(tx),
        RELEASED.query(tx),
    );
    tx.all(&sql, params![values[0], values[1], after.position, after.entry, limit])
}

/// At most `limit` changes after a cursor.
pub fn changes(
    tx: &Tx,
    reader: ReaderId,
    after: Cursor,
    limit: usize,
) -> Result<Vec<LoggedChange>> {
    let created = |entry: Entry| LoggedChange {
        cursor: entry.cursor,
        change: ChangeKind::Created,
        changed: Vec::new(),
        entry,
    };
    Ok(page(tx, LogScope::Reader(reader), after, limit)?.into_iter().map(created).collect())
}

/// Why the log cannot be followed from this cursor without a loss, if it cannot.
pub fn gap(tx: &Tx, scope: LogScope, Cursor(after): Cursor) -> Result<Option<Gap>> {
    if after == Default::default() {
        return Ok(None);
    }
    let gaps = gaps::around(tx, Log::Entries, after.position.0)?;
    if after.position > position::head(tx)? || gaps.iter().any(|&(gap, _)| gap == Gap::Unknown) {
        return Ok(Some(Gap::Unknown));
    }
    if gaps.is_empty() {
        return Ok(None);
    }
    let Some(Holdings { table, values }) = Holdings::of(scope) else {
        return Ok(Some(Gap::Expired));
    };
    // The cursor of someone whose feeds are quiet grows old, and misses nothing.
    let sql = format!(
        "{table} SELECT f.id FROM held h CROSS JOIN feeds f
         WHERE f.id = h.feed_id AND f.expired_through > ?3 AND f.expired_through > h.since LIMIT 1"
    );
    let missed = tx.optional::<FeedId>(&sql, params![values[0], values[1], after.position])?;
    Ok(missed.map(|_| Gap::Expired))
}

/// What the feed's mirror shows, the last to arrive first. No withheld entry is among them, since
/// later subscribers know the mirror's URL too.
pub fn mirrored(tx: &Tx, feed: FeedId, limit: usize) -> Result<Vec<Entry>> {
    let Holdings { table, values } = Holdings::of_feed(feed);
    let columns = columns();
    let position = "CASE WHEN e.id < h.since THEN h.since ELSE e.id END";
    let sql = format!(
        "{table}
         SELECT arrival.place, {columns} FROM (
             SELECT {position} AS place, e.id FROM held h CROSS JOIN entries e
             WHERE e.feed_id = h.feed_id AND {} AND NOT EXISTS (
                 SELECT 1 FROM withheld_entries w WHERE w.entry_id = e.id AND w.listed_at IS NULL)
             ORDER BY e.id DESC LIMIT ?3) AS arrival
         CROSS JOIN entries e WHERE e.id = arrival.id ORDER BY arrival.place DESC, e.id DESC",
        has_no_duplicate(position),
    );
    tx.all(&sql, params![values[0], values[1], limit])
}
