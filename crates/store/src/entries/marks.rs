//! Who each entry is and when it was posted, which is remembered for good.

use std::time::Duration;

use mannerly_policy::Time;
use mannerly_policy::identity::{History, Mark, Marks, Probe};
use mannerly_policy::schedule::Posts;

use super::EntryId;
use crate::feeds::FeedId;
use crate::sql::{FromRow, Row, params, value_column};
use crate::{Error, Result, Tx};

value_column!(Mark: Integer, |mark| mark.0, |number| Some(Self(number)));

/// One state of an entry, as hashes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub marks: Marks,
    /// Changes with an edit.
    pub revision: Mark,
    /// Changes with anything.
    pub digest: Mark,
}

impl FromRow for Marks {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self {
            key: row.take()?,
            link: row.take()?,
            title: row.take()?,
            content: row.take()?,
            same_content: row.take()?,
            same_date: row.take()?,
        })
    }
}

pub fn insert(tx: &Tx, feed: FeedId, stamp: &Stamp, posted: Option<Time>) -> Result<EntryId> {
    let Marks { key, link, title, content, same_content, same_date } = stamp.marks;
    let Stamp { revision, digest, .. } = stamp;
    tx.one(
        "INSERT INTO entry_marks (feed_id, posted_at, key_mark, link_mark, title_mark, content_mark,
             same_content, same_date, revision, digest)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) RETURNING id",
        params![feed, posted, key, link, title, content, same_content, same_date, revision, digest],
    )
}

pub fn update(tx: &Tx, id: EntryId, stamp: &Stamp) -> Result<()> {
    let Marks { key, link, title, content, same_content, same_date } = stamp.marks;
    tx.execute(
        "UPDATE entry_marks SET key_mark = ?2, link_mark = ?3, title_mark = ?4, content_mark = ?5,
             same_content = ?6, same_date = ?7, revision = ?8, digest = ?9
         WHERE id = ?1",
        params![
            id,
            key,
            link,
            title,
            content,
            same_content,
            same_date,
            stamp.revision,
            stamp.digest
        ],
    )
    .map(drop)
}

/// The entry's revision and digest.
pub fn state(tx: &Tx, id: EntryId) -> Result<(Mark, Mark)> {
    tx.one("SELECT revision, digest FROM entry_marks WHERE id = ?1", params![id])
}

pub fn of_feed(tx: &Tx, feed: FeedId) -> Result<Vec<(EntryId, Marks)>> {
    tx.all(
        "SELECT id, key_mark, link_mark, title_mark, content_mark, same_content, same_date
         FROM entry_marks WHERE feed_id = ?1 ORDER BY id",
        params![feed],
    )
}

/// Counts the feed's posts of the last `window`.
pub fn posts(tx: &Tx, feed: FeedId, window: Duration, now: Time) -> Result<Posts> {
    let (recent, oldest, last): (_, Option<Time>, _) = tx.one(
        "SELECT count(*), min(posted_at), (SELECT max(posted_at) FROM entry_marks WHERE feed_id = ?1)
         FROM entry_marks WHERE feed_id = ?1 AND posted_at > ?2",
        params![feed, now - window],
    )?;
    Ok(Posts { recent, last, stale_at: oldest.map(|oldest| oldest + window) })
}

/// The entries that one feed has ever had.
pub struct FeedHistory<'a> {
    tx: &'a Tx<'a>,
    feed: FeedId,
    /// Spares a first fetch all of its look-ups.
    empty: bool,
}

impl<'a> FeedHistory<'a> {
    pub fn of(tx: &'a Tx<'a>, feed: FeedId) -> Result<Self> {
        let sql = "SELECT id FROM entry_marks WHERE feed_id = ?1 LIMIT 1";
        Ok(Self { tx, feed, empty: tx.optional::<EntryId>(sql, params![feed])?.is_none() })
    }
}

impl History for FeedHistory<'_> {
    type Id = EntryId;
    type Error = Error;

    fn find(&mut self, probe: Probe, limit: usize) -> Result<Vec<EntryId>> {
        let Self { tx, feed, empty: false } = *self else { return Ok(Vec::new()) };
        macro_rules! find {
            ($condition:literal, $($mark:expr),+) => {
                tx.all(
                    concat!("SELECT id FROM entry_marks WHERE feed_id = ?1 AND ", $condition, " LIMIT ?2"),
                    params![feed, limit, $($mark),+],
                )
            };
        }
        match probe {
            Probe::Key(key) => find!("key_mark = ?3", key),
            Probe::KeyLink(key, link) => find!("key_mark = ?3 AND link_mark = ?4", key, link),
            Probe::KeyLinkTitle(key, link, title) => {
                find!("key_mark = ?3 AND link_mark = ?4 AND title_mark = ?5", key, link, title)
            }
            Probe::KeyLinkTitleContent(key, link, title, content) => find!(
                "key_mark = ?3 AND link_mark = ?4 AND title_mark = ?5 AND content_mark = ?6",
                key,
                link,
                title,
                content
            ),
            Probe::SameContentAndDate(content, date) => {
                find!("same_content = ?3 AND same_date = ?4", content, date)
            }
            Probe::SameContent(content) => find!("same_content = ?3", content),
            Probe::SameDate(date) => find!("same_date = ?3", date),
        }
    }
}
