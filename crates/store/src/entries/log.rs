//! Entries, and the changes to them, in the order in which they reach someone.

use std::collections::HashMap;

use super::changes::{self, ChangeKind, LoggedChange};
use super::cursor::{Arrival, Cursor};
use super::delivery::{
    NEVER, arrival, has_arrived, has_no_duplicate, is_not_awaited, stands, suits,
};
use super::entry::{self, Entry, IS_NOT_ERASED, columns};
use super::late;
use super::position::{self, LogPosition};
use super::scope::{EntryScope, Holdings};
use super::search::{Order, Place, Search, Sequence};
use crate::gaps::{self, Gap, Log};
use crate::ids::{FeedId, ReaderId};
use crate::sql::{Dialect, params};
use crate::{Result, Tx};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    /// Without those that are withdrawn by now.
    Entries,
    /// With all that became of an entry after it arrived.
    Changes,
}

/// At most `limit` entries after a cursor.
pub fn page(tx: &Tx, scope: &EntryScope, after: Cursor, limit: usize) -> Result<Vec<Entry>> {
    entries_at(tx, &places(tx, scope, Contents::Entries, after, limit)?)
}

/// At most `limit` changes after a cursor.
pub fn changes(
    tx: &Tx,
    reader: ReaderId,
    after: Cursor,
    limit: usize,
) -> Result<Vec<LoggedChange>> {
    let places = places(tx, &EntryScope::Reader(reader), Contents::Changes, after, limit)?;
    let mut revisions = changes::at(tx, places.iter().map(|&(at, _)| LogPosition(at)))?;
    let logged = entries_at(tx, &places)?.into_iter().map(|entry| {
        let revision = revisions.remove(&entry.cursor.0.position);
        let (change, changed) = revision.unwrap_or((ChangeKind::Created, Vec::new()));
        LoggedChange { cursor: entry.cursor, change, changed, entry }
    });
    Ok(logged.collect())
}

fn places(
    tx: &Tx,
    scope: &EntryScope,
    contents: Contents,
    Cursor(after): Cursor,
    limit: usize,
) -> Result<Vec<Place>> {
    let Some(holdings) = scope.holdings() else {
        let sql = format!(
            "SELECT id, id FROM entries e WHERE id > ?1 AND {IS_NOT_ERASED} AND {}
             ORDER BY id LIMIT ?2",
            stands("e.id", NEVER)
        );
        return tx.all(&sql, params![after.position, limit]);
    };
    let has_late_entries = match scope {
        EntryScope::Reader(reader) => late::exist_for(tx, *reader)?,
        _ => false,
    };
    let is_due = |entry, position| {
        if has_late_entries { is_not_awaited(entry, position) } else { "TRUE".to_owned() }
    };
    let is_listed = |entry, position| {
        stands(entry, if contents == Contents::Entries { NEVER } else { position })
    };
    let is_delivered = |entry, position| {
        let conditions = [
            has_no_duplicate(entry, position),
            is_listed(entry, position),
            is_due(entry, position),
            suits(scope, entry),
        ];
        conditions.join(" AND ")
    };
    let mut sequences = vec![
        stored_since(is_delivered("e.id", "e.id")),
        released(is_delivered("e.entry_id", "e.listed_at")),
    ];
    if contents == Contents::Changes {
        sequences.push(revisions(is_due("e.entry_id", "e.position")));
    }

    let mut search = Search::new(tx, holdings, (after.position.0, after.entry), limit)?;
    search.skip_to_first_holding();
    let earlier = stored_before(tx.dialect(), is_delivered("e.id", "h.since"));
    let mut places = search.query(&earlier, i64::MAX)?;
    if has_late_entries {
        let late = arriving_late(is_listed("e.entry_id", "e.position"));
        places.extend(search.query::<Place>(&late, i64::MAX)?);
        places.sort_unstable();
        places.truncate(limit);
    }
    for sequence in sequences {
        // Nothing that comes after a full page is of use.
        let until = match places.last() {
            Some(&(last, _)) if places.len() == limit => last,
            _ => i64::MAX,
        };
        places.extend(search.next(&sequence, until)?);
        places.sort_unstable();
        places.truncate(limit);
    }
    Ok(places)
}

/// The query for entries that were stored before their feed was held, and are not withheld.
fn stored_before(dialect: Dialect, is_delivered: String) -> String {
    let feeds = "h.since > 0 AND h.since >= ?3";
    let entries = format!(
        "e.feed_id = h.feed_id AND e.id > CASE WHEN h.since = ?3 THEN ?4 ELSE 0 END
             AND e.id < h.since AND {} = h.since AND {is_delivered}",
        arrival("e.id")
    );
    if dialect == Dialect::Sqlite {
        return format!(
            "SELECT h.since, e.id FROM held h CROSS JOIN entries e WHERE {feeds} AND {entries}
             ORDER BY h.since, e.id LIMIT ?5"
        );
    }
    // PostgreSQL must be told to read no more than a page of each feed, and of so many feeds.
    let of_one_feed = format!("SELECT e.id FROM entries e WHERE {entries} ORDER BY e.id");
    format!(
        "SELECT h.since, next.id FROM (
             SELECT * FROM (SELECT * FROM held h WHERE {feeds} ORDER BY since OFFSET 0) AS h
             WHERE ({of_one_feed} LIMIT 1) IS NOT NULL
             ORDER BY since FETCH FIRST (?5) ROWS WITH TIES) AS h
         CROSS JOIN LATERAL ({of_one_feed} LIMIT ?5) AS next
         ORDER BY h.since, next.id LIMIT ?5"
    )
}

