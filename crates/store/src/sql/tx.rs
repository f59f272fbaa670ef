use super::{Backend, Dialect, FromRow, Params, SqlRow, TxMode};
use crate::{Error, Result};

/// An open transaction. Only this crate can run SQL on it.
pub struct Tx<'a> {
    pub(crate) backend: &'a dyn Backend,
    mode: TxMode,
}

impl<'a> Tx<'a> {
    /// For queries outside a transaction.
    pub(crate) fn on(backend: &'a dyn Backend) -> Self {
        Self { backend, mode: TxMode::Read }
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.backend.dialect()
    }

    /// The end of a query whose rows of `table` no other write may change before this one ends.
    /// It is empty in a read.
    pub(crate) fn locking(&self, table: &str) -> String {
        if self.has_row_locks() { format!("FOR NO KEY UPDATE OF {table}") } else { String::new() }
    }

    /// As [`Tx::locking`], but the query passes over rows that another write has locked.
    pub(crate) fn locking_free_rows(&self, table: &str) -> String {
        if self.has_row_locks() { self.locking(table) + " SKIP LOCKED" } else { String::new() }
    }

    pub(crate) fn has_row_locks(&self) -> bool {
        self.dialect() == Dialect::Postgres && self.mode != TxMode::Read
    }

    /// It costs no round trip, so its error may come from a later statement.
    pub(crate) fn execute(&self, sql: &str, params: Params) -> Result<()> {
        self.backend.execute(sql, params)
    }

    /// Returns how many rows it changed.
    pub(crate) fn execute_and_count(&self, sql: &str, params: Params) -> Result<u64> {
        self.backend.execute_and_count(sql, params)
    }

    pub(crate) fn each<T: FromRow>(
        &self,
        sql: &str,
        params: Params,
        mut visit: impl FnMut(T),
    ) -> Result<()> {
        self.backend.query(sql, params, &mut |columns| {
            visit(T::from_row(&mut SqlRow::new(columns))?);
            Ok(())
        })
    }

    pub(crate) fn all<T: FromRow>(&self, sql: &str, params: Params) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, params, |row| rows.push(row))?;
        Ok(rows)
    }

    pub(crate) fn optional<T: FromRow>(&self, sql: &str, params: Params) -> Result<Option<T>> {
        let mut found = None;
        self.each(sql, params, |row| found = Some(row))?;
        Ok(found)
    }

    pub(crate) fn one<T: FromRow>(&self, sql: &str, params: Params) -> Result<T> {
        self.optional(sql, params)?.ok_or_else(|| Error::Other(format!("no row from: {sql}")))
    }
}

/// Commits if `work` succeeds.
pub(crate) fn transaction<T, E: From<Error>>(
    connection: &dyn Backend,
    mode: TxMode,
    work: impl FnOnce(&Tx) -> Result<T, E>,
) -> Result<T, E> {
    let run = || {
        connection.begin(mode)?;
        let value = work(&Tx { backend: connection, mode })?;
        connection.commit()?;
        Ok(value)
    };
    let result = run();
    if result.is_err() {
        // Some failures end the transaction by themselves; the first error is the one to report.
        let _ = connection.rollback();
    }
    result
}
