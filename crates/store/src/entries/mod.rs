//! Entries, in the order in which they were stored.

mod cursor;
pub mod listings;
pub mod marks;

use mannerly_formats::feed::Enclosure;
use mannerly_policy::Time;
use serde::Serialize;
use utoipa::ToSchema;

pub use cursor::{Cursor, CursorError};

use crate::feeds::FeedId;
use crate::readers::{self, ReaderId};
use crate::sql::{FromRow, Json, Row, id_type, params};
use crate::{Result, Tx};

/// Up to so many subscriptions, a reader's entries are gathered feed by feed. With more, it is
/// quicker to go through all entries.
const FEW_FEEDS: usize = 5000;

id_type!(EntryId);

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Entry {
    pub cursor: Cursor,
    /// Ours; it never changes.
    pub id: EntryId,
    pub feed_id: FeedId,
    pub first_seen: Time,
    #[serde(flatten)]
    pub post: Post,
}

/// What the publisher wrote. All but `content_html` is plain text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct Post {
    pub guid: Option<String>,
    pub url: Option<String>,
    pub title: Option<String>,
    pub author: Option<String>,
    pub published: Option<Time>,
    pub updated: Option<Time>,
    pub summary: Option<String>,
    /// Sanitised, with its links resolved.
    pub content_html: Option<String>,
    pub image: Option<String>,
    pub categories: Vec<String>,
    pub enclosures: Vec<Enclosure>,
}

macro_rules! select_entries {
    ($rest:literal) => {
        concat!(
            "SELECT id, feed_id, first_seen, guid, url, title, author, published, updated, summary,
                 content_html, image, categories, enclosures
             FROM entries ",
            $rest
        )
    };
}

impl FromRow for Entry {
    fn from_row(row: &mut Row) -> Result<Self> {
        let id = row.take()?;
        Ok(Self {
            cursor: Cursor(id),
            id,
            feed_id: row.take()?,
            first_seen: row.take()?,
            post: Post {
                guid: row.take()?,
                url: row.take()?,
                title: row.take()?,
                author: row.take()?,
                published: row.take()?,
                updated: row.take()?,
                summary: row.take()?,
                content_html: row.take()?,
                image: row.take()?,
                categories: row.take::<Json<_>>()?.0,
                enclosures: row.take::<Json<_>>()?.0,
            },
        })
    }
}

/// `id` comes from [`marks::insert`].
pub fn insert(tx: &Tx, id: EntryId, feed: FeedId, post: &Post, now: Time) -> Result<()> {
    tx.execute(
        "INSERT INTO entries (id, feed_id, first_seen, guid, url, title, author, published, updated,
             summary, content_html, image, categories, enclosures)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)",
        params![
            id,
            feed,
            now,
            post.guid,
            post.url,
            post.title,
            post.author,
            post.published,
            post.updated,
            post.summary,
            post.content_html,
            post.image,
            Json(&post.categories),
            Json(&post.enclosures),
        ],
    )
    .map(drop)
}

/// False if retention has removed the entry.
pub fn edit(tx: &Tx, id: EntryId, post: &Post) -> Result<bool> {
    let edited = tx.execute(
        "UPDATE entries SET guid = ?2, url = ?3, title = ?4, author = ?5, published = ?6,
             updated = ?7, summary = ?8, content_html = ?9, image = ?10, categories = ?11,
             enclosures = ?12
         WHERE id = ?1",
        params![
            id,
            post.guid,
            post.url,
            post.title,
            post.author,
            post.published,
            post.updated,
            post.summary,
            post.content_html,
            post.image,
            Json(&post.categories),
            Json(&post.enclosures),
        ],
    )?;
    Ok(edited > 0)
}

/// Takes only what can change without an edit: the guid, the link's spelling and `updated`.
pub fn relabel(tx: &Tx, id: EntryId, post: &Post) -> Result<()> {
    let sql = "UPDATE entries SET guid = ?2, url = ?3, updated = ?4 WHERE id = ?1";
    tx.execute(sql, params![id, post.guid, post.url, post.updated]).map(drop)
}

pub fn get(tx: &Tx, id: EntryId) -> Result<Option<Entry>> {
    tx.optional(select_entries!("WHERE id = ?1"), params![id])
}

/// The entries after a cursor: all, those of a feed, those of a reader's feeds, or both at once.
pub fn page(
    tx: &Tx,
    feed: Option<FeedId>,
    reader: Option<ReaderId>,
    Cursor(after): Cursor,
    limit: usize,
) -> Result<Vec<Entry>> {
    match (feed, reader) {
        (None, None) => {
            tx.all(select_entries!("WHERE id > ?1 ORDER BY id LIMIT ?2"), params![after, limit])
        }
        (Some(feed), None) => tx.all(
            select_entries!("WHERE feed_id = ?3 AND id > ?1 ORDER BY id LIMIT ?2"),
            params![after, limit, feed],
        ),
        (Some(feed), Some(reader)) => tx.all(
            select_entries!(
                "WHERE feed_id = ?3 AND id > ?1
                     AND EXISTS (SELECT 1 FROM subscriptions WHERE reader_id = ?4 AND feed_id = ?3)
                 ORDER BY id LIMIT ?2"
            ),
            params![after, limit, feed, reader],
        ),
        (None, Some(reader)) if readers::subscriptions(tx, reader, FEW_FEEDS)? < FEW_FEEDS => tx
            .all(
                select_entries!(
                    "WHERE id IN (
                     SELECT e.id FROM subscriptions s CROSS JOIN entries e
                     WHERE s.reader_id = ?3 AND e.feed_id = s.feed_id AND e.id > ?1
                     ORDER BY e.id LIMIT ?2)
                 ORDER BY id"
                ),
                params![after, limit, reader],
            ),
        (None, Some(reader)) => tx.all(
            select_entries!(
                "WHERE id > ?1 AND (SELECT 1 FROM subscriptions s
                     WHERE s.reader_id = ?3 AND s.feed_id = entries.feed_id) = 1
                 ORDER BY id LIMIT ?2"
            ),
            params![after, limit, reader],
        ),
    }
}

/// The feed's last entries, the last stored first.
pub fn latest(tx: &Tx, feed: FeedId, limit: usize) -> Result<Vec<Entry>> {
    tx.all(select_entries!("WHERE feed_id = ?1 ORDER BY id DESC LIMIT ?2"), params![feed, limit])
}

/// Makes one entry of two copies. It has the text of `current` and the earlier of the two ids, so
/// that no cursor that has passed either meets it again.
pub fn unite(tx: &Tx, other: EntryId, current: EntryId) -> Result<()> {
    tx.execute("DELETE FROM entries WHERE id = ?1", params![other])?;
    tx.execute("DELETE FROM entry_marks WHERE id = ?1", params![other])?;
    if other < current {
        tx.execute("UPDATE entries SET id = ?1 WHERE id = ?2", params![other, current])?;
        tx.execute("UPDATE entry_marks SET id = ?1 WHERE id = ?2", params![other, current])?;
    }
    Ok(())
}

/// Removes those of the `limit` oldest entries that were first seen before then, and says how
/// many. Their marks stay.
pub fn remove_before(tx: &Tx, time: Time, limit: usize) -> Result<u64> {
    tx.execute(
        "DELETE FROM entries
         WHERE id IN (SELECT id FROM entries ORDER BY id LIMIT ?2) AND first_seen < ?1",
        params![time, limit],
    )
}
