use std::path::{Path, PathBuf};

use clap::Subcommand;
use mannerly_engine::database::{Copied, back_up};
use mannerly_engine::{Engine, EngineOptions};
use mannerly_store::Location;
use serde::Serialize;

use crate::exit::{Failure, Outcome, Status};
use crate::output::Output;

#[derive(Subcommand)]
pub enum Database {
    /// Save a consistent copy of a SQLite database, also while `serve` runs
    Backup {
        /// A new file; to restore it, give it to --database
        file: PathBuf,
    },
    /// Copy a SQLite database into an empty one on PostgreSQL, with its ids and cursors
    Copy {
        /// postgres://USER@HOST/NAME
        // Not parsed by clap, whose errors quote the value, and so its password.
        target: String,
    },
}

#[derive(Serialize)]
struct Backup {
    file: String,
    bytes: u64,
}

#[derive(Serialize)]
struct Copy {
    target: String,
    rows: u64,
    tables: Vec<Copied>,
}

/// Other commands create a database that is missing. Here that would save an empty one.
fn check_source(source: &Location) -> Result<(), Failure> {
    match source {
        Location::File(path) if !path.exists() => Err(Failure::failed(format_args!(
            "there is no database at {source}; name yours with --database"
        ))),
        _ => Ok(()),
    }
}

/// The target of `copy`, given here by mistake, would put its password in a file's name.
fn check_backup_file(file: &Path) -> Result<(), Failure> {
    match file.to_string_lossy().parse() {
        Ok(Location::File(_)) => Ok(()),
        _ => Err(Failure::usage("a backup goes to a file; for PostgreSQL, use `database copy`")),
    }
}

impl Database {
    pub async fn run(self, options: EngineOptions, out: &mut Output) -> Outcome {
        check_source(&options.database)?;
        match self {
            Self::Backup { file } => {
                check_backup_file(&file)?;
                let bytes = back_up(options.database, file.clone()).await?;
                let backup = Backup { file: file.display().to_string(), bytes };
                out.object(&backup, |text| {
                    text.line(format_args!("Saved {bytes} bytes to {}.", backup.file));
                })?;
            }
            Self::Copy { target } => {
                let target: Location = target.parse().map_err(Failure::usage)?;
                let copy = async |engine: &Engine| {
                    Ok(mannerly_engine::database::copy(engine, target.clone()).await?)
                };
                let tables = super::with_engine(options, copy).await?;
                let rows = tables.iter().map(|table| table.rows).sum();
                let copy = Copy { target: target.to_string(), rows, tables };
                out.object(&copy, |text| {
                    for Copied { table, rows } in copy.tables.iter().filter(|table| table.rows > 0)
                    {
                        text.line(format_args!("{rows:>12}  {table}"));
                    }
                    text.line(format_args!("Copied to {target}; every table's count agrees."));
                })?;
            }
        }
        Ok(Status::Done)
    }
}
