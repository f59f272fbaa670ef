//! The hashes by which each entry is recognised, and when it was posted. Both outlive it.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use mannerly_policy::Time;
use mannerly_policy::identity::{
    EntryLookup, IdentityHashes, StableHash, StoredEntries, StoredEntry,
};
use mannerly_policy::schedule::Posts;

use super::{EntryId, LogPosition};
use crate::feeds::{FeedId, Predecessor};
use crate::sql::{Params, Rows, from_row, params, value_column};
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

/// Hashes to be added and changed, all in two statements.
#[derive(Default)]
pub struct HashWrites {
    new: Rows,
    changed: Rows,
}

impl HashWrites {
    pub fn insert(
        &mut self,
        id: EntryId,
        feed: FeedId,
        hashes: &EntryHashes,
        posted: Option<Time>,
    ) {
        push_hashes(&mut self.new, params![id, feed, posted], hashes);
    }

    pub fn update(&mut self, id: EntryId, hashes: &EntryHashes) {
        push_hashes(&mut self.changed, params![id], hashes);
    }

    pub fn write(self, tx: &Tx) -> Result<()> {
        let columns = format!("{COLUMNS}, revision, digest");
        tx.insert_rows(&format!("entry_marks (id, feed_id, posted_at, {columns})"), "", self.new)?;
        tx.update_rows("entry_marks", "id", &columns, self.changed)
    }
}

fn push_hashes(rows: &mut Rows, first: Params, hashes: &EntryHashes) {
    let EntryHashes { identity, revision, digest } = hashes;
    let IdentityHashes { key, link, title, content, text, file, wording, date, is_dated_at_fetch } =
        identity;
    let values: Params = params![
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
    rows.push(&[first, values].concat());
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

/// Counts each feed's posts of the last `window`.
pub fn posts(
    tx: &Tx,
    feeds: impl IntoIterator<Item = FeedId>,
    window: Duration,
    now: Time,
) -> Result<HashMap<FeedId, Posts>> {
    let mut rows = Rows::default();
    for feed in feeds {
        rows.push(params![feed, now - window]);
    }
    let sql = "SELECT wanted,
                   (SELECT count(*) FROM entry_marks WHERE feed_id = wanted AND posted_at > since),
                   (SELECT min(posted_at) FROM entry_marks WHERE feed_id = wanted AND posted_at > since),
                   (SELECT max(posted_at) FROM entry_marks WHERE feed_id = wanted)
               FROM batch";
    let mut counts = HashMap::new();
    let found = tx.all_for_rows::<(_, _, Option<Time>, _)>("wanted, since", sql, rows)?;
    for (feed, recent, oldest, last) in found {
        counts.insert(feed, Posts { recent, last, stale_at: oldest.map(|oldest| oldest + window) });
    }
    Ok(counts)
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