/// The query for a reader's [`late`] entries.
fn arriving_late(is_listed: String) -> String {
    format!(
        "SELECT e.position, e.entry_id FROM late_entries e CROSS JOIN held h
         WHERE e.reader_id = ?1 AND e.position > ?3 AND h.feed_id = e.feed_id
             AND (SELECT 1 FROM entries WHERE id = e.entry_id) = 1 AND {} AND {is_listed}
         ORDER BY e.position LIMIT ?5",
        has_arrived("e.entry_id", "e.position")
    )
}

/// Entries that were stored while their feed was held.
fn stored_since(condition: String) -> Sequence {
    Sequence { table: "entries", key: "e.id", entry: "e.id", order: Order::AsLogged, condition }
}

/// Entries that were withheld from the holder, and that the feed's new URL has listed since.
fn released(is_delivered: String) -> Sequence {
    Sequence {
        table: "withheld_entries",
        key: "e.listed_at",
        entry: "e.entry_id",
        order: Order::AsLogged,
        condition: format!(
            "e.moved_at <= h.since AND (SELECT 1 FROM entries WHERE id = e.entry_id) = 1
             AND {is_delivered}"
        ),
    }
}

/// Changes to entries that the holder had by then.
fn revisions(is_due: String) -> Sequence {
    Sequence {
        table: "entry_changes",
        key: "e.position",
        entry: "e.entry_id",
        order: Order::AsLogged,
        condition: format!("{} AND {is_due}", has_arrived("e.entry_id", "e.position")),
    }
}

fn entries_at(tx: &Tx, places: &[Place]) -> Result<Vec<Entry>> {
    let entries = entry::get_many(tx, places.iter().map(|&(_, id)| id))?;
    let entries: HashMap<_, _> = entries.into_iter().map(|entry| (entry.id, entry)).collect();
    let placed = places.iter().filter_map(|&(position, id)| {
        let cursor = Cursor(Arrival { position: LogPosition(position), entry: id });
        Some(Entry { cursor, ..entries.get(&id)?.clone() })
    });
    Ok(placed.collect())
}

/// Why the log cannot be followed from this cursor without a loss, if it cannot.
pub fn gap(tx: &Tx, scope: &EntryScope, Cursor(after): Cursor) -> Result<Option<Gap>> {
    if after == Default::default() {
        return Ok(None);
    }
    let gaps = gaps::around(tx, Log::Entries, after.position.0)?;
    if after.position > position::head(tx)? || gaps.iter().any(|&(gap, _)| gap == Gap::Unknown) {
        return Ok(Some(Gap::Unknown));
    }
    if gaps.is_empty() {
        return Ok(None);
    }
    let Some(Holdings { table, values, .. }) = scope.holdings() else {
        return Ok(Some(Gap::Expired));
    };
    // The cursor of someone whose feeds are quiet grows old, and misses nothing.
    let sql = format!(
        "{table} SELECT f.id FROM held h CROSS JOIN feeds f
         WHERE f.id = h.feed_id AND f.expired_through > ?3 AND f.expired_through > h.since LIMIT 1"
    );
    let missed = tx.optional::<FeedId>(&sql, &[values[0], values[1], &after.position])?;
    Ok(missed.map(|_| Gap::Expired))
}

/// What the feed's mirror shows, the last to arrive first. No withheld entry is among them, since
/// later subscribers know the mirror's URL too.
pub fn mirrored(tx: &Tx, feed: FeedId, limit: usize) -> Result<Vec<Entry>> {
    let Holdings { table, values, .. } = Holdings::of_feed(&feed);
    let position = "CASE WHEN e.id < h.since THEN h.since ELSE e.id END";
    let sql = format!(
        "{table}
         SELECT arrival.place, {} FROM (
             SELECT {position} AS place, e.id FROM held h CROSS JOIN entries e
             WHERE e.feed_id = h.feed_id AND {} AND NOT EXISTS (
                 SELECT 1 FROM withheld_entries w WHERE w.entry_id = e.id AND w.listed_at IS NULL)
             ORDER BY e.id DESC LIMIT ?3) AS arrival
         CROSS JOIN entries e WHERE e.id = arrival.id ORDER BY arrival.place DESC, e.id DESC",
        columns(),
        has_no_duplicate("e.id", position),
    );
    tx.all(&sql, &[values[0], values[1], &limit])
}
