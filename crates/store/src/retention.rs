//! Removing the checks, events and entries that have had their time.
//!
//! Each log is walked from its oldest row to the first that must be kept. Rows that are dated in
//! the future are passed over, and go once a [`mark`] shows that they are old enough.

use std::time::Duration;

use mannerly_policy::Time;
use strum::{AsRefStr, EnumString};

use crate::events::EventKind;
use crate::gaps::{self, Log};
use crate::sql::{Params, params, text_column};
use crate::{Result, Tx};

#[derive(Debug, Clone, Copy, PartialEq, Eq, AsRefStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum ExpiringLog {
    Checks,
    Events,
    /// Their hashes stay.
    Entries,
}

text_column!(ExpiringLog);

impl ExpiringLog {
    /// Its table, with the columns of a row's position and of its date.
    fn names(self) -> [&'static str; 3] {
        match self {
            Self::Checks => ["checks", "id", "at"],
            Self::Events => ["events", "position", "at"],
            Self::Entries => ["entries", "id", "first_seen"],
        }
    }

    fn rows_per_step(self) -> usize {
        match self {
            Self::Checks | Self::Events => 2000,
            Self::Entries => 500,
        }
    }
}

/// Notes how far the log has come, and returns how far it had come `age` ago by the stopwatch.
pub fn mark(tx: &Tx, log: ExpiringLog, stopwatch: Time, age: Duration) -> Result<i64> {
    let [table, position, _] = log.names();
    if let Some(last) =
        tx.one::<Option<i64>>(&format!("SELECT max({position}) FROM {table}"), &[])?
    {
        let sql = "INSERT INTO log_marks (log, position, stopwatch) VALUES (?1, ?2, ?3)
                   ON CONFLICT DO NOTHING";
        tx.execute(sql, params![log, last, stopwatch])?;
    }
    let sql = "SELECT coalesce(max(position), 0) FROM log_marks WHERE log = ?1 AND stopwatch < ?2";
    let aged_through = tx.one(sql, params![log, stopwatch - age])?;
    let sql = "DELETE FROM log_marks WHERE log = ?1 AND position < ?2";
    tx.execute(sql, params![log, aged_through])?;
    Ok(aged_through)
}

/// Which rows of a log have expired.
#[derive(Debug, Clone, Copy)]
pub struct LogExpiry {
    pub log: ExpiringLog,
    /// The rows up to this position have, whatever their date.
    pub aged_through: i64,
    /// So have those with an earlier date.
    pub dated_before: Time,
    /// A later date comes from a wrong clock, and says nothing of the rows that follow.
    pub horizon: Time,
}

/// The rows of one step, of which none keeps those behind it.
#[derive(Debug, Clone, Copy)]
pub struct LogStretch {
    after: i64,
    last: i64,
    pub has_expired_rows: bool,
    /// The position after which the next stretch starts, if there may be one.
    pub next: Option<i64>,
}

impl LogExpiry {
    pub fn stretch_after(self, tx: &Tx, after: i64) -> Result<LogStretch> {
        let Self { log, aged_through, dated_before, horizon } = self;
        let ([table, position, date], limit) = (log.names(), log.rows_per_step());
        let sql = format!(
            "SELECT count(*), coalesce(max(id), 0),
                 min(CASE WHEN id <= ?3 OR at < ?4 THEN id END),
                 min(CASE WHEN id > ?3 AND at BETWEEN ?4 AND ?5 THEN id END)
             FROM (SELECT {position} AS id, {date} AS at FROM {table}
                   WHERE {position} > ?1 ORDER BY {position} LIMIT ?2) step"
        );
        let (rows, end, first_expired, first_kept): (usize, i64, Option<i64>, Option<i64>) =
            tx.one(&sql, params![after, limit, aged_through, dated_before, horizon])?;
        let last = first_kept.map_or(end, |kept| kept - 1);
        Ok(LogStretch {
            after,
            last,
            has_expired_rows: first_expired.is_some_and(|first| first <= last),
            next: (rows == limit && first_kept.is_none()).then_some(end),
        })
    }

    pub fn remove(self, tx: &Tx, stretch: LogStretch) -> Result<()> {
        let [table, position, date] = self.log.names();
        let expired = format!(
            "FROM {table}
             WHERE {position} > ?1 AND {position} <= ?2 AND ({position} <= ?3 OR {date} < ?4)"
        );
        let bounds: Params =
            params![stretch.after, stretch.last, self.aged_through, self.dated_before];
        match self.log {
            ExpiringLog::Checks => {}
            ExpiringLog::Events => add_event_gaps(tx, &expired, bounds)?,
            ExpiringLog::Entries => {
                add_entry_gaps(tx, &expired, bounds)?;
                let sql =
                    format!("DELETE FROM entry_changes WHERE entry_id IN (SELECT id {expired})");
                tx.execute(&sql, bounds)?;
            }
        }
        tx.execute(&format!("DELETE {expired}"), bounds)
    }
}

fn add_event_gaps(tx: &Tx, expired: &str, bounds: Params) -> Result<()> {
    let sql = format!("SELECT kind, max(position) {expired} GROUP BY kind");
    for (kind, last) in tx.all::<(EventKind, i64)>(&sql, bounds)? {
        gaps::add_expired(tx, Log::Events, Some(kind), last)?;
    }
    Ok(())
}

fn add_entry_gaps(tx: &Tx, expired: &str, bounds: Params) -> Result<()> {
    let sql = format!(
        "UPDATE feeds SET expired_through = gone.last_id
         FROM (SELECT feed_id, max(id) AS last_id {expired} GROUP BY feed_id) gone
         WHERE feeds.id = gone.feed_id AND expired_through < gone.last_id"
    );
    tx.execute(&sql, bounds)?;
    match tx.one(&format!("SELECT max(id) {expired}"), bounds)? {
        Some(last) => gaps::add_expired(tx, Log::Entries, None, last),
        None => Ok(()),
    }
}
