//! Entries by their post's time, newest first.

use std::cmp::Reverse;
use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use super::delivery::{NEVER, has_arrived, stands, suits};
use super::entry::{self, Entry, IS_NOT_ERASED};
use super::scope::EntryScope;
use super::search::{Order, Place, Search, Sequence};
use crate::ids::EntryId;
use crate::sql::params;
use crate::{Result, Tx};

/// Of `entries e`, as the indexes have it. A date in the future counts as the time of the fetch, so
/// that no post stays on top.
pub(crate) const POST_TIME: &str =
    "(CASE WHEN e.published < e.first_seen THEN e.published ELSE e.first_seen END)";

/// A place in a timeline. The default is before the newest post.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimelineCursor(Place);

impl TimelineCursor {
    pub fn of(entry: &Entry) -> Self {
        let time = entry.post.published.unwrap_or(entry.first_seen).min(entry.first_seen);
        Self((time.unix_micros(), entry.id))
    }
}

impl Default for TimelineCursor {
    fn default() -> Self {
        Self((i64::MAX, EntryId(i64::MAX)))
    }
}

impl fmt::Display for TimelineCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self((time, entry)) = self;
        write!(f, "{time}_{entry}")
    }
}

impl FromStr for TimelineCursor {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let (time, entry) = text.split_once('_').unwrap_or_default();
        Ok(Self((time.parse()?, entry.parse()?)))
    }
}

/// At most `limit` entries that are older than a cursor. No withdrawn one is among them.
pub fn page(
    tx: &Tx,
    scope: &EntryScope,
    TimelineCursor(after): TimelineCursor,
    limit: usize,
) -> Result<Vec<Entry>> {
    let places = match scope.holdings() {
        Some(holdings) => Search::new(tx, holdings, after, limit)?.next(&held(scope), i64::MIN)?,
        None => of_all_feeds(tx, after, limit)?,
    };
    let mut entries = entry::get_many(tx, places.into_iter().map(|(_, id)| id))?;
    entries.sort_by_key(|entry| Reverse(TimelineCursor::of(entry)));
    Ok(entries)
}

fn held(scope: &EntryScope) -> Sequence {
    let conditions = [has_arrived("e.id", NEVER), stands("e.id", NEVER), suits(scope, "e.id")];
    Sequence {
        table: "entries",
        key: POST_TIME,
        entry: "e.id",
        order: Order::NewestFirst,
        condition: conditions.join(" AND "),
    }
}

fn of_all_feeds(tx: &Tx, (time, entry): Place, limit: usize) -> Result<Vec<Place>> {
    let sql = format!(
        "SELECT {POST_TIME}, e.id FROM entries e
         WHERE {POST_TIME} <= ?1 AND ({POST_TIME} < ?1 OR e.id < ?2) AND {IS_NOT_ERASED} AND {}
         ORDER BY 1 DESC, 2 DESC LIMIT ?3",
        stands("e.id", NEVER)
    );
    tx.all(&sql, params![time, entry, limit])
}
