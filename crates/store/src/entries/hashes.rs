//! The hashes by which each entry is recognised, and when it was posted. Both outlive it.

use std::collections::HashMap;
use std::time::Duration;

use mannerly_policy::Time;
use mannerly_policy::identity::{IdentityHashes, StableHash};
use mannerly_policy::schedule::Posts;

use super::EntryId;
use crate::feeds::{FeedId, Predecessor};
use crate::sql::{Params, Rows, from_row, params, value_column};
use crate::{Result, Tx};

value_column!(StableHash: Integer, |mark| mark.0, |number| Some(Self(number)));

/// The hashes of one version of an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EntryHashes {
    pub identity: IdentityHashes,
    /// Changes with an edit.
    pub revision: StableHash,
    /// Changes with an edit of the fields that `revision` leaves out. `None` if the entry was
    /// stored before those were kept.
    pub details: Option<StableHash>,
    /// Changes with anything.
    pub digest: StableHash,
}

pub(super) const COLUMNS: &str =
    "key_mark, link_mark, title_mark, content_mark, text_mark, file_mark,
    wording_mark, dated_at, dated_at_fetch";

from_row!(IdentityHashes: key, link, title, content, text, file, wording, date, is_dated_at_fetch);
from_row!(EntryHashes: identity, revision, details, digest);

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
        let columns = format!("{COLUMNS}, revision, details_mark, digest");
        tx.insert_rows(&format!("entry_marks (id, feed_id, posted_at, {columns})"), "", self.new)?;
        tx.update_rows("entry_marks", "id", &columns, self.changed)
    }
}

fn push_hashes(rows: &mut Rows, first: Params, hashes: &EntryHashes) {
    let EntryHashes { identity, revision, details, digest } = hashes;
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
        details,
        digest,
    ];
    rows.push(&[first, values].concat());
}

/// The entries that each predecessor had by its time, in the order in which they were stored.
pub fn of_predecessors(
    tx: &Tx,
    predecessors: &[Predecessor],
) -> Result<Vec<Vec<(EntryId, IdentityHashes)>>> {
    let mut rows = Rows::default();
    for (number, predecessor) in predecessors.iter().enumerate() {
        rows.push(params![number, predecessor.feed, predecessor.until]);
    }
    let sql = format!(
        "SELECT number, id, {COLUMNS} FROM batch CROSS JOIN entry_marks
         WHERE feed_id = wanted AND id + 0 < until ORDER BY id"
    );
    let mut entries = vec![Vec::new(); predecessors.len()];
    let found = tx.all_for_rows::<(usize, _, _)>("number, wanted, until", &sql, rows)?;
    for (number, id, identity) in found {
        entries[number].push((id, identity));
    }
    Ok(entries)
}

/// Counts each feed's posts of the last `window`.
pub fn posts(
    tx: &Tx,
    feeds: impl IntoIterator<Item = FeedId>,
    window: Duration,
    now: Time,
) -> Result<HashMap<FeedId, Posts>> {
    let rows = Rows::each_after(now - window, feeds);
    let sql = "SELECT wanted,
                   (SELECT count(*) FROM entry_marks WHERE feed_id = wanted AND posted_at > since),
                   (SELECT min(posted_at) FROM entry_marks WHERE feed_id = wanted AND posted_at > since),
                   (SELECT max(posted_at) FROM entry_marks WHERE feed_id = wanted)
               FROM batch";
    let mut counts = HashMap::new();
    let found = tx.all_for_rows::<(_, _, Option<Time>, _)>("since, wanted", sql, rows)?;
    for (feed, recent, oldest, last) in found {
        counts.insert(feed, Posts { recent, last, stale_at: oldest.map(|oldest| oldest + window) });
    }
    Ok(counts)
}
