//! What becomes of entries after they are stored. Each change takes one position in the log, for
//! all readers, and raises one event.

use std::collections::HashMap;

use mannerly_policy::Time;
use serde::Serialize;
use strum::{AsRefStr, EnumString};
use utoipa::ToSchema;

use super::cursor::Cursor;
use super::entry::Entry;
use super::position::{self, LogPosition};
use crate::events::{self, EventKind, StoredEvent};
use crate::ids::{EntryId, FeedId};
use crate::sql::{Dialect, Rows, params, text_column};
use crate::{Result, Tx};

/// A row of a reader's change log.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[schema(as = EntryChange)]
pub struct LoggedChange {
    pub cursor: Cursor,
    pub change: ChangeKind,
    /// For `updated`, the entry's fields that changed.
    pub changed: Vec<String>,
    /// As it is now.
    pub entry: Entry,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, ToSchema, AsRefStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = EntryChangeKind)]
pub enum ChangeKind {
    Created,
    Updated,
    Withdrawn,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, AsRefStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum RevisionKind {
    Edited,
    GotFullText,
    Withdrawn,
    /// Its feed lists it again, after a withdrawal.
    Restored,
}

text_column!(RevisionKind);

/// One change to a stored entry.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Revision {
    pub entry: EntryId,
    pub feed: FeedId,
    pub kind: RevisionKind,
    /// The names of the fields that it changed.
    pub fields: Vec<String>,
}

/// Logs the revisions and raises their events. Other writes then wait for this one, so do it late.
pub fn announce(tx: &Tx, revisions: &[Revision], now: Time) -> Result<()> {
    if revisions.is_empty() {
        return Ok(());
    }
    let first = position::reserve(tx, revisions.len())?;
    let (mut rows, mut raised) = (Rows::default(), Vec::new());
    for (position, Revision { entry, feed, kind, fields }) in (first.0..).zip(revisions) {
        rows.push(params![position, entry, feed, kind, fields, now]);
        let kind = match kind {
            RevisionKind::Withdrawn => EventKind::EntryWithdrawn,
            _ => EventKind::EntryUpdated,
        };
        raised.push(StoredEvent { fields: fields.clone(), ..StoredEvent::new(kind, entry.0, now) });
    }
    tx.insert_rows("entry_changes (position, entry_id, feed_id, kind, fields, at)", "", rows)?;
    events::append_all(tx, &raised)
}

/// As [`announce`], for entries whose article has been stored.
pub fn announce_full_texts(tx: &Tx, entries: &[(EntryId, FeedId)], now: Time) -> Result<()> {
    let revision = |&(entry, feed)| Revision {
        entry,
        feed,
        kind: RevisionKind::GotFullText,
        fields: vec!["full_text_html".to_owned()],
    };
    announce(tx, &Vec::from_iter(entries.iter().map(revision)), now)
}

/// What a change log says of the revisions at these positions.
pub(super) fn at(
    tx: &Tx,
    positions: impl IntoIterator<Item = LogPosition>,
) -> Result<HashMap<LogPosition, (ChangeKind, Vec<String>)>> {
    let sql = "SELECT position, kind, fields FROM batch CROSS JOIN entry_changes
               WHERE position = wanted";
    let mut found = HashMap::new();
    tx.each_for_rows("wanted", sql, Rows::of(positions), |(position, kind, fields)| {
        let change = match kind {
            RevisionKind::Edited | RevisionKind::GotFullText => (ChangeKind::Updated, fields),
            RevisionKind::Withdrawn => (ChangeKind::Withdrawn, Vec::new()),
            // A client has dropped the entry, or never had it.
            RevisionKind::Restored => (ChangeKind::Created, Vec::new()),
        };
        found.insert(position, change);
    })?;
    Ok(found)
}

/// Forgets the entries' edits from before a time. A newer one must take their place, so a post that
/// changes at every check fills no table, and a client that comes late still gets it as it is.
pub fn forget_edits(
    tx: &Tx,
    entries: impl IntoIterator<Item = EntryId>,
    before: Time,
) -> Result<()> {
    let sql = match tx.dialect() {
        Dialect::Sqlite => {
            "DELETE FROM entry_changes WHERE entry_id = ?2 AND kind = 'edited' AND at < ?1"
        }
        Dialect::Postgres => {
            "DELETE FROM entry_changes USING unnest(?1, ?2) AS batch (before, wanted)
             WHERE entry_id = wanted AND kind = 'edited' AND at < before"
        }
    };
    tx.run_for_rows(sql, Rows::each_after(before, entries))
}
