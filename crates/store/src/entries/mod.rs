//! Entries, in the order in which they were stored.

mod arrivals;
pub mod candidates;
mod cursor;
pub mod duplicates;
pub mod hashes;
pub mod listings;
pub mod log;
mod position;
pub mod withheld;

use std::collections::HashMap;

use mannerly_formats::feed::Enclosure;
use mannerly_policy::Time;
use serde::Serialize;
use utoipa::ToSchema;

use cursor::Arrival;
pub use cursor::{Cursor, CursorError};
pub(crate) use position::head;
pub use position::{LogPosition, reserve};

use crate::feeds::FeedId;
pub use crate::ids::EntryId;
use crate::sql::{FromRow, Params, Rows, SqlRow, from_row, json_column, params};
use crate::{Result, Tx};

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Entry {
    /// Its place in the list that it came in.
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

/// Of `entries e`. The position of the entry's cursor goes before them.
const COLUMNS: &str = "e.id, e.feed_id, first_seen, guid, url, title, author, published, updated,
    summary, content_html, image, categories, enclosures";

/// Of `entries e`. Those of an erased feed are removed step by step, and shown no more meanwhile.
const IS_NOT_ERASED: &str =
    "(SELECT 1 FROM erasures x WHERE x.feed_id = e.feed_id AND x.left_by IS NULL) IS NULL";

const POST_COLUMNS: &str = "guid, url, title, author, published, updated, summary, content_html,
    image, categories, enclosures";

json_column!(Vec<String>);
json_column!(Vec<Enclosure>);
from_row!(Post: guid, url, title, author, published, updated, summary, content_html, image,
    categories, enclosures);

impl FromRow for Entry {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let (position, id) = row.take()?;
        let cursor = Cursor(Arrival { position, entry: id });
        Ok(Self { cursor, id, feed_id: row.take()?, first_seen: row.take()?, post: row.take()? })
    }
}

/// Entries to be added and changed, all in a few statements.
#[derive(Default)]
pub struct EntryWrites {
    new: Rows,
    replaced: Rows,
    relabelled: Rows,
}

impl EntryWrites {
    /// `id` is a position that was [reserved](reserve) for it.
    pub fn insert(&mut self, id: EntryId, feed: FeedId, post: &Post, now: Time) {
        push_post(&mut self.new, params![id, feed, now], post);
    }

    /// An entry that retention has removed stays so.
    pub fn replace(&mut self, id: EntryId, post: &Post) {
        push_post(&mut self.replaced, params![id], post);
    }

    /// Changes only what can change without an edit: the guid, the link's spelling and `updated`.
    pub fn relabel(&mut self, id: EntryId, post: &Post) {
        self.relabelled.push(params![id, post.guid, post.url, post.updated]);
    }

    pub fn write(self, tx: &Tx) -> Result<()> {
        let into = format!("entries (id, feed_id, first_seen, {POST_COLUMNS})");
        tx.insert_rows(&into, "", self.new)?;
        tx.update_rows("entries", "id", POST_COLUMNS, self.replaced)?;
        tx.update_rows("entries", "id", "guid, url, updated", self.relabelled)
    }
}

fn push_post(rows: &mut Rows, first: Params, post: &Post) {
    let values: Params = params![
        post.guid,
        post.url,
        post.title,
        post.author,
        post.published,
        post.updated,
        post.summary,
        post.content_html,
        post.image,
        post.categories,
        post.enclosures,
    ];
    rows.push(&[first, values].concat());
}

/// Those that retention has removed are left out.
pub fn posts(tx: &Tx, ids: impl IntoIterator<Item = EntryId>) -> Result<HashMap<EntryId, Post>> {
    let sql = format!("SELECT id, {POST_COLUMNS} FROM batch CROSS JOIN entries WHERE id = wanted");
    Ok(tx.all_for_rows::<(EntryId, Post)>("wanted", &sql, Rows::of(ids))?.into_iter().collect())
}

