//! Removing a feed with all that names it.

use mannerly_policy::Time;
use mannerly_policy::identity::StableHash;

use super::FeedId;
use super::moves::merged_into;
use crate::entries::{EntryId, LogPosition};
use crate::readers::ReaderId;
use crate::sql::params;
use crate::{Result, Tx, events};

/// Private feeds that have had no subscriber since before then.
pub fn abandoned_before(tx: &Tx, time: Time, limit: usize) -> Result<Vec<FeedId>> {
    tx.all("SELECT id FROM feeds WHERE abandoned_at <= ?1 LIMIT ?2", params![time, limit])
}

/// Private feeds whose last subscriber this reader was.
pub fn abandoned_by(tx: &Tx, reader: ReaderId, limit: usize) -> Result<Vec<FeedId>> {
    tx.all("SELECT id FROM feeds WHERE abandoned_by = ?1 LIMIT ?2", params![reader, limit])
}

/// Erases a feed, with those that were merged into it. One that is itself merged goes alone: its
/// readers still follow the feed that it became.
pub fn erase(tx: &Tx, id: FeedId) -> Result<()> {
    let Some(feed) = super::get_even_if_merged(tx, id)? else { return Ok(()) };
    if let Some(merged) = feed.merged {
        redact_merges_into(tx, id)?;
        let sql = "UPDATE feeds SET merged_into = ?2, merged_at = ?3 WHERE merged_into = ?1";
        tx.execute(sql, params![id, merged.into, merged.at])?;
    }
    let mut pending = vec![(id, feed.mirror_secret)];
    while let Some((id, mirror_secret)) = pending.pop() {
        let merged = "SELECT id, mirror_secret FROM feeds WHERE merged_into = ?1";
        pending.extend(tx.all::<(FeedId, String)>(merged, params![id])?);
        erase_rows(tx, id)?;
        let sql = "INSERT INTO erased_mirrors (feed_id, secret_mark) VALUES (?1, ?2)";
        tx.execute(sql, params![id, StableHash::of(mirror_secret)])?;
    }
    Ok(())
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

/// Erases the URLs that a feed had left by then, with the entries that no later URL has listed.
pub fn erase_past(tx: &Tx, feed: FeedId, until: LogPosition) -> Result<()> {
    let sql = "SELECT entry_id FROM withheld_entries
               WHERE feed_id = ?1 AND listed_at IS NULL AND moved_at <= ?2";
    for entry in tx.all::<EntryId>(sql, params![feed, until])? {
        for sql in [
            "DELETE FROM entries WHERE id = ?2 AND feed_id = ?1",
            "DELETE FROM entry_marks WHERE id = ?2 AND feed_id = ?1",
            "DELETE FROM withheld_entries WHERE entry_id = ?2 AND feed_id = ?1",
            "DELETE FROM entry_twins WHERE entry_id = ?2 AND feed_id = ?1",
            "DELETE FROM entry_twins WHERE earlier_id = ?2 AND earlier_feed_id = ?1",
        ] {
            tx.execute(sql, params![feed, entry])?;
        }
    }
    events::redact_for_feed(tx, feed)?;
    redact_merges_into(tx, feed)?;
    let sql = "DELETE FROM feed_aliases WHERE feed_id = ?1 AND left_at <= ?2";
    tx.execute(sql, params![feed, until])
}

/// The event of a merge belongs to the old feed, and has the target's URL too.
fn redact_merges_into(tx: &Tx, feed: FeedId) -> Result<()> {
    for merged in merged_into(tx, feed)? {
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
    for sql in [
        "DELETE FROM subscriptions WHERE feed_id = ?1",
        "DELETE FROM feed_aliases WHERE feed_id = ?1",
        "DELETE FROM feed_listings WHERE feed_id = ?1",
        "DELETE FROM checks WHERE feed_id = ?1",
        "DELETE FROM entries WHERE feed_id = ?1",
        "DELETE FROM entry_marks WHERE feed_id = ?1",
        "DELETE FROM withheld_entries WHERE feed_id = ?1",
        "DELETE FROM entry_twins WHERE feed_id = ?1 OR earlier_feed_id = ?1",
        // To tell the hub would mean to keep the topic. Its pushes get 404 until the lease ends.
        "DELETE FROM websub WHERE feed_id = ?1 OR former_feed_id = ?1",
        "DELETE FROM feeds WHERE id = ?1",
    ] {
        tx.execute(sql, params![feed])?;
    }
    Ok(())
}
