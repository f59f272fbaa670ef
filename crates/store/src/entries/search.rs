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
    /// The earliest `since` among those that were counted.
    first_held: i64,
    after: Place,
    limit: usize,
}

impl<'a> Search<'a> {
    pub fn new(tx: &'a Tx<'a>, holdings: Holdings<'a>, after: Place, limit: usize) -> Result<Self> {
        let Holdings { table, values, is_indexed } = holdings;
        let (mut feeds, mut first_held) = (0, 0);
        if is_indexed {
            let sql = format!(
                "{table} SELECT count(*), coalesce(min(since), 0)
                 FROM (SELECT since FROM held LIMIT ?3) AS few"
            );
            (feeds, first_held) = tx.one(&sql, &[values[0], values[1], &MANY_FEEDS])?;
        }
        Ok(Self { tx, holdings, feeds, first_held, after, limit })
    }

    /// For a log, in which nothing arrives before the first feed is held.
    pub fn skip_to_first_holding(&mut self) {
        if self.feeds < MANY_FEEDS {
            self.after = self.after.max((self.first_held, EntryId::default()));
        }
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
        let Self { tx, holdings: Holdings { table, values, .. }, feeds, after, limit, .. } = self;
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

    /// The condition for the rows of the held feed `h` from the cursor to the key `end`.
    fn in_feed(&self, end: &str) -> String {
        let range = match self.order {
            Order::AsLogged => {
                let start = "CASE WHEN h.since >= ?3 THEN h.since + 1 ELSE ?3 END";
                format!("h.since < ?6 AND {}", self.range(start, end))
            }
            Order::NewestFirst => self.range("?3", end),
        };
        format!("e.feed_id = h.feed_id AND {range}")
    }

    fn of_one_feed(&self, end: &str) -> String {
        let Self { table, condition, .. } = self;
        let (rows, in_feed, ordering) = (self.rows(), self.in_feed(end), self.ordering());
        format!("{rows} {table} e WHERE {in_feed} AND {condition} {ordering}")
    }

    /// SQLite leaves each feed once it is past the page. PostgreSQL must be told to, and then takes
    /// only the feeds whose next row comes first.
    fn by_feed(&self, dialect: Dialect) -> String {
        let Self { table, condition, .. } = self;
        let (rows, in_feed, ordering) = (self.rows(), self.in_feed("?6"), self.ordering());
        if dialect == Dialect::Sqlite {
            return format!(
                "{rows} held h CROSS JOIN {table} e WHERE {in_feed} AND {condition}
                 {ordering} LIMIT ?5"
            );
        }
        let up_to = match self.order {
            Order::AsLogged => "<=",
            Order::NewestFirst => ">=",
        };
        let edge = "(SELECT place FROM edge)";
        let of_one_feed = self.of_one_feed(edge);
        format!(
            "{} SELECT next.* FROM (
                 SELECT first.*, h.feed_id, h.since FROM firsts h
                 CROSS JOIN LATERAL ({of_one_feed} LIMIT 1) AS first
                 WHERE h.place {up_to} {edge} {ordering} LIMIT ?5) AS h
             CROSS JOIN LATERAL ({of_one_feed} LIMIT ?5) AS next
             {ordering} LIMIT ?5",
            self.firsts_and_edge()
        )
    }

    /// `firsts` has each feed's next row, and `edge` a key by which these alone fill the page. The
    /// condition costs more than finding a row does, so it is tested only until the page is full.
    fn firsts_and_edge(&self) -> String {
        let (table, of_one_feed) = (self.table, self.of_one_feed("?6"));
        let (rows, in_feed, ordering) = (self.rows(), self.in_feed("?6"), self.ordering());
        format!(
            "WITH firsts AS MATERIALIZED (
                 SELECT first.*, h.* FROM held h CROSS JOIN LATERAL (
                     {rows} {table} e WHERE {in_feed} {ordering} LIMIT 1) AS first),
             edge AS MATERIALIZED (SELECT coalesce((
                 SELECT place FROM (
                     SELECT place, entry FROM (SELECT * FROM firsts {ordering} OFFSET 0) AS h
                     WHERE (place, entry) = ({of_one_feed} LIMIT 1)
                     {ordering} OFFSET ?5 LIMIT 1) AS beyond), ?6) AS place)"
        )
    }
}
