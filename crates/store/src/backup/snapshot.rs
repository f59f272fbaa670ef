//! Copies a SQLite database into a file that has no name, and so ends with this process.
//!
//! `VACUUM INTO` would do the same copying, but only into a file that it can open by name.

use std::fs::File;
use std::path::Path;

use tempfile::NamedTempFile;

use crate::backend::Sqlite;
use crate::sql::{Backend, TxMode, params, transaction};
use crate::{Result, Tx, restores};

/// Takes an empty file, which loses its name before it gets any data.
pub(super) fn take(source: &Path, empty: NamedTempFile) -> Result<File> {
    let copy = Sqlite::open(empty.path())?;
    // A journal would need a name, and a copy that fails is thrown away.
    copy.define(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
         PRAGMA foreign_keys = OFF; PRAGMA writable_schema = ON",
    )?;
    let file = empty.into_file();
    Tx::on(&copy).execute("ATTACH ?1 AS source", params![&*source.to_string_lossy()])?;
    // Begun for writing, it would keep the source's writers waiting too.
    transaction(&copy, TxMode::Read, |tx| {
        copy_tables(tx)?;
        // A backup migrates nothing, so it may have an older format.
        if tx.backend.table_names()?.iter().any(|table| table == "instance") {
            restores::mark_as_backup(tx)?;
        }
        // Views and triggers, which have no pages of their own.
        tx.execute(
            "INSERT INTO main.sqlite_schema SELECT * FROM source.sqlite_schema WHERE rootpage = 0",
            &[],
        )
    })?;
    Ok(file)
}

/// Row by row, so that nothing that was deleted comes along in a page's free space.
fn copy_tables(tx: &Tx) -> Result<()> {
    let definitions: Vec<String> = tx.all(
        "SELECT sql FROM source.sqlite_schema
         WHERE rootpage > 0 AND sql IS NOT NULL AND name <> 'sqlite_sequence'
         ORDER BY type = 'index', rowid",
        &[],
    )?;
    for definition in definitions {
        tx.backend.define(&definition)?;
    }
    // The other tables' rows change `sqlite_sequence`, so it comes last, and is emptied first.
    let tables: Vec<String> = tx.all(
        r#"SELECT format('"%w"', name) FROM main.sqlite_schema WHERE type = 'table'
           ORDER BY name = 'sqlite_sequence'"#,
        &[],
    )?;
    for table in tables {
        tx.backend.define(&format!(
            "DELETE FROM main.{table}; INSERT INTO main.{table} SELECT * FROM source.{table}"
        ))?;
    }
    Ok(())
}
