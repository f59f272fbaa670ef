use super::{Backend, FromRow, Params, SqlRow, TxMode};
use crate::{Error, Result};

/// An open transaction. Only this crate can run SQL on it.
pub struct Tx<'a> {
    pub(crate) backend: &'a dyn Backend,
}

impl<'a> Tx<'a> {
    pub(crate) fn on(backend: &'a dyn Backend) -> Self {
        Self { backend }
    }

    pub(crate) fn execute(&self, sql: &str, params: Params) -> Result<()> {
        self.backend.execute(sql, params).map(drop)
    }

    /// Returns how many rows it changed.
    pub(crate) fn execute_and_count(&self, sql: &str, params: Params) -> Result<u64> {
        self.backend.execute(sql, params)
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
        let value = work(&Tx::on(connection))?;
        connection.commit()?;
        Ok(value)
    };
    let result = run();
    if result.is_err() {
        // Some failures end the transaction by themselves; the first error is the one to report.
        let _ = connection.execute("ROLLBACK", &[]);
    }
    result
}
