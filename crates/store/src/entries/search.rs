//! Finds the next rows of a table that belong to the held feeds.
//!
//! There are two ways. *Walking* the table in its order is quick if it soon ends, or if the held
//! feeds have a fair share of it. Going *by feed* costs one look-up for each held feed. So a holder
//! of many feeds first walks for a fraction of that cost, and goes by feed if that was too short.

use super::scope::Holdings;
use crate::ids::EntryId;
use crate::sql::{Dialect, FromRow, params};
use crate::{Result, Tx};

/// With fewer feeds, a walk is not worth trying.
const FEW_FEEDS: usize = 200;
/// With so many, a walk goes on until the page is full.
const MANY_FEEDS: usize = 20_000;

/// Rows that lead to entries, in some order. Its SQL calls a row `e`, and its feed's holder `h`.
pub(super) struct Sequence {
    /// It has an index on `key`, and one on `feed_id` and `key`.
    pub table: &'static str,
    pub key: &'static str,
    /// The entry's id. It orders the rows that have the same key.
    pub entry: &'static str,
    pub order: Order,
    pub condition: String,
}

#[derive(Clone, Copy)]
pub(super) enum Order {
    /// The key is a position in the log, and only those after the holder's `since` count.
    AsLogged,
    NewestFirst,
}

/// A row of a sequence: its key, and its entry.
pub(super) type Place = (i64, EntryId);

/// One page's search. Its queries have `?3` and `?4` for `after`, `?5` for `limit`, `?6` for the
/// last key that is wanted, and `?7` for how many rows a walk reads.
pub(super) struct Search<'a> {
    tx: &'a Tx<'a>,
    holdings: Holdings<'a>,
    /// Counted no further than [`MANY_FEEDS`], and only where a walk is possible.
    feeds: usize,
    after: Place,
    limit: usize,
}

impl<'a> Search<'a> {
    pub fn new(tx: &'a Tx<'a>, holdings: Holdings<'a>, after: Place, limit: usize) -> Result<Self> {
        let Holdings { table, values, is_indexed } = holdings;
        let mut feeds = 0;
        if is_indexed {
            let sql = format!("{table} SELECT count(*) FROM (SELECT 1 FROM held LIMIT ?3) AS few");
            feeds = tx.one(&sql, &[values[0], values[1], &MANY_FEEDS])?;
        }
        Ok(Self { tx, holdings, feeds, after, limit })
    }

    /// The first rows after the cursor, as far as the key `until`.
    pub fn next(&self, sequence: &Sequence, until: i64) -> Result<Vec<Place>> {
        if self.feeds >= MANY_FEEDS {
            return self.query(&sequence.whole_walk(), until);
        }
        if self.feeds >= FEW_FEEDS {
            let rows: Vec<(i64, Option<EntryId>)> = self.query(&sequence.short_walk(), until)?;
            let found = Vec::from_iter(rows.iter().filter_map(|&(key, entry)| Some((key, entry?))));
            let has_ended = found.len() == rows.len();
            if has_ended || found.len() == self.limit {
                return Ok(found);
            }
        }
        self.query(&sequence.by_feed(self.tx.dialect()), until)
    }

    pub fn query<T: FromRow>(&self, sql: &str, until: i64) -> Result<Vec<T>> {
        let Self { tx, holdings: Holdings { table, values, .. }, feeds, after, limit } = self;
        let reach = feeds / 2;
        let values = [values, &params![after.0, after.1, limit, until, reach][..]].concat();
        // SQLite wants to see the last parameter.
        tx.all(
            &format!("{table} SELECT * FROM ({sql}) AS found WHERE ?7 >= 0 ORDER BY 1, 2"),
            &values,
        )
    }
}

impl Sequence {
    /// The condition for rows from the key `start` to the key `end`, and after the cursor.
    fn range(&self, start: &str, end: &str) -> String {
        let Self { key, entry, .. } = self;
        match self.order {
            Order::AsLogged => {
                format!("{key} >= {start} AND {key} <= {end} AND ({key} > ?3 OR {entry} > ?4)")
            }
            Order::NewestFirst => {
                format!("{key} <= {start} AND {key} >= {end} AND ({key} < ?3 OR {entry} < ?4)")
            }
        }
    }

    fn direction(&self) -> &'static str {
        match self.order {
            Order::AsLogged => "ASC",
            Order::NewestFirst => "DESC",
        }
    }

    fn ordering(&self) -> String {
        let direction = self.direction();
        format!("ORDER BY 1 {direction}, 2 {direction}")
    }

    fn rows(&self) -> String {
        format!("SELECT {} AS place, {} AS entry FROM", self.key, self.entry)
    }

    fn walk(&self, range: &str) -> String {
        let Self { table, key, condition, .. } = self;
        let is_held = match self.order {
            Order::AsLogged => format!("{key} > h.since AND {condition}"),
            Order::NewestFirst => condition.clone(),
        };
        format!(
            "{} {table} e WHERE {range}
                 AND (SELECT 1 FROM held h WHERE h.feed_id = e.feed_id AND {is_held}) = 1
             {} LIMIT ?5",
            self.rows(),
            self.ordering()
        )
    }

    fn whole_walk(&self) -> String {
        self.walk(&self.range("?3", "?6"))
    }

    /// If it has stopped before the table's end, it adds a row that has no entry.
    fn short_walk(&self) -> String {
        let (range, table) = (self.range("?3", "?6"), self.table);
        let shortened = self.range("?3", "coalesce((SELECT place FROM edge), ?6)");
        format!(
            "WITH edge AS MATERIALIZED ({} {table} e WHERE {range} {} LIMIT 1 OFFSET ?7)
             SELECT * FROM ({}) AS walked UNION ALL SELECT place, NULL FROM edge",
            self.rows(),
            self.ordering(),
            self.walk(&shortened)
        )
    }

    /// SQLite leaves each feed once it is past the page. PostgreSQL must be told to, and then takes
    /// only the feeds whose next row comes first.
    fn by_feed(&self, dialect: Dialect) -> String {
        let Self { table, condition, .. } = self;
        let (rows, ordering, direction) = (self.rows(), self.ordering(), self.direction());
        let start = match self.order {
            Order::AsLogged => "CASE WHEN h.since >= ?3 THEN h.since + 1 ELSE ?3 END",
            Order::NewestFirst => "?3",
        };
        let range = self.range(start, "?6");
        let condition = format!("e.feed_id = h.feed_id AND {range} AND {condition}");
        if dialect == Dialect::Sqlite {
            return format!(
                "{rows} held h CROSS JOIN {table} e WHERE {condition} {ordering} LIMIT ?5"
            );
        }
        let of_one_feed = format!("{rows} {table} e WHERE {condition} {ordering}");
        format!(
            "SELECT next.* FROM (
                 SELECT h.* FROM held h CROSS JOIN LATERAL ({of_one_feed} LIMIT 1) AS first
                 ORDER BY first.place {direction}, first.entry {direction} LIMIT ?5) AS h
             CROSS JOIN LATERAL ({of_one_feed} LIMIT ?5) AS next
             {ordering} LIMIT ?5"
        )
    }
}
