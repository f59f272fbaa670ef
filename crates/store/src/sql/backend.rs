//! What each database must provide.

use mannerly_policy::Time;

use super::{Params, RawRow, Rows};
use crate::Result;
use crate::ids::ProcessId;

/// On SQLite all kinds of write are alike, since it has one writer at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TxMode {
    /// It sees one snapshot.
    Read,
    /// In single file with the others of its kind, in all processes.
    Write,
    /// It runs beside all other writes, and waits only for rows that they have locked.
    OwnWrite,
    /// The same, but it soon gives up such a wait, with [`Error::Locked`](crate::Error::Locked).
    YieldingWrite,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

pub(crate) type Visitor<'a> = &'a mut dyn FnMut(&dyn RawRow) -> Result<()>;

/// One connection to a database. Every method blocks.
///
/// A statement that returns nothing may be sent later, with the next one that does. Its error then
/// comes from that one, from [`Backend::flush`] or from the commit.
pub(crate) trait Backend: Send {
    fn dialect(&self) -> Dialect;

    fn begin(&self, mode: TxMode) -> Result<()>;
    fn flush(&self) -> Result<()>;
    fn commit(&self) -> Result<()>;
    fn rollback(&self) -> Result<()>;

    fn execute(&self, sql: &str, params: Params) -> Result<()>;
    fn execute_and_count(&self, sql: &str, params: Params) -> Result<u64>;
    fn query(&self, sql: &str, params: Params, visit: Visitor) -> Result<()>;
    /// SQLite runs it for each row. PostgreSQL runs it once, with an array for each column.
    fn execute_for_rows(&self, sql: &str, rows: Rows) -> Result<()>;
    fn query_for_rows(&self, sql: &str, rows: Rows, visit: Visitor) -> Result<()>;

    /// Runs statements that define tables, written in SQLite's dialect.
    fn define(&self, schema: &str) -> Result<()>;
    fn table_names(&self) -> Result<Vec<String>>;
    /// The time by the database's clock, on which all of its users agree.
    fn now(&self) -> Result<Time>;

    /// From here to its end, no other transaction takes a position in the log of entries or of
    /// events. So positions commit in order, and a cursor skips none.
    fn lock_positions(&self) -> Result<()>;

    /// Shows that the process is alive, by a lock that ends with this connection, even in a crash.
    fn hold_process_lock(&self, process: ProcessId) -> Result<()>;
    fn release_process_lock(&self, process: ProcessId) -> Result<()>;
    /// Those that this connection holds.
    fn process_locks(&self) -> Vec<ProcessId>;
    fn is_process_lock_held(&self, process: ProcessId) -> Result<bool>;
}

/// Whether a database with these tables is Mannerly's, or is empty and so can become it.
pub(crate) fn is_ours(tables: &[String]) -> bool {
    tables.is_empty() || tables.iter().any(|name| name == "mannerly_migrations")
}
