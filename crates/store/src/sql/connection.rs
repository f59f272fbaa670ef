//! What a backend must provide.

use mannerly_policy::Time;

use super::{Columns, Params};
use crate::Result;
use crate::ids::ProcessId;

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

/// Whether a database with these tables is Mannerly's, or is empty and so can become it.
pub(crate) fn is_ours(tables: &[String]) -> bool {
    tables.is_empty() || tables.iter().any(|name| name == "mannerly_migrations")
}
