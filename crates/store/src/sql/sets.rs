//! One statement for many rows: arrays on PostgreSQL, and a prepared loop on SQLite.
//!
//! No two rows of one call may change the same row of a table, which PostgreSQL would refuse or
//! decide by chance.

use itertools::Itertools;

use super::{Dialect, FromRow, Rows, SqlRow, Tx};
use crate::Result;

impl Tx<'_> {
    /// `into` is such as `checks (feed_id, at)`. `on_conflict` is that clause, or empty.
    pub(crate) fn insert_rows(&self, into: &str, on_conflict: &str, rows: Rows) -> Result<()> {
        let values = rows.placeholders();
        let source = match self.dialect() {
            Dialect::Sqlite => format!("VALUES ({values})"),
            Dialect::Postgres => format!("SELECT * FROM unnest({values})"),
        };
        self.run_for_rows(&format!("INSERT INTO {into} {source} {on_conflict}"), rows)
    }

    /// Each row has the values of `keys`, and then those of `columns`. Both are lists with commas.
    pub(crate) fn update_rows(
        &self,
        table: &str,
        keys: &str,
        columns: &str,
        rows: Rows,
    ) -> Result<()> {
        let dialect = self.dialect();
        let names = keys.split(',').chain(columns.split(',')).map(str::trim);
        let mut pairs = (1..).zip(names).map(|(number, name)| match dialect {
            Dialect::Sqlite => format!("{name} = ?{number}"),
            Dialect::Postgres => format!("{name} = batch.{name}"),
        });
        let key_pairs = pairs.by_ref().take(keys.split(',').count());
        let condition = key_pairs.map(|pair| format!("{table}.{pair}")).join(" AND ");
        let changes = pairs.join(", ");
        let sql = match dialect {
            Dialect::Sqlite => format!("UPDATE {table} SET {changes} WHERE {condition}"),
            Dialect::Postgres => format!(
                "UPDATE {table} SET {changes} FROM unnest({}) AS batch ({keys}, {columns})
                 WHERE {condition}",
                rows.placeholders()
            ),
        };
        self.run_for_rows(&sql, rows)
    }

    /// `sql` finds the rows in a table called `batch`, which has these `columns`.
    pub(crate) fn execute_for_rows(&self, columns: &str, sql: &str, rows: Rows) -> Result<()> {
        self.run_for_rows(&self.with_batch(columns, sql, &rows), rows)
    }

    /// As [`Tx::execute_for_rows`], for a query. On SQLite `batch` has one row at a time, so the
    /// query must not order, limit or sum across its rows.
    pub(crate) fn all_for_rows<T: FromRow>(
        &self,
        columns: &str,
        sql: &str,
        rows: Rows,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        self.each_for_rows(columns, sql, rows, |row| found.push(row))?;
        Ok(found)
    }

    /// As [`Tx::all_for_rows`], for results that are too large to hold together.
    pub(crate) fn each_for_rows<T: FromRow>(
        &self,
        columns: &str,
        sql: &str,
        rows: Rows,
        visit: impl FnMut(T),
    ) -> Result<()> {
        self.query_for_rows(&self.with_batch(columns, sql, &rows), rows, visit)
    }

    /// As [`Tx::run_for_rows`], for a query.
    pub(crate) fn query_for_rows<T: FromRow>(
        &self,
        sql: &str,
        rows: Rows,
        mut visit: impl FnMut(T),
    ) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.backend.query_for_rows(sql, rows, &mut |row| {
            visit(T::from_row(&mut SqlRow::new(row))?);
            Ok(())
        })
    }

    /// `sql` has the values of a row as parameters on SQLite, and each column as an array on
    /// PostgreSQL.
    pub(crate) fn run_for_rows(&self, sql: &str, rows: Rows) -> Result<()> {
        if rows.is_empty() { Ok(()) } else { self.backend.execute_for_rows(sql, rows) }
    }

    fn with_batch(&self, columns: &str, sql: &str, rows: &Rows) -> String {
        let values = rows.placeholders();
        let source = match self.dialect() {
            Dialect::Sqlite => values,
            Dialect::Postgres => format!("* FROM unnest({values})"),
        };
        format!("WITH batch ({columns}) AS (SELECT {source}) {sql}")
    }
}