pub fn get(tx: &Tx, id: EntryId) -> Result<Option<Entry>> {
    let sql = format!("SELECT id, {COLUMNS} FROM entries e WHERE id = ?1 AND {IS_NOT_ERASED}");
    tx.optional(&sql, params![id])
}

/// Those that are still stored, in any order.
pub fn get_many(tx: &Tx, ids: impl IntoIterator<Item = EntryId>) -> Result<Vec<Entry>> {
    let sql = format!(
        "SELECT e.id, {COLUMNS} FROM batch JOIN entries e ON e.id = batch.wanted
         WHERE {IS_NOT_ERASED}"
    );
    tx.all_for_rows("wanted", &sql, Rows::of(ids))
}

/// The feed's last entries, the last stored first.
pub fn latest(tx: &Tx, feed: FeedId, limit: usize) -> Result<Vec<Entry>> {
    let sql =
        format!("SELECT id, {COLUMNS} FROM entries e WHERE feed_id = ?1 ORDER BY id DESC LIMIT ?2");
    tx.all(&sql, params![feed, limit])
}

/// Whether retention has removed the entry. An erased one has left no trace.
pub fn has_expired(tx: &Tx, id: EntryId) -> Result<bool> {
    let sql = format!(
        "SELECT count(*) FROM entry_marks e
         WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM entries WHERE id = ?1) AND {IS_NOT_ERASED}"
    );
    tx.one(&sql, params![id])
}

#[cfg(test)]
mod tests {
    use mannerly_policy::{SECOND, Site};
    use url::Url;

    use super::*;
    use crate::feeds::{self, Feed, FeedAccess, FeedSelection};
    use crate::testing::TestDatabase;

    fn post(version: &str) -> Post {
        let text = |field: &str| Some(format!("{field} {version}"));
        Post {
            guid: text("guid"),
            url: text("url"),
            title: text("title"),
            author: text("author"),
            published: Some(Time::UNIX_EPOCH + SECOND),
            updated: Some(Time::UNIX_EPOCH + 2 * SECOND),
            summary: text("summary"),
            content_html: text("content"),
            image: text("image"),
            categories: vec![version.to_owned()],
            enclosures: Vec::new(),
        }
    }

    #[tokio::test]
    async fn a_feed_and_its_entry_come_back_as_they_were_saved() {
        let database = TestDatabase::new().await;
        let now = Time::UNIX_EPOCH + 3 * SECOND;
        let url = Url::parse("https://example.org/feed").unwrap();
        let site = Site::of(&url).unwrap();
        let mut feed = Feed::new(url, FeedAccess::default(), site, "secret".to_owned(), now);
        feed.last_document.title = Some("title".to_owned());
        feed.last_document.validators.etag = Some(b"etag".to_vec());
        feed.facts.audience.subscribers = 2;
        feed.facts.posts.recent = 3;
        feed.facts.failures = 4;

        let checked = database.write(move |tx| {
            feeds::insert_all(tx, std::slice::from_mut(&mut feed))?;
            feeds::save_all(tx, [&feed])?;
            assert!(feeds::page(tx, FeedSelection::Followed, FeedId(0), 9)? == [feed.clone()]);
            assert!(feeds::page(tx, FeedSelection::OptedOut, FeedId(0), 9)?.is_empty());

            let id = EntryId(7);
            let mut writes = EntryWrites::default();
            writes.insert(id, feed.id, &post("first"), now);
            writes.write(tx)?;
            let entry = get(tx, id)?.unwrap();
            assert_eq!((entry.feed_id, entry.first_seen), (feed.id, now));
            assert_eq!(entry.post, post("first"));
            let mut writes = EntryWrites::default();
            writes.replace(id, &post("second"));
            writes.write(tx)?;
            assert_eq!(posts(tx, [id])?[&id], post("second"));
            Ok(())
        });
        checked.await.unwrap();
    }
}
