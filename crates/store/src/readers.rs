//! Readers, and the feeds that they follow.

use std::collections::HashSet;

use mannerly_policy::Time;
use serde::Serialize;
use utoipa::ToSchema;

use crate::entries::LogPosition;
use crate::feeds::FeedId;
pub use crate::ids::ReaderId;
use crate::sql::{Dialect, Rows, from_row, params};
use crate::{Result, Tx, subscriptions};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct Reader {
    #[serde(skip)]
    pub id: ReaderId,
    pub name: String,
    pub plan: String,
    /// A reader with none is always active.
    pub last_seen: Option<Time>,
    /// The last change has not reached all of the reader's feeds.
    #[serde(skip)]
    pub unsettled: bool,
}

from_row!(Reader: id, name, plan, last_seen, unsettled);

pub fn insert(tx: &Tx, name: &str, plan: &str) -> Result<Reader> {
    tx.one(
        "INSERT INTO readers (name, plan, unsettled) VALUES (?1, ?2, 0)
         RETURNING id, name, plan, last_seen, unsettled",
        params![name, plan],
    )
}

pub fn save(tx: &Tx, reader: &Reader) -> Result<()> {
    tx.execute(
        "UPDATE readers SET plan = ?2, last_seen = ?3, unsettled = ?4 WHERE id = ?1",
        params![reader.id, reader.plan, reader.last_seen, reader.unsettled],
    )
}

pub fn get(tx: &Tx, reader: ReaderId) -> Result<Option<Reader>> {
    let sql = "SELECT id, name, plan, last_seen, unsettled FROM readers WHERE id = ?1";
    tx.optional(sql, params![reader])
}

/// All of the reader's feeds know of this plan and last visit. A later change stays unsettled.
pub fn settle(tx: &Tx, reader: &Reader) -> Result<()> {
    let sql = "UPDATE readers SET unsettled = 0
               WHERE id = ?1 AND plan = ?2 AND last_seen IS NOT DISTINCT FROM ?3";
    tx.execute(sql, params![reader.id, reader.plan, reader.last_seen])
}

/// The readers whose last change has not reached all of their feeds.
pub fn unsettled(tx: &Tx) -> Result<Vec<ReaderId>> {
    tx.all("SELECT id FROM readers WHERE unsettled = 1", params![])
}

pub fn named(tx: &Tx, name: &str) -> Result<Option<Reader>> {
    let sql = "SELECT id, name, plan, last_seen, unsettled FROM readers WHERE name = ?1";
    tx.optional(sql, params![name])
}

/// In the order in which they were created.
pub fn page(tx: &Tx, after: ReaderId, limit: usize) -> Result<Vec<Reader>> {
    tx.all(
        "SELECT id, name, plan, last_seen, unsettled FROM readers WHERE id > ?1 ORDER BY id LIMIT ?2",
        params![after, limit],
    )
}

/// The reader must follow no feed.
pub fn remove(tx: &Tx, reader: ReaderId) -> Result<()> {
    tx.execute("DELETE FROM readers WHERE id = ?1", params![reader])
}

/// Those of the feeds that the reader follows, or followed into another.
pub fn followed_among(
    tx: &Tx,
    reader: ReaderId,
    feeds: impl IntoIterator<Item = FeedId>,
) -> Result<HashSet<FeedId>> {
    let sql = "SELECT feed_id FROM batch CROSS JOIN subscriptions
               WHERE reader_id = reader AND feed_id = feed";
    Ok(tx.all_for_rows("reader, feed", sql, Rows::each_after(reader, feeds))?.into_iter().collect())
}

/// The reader gets each feed's stored entries at its position.
pub fn subscribe(
    tx: &Tx,
    reader: ReaderId,
    feeds: impl IntoIterator<Item = (FeedId, LogPosition)>,
) -> Result<()> {
    let mut rows = Rows::default();
    for (feed, since) in feeds {
        rows.push(params![reader, feed, false, since]);
    }
    tx.insert_rows("subscriptions (reader_id, feed_id, boost, since)", "", rows)
}

/// Gives subscriptions that this write has made other positions.
pub fn set_positions(
    tx: &Tx,
    reader: ReaderId,
    feeds: impl IntoIterator<Item = (FeedId, LogPosition)>,
) -> Result<()> {
    let mut rows = Rows::default();
    for (feed, since) in feeds {
        rows.push(params![reader, feed, since]);
    }
    tx.update_rows("subscriptions", "reader_id, feed_id", "since", rows)
}

/// Returns the feeds that lost the reader: those named, if they followed them, and those of theirs
/// that were merged into these. Each comes with the position from which they held it.
pub fn unsubscribe(
    tx: &Tx,
    reader: ReaderId,
    feeds: &[FeedId],
) -> Result<Vec<(FeedId, LogPosition)>> {
    subscriptions::remove_from_folders(tx, reader, feeds)?;
    let mut left = Vec::new();
    // Left to itself, SQLite goes through all of the reader's subscriptions for each feed.
    for (column, index) in [("feed_id", ""), ("moved_to", "INDEXED BY subscriptions_moved")] {
        let source = match tx.dialect() {
            Dialect::Sqlite => {
                format!("{index} WHERE (reader_id, {column}) = (SELECT reader, feed FROM batch)")
            }
            Dialect::Postgres => {
                format!("USING batch WHERE reader_id = reader AND {column} = feed")
            }
        };
        let sql = format!("DELETE FROM subscriptions {source} RETURNING feed_id, since");
        let rows = Rows::each_after(reader, feeds);
        left.extend(tx.all_for_rows::<(FeedId, LogPosition)>("reader, feed", &sql, rows)?);
    }
    Ok(left)
}

/// Those of a feed's followers who count alike.
#[derive(Debug)]
pub struct FollowerGroup {
    pub feed: FeedId,
    pub plan: String,
    /// The earliest among them.
    pub last_seen: Option<Time>,
    pub boosts: bool,
    pub count: u32,
}

from_row!(FollowerGroup: feed, plan, last_seen, boosts, count);

/// Those who were last seen by `lapsed_by` are in groups of their own.
pub fn follower_groups(
    tx: &Tx,
    feeds: impl IntoIterator<Item = FeedId>,
    lapsed_by: Time,
) -> Result<Vec<FollowerGroup>> {
    groups(tx, feeds, lapsed_by, "TRUE")
}

/// The groups of those who boost a feed or were last seen by `lapsed_by`.
pub fn boosting_or_lapsed(
    tx: &Tx,
    feeds: &[FeedId],
    lapsed_by: Time,
) -> Result<Vec<FollowerGroup>> {
    groups(tx, feeds.iter().copied(), lapsed_by, "(boost = 1 OR last_seen <= lapsed_by)")
}

fn groups(
    tx: &Tx,
    feeds: impl IntoIterator<Item = FeedId>,
    lapsed_by: Time,
    condition: &str,
) -> Result<Vec<FollowerGroup>> {
    let rows = Rows::each_after(lapsed_by, feeds);
    let sql = format!(
        "SELECT feed_id, plan, min(last_seen), boost, count(*)
         FROM batch CROSS JOIN subscriptions CROSS JOIN readers
         WHERE feed_id = wanted AND id = reader_id AND {condition}
         GROUP BY feed_id, plan, boost, last_seen <= lapsed_by ORDER BY feed_id, plan, boost"
    );
    tx.all_for_rows("lapsed_by, wanted", &sql, rows)
}
