//! What each database must provide.

use mannerly_policy::Time;

use super::{Params, RawRow};
use crate::Result;
use crate::ids::ProcessId;

#[derive(Debug, Clone, Copy)]
pub(crate) enum TxMode {
    Read,
    Write,
}

/// One connection to a database. Every method blocks.
pub(crate) trait Backend: Send {
    /// A reader sees one snapshot. A writer is the only one until its transaction ends.
    fn begin(&self, mode: TxMode) -> Result<()>;
    fn commit(&self) -> Result<()>;
    /// Sets or releases a savepoint. A failure may show only with the next statement.
    fn savepoint(&self, sql: &str) -> Result<()>;

    fn execute(&self, sql: &str, params: Params) -> Result<u64>;
    fn query(
        &self,
        sql: &str,
        params: Params,
        visit: &mut dyn FnMut(&dyn RawRow) -> Result<()>,
    ) -> Result<()>;

    /// Runs statements that define tables, written in SQLite's dialect.
    fn define(&self, schema: &str) -> Result<()>;
    fn table_names(&self) -> Result<Vec<String>>;
    fn has_lateral_joins(&self) -> bool;
    /// The time by the database's clock, on which all of its users agree.
    fn now(&self) -> Result<Time>;

    /// Shows that the process is alive, by a lock that ends with this connection, even in a crash.
    fn hold_process_lock(&self, process: ProcessId) -> Result<()>;
    fn release_process_lock(&self, process: ProcessId) -> Result<()>;
    fn is_process_lock_held(&self, process: ProcessId) -> Result<bool>;
}

/// Whether a database with these tables is Mannerly's, or is empty and so can become it.
pub(crate) fn is_ours(tables: &[String]) -> bool {
    tables.is_empty() || tables.iter().any(|name| name == "mannerly_migrations")
}
