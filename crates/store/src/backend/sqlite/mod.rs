//! SQLite: one file, and one writer at a time.

mod process_locks;
mod turn;
mod wal;

use std::fs::{self, OpenOptions, Permissions};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{io, thread};

use itertools::Itertools;
use mannerly_policy::Time;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, Statement};

use self::process_locks::ProcessLocks;
use self::turn::{LOCK_RETRY, WriteTurn, wait_for_lock};
use self::wal::WalTrimmer;
use crate::ids::ProcessId;
use crate::sql::{
    Backend, Dialect, Params, RawRow, Rows, TxMode, Value, Visitor, is_ours, params, to_values,
};
use crate::{Error, Result, Tx};

pub(crate) struct Sqlite {
    connection: rusqlite::Connection,
    process_locks: ProcessLocks,
    turn: WriteTurn,
    wal: WalTrimmer,
}

impl Sqlite {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let cannot_open = |cause| Error::Open { location: path.display().to_string(), cause };
        let path = create(path).map_err(|error| cannot_open(error.to_string()))?;
        let connection = connect(&path).map_err(|error| {
            if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) {
                return cannot_open("it is not a database, or it is damaged".to_owned());
            }
            match Error::from(error) {
                Error::Other(cause) => cannot_open(cause),
                known => known,
            }
        })?;
        let process_locks = ProcessLocks::beside(path.clone());
        let (turn, wal) = (WriteTurn::new(), WalTrimmer::beside(&path));
        let sqlite = Self { connection, process_locks, turn, wal };
        // A mistyped path may name another program's database, whose permissions must stay.
        if sqlite.table_names().is_ok_and(|tables| is_ours(&tables)) {
            make_private(&path);
        }
        Ok(sqlite)
    }

    /// The highest id that the table has ever given out.
    pub(crate) fn last_id(&self, table: &str) -> Result<Option<i64>> {
        Tx::on(self).optional("SELECT seq FROM sqlite_sequence WHERE name = ?1", params![table])
    }

    fn run(&self, sql: &str, values: &[Value]) -> Result<u64> {
        let mut statement = self.connection.prepare_cached(sql)?;
        bind(&mut statement, values)?;
        Ok(statement.raw_execute()? as u64)
    }
}

fn bind(statement: &mut Statement, values: &[Value]) -> Result<()> {
    let wanted = statement.parameter_count();
    if wanted != values.len() {
        return Err(Error::Other(format!("{} parameters in place of {wanted}", values.len())));
    }
    for (index, value) in (1..).zip(values) {
        match value {
            Value::Null => statement.raw_bind_parameter(index, rusqlite::types::Null),
            Value::Integer(number) => statement.raw_bind_parameter(index, number),
            Value::Real(number) => statement.raw_bind_parameter(index, number),
            Value::Text(text) => statement.raw_bind_parameter(index, &**text),
            Value::Blob(bytes) => statement.raw_bind_parameter(index, &**bytes),
        }?;
    }
    Ok(())
}

fn visit_rows(statement: &mut Statement, values: &[Value], visit: Visitor) -> Result<()> {
    bind(statement, values)?;
    let mut rows = statement.raw_query();
    while let Some(row) = rows.next()? {
        visit(row)?;
    }
    Ok(())
}

/// Makes the file readable by its owner alone, since it will hold credentials.
fn create(path: &Path) -> io::Result<PathBuf> {
    if !path.exists() {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
    }
    path.canonicalize()
}

/// For a database that was copied or made by other means. Only a file's owner may change its mode,
/// and the database is no less usable where that fails.
///
/// It goes by path: to close a descriptor would drop the locks that SQLite holds on the file.
fn make_private(database: &Path) {
    for suffix in ["", "-wal", "-shm"] {
        let mut file = database.as_os_str().to_owned();
        file.push(suffix);
        let Ok(found) = fs::symlink_metadata(&file) else { continue };
        let mode = found.permissions().mode();
        if found.is_file() && mode & 0o077 != 0 {
            let _ = fs::set_permissions(&file, Permissions::from_mode(mode & 0o700));
        }
    }
}

