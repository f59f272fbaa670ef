//! What differs from one database to another.

mod postgres;
mod sqlite;

pub use self::postgres::PostgresConfig;
pub(crate) use self::postgres::{Postgres, privileges};
pub(crate) use self::sqlite::Sqlite;
use crate::sql::Backend;
use crate::{Error, Location, Result};

pub(crate) fn connect(location: &Location) -> Result<Box<dyn Backend>> {
    Ok(match location {
        Location::File(path) => Box::new(Sqlite::open(path)?),
        Location::Postgres(config) => Box::new(Postgres::open(config)?),
    })
}

/// Connections block, so async code uses them through this.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| Err(Error::aborted()))
}
