//! A stored entry, as it is read.

use mannerly_policy::{Note, Time};
use serde::Serialize;
use utoipa::ToSchema;

use super::cursor::{Arrival, Cursor};
use super::post::{POST_COLUMNS, Post};
use crate::ids::{EntryId, FeedId};
use crate::sql::{FromRow, Rows, SqlRow, params};
use crate::{Result, Tx};

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Entry {
    /// Its place in the log that it came in.
    pub cursor: Cursor,
    /// Mannerly's id, which never changes. The publisher's is `guid`.
    pub id: EntryId,
    pub feed_id: FeedId,
    pub first_seen: Time,
    #[serde(flatten)]
    pub post: Post,
    /// The article on the entry's page, sanitised, once a subscription has asked for full text.
    pub full_text_html: Option<String>,
    /// Why the page gave no article.
    pub full_text_error: Option<Note>,
    /// When its publisher took it back.
    pub withdrawn: Option<Time>,
}

/// Of `entries e`. The position of the entry's cursor goes before them.
pub(super) fn columns() -> String {
    format!(
        "e.id, e.feed_id, first_seen, {POST_COLUMNS}, full_text_html, full_text_error, withdrawn_at"
    )
}

/// Of `entries e`. Those of an erased feed are removed step by step, and shown no more meanwhile.
pub(super) const IS_NOT_ERASED: &str =
    "(SELECT 1 FROM erasures x WHERE x.feed_id = e.feed_id AND x.left_by IS NULL) IS NULL";

impl FromRow for Entry {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let (position, id) = row.take()?;
        Ok(Self {
            cursor: Cursor(Arrival { position, entry: id }),
            id,
            feed_id: row.take()?,
            first_seen: row.take()?,
            post: row.take()?,
            full_text_html: row.take()?,
            full_text_error: row.take()?,
            withdrawn: row.take()?,
        })
    }
}

pub fn get(tx: &Tx, id: EntryId) -> Result<Option<Entry>> {
    let sql = format!("SELECT id, {} FROM entries e WHERE id = ?1 AND {IS_NOT_ERASED}", columns());
    tx.optional(&sql, params![id])
}

/// Those that are still stored, in any order.
pub fn get_many(tx: &Tx, ids: impl IntoIterator<Item = EntryId>) -> Result<Vec<Entry>> {
    let sql = format!(
        "SELECT e.id, {} FROM batch JOIN entries e ON e.id = batch.wanted WHERE {IS_NOT_ERASED}",
        columns()
    );
    tx.all_for_rows("wanted", &sql, Rows::of(ids))
}

/// The feed's last entries that stand, the last stored first.
pub fn latest(tx: &Tx, feed: FeedId, limit: usize) -> Result<Vec<Entry>> {
    let sql = format!(
        "SELECT id, {} FROM entries e WHERE feed_id = ?1 AND withdrawn_at IS NULL
         ORDER BY id DESC LIMIT ?2",
        columns()
    );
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
