//! The ranges of a log from which a cursor cannot be resumed without missing something.

use strum::{AsRefStr, EnumString};

use crate::events::EventKind;
use crate::sql::{params, text_column};
use crate::{Result, Tx};

/// More entries or events than a service stores between a backup and its restore.
const POSITIONS_SKIPPED_BY_A_BACKUP: i64 = 100_000_000;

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

/// For a SQLite backup. Its logs continue far beyond the original's, so a cursor that the original
/// gives out later is never mistaken for one of its own.
pub(crate) fn skip_ahead(backup: &Tx) -> Result<()> {
    let sql = "SELECT position FROM log_heads WHERE log = ?1";
    let end = skip(backup, Log::Entries, backup.optional(sql, params![Log::Entries])?)?;
    backup.execute("REPLACE INTO log_heads VALUES (?1, ?2)", params![Log::Entries, end])?;

    let sql = "DELETE FROM sqlite_sequence WHERE name = 'events' RETURNING seq";
    let end = skip(backup, Log::Events, backup.optional(sql, &[])?)?;
    backup.execute("INSERT INTO sqlite_sequence VALUES ('events', ?1)", params![end])
}

/// Adds a gap after the log's last position, and returns its end.
fn skip(backup: &Tx, log: Log, last: Option<i64>) -> Result<i64> {
    let start = last.unwrap_or(0);
    let end = start + POSITIONS_SKIPPED_BY_A_BACKUP;
    let sql = "INSERT INTO log_gaps (log, cause, kind, after_position, before_position)
               VALUES (?1, ?2, '', ?3, ?4)";
    backup.execute(sql, params![log, Gap::Unknown, start, end])?;
    Ok(end)
}