fn connect(path: &Path) -> rusqlite::Result<rusqlite::Connection> {
    let mut connection = rusqlite::Connection::open(path)?;
    connection.busy_handler(Some(wait_for_lock))?;
    connection.set_prepared_statement_cache_capacity(256);
    // Without this, a statement whose plan could depend on a parameter is parsed on each use.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    // The switch to a write-ahead log does not call the busy handler.
    for tries in 0.. {
        let Err(error) = connection.pragma_update(None, "journal_mode", "WAL") else { break };
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || tries == 100 {
            return Err(error);
        }
        thread::sleep(LOCK_RETRY);
    }
    // With a longer log than the usual 4 MB, a page that many commits change is copied back once.
    connection.execute_batch(
        "PRAGMA synchronous = FULL;
         PRAGMA foreign_keys = ON;
         PRAGMA secure_delete = ON;
         PRAGMA temp_store = MEMORY;
         PRAGMA cache_size = -16384;
         PRAGMA wal_autocheckpoint = 8192;
         PRAGMA journal_size_limit = 67108864;",
    )?;
    Ok(connection)
}

impl Backend for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn begin(&self, mode: TxMode) -> Result<()> {
        if mode == TxMode::Read {
            return self.execute("BEGIN", &[]);
        }
        self.turn.let_others_in();
        self.wal.trim()?;
        self.execute("BEGIN IMMEDIATE", &[])
    }

    fn flush(&self) -> Result<()> {
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        self.execute("COMMIT", &[])?;
        self.turn.note_commit();
        Ok(())
    }

    fn rollback(&self) -> Result<()> {
        self.execute("ROLLBACK", &[])
    }

    fn execute(&self, sql: &str, params: Params) -> Result<()> {
        self.execute_and_count(sql, params).map(drop)
    }

    fn execute_and_count(&self, sql: &str, params: Params) -> Result<u64> {
        self.run(sql, &to_values(params).collect_vec())
    }

    fn query(&self, sql: &str, params: Params, visit: Visitor) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        visit_rows(&mut statement, &to_values(params).collect_vec(), visit)
    }

    fn execute_for_rows(&self, sql: &str, rows: Rows) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        for row in rows.iter() {
            bind(&mut statement, row)?;
            statement.raw_execute()?;
        }
        Ok(())
    }

    fn query_for_rows(&self, sql: &str, rows: Rows, visit: Visitor) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        for row in rows.iter() {
            visit_rows(&mut statement, row, visit)?;
        }
        Ok(())
    }

    fn define(&self, schema: &str) -> Result<()> {
        Ok(self.connection.execute_batch(schema)?)
    }

    fn table_names(&self) -> Result<Vec<String>> {
        let sql =
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'";
        Tx::on(self).all(sql, &[])
    }

    fn now(&self) -> Result<Time> {
        Tx::on(self).one("SELECT CAST(unixepoch('subsec') * 1e6 AS BIGINT)", &[])
    }

    fn lock_positions(&self) -> Result<()> {
        Ok(())
    }

    fn hold_process_lock(&self, process: ProcessId) -> Result<()> {
        self.process_locks.hold(process)
    }

    fn release_process_lock(&self, process: ProcessId) -> Result<()> {
        self.process_locks.release(process);
        Ok(())
    }

    fn process_locks(&self) -> Vec<ProcessId> {
        self.process_locks.own()
    }

    fn is_process_lock_held(&self, process: ProcessId) -> Result<bool> {
        self.process_locks.is_held(process)
    }
}

impl RawRow for rusqlite::Row<'_> {
    fn column(&self, index: usize) -> Result<Value<'_>> {
        Ok(match self.get_ref(index)? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => Value::Integer(number),
            ValueRef::Real(number) => Value::Real(number),
            ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text)),
            ValueRef::Blob(bytes) => Value::Blob(bytes.into()),
        })
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::ReadOnly) => Self::ReadOnly,
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::SystemIoFailure) => Self::Disk(error.to_string()),
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Other(error.to_string()),
        }
    }
}
