//! Filling empty tables from a SQLite database.

use tokio_postgres::binary_copy::BinaryCopyInWriter;
use tokio_postgres::types::ToSql;

use super::{NO_TIMEOUT, Postgres, STATEMENT_TIMEOUT};
use crate::backend::Sqlite;
use crate::sql::{Backend, params};
use crate::{Result, Tx};

impl Postgres {
    /// Runs within a transaction that writes.
    pub(crate) fn load(&self, source: &Sqlite, tables: &[String]) -> Result<()> {
        // Counting a large source takes a while, and no node is waiting.
        self.batch(STATEMENT_TIMEOUT, "SET LOCAL idle_in_transaction_session_timeout = 0")?;
        // As pg_dump does: keys are checked once, at the end, so tables can come in any order.
        let keys: Vec<(String, String, String)> = Tx::on(self).all(
            "SELECT relname, conname, pg_get_constraintdef(pg_constraint.oid)
             FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid
             JOIN pg_namespace ON pg_namespace.oid = relnamespace
             WHERE contype = 'f' AND nspname = current_schema()",
            &[],
        )?;
        for (table, key, _) in &keys {
            self.batch(NO_TIMEOUT, &format!("ALTER TABLE {table} DROP CONSTRAINT {key}"))?;
        }
        for table in tables {
            self.load_rows(source, table)?;
            self.continue_ids(table, source.last_id(table)?)?;
            self.batch(NO_TIMEOUT, &format!("ANALYZE {table}"))?;
        }
        for (table, key, rule) in &keys {
            self.batch(NO_TIMEOUT, &format!("ALTER TABLE {table} ADD CONSTRAINT {key} {rule}"))?;
        }
        Ok(())
    }

    /// Both sides have the same migrations, and so their columns in the same order.
    fn load_rows(&self, source: &Sqlite, table: &str) -> Result<()> {
        let session = self.session.borrow();
        let every_row = format!("SELECT * FROM {table}");
        let shape = session.run(STATEMENT_TIMEOUT, session.client.prepare(&every_row))?;
        let types: Vec<_> = shape.columns().iter().map(|column| column.type_().clone()).collect();
        let copy = format!("COPY {table} FROM STDIN (FORMAT binary)");
        let sink = session.run(STATEMENT_TIMEOUT, session.client.copy_in(&copy))?;
        let mut writer = Box::pin(BinaryCopyInWriter::new(sink, &types));
        source.query(&every_row, &[], &mut |row| {
            let values = (0..types.len()).map(|index| row.column(index));
            let values = values.collect::<Result<Vec<_>>>()?;
            let values = values.iter().map(|value| value as &dyn ToSql);
            session.run(STATEMENT_TIMEOUT, writer.as_mut().write_raw(values))
        })?;
        session.run(NO_TIMEOUT, writer.as_mut().finish()).map(drop)
    }

    /// No id or cursor is given out twice, not even that of a row that was deleted.
    fn continue_ids(&self, table: &str, last: Option<i64>) -> Result<()> {
        let sql = "SELECT setval(pg_get_serial_sequence(?1, attname), ?2) FROM pg_attribute
                   WHERE attrelid = CAST(?1 AS regclass) AND attidentity <> ''";
        self.execute(sql, params![table, last.filter(|&id| id > 0)])
    }
}
