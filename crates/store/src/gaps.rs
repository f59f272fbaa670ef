//! The ranges of a log from which a cursor cannot be resumed without missing something.

use strum::{AsRefStr, EnumString};

use crate::events::EventKind;
use crate::sql::{params, text_column};
use crate::{Result, Tx};

#[derive(Debug, Clone, Copy, AsRefStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Log {
    Entries,
    Events,
}

/// Why a cursor cannot be resumed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, AsRefStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Gap {
    /// Retention has removed what came after it.
    Expired,
    /// This database never gave it out: it is from after a backup that was then restored.
    Unknown,
}

text_column!(Log);
text_column!(Gap);

/// The gaps that a position lies in. One of expired events names their kind, if that is known.
pub(crate) fn around(tx: &Tx, log: Log, position: i64) -> Result<Vec<(Gap, Option<EventKind>)>> {
    tx.all(
        "SELECT cause, nullif(kind, '') FROM log_gaps
         WHERE log = ?1 AND after_position < ?2 AND before_position > ?2",
        params![log, position],
    )
}

/// Where the log's last gap ends.
pub(crate) fn end(tx: &Tx, log: Log) -> Result<i64> {
    tx.one("SELECT coalesce(max(before_position), 0) FROM log_gaps WHERE log = ?1", params![log])
}

/// The last position that retention has removed.
pub(crate) fn expired_through(tx: &Tx, log: Log) -> Result<i64> {
    let sql =
        "SELECT coalesce(max(before_position), 0) FROM log_gaps WHERE log = ?1 AND cause = ?2";
    tx.one(sql, params![log, Gap::Expired])
}

pub(crate) fn add_expired(tx: &Tx, log: Log, kind: Option<EventKind>, last: i64) -> Result<()> {
    tx.execute(
        "INSERT INTO log_gaps AS gap (log, cause, kind, after_position, before_position)
         VALUES (?1, ?2, coalesce(?3, ''), 0, ?4)
         ON CONFLICT (log, cause, kind, after_position) DO UPDATE SET before_position = ?4
         WHERE gap.before_position < ?4",
        params![log, Gap::Expired, kind, last],
    )
}

/// For the positions between these two, which this database never gives out.
pub(crate) fn add_unknown(tx: &Tx, log: Log, after: i64, before: i64) -> Result<()> {
    let sql = "INSERT INTO log_gaps (log, cause, kind, after_position, before_position)
               VALUES (?1, ?2, '', ?3, ?4)
               ON CONFLICT (log, cause, kind, after_position) DO UPDATE SET before_position = ?4";
    tx.execute(sql, params![log, Gap::Unknown, after, before])
}
