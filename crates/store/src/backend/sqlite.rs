use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, thread};

use mannerly_policy::Time;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, ErrorCode};

use crate::ids::ProcessId;
use crate::sql::{Backend, Params, RawRow, TxMode, Value, is_ours, params, to_values};
use crate::{Error, Result, Tx};

/// Short steps, so that a command finds the gaps between the writes of a busy service.
const LOCK_RETRY: Duration = Duration::from_millis(2);
const LOCK_RETRIES: i32 = 10_000;

pub(crate) struct Sqlite {
    connection: rusqlite::Connection,
    path: PathBuf,
    process_locks: RefCell<BTreeMap<ProcessId, ProcessLock>>,
}

struct ProcessLock {
    path: PathBuf,
    _file: File,
}

impl Drop for ProcessLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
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
        let sqlite = Self { connection, path, process_locks: RefCell::default() };
        // A mistyped path may name another program's database, whose permissions must stay.
        if sqlite.table_names().is_ok_and(|tables| is_ours(&tables)) {
            make_private(&sqlite.path);
        }
        Ok(sqlite)
    }

    /// The file must be empty.
    pub(crate) fn vacuum_into(&self, file: &Path) -> Result<()> {
        self.execute("VACUUM INTO ?1", params![&*file.to_string_lossy()]).map(drop)
    }

    /// The highest id that the table has ever given out.
    pub(super) fn last_id(&self, table: &str) -> Result<Option<i64>> {
        Tx::on(self).optional("SELECT seq FROM sqlite_sequence WHERE name = ?1", params![table])
    }

    fn prepare(&self, sql: &str, params: Params) -> Result<CachedStatement<'_>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        if statement.parameter_count() != params.len() {
            return Err(Error::Other(format!("{} parameters for: {sql}", params.len())));
        }
        for (index, value) in (1..).zip(to_values(params)) {
            match value {
                Value::Null => statement.raw_bind_parameter(index, rusqlite::types::Null),
                Value::Integer(number) => statement.raw_bind_parameter(index, number),
                Value::Real(number) => statement.raw_bind_parameter(index, number),
                Value::Text(text) => statement.raw_bind_parameter(index, &*text),
                Value::Blob(bytes) => statement.raw_bind_parameter(index, &*bytes),
            }?;
        }
        Ok(statement)
    }

    fn process_lock_path(&self, process: ProcessId) -> PathBuf {
        self.path.with_added_extension(format!("process-{process}"))
    }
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

fn wait_for_lock(tries: i32) -> bool {
    thread::sleep(LOCK_RETRY);
    tries < LOCK_RETRIES
}

impl Backend for Sqlite {
    fn begin(&self, mode: TxMode) -> Result<()> {
        let sql = match mode {
            TxMode::Read => "BEGIN",
            TxMode::Write => "BEGIN IMMEDIATE",
        };
        self.execute(sql, &[]).map(drop)
    }

    fn commit(&self) -> Result<()> {
        self.execute("COMMIT", &[]).map(drop)
    }

    fn savepoint(&self, sql: &str) -> Result<()> {
        self.execute(sql, &[]).map(drop)
    }

    fn execute(&self, sql: &str, params: Params) -> Result<u64> {
        Ok(self.prepare(sql, params)?.raw_execute()? as u64)
    }

    fn query(
        &self,
        sql: &str,
        params: Params,
        visit: &mut dyn FnMut(&dyn RawRow) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.prepare(sql, params)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    fn define(&self, schema: &str) -> Result<()> {
        Ok(self.connection.execute_batch(schema)?)
    }

    fn has_lateral_joins(&self) -> bool {
        false
    }

    fn table_names(&self) -> Result<Vec<String>> {
        let sql =
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'";
        Tx::on(self).all(sql, &[])
    }

    fn now(&self) -> Result<Time> {
        Tx::on(self).one("SELECT CAST(unixepoch('subsec') * 1e6 AS BIGINT)", &[])
    }

    fn hold_process_lock(&self, process: ProcessId) -> Result<()> {
        let path = self.process_lock_path(process);
        let file = File::create(&path).map_err(|error| lock_error(&path, &error))?;
        file.lock().map_err(|error| lock_error(&path, &error))?;
        self.process_locks.borrow_mut().insert(process, ProcessLock { path, _file: file });
        Ok(())
    }

    fn release_process_lock(&self, process: ProcessId) -> Result<()> {
        self.process_locks.borrow_mut().remove(&process);
        Ok(())
    }

    fn is_process_lock_held(&self, process: ProcessId) -> Result<bool> {
        let path = self.process_lock_path(process);
        let file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            file => file.map_err(|error| lock_error(&path, &error))?,
        };
        match file.try_lock_shared() {
            Ok(()) => {
                // Its process is dead, so the file is removed.
                drop(ProcessLock { path, _file: file });
                Ok(false)
            }
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(lock_error(&path, &error)),
        }
    }
}

fn lock_error(path: &Path, error: &io::Error) -> Error {
    Error::Other(format!("cannot lock {}: {error}", path.display()))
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
