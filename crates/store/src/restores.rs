//! Noticing that a database was restored from a copy.
//!
//! Clients may hold cursors that the original gave out after the copy was made. The copy's logs
//! therefore go on far ahead, so that such a cursor is refused, and never skips its entries.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::time::UNIX_EPOCH;

use crate::entries;
use crate::gaps::{self, Log};
use crate::sql::{Backend, Dialect, TxMode, params, transaction};
use crate::{Location, Result, Tx};

pub(crate) fn notice(connection: &dyn Backend, location: &Location) -> Result<()> {
    let (name, stored) = transaction(connection, TxMode::Read, |tx| {
        Ok::<_, crate::Error>((instance_name(tx, location)?, stored_name(tx)?))
    })?;
    if stored.as_ref() == Some(&name) {
        return Ok(());
    }
    transaction(connection, TxMode::Write, |tx| {
        // Read again: another process may have got here first.
        if stored_name(tx)?.is_some_and(|stored| stored != name) {
            skip_ahead(tx)?;
        }
        tx.execute("DELETE FROM instance", &[])?;
        tx.execute("INSERT INTO instance (name) VALUES (?1)", params![name])
    })
}

/// So that a backup is known as one also when it is written over the original file.
pub(crate) fn mark_as_backup(backup: &Tx) -> Result<()> {
    backup.execute("UPDATE instance SET name = 'backup'", &[])
}

fn stored_name(tx: &Tx) -> Result<Option<String>> {
    tx.optional("SELECT name FROM instance", &[])
}

/// What a copy does not inherit.
fn instance_name(tx: &Tx, location: &Location) -> Result<String> {
    match location {
        Location::File(path) => {
            let Ok(file) = fs::metadata(path) else { return Ok(String::new()) };
            // The inode alone would not do: a new file often gets that of the one it replaces.
            let born = file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            Ok(format!("{} {}", file.ino(), born.unwrap_or_default().as_nanos()))
        }
        Location::Postgres(_) => tx.one(
            "SELECT concat_ws(' ', system_identifier, CAST(CAST('instance' AS regclass) AS oid))
             FROM pg_control_system()",
            &[],
        ),
    }
}

/// The logs go on from the present time in microseconds. A log grows far more slowly than that, so
/// neither the original nor an earlier restore of this copy can have reached it.
fn skip_ahead(tx: &Tx) -> Result<()> {
    tx.backend.lock_positions()?;
    let now = tx.backend.now()?.unix_micros();

    let last = entries::head(tx)?.0;
    let end = now.max(last + 1);
    entries::reserve(tx, (end - last) as usize)?;
    gaps::add_unknown(tx, Log::Entries, last, end)?;

    let last = last_event(tx)?;
    let end = now.max(last + 1);
    continue_events_after(tx, end)?;
    gaps::add_unknown(tx, Log::Events, last, end)
}

/// Also if retention has removed that event.
fn last_event(tx: &Tx) -> Result<i64> {
    let sql = match tx.backend.dialect() {
        Dialect::Sqlite => {
            "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'events'"
        }
        Dialect::Postgres => "SELECT nextval(pg_get_serial_sequence('events', 'position')) - 1",
    };
    tx.one(sql, &[])
}

fn continue_events_after(tx: &Tx, position: i64) -> Result<()> {
    match tx.backend.dialect() {
        Dialect::Sqlite => {
            tx.execute("DELETE FROM sqlite_sequence WHERE name = 'events'", &[])?;
            tx.execute("INSERT INTO sqlite_sequence VALUES ('events', ?1)", params![position])
        }
        Dialect::Postgres => {
            let sql = "SELECT setval(pg_get_serial_sequence('events', 'position'), ?1)";
            tx.one::<i64>(sql, params![position]).map(drop)
        }
    }
}
