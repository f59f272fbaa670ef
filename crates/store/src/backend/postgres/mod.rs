//! PostgreSQL, made to behave as SQLite does: one writer at a time, so ids commit in order.

mod config;
mod connect;
mod dialect;
mod errors;
mod load;
mod runtime;
mod session;
mod tls;
mod values;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::pin::pin;
use std::time::Duration;

use futures_util::TryStreamExt;
use mannerly_policy::Time;

pub use self::config::PostgresConfig;
use self::session::ServerSession;
use crate::ids::ProcessId;
use crate::sql::{Backend, Params, RawRow, TxMode, params, to_values};
use crate::{Error, Result, Tx};

/// Longer than the server's `lock_timeout`.
const BEGIN_TIMEOUT: Duration = Duration::from_secs(30);
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(300);
/// Building an index takes as long as it takes.
const NO_TIMEOUT: Duration = Duration::MAX;

/// The first key of every advisory lock, so that installations in two schemas do not meet. The
/// second is a process's id, or 0 for the right to write.
const LOCK_SPACE: &str = "hashtext(coalesce(current_schema(), ''))";

/// How long a writer may keep all others waiting while it sends nothing. Well within a lease, so
/// that a frozen node does not make the others lose theirs.
const WRITER_IDLE_TIMEOUT: &str = "8s";

/// A plan outlives the small table that it was made for, so indexes are always preferred.
const SETTINGS: &str = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off";

pub(crate) struct Postgres {
    config: PostgresConfig,
    session: RefCell<ServerSession>,
    process_locks: RefCell<BTreeSet<ProcessId>>,
}

impl Postgres {
    pub(crate) fn open(config: &PostgresConfig) -> Result<Self> {
        let session = RefCell::new(ServerSession::open(config)?);
        let postgres = Self { config: config.clone(), session, process_locks: RefCell::default() };
        let encoding: String = Tx::on(&postgres).one("SELECT getdatabaseencoding()", &[])?;
        if !["UTF8", "SQL_ASCII"].contains(&encoding.as_str()) {
            let cause = format!("its encoding is {encoding}, not UTF8");
            return Err(Error::Open { location: config.to_string(), cause });
        }
        Ok(postgres)
    }

    fn reconnect(&self) -> Result<()> {
        self.session.replace(ServerSession::open(&self.config)?);
        let held = self.process_locks.borrow().clone();
        for process in held {
            self.hold_process_lock(process)?;
        }
        Ok(())
    }

    fn batch(&self, timeout: Duration, sql: &str) -> Result<()> {
        let session = self.session.borrow();
        session.run(timeout, session.client.batch_execute(sql))
    }
}

impl Backend for Postgres {
    fn begin(&self, mode: TxMode) -> Result<()> {
        let sql = match mode {
            TxMode::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            TxMode::Write => &format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED;
                 SET LOCAL lock_timeout = '20s';
                 SET LOCAL idle_in_transaction_session_timeout = '{WRITER_IDLE_TIMEOUT}';
                 SELECT pg_advisory_xact_lock({LOCK_SPACE}, 0)"
            ),
        };
        let sql = &format!("{sql}; {SETTINGS}");
        let begun = self.batch(BEGIN_TIMEOUT, sql);
        // Nothing has been done yet, so nothing is lost by starting over.
        if self.session.borrow().is_lost() {
            self.reconnect()?;
            return self.batch(BEGIN_TIMEOUT, sql);
        }
        begun
    }

    fn commit(&self) -> Result<()> {
        // After a failed statement COMMIT would roll back in silence, whereas SELECT fails.
        self.batch(STATEMENT_TIMEOUT, "SELECT; COMMIT")
    }

    fn savepoint(&self, sql: &str) -> Result<()> {
        self.session.borrow().defer(sql);
        Ok(())
    }

    fn execute(&self, sql: &str, params: Params) -> Result<u64> {
        let session = self.session.borrow();
        session.run::<_, Error>(STATEMENT_TIMEOUT, async {
            let statement = session.prepared(sql, params).await?;
            Ok(session.client.execute_raw(&statement, to_values(params)).await?)
        })
    }

    fn query(
        &self,
        sql: &str,
        params: Params,
        visit: &mut dyn FnMut(&dyn RawRow) -> Result<()>,
    ) -> Result<()> {
        let session = self.session.borrow();
        // `visit` may run queries of its own, so it waits until all rows are here.
        let rows: Vec<_> = session.run::<_, Error>(STATEMENT_TIMEOUT, async {
            let statement = session.prepared(sql, params).await?;
            let rows = pin!(session.client.query_raw(&statement, to_values(params)).await?);
            Ok(rows.try_collect().await?)
        })?;
        for row in rows {
            visit(&row)?;
        }
        Ok(())
    }

    fn define(&self, schema: &str) -> Result<()> {
        self.batch(NO_TIMEOUT, &dialect::schema(schema))
    }

    fn has_lateral_joins(&self) -> bool {
        true
    }

    fn table_names(&self) -> Result<Vec<String>> {
        let sql = "SELECT relname FROM pg_class
                   WHERE relkind = 'r'
                     AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
                     AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_class.oid AND deptype = 'e')";
        Tx::on(self).all(sql, &[])
    }

    fn now(&self) -> Result<Time> {
        Tx::on(self).one("SELECT CAST(extract(epoch FROM clock_timestamp()) * 1e6 AS BIGINT)", &[])
    }

    fn hold_process_lock(&self, process: ProcessId) -> Result<()> {
        // Shared, since a connection that was lost may not have ended on the server yet.
        let sql = format!("SELECT pg_advisory_lock_shared({LOCK_SPACE}, CAST(?1 AS INTEGER))");
        self.execute(&sql, params![process])?;
        self.process_locks.borrow_mut().insert(process);
        Ok(())
    }

    fn release_process_lock(&self, process: ProcessId) -> Result<()> {
        if self.process_locks.borrow_mut().remove(&process) {
            let sql =
                format!("SELECT pg_advisory_unlock_shared({LOCK_SPACE}, CAST(?1 AS INTEGER))");
            self.execute(&sql, params![process])?;
        }
        Ok(())
    }

    fn is_process_lock_held(&self, process: ProcessId) -> Result<bool> {
        let sql = format!(
            "SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database
             WHERE locktype = 'advisory' AND datname = current_database()
               AND classid = CAST({LOCK_SPACE} AS OID) AND objid = CAST(?1 AS OID)"
        );
        Tx::on(self).one(&sql, params![process])
    }
}
