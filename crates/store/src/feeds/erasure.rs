//! Removing a feed with all that names it.
//!
//! One write removes the feed, its subscriptions and all that may hold its credentials. Its entries
//! and checks may be too many for that. They are shown no more, and go with the [`remains`].
//!
//! [`remains`]: super::remains

use mannerly_policy::Time;
use mannerly_policy::identity::StableHash;

use super::FeedId;
use super::moves::with_merged;
use crate::entries::{self, LogPosition};
use crate::readers::ReaderId;
use crate::sql::{Rows, params};
use crate::{Result, Tx, checks, events};

/// Private feeds that have had no subscriber since before then.
pub fn abandoned_before(tx: &Tx, time: Time, limit: usize) -> Result<Vec<FeedId>> {
    let locking = tx.locking("feeds");
    let sql = format!("SELECT id FROM feeds WHERE abandoned_at <= ?1 LIMIT ?2 {locking}");
    tx.all(&sql, params![time, limit])
}

/// Private feeds whose last subscriber this reader was.
pub fn abandoned_by(tx: &Tx, reader: ReaderId, limit: usize) -> Result<Vec<FeedId>> {
    let locking = tx.locking("feeds");
    let sql = format!("SELECT id FROM feeds WHERE abandoned_by = ?1 LIMIT ?2 {locking}");
    tx.all(&sql, params![reader, limit])
}

/// Erases feeds, with those that were merged into them. One that is itself merged goes alone: its
/// readers still follow the feed that it became.
pub fn erase(tx: &Tx, ids: &[FeedId]) -> Result<()> {
    let feeds: Vec<_> = super::get_all(tx, ids.iter().copied())?.into_values().collect();
    for feed in feeds.iter().filter(|feed| feed.merged.is_some()) {
        redact_merges_into(tx, feed.id)?;
        tx.execute(
            "UPDATE feeds
             SET (merged_into, merged_at) = (SELECT merged_into, merged_at FROM feeds WHERE id = ?1)
             WHERE merged_into = ?1",
            params![feed.id],
        )?;
    }
    let mut feeds = with_merged(tx, feeds)?;
    feeds.sort_by_key(|feed| feed.id);
    feeds.dedup_by_key(|feed| feed.id);

    let (mut mirrors, mut erasures) = (Rows::default(), Rows::default());
    for feed in &feeds {
        erase_rows(tx, feed.id)?;
        mirrors.push(params![feed.id, StableHash::of(&feed.mirror_secret)]);
        erasures.push(params![feed.id]);
    }
    tx.insert_rows("erased_mirrors (feed_id, secret_mark)", "", mirrors)?;
    let on_conflict = "ON CONFLICT (feed_id) DO UPDATE SET left_by = NULL";
    tx.insert_rows("erasures (feed_id)", on_conflict, erasures)
}

/// When the first of the feed's subscribers came, of those who came at or after a position.
pub fn first_joined_since(
    tx: &Tx,
    feed: FeedId,
    position: LogPosition,
) -> Result<Option<LogPosition>> {
    let sql = "SELECT min(since) FROM subscriptions WHERE feed_id = ?1 AND since >= ?2";
    tx.one(sql, params![feed, position])
}

/// Erases the URLs that a feed had left by then. The entries that no later URL has listed go with
/// the remains.
pub fn erase_past(tx: &Tx, feed: FeedId, until: LogPosition) -> Result<()> {
    // The feed may move again before the last of them has gone.
    let until = until.min(entries::head(tx)?);
    tx.execute(
        "INSERT INTO erasures AS erasure (feed_id, left_by) VALUES (?1, ?2)
         ON CONFLICT (feed_id) DO UPDATE SET left_by = ?2 WHERE erasure.left_by < ?2",
        params![feed, until],
    )?;
    events::redact_for_feed(tx, feed)?;
    redact_merges_into(tx, feed)?;
    let sql = "DELETE FROM feed_aliases WHERE feed_id = ?1 AND left_at <= ?2";
    tx.execute(sql, params![feed, until])
}

/// The event of a merge belongs to the old feed, and has the target's URL too.
fn redact_merges_into(tx: &Tx, feed: FeedId) -> Result<()> {
    for merged in tx.all("SELECT id FROM feeds WHERE merged_into = ?1", params![feed])? {
        events::redact_for_feed(tx, merged)?;
    }
    Ok(())
}

/// Whether a feed that has been erased had this id and mirror.
pub fn was_mirror(tx: &Tx, id: FeedId, secret: &str) -> Result<bool> {
    let sql = "SELECT count(*) FROM erased_mirrors WHERE feed_id = ?1 AND secret_mark = ?2";
    tx.one(sql, params![id, StableHash::of(secret)])
}

fn erase_rows(tx: &Tx, feed: FeedId) -> Result<()> {
    events::redact_for_feed(tx, feed)?;
    // An error may quote the URL's key.
    checks::remove_failed(tx, feed)?;
    super::details::remove(tx, feed)?;
    for sql in [
        "DELETE FROM subscriptions WHERE feed_id = ?1",
        "DELETE FROM subscription_folders WHERE feed_id = ?1",
        "DELETE FROM feed_aliases WHERE feed_id = ?1",
        "DELETE FROM feed_listings WHERE feed_id = ?1",
        // To tell the hub would mean to keep the topic. Its pushes get 404 until the lease ends.
        "DELETE FROM websub WHERE feed_id = ?1 OR former_feed_id = ?1",
        "DELETE FROM feeds WHERE id = ?1",
    ] {
        tx.execute(sql, params![feed])?;
    }
    Ok(())
}
