//! What differs from one database to another.

mod postgres;
mod sqlite;

use mannerly_policy::Time;

pub use self::postgres::Address;
pub(crate) use self::postgres::Postgres;
pub(crate) use self::sqlite::Sqlite;
use crate::processes::ProcessId;
use crate::sql::{Columns, Params};
use crate::{Location, Result};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Access {
    Read,
    Write,
}

/// Every method blocks.
pub(crate) trait Connection: Send {
    /// A reader sees one snapshot. A writer is the only one until its transaction ends.
    fn begin(&self, access: Access) -> Result<()>;
    fn commit(&self) -> Result<()>;
    /// Runs a `ROLLBACK`, of the transaction or to a savepoint.
    fn rollback(&self, sql: &str) -> Result<()>;
    /// Sets or releases a savepoint. A failure may show only with the next statement.
    fn mark(&self, sql: &str) -> Result<()>;

    fn execute(&self, sql: &str, params: Params) -> Result<u64>;
    fn query(
        &self,
        sql: &str,
        params: Params,
        visit: &mut dyn FnMut(&dyn Columns) -> Result<()>,
    ) -> Result<()>;

    /// Runs statements that define tables, written in SQLite's dialect.
    fn define(&self, schema: &str) -> Result<()>;
    fn table_names(&self) -> Result<Vec<String>>;
    fn has_lateral_joins(&self) -> bool;
    /// The time by the database's clock, on which all of its users agree.
    fn now(&self) -> Result<Time>;

    /// Takes a lock that is released when this connection closes, however the process ends.
    fn hold_life_lock(&self, process: ProcessId) -> Result<()>;
    fn release_life_lock(&self, process: ProcessId) -> Result<()>;
    fn is_life_lock_held(&self, process: ProcessId) -> Result<bool>;
}

pub(crate) fn connect(location: &Location) -> Result<Box<dyn Connection>> {
    Ok(match location {
        Location::File(path) => Box::new(Sqlite::open(path)?),
        Location::Postgres(address) => Box::new(Postgres::open(address)?),
    })
}

/// Commits if `work` succeeds.
pub(crate) fn transaction<T, E: From<crate::Error>>(
    connection: &dyn Connection,
    access: Access,
    work: impl FnOnce(&crate::Tx) -> Result<T, E>,
) -> Result<T, E> {
    let result = connection
        .begin(access)
        .map_err(E::from)
        .and_then(|()| work(&crate::Tx(connection)))
        .and_then(|value| Ok(connection.commit().map(|()| value)?));
    if result.is_err() {
        // Some failures end the transaction by themselves; the first error is the one to report.
        let _ = connection.rollback("ROLLBACK");
    }
    result
}
