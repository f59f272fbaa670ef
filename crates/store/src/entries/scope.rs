//! Whose entries a list has.
//!
//! Whoever *holds* a feed, from some position on, gets its later entries as they are stored, and
//! all its earlier ones at that position. So a subscription and a merge each cost one row for a
//! reader, however many posts they bring.

use crate::ids::{FeedId, ReaderId};
use crate::sql::Param;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EntryScope {
    All,
    /// Those of its own that all its subscribers may see, and after a merge those of the feed
    /// that it became.
    Feed(FeedId),
    Reader(ReaderId),
    /// The reader's from one feed, and from those that they followed into it.
    Subscription(ReaderId, FeedId),
    /// The same, for the feeds in a folder or beneath it.
    Folder(ReaderId, String),
}

/// The start of a query that has the table `held (feed_id, since)`, and the values of its `?1`
/// and `?2`.
pub(super) struct Holdings<'a> {
    pub table: &'static str,
    pub values: [&'a dyn Param; 2],
    /// Whether one feed can be looked up in it without reading it all.
    pub is_indexed: bool,
}

impl EntryScope {
    /// `None` for all entries.
    pub(super) fn holdings(&self) -> Option<Holdings<'_>> {
        match self {
            Self::All => None,
            Self::Feed(feed) => Some(Holdings::of_feed(feed)),
            Self::Reader(reader) => Some(Holdings {
                table: "WITH held AS NOT MATERIALIZED (
                    SELECT feed_id, since FROM subscriptions WHERE reader_id = ?1)",
                values: [reader, &0_i64], is_indexed: true,
            }),
            Self::Subscription(reader, feed) => Some(Holdings {
                table: "WITH held AS (
                    SELECT feed_id, since FROM subscriptions WHERE reader_id = ?1 AND feed_id = ?2
                    UNION ALL
                    SELECT feed_id, since FROM subscriptions WHERE reader_id = ?1 AND moved_to = ?2)",
                values: [reader, feed], is_indexed: false,
            }),
            // The character `0` follows `/`, so the range has all paths beneath the folder.
            Self::Folder(reader, folder) => Some(Holdings {
                table: "WITH filed AS MATERIALIZED (
                        SELECT DISTINCT feed_id AS feed FROM subscription_folders
                        WHERE reader_id = ?1 AND folder >= ?2 AND folder < ?2 || '0'
                            AND (folder = ?2 OR folder > ?2 || '/')),
                    held AS MATERIALIZED (
                        SELECT feed_id, since FROM filed CROSS JOIN subscriptions
                        WHERE reader_id = ?1 AND feed_id = feed
                        UNION ALL
                        SELECT feed_id, since FROM filed CROSS JOIN subscriptions
                        WHERE reader_id = ?1 AND moved_to = feed)",
                values: [reader, folder], is_indexed: false,
            }),
        }
    }
}

impl<'a> Holdings<'a> {
    pub fn of_feed(feed: &'a FeedId) -> Self {
        let table = "WITH RECURSIVE held (feed_id, since) AS (
            SELECT ?1, ?2
            UNION ALL
            SELECT merged_into, merged_at FROM held JOIN feeds ON id = feed_id
            WHERE merged_into IS NOT NULL)";
        Self { table, values: [feed, &0_i64], is_indexed: false }
    }
}
