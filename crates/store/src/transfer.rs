//! Whole databases: a backup of a SQLite file, and its move to PostgreSQL.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::backend::{Postgres, Sqlite, blocking};
use crate::backup::{self, BackupError};
use crate::sql::{TxMode, transaction};
use crate::{Location, Result, Store, Tx, migrations};

#[derive(Debug, thiserror::Error)]
pub enum TransferError {
    #[error("{0} is not a SQLite file; PostgreSQL has pg_dump for this")]
    NotSqlite(String),
    #[error("{0} is not on PostgreSQL; write the target as postgres://USER@HOST/NAME")]
    NotPostgres(String),
    #[error("another mannerly is at work on {0}, and the copy would miss what it stores; stop it")]
    InUse(String),
    #[error("{location} already has rows in {table}; copy into a database that is empty")]
    NotEmpty { location: String, table: String },
    #[error("{table} has {source_rows} rows, but {target_rows} arrived; nothing was kept")]
    Miscounted { table: String, source_rows: u64, target_rows: u64 },
    #[error("{0} exists already; name a new file")]
    Exists(PathBuf),
    #[error("cannot write {path}: {cause}")]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Store(#[from] crate::Error),
}

/// A table whose rows were counted on both sides.
#[derive(Debug, Serialize)]
pub struct Copied {
    pub table: String,
    pub rows: u64,
}

type TransferResult<T> = Result<T, TransferError>;

impl Location {
    /// Saves one snapshot to a new file while others go on writing. Returns its size.
    pub async fn back_up(self, target: PathBuf) -> TransferResult<u64> {
        blocking(move || Ok(back_up(&self, &target))).await?
    }
}

impl Store {
    /// Copies every row, with its id, into an empty database: all of them, or none.
    pub async fn copy_to(&self, target: Location) -> TransferResult<Vec<Copied>> {
        let source = self.location().clone();
        blocking(move || Ok(copy(&source, &target))).await?
    }
}

fn sqlite_file(location: &Location) -> TransferResult<&Path> {
    match location {
        Location::File(path) => Ok(path),
        Location::Postgres(_) => Err(TransferError::NotSqlite(location.to_string())),
    }
}

fn back_up(source: &Location, target: &Path) -> TransferResult<u64> {
    let source = sqlite_file(source)?;
    // This names the fault of a file that is no database.
    Sqlite::open(source)?;
    if target.exists() {
        return Err(TransferError::Exists(target.to_owned()));
    }
    backup::save(source, target).map_err(|error| match error {
        BackupError::Target(cause) => TransferError::Unwritable { path: target.to_owned(), cause },
        BackupError::Source(error) => error.into(),
    })
}

fn copy(from: &Location, to: &Location) -> TransferResult<Vec<Copied>> {
    let source = Sqlite::open(sqlite_file(from)?)?;
    let Location::Postgres(config) = to else {
        return Err(TransferError::NotPostgres(to.to_string()));
    };
    let target = Postgres::open(config)?;
    migrations::migrate(&target, to)?;
    transaction(&source, TxMode::Read, |reading| {
        if count(reading, "processes")? > 0 {
            return Err(TransferError::InUse(from.to_string()));
        }
        let mut tables = reading.backend.table_names()?;
        tables.retain(|table| table != "mannerly_migrations" && table != "instance");
        transaction(&target, TxMode::Write, |writing| {
            for table in &tables {
                if count(writing, table)? > 0 {
                    let location = to.to_string();
                    return Err(TransferError::NotEmpty { location, table: table.clone() });
                }
            }
            target.load(&source, &tables)?;
            tables.into_iter().map(|table| compare_counts(reading, writing, table)).collect()
        })
    })
}

fn compare_counts(source: &Tx, target: &Tx, table: String) -> TransferResult<Copied> {
    let source_rows = count(source, &table)?;
    let target_rows = count(target, &table)?;
    if source_rows != target_rows {
        return Err(TransferError::Miscounted { table, source_rows, target_rows });
    }
    Ok(Copied { table, rows: source_rows })
}

fn count(tx: &Tx, table: &str) -> Result<u64> {
    tx.one(&format!("SELECT count(*) FROM {table}"), &[])
}
