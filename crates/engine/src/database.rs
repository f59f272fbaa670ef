//! Operations on the database as a whole.

use std::path::PathBuf;

use mannerly_policy::Note;
use mannerly_store::Location;
pub use mannerly_store::transfer::Copied;
use mannerly_store::transfer::TransferError;

use crate::{Engine, Error, Result};

/// Saves a snapshot of a SQLite database to a new file, and returns its size.
///
/// It takes no engine, whose start would migrate the database before it is saved.
pub async fn back_up(source: Location, target: PathBuf) -> Result<u64> {
    Ok(source.back_up(target).await?)
}

/// Copies a SQLite database into an empty one on PostgreSQL.
pub async fn copy(source: &Engine, target: Location) -> Result<Vec<Copied>> {
    Ok(source.store().copy_to(target).await?)
}

impl From<TransferError> for Error {
    fn from(error: TransferError) -> Self {
        let note = Note::new("not_transferred", error.to_string());
        match error {
            TransferError::NotSqlite(_) | TransferError::NotPostgres(_) => Self::Invalid(note),
            _ => Self::Failed(note),
        }
    }
}
