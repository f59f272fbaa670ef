use std::path::{Path, PathBuf};

use clap::Subcommand;
use mannerly_engine::database::{self, Copied};
use mannerly_engine::{Engine, EngineOptions};
use mannerly_store::Location;
use serde_json::json;

use crate::engine::with_engine;
use crate::exit::{CommandError, CommandResult};
use crate::output::Output;

#[derive(Subcommand)]
pub enum DatabaseCommand {
    /// Save a consistent copy of a SQLite database, also while `serve` runs
    Backup {
        /// A new file; to restore it, give it to --database
        file: PathBuf,
    },
    /// Copy a SQLite database into an empty one on PostgreSQL, with its ids and cursors
    Copy {
        /// postgres://USER@HOST/NAME, or keywords as psql takes them
        // Not parsed by clap, whose errors quote the value, and so its password.
        target: String,
    },
}

/// Other commands create a database that is missing. Here that would save an empty one.
fn check_source(source: &Location) -> Result<(), CommandError> {
    match source {
        Location::File(path) if !path.exists() => Err(CommandError::failed(format_args!(
            "there is no database at {source}; name yours with --database"
        ))),
        _ => Ok(()),
    }
}

/// The target of `copy`, given here by mistake, would put its password in a file's name.
fn check_backup_file(file: &Path) -> Result<(), CommandError> {
    match file.to_string_lossy().parse() {
        Ok(Location::File(_)) => Ok(()),
        _ => {
            Err(CommandError::usage("a backup goes to a file; for PostgreSQL, use `database copy`"))
        }
    }
}

impl DatabaseCommand {
    pub async fn run(self, options: EngineOptions, out: &mut Output) -> CommandResult {
        check_source(&options.database)?;
        match self {
            Self::Backup { file } => {
                check_backup_file(&file)?;
                let name = file.display().to_string();
                let bytes = database::back_up(options.database, file).await?;
                let backup = json!({"file": name, "bytes": bytes});
                out.line(&backup, format_args!("Saved {bytes} bytes to {name}."))
            }
            Self::Copy { target } => {
                let target: Location = target.parse().map_err(CommandError::usage)?;
                let copy =
                    async |engine: &Engine| Ok(database::copy(engine, target.clone()).await?);
                let tables = with_engine(options, copy).await?;
                let rows: u64 = tables.iter().map(|table| table.rows).sum();
                let copied = json!({"target": target.to_string(), "rows": rows, "tables": tables});
                out.object(&copied, |text| {
                    for Copied { table, rows } in tables.iter().filter(|table| table.rows > 0) {
                        text.line(format_args!("{rows:>12}  {table}"));
                    }
                    text.line(format_args!("Copied to {target}; every table's count agrees."));
                })
            }
        }
    }
}
