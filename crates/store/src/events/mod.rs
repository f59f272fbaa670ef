//! The outbox: what happened, in the order in which it was committed.

mod kind;

use mannerly_policy::Time;

pub use self::kind::EventKind;
use crate::entries::entry::has_expired;
use crate::gaps::{self, Gap, Log};
use crate::ids::{EntryId, FeedId};
use crate::sql::{FromRow, Rows, SqlRow, id_type, json_column, params};
use crate::{Result, Tx};

id_type! {
    /// An event's place in the outbox.
    EventPosition
}

#[derive(Debug, Clone, PartialEq)]
pub struct StoredEvent {
    pub at: Time,
    pub kind: EventKind,
    /// From a feed's first fetch.
    pub backfill: bool,
    /// The id of the entry, feed or crawl.
    pub subject: i64,
    /// `None` when the subject's own row has it, so that an entry's content is stored once; and
    /// for an event of a feed that was erased.
    pub data: Option<serde_json::Value>,
    /// The names of the fields that an edit has changed.
    pub fields: Vec<String>,
}

impl StoredEvent {
    /// One whose subject's row has its data.
    pub fn new(kind: EventKind, subject: i64, at: Time) -> Self {
        Self { at, kind, backfill: false, subject, data: None, fields: Vec::new() }
    }
}

json_column!(serde_json::Value);

impl FromRow for StoredEvent {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        Ok(Self {
            at: row.take()?,
            kind: row.take()?,
            backfill: row.take()?,
            subject: row.take()?,
            data: row.take()?,
            fields: row.take::<Option<_>>()?.unwrap_or_default(),
        })
    }
}

pub fn append(tx: &Tx, event: &StoredEvent) -> Result<()> {
    append_all(tx, std::slice::from_ref(event))
}

/// Other writes that have events then wait for this one to end, so do it last.
pub fn append_all(tx: &Tx, events: &[StoredEvent]) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    let mut rows = Rows::default();
    for StoredEvent { at, kind, backfill, subject, data, fields } in events {
        let fields = if fields.is_empty() { None } else { Some(fields) };
        rows.push(params![at, kind, backfill, subject, data, fields]);
    }
    tx.backend.lock_positions()?;
    tx.insert_rows("events (at, kind, backfill, subject, data, fields)", "", rows)
}

/// Clears the data of a feed's events. The rows stay, or a cursor could lie beyond the last one.
pub(crate) fn redact_for_feed(tx: &Tx, feed: FeedId) -> Result<()> {
    let sql = "UPDATE events SET data = NULL
               WHERE subject = ?1 AND data IS NOT NULL AND kind LIKE 'feed.%'";
    tx.execute(sql, params![feed])
}

/// Why resuming at `after` would miss events of these kinds (of any, if none is named), if so.
/// EventPosition 0 means "all that are kept", and so misses none.
pub fn gap(tx: &Tx, after: EventPosition, kinds: &[EventKind]) -> Result<Option<Gap>> {
    if after == EventPosition::default() {
        return Ok(None);
    }
    if after > latest(tx)? && after.0 > gaps::end(tx, Log::Events)? {
        return Ok(Some(Gap::Unknown));
    }
    let is_wanted = |kind| kinds.is_empty() || kinds.contains(&kind);
    let mut gaps = gaps::around(tx, Log::Events, after.0)?.into_iter();
    if let Some((gap, _)) = gaps.find(|(_, kind)| kind.is_none_or(is_wanted)) {
        return Ok(Some(gap));
    }
    if !is_wanted(EventKind::EntryCreated) {
        return Ok(None);
    }
    // Entries may be kept for less time than their events.
    let sql =
        "SELECT subject FROM events WHERE position > ?1 AND kind = ?2 ORDER BY position LIMIT 1";
    match tx.optional::<EntryId>(sql, params![after, EventKind::EntryCreated])? {
        Some(next) if has_expired(tx, next)? => Ok(Some(Gap::Expired)),
        _ => Ok(None),
    }
}

/// Those that are still stored, in the order of their positions.
pub fn get_many(tx: &Tx, positions: &[EventPosition]) -> Result<Vec<(EventPosition, StoredEvent)>> {
    let sql = "SELECT position, at, kind, backfill, subject, data, fields
               FROM batch JOIN events ON position = batch.wanted";
    let mut found: Vec<(EventPosition, _)> = tx.all_for_rows("wanted", sql, Rows::of(positions))?;
    found.sort_by_key(|&(position, _)| position);
    Ok(found)
}

pub fn latest(tx: &Tx) -> Result<EventPosition> {
    tx.one("SELECT coalesce(max(position), 0) FROM events", params![])
}

/// One batch of the outbox.
#[derive(Debug)]
pub struct EventScan {
    pub found: Vec<EventPosition>,
    /// Where the next batch starts. It moves past events of other kinds too.
    pub reached: EventPosition,
}

/// Looks for at most `limit` events of these kinds, or of any if none is named.
pub fn scan(tx: &Tx, after: EventPosition, kinds: &[EventKind], limit: usize) -> Result<EventScan> {
    let reach = if kinds.is_empty() { limit } else { 8 * limit };
    let sql = "SELECT position, kind FROM events WHERE position > ?1 ORDER BY position LIMIT ?2";
    let mut scan = EventScan { found: Vec::new(), reached: after };
    tx.each(sql, params![after, reach], |(position, kind)| {
        if scan.found.len() < limit {
            scan.reached = position;
            if kinds.is_empty() || kinds.contains(&kind) {
                scan.found.push(position);
            }
        }
    })?;
    Ok(scan)
}
