//! The hashes by which each entry is recognised, and when it was posted. Both outlive it.

use std::collections::HashSet;
use std::time::Duration;

use mannerly_policy::Time;
use mannerly_policy::identity::{
    EntryLookup, IdentityHashes, StableHash, StoredEntries, StoredEntry,
};
use mannerly_policy::schedule::Posts;

use super::{EntryId, LogPosition};
use crate::feeds::{FeedId, Predecessor};
use crate::sql::{Params, from_row, params, value_column};
use crate::{Error, Result, Tx};

value_column!(StableHash: Integer, |mark| mark.0, |number| Some(Self(number)));

/// The hashes of one version of an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EntryHashes {
    pub identity: IdentityHashes,
    /// Changes with an edit.
    pub revision: StableHash,
    /// Changes with anything.
    pub digest: StableHash,
}

/// What is stored of an entry, to tell whether it has changed.
pub struct StoredVersion {
    pub revision: StableHash,
    pub digest: StableHash,
    pub is_withheld: bool,
}

const COLUMNS: &str = "key_mark, link_mark, title_mark, content_mark, text_mark, file_mark,
    wording_mark, dated_at, dated_at_fetch";
const IS_WITHHELD: &str =
    "(SELECT count(*) FROM withheld_entries WHERE entry_id = id AND listed_at IS NULL)";

from_row!(IdentityHashes: key, link, title, content, text, file, wording, date, is_dated_at_fetch);

pub fn insert(
    tx: &Tx,
    id: EntryId,
    feed: FeedId,
    hashes: &EntryHashes,
    posted: Option<Time>,
) -> Result<()> {
    let sql =
        "INSERT INTO entry_marks (id, key_mark, link_mark, title_mark, content_mark, text_mark,
                   file_mark, wording_mark, dated_at, dated_at_fetch, revision, digest, feed_id,
                   posted_at)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)";
    write(tx, sql, id, hashes, params![feed, posted])
}

pub fn update(tx: &Tx, id: EntryId, hashes: &EntryHashes) -> Result<()> {
    let sql = "UPDATE entry_marks SET key_mark = ?2, link_mark = ?3, title_mark = ?4,
                   content_mark = ?5, text_mark = ?6, file_mark = ?7, wording_mark = ?8,
                   dated_at = ?9, dated_at_fetch = ?10, revision = ?11, digest = ?12
               WHERE id = ?1";
    write(tx, sql, id, hashes, &[])
}

fn write(tx: &Tx, sql: &str, id: EntryId, hashes: &EntryHashes, more: Params) -> Result<()> {
    let EntryHashes { identity, revision, digest } = hashes;
    let IdentityHashes { key, link, title, content, text, file, wording, date, is_dated_at_fetch } =
        identity;
    let values: Params = params![
        id,
        key,
        link,
        title,
        content,
        text,
        file,
        wording,
        date,
        is_dated_at_fetch,
        revision,
        digest,
    ];
    tx.execute(sql, &[values, more].concat())
}

pub fn stored_version(tx: &Tx, id: EntryId) -> Result<StoredVersion> {
    let sql = format!("SELECT revision, digest, {IS_WITHHELD} FROM entry_marks WHERE id = ?1");
    let (revision, digest, is_withheld) = tx.one(&sql, params![id])?;
    Ok(StoredVersion { revision, digest, is_withheld })
}

pub fn get(tx: &Tx, id: EntryId) -> Result<IdentityHashes> {
    tx.one(&format!("SELECT {COLUMNS} FROM entry_marks WHERE id = ?1"), params![id])
}

pub fn of_predecessor(tx: &Tx, predecessor: Predecessor) -> Result<Vec<(EntryId, IdentityHashes)>> {
    let sql =
        format!("SELECT id, {COLUMNS} FROM entry_marks WHERE feed_id = ?1 AND id < ?2 ORDER BY id");
    tx.all(&sql, params![predecessor.feed, predecessor.until])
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
    until: LogPosition,
    /// Those of the last document. `None` when the entries of another feed are looked up.
    listed: Option<HashSet<EntryId>>,
    /// Spares a first fetch all of its look-ups.
    is_empty: bool,
}

impl<'a> FeedHistory<'a> {
    /// For the feed's own documents.
    pub fn of(tx: &'a Tx<'a>, feed: FeedId, listed: HashSet<EntryId>) -> Result<Self> {
        let sql = "SELECT id FROM entry_marks WHERE feed_id = ?1 LIMIT 1";
        let is_empty = listed.is_empty() && tx.optional::<EntryId>(sql, params![feed])?.is_none();
        Ok(Self { tx, feed, until: LogPosition(i64::MAX), listed: Some(listed), is_empty })
    }

    /// For the entries of another feed.
    pub fn foreign(tx: &'a Tx<'a>, feed: FeedId, until: LogPosition) -> Self {
        Self { tx, feed, until, listed: None, is_empty: false }
    }
}

impl StoredEntries for FeedHistory<'_> {
    type Id = EntryId;
    type Error = Error;

    fn find(&mut self, probe: EntryLookup, limit: usize) -> Result<Vec<StoredEntry<EntryId>>> {
        if self.is_empty {
            return Ok(Vec::new());
        }
        let (condition, hashes): (_, Params) = match &probe {
            EntryLookup::Key(key) => ("key_mark = ?4", &[key]),
            EntryLookup::KeyLink(key, link) => ("key_mark = ?4 AND link_mark = ?5", &[key, link]),
            EntryLookup::KeyLinkTitle(key, link, title) => {
                ("key_mark = ?4 AND link_mark = ?5 AND title_mark = ?6", &[key, link, title])
            }
            EntryLookup::KeyLinkContent(key, link, content) => {
                ("key_mark = ?4 AND link_mark = ?5 AND content_mark = ?6", &[key, link, content])
            }
            EntryLookup::KeyLinkTitleContent(key, link, title, content) => (
                "key_mark = ?4 AND link_mark = ?5 AND title_mark = ?6 AND content_mark = ?7",
                &[key, link, title, content],
            ),
            EntryLookup::TitleDate(title, date) => {
                ("title_mark = ?4 AND dated_at = ?5", &[title, date])
            }
            EntryLookup::Wording(wording) => ("wording_mark = ?4 ORDER BY id DESC", &[wording]),
        };
        // With the bare column, a planner may go by the ids and not by the hashes.
        let sql = format!(
            "SELECT id, {COLUMNS}, {IS_WITHHELD} FROM entry_marks
             WHERE feed_id = ?1 AND id + 0 < ?2 AND {condition} LIMIT ?3"
        );
        let bounds: Params = params![self.feed, self.until, limit];
        let found = self.tx.all(&sql, &[bounds, hashes].concat())?;
        let stored = |(id, identity, is_withheld): (_, _, bool)| StoredEntry {
            id,
            identity,
            was_listed: self.listed.as_ref().is_some_and(|listed| listed.contains(&id)),
            is_foreign: is_withheld || self.listed.is_none(),
        };
        Ok(found.into_iter().map(stored).collect())
    }
}
