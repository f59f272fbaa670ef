//! PostgreSQL. It may be milliseconds away, so what counts is round trips, and how long locks are held.

mod config;
mod connect;
mod dialect;
mod errors;
mod load;
pub(crate) mod privileges;
mod runtime;
mod session;
mod tls;
mod values;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::future::ready;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use mannerly_policy::Time;
use tokio_postgres::Statement;

pub use self::config::PostgresConfig;
use self::session::{Arguments, STATEMENT_TIMEOUT, ServerSession, borrowed};
use crate::ids::ProcessId;
use crate::sql::{Backend, Dialect, Params, Rows, TxMode, Visitor, params, to_values};
use crate::{Error, Result, Tx};

/// Longer than the server's `lock_timeout`.
const BEGIN_TIMEOUT: Duration = Duration::from_secs(30);
/// Building an index takes as long as it takes.
const NO_TIMEOUT: Duration = Duration::MAX;
/// A plan that suits a small table can be ruinous once that has grown, and the server keeps it
/// until it next gathers statistics.
const PLAN_LIFETIME: Duration = Duration::from_secs(1);

/// The first key of every advisory lock, so that installations in two schemas do not meet. The
/// second is a process's id, or one of the next two.
const LOCK_SPACE: &str = "hashtext(coalesce(current_schema(), ''))";
const SINGLE_FILE_LOCK: i32 = 0;
const POSITIONS_LOCK: i32 = -1;

/// The queries are written for their indexes.
const PLANNER_SETTINGS: &str = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off";
/// The timeout is how long a frozen process may keep its locks.
const BEGIN_WRITE: &str =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '8s'";
const LOCK_TIMEOUT: &str = "SET LOCAL lock_timeout = '20s'";
/// Well below the second after which the server ends a deadlock by failing either side.
const YIELDING_LOCK_TIMEOUT: &str = "SET LOCAL lock_timeout = '250ms'";

pub(crate) struct Postgres {
    config: PostgresConfig,
    session: RefCell<ServerSession>,
    process_locks: RefCell<BTreeSet<ProcessId>>,
    planned_at: Cell<Instant>,
}

impl Postgres {
    pub(crate) fn open(config: &PostgresConfig) -> Result<Self> {
        let session = RefCell::new(ServerSession::open(config)?);
        let postgres = Self {
            config: config.clone(),
            session,
            process_locks: RefCell::default(),
            planned_at: Cell::new(Instant::now()),
        };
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

    fn bind(&self, sql: &str, params: Params) -> Result<(Statement, Arguments)> {
        let types = params.iter().map(|param| values::parameter_type(param.kind()));
        let statement = self.session.borrow().prepared(sql, types)?;
        let arguments = to_values(params).map(|value| Box::new(value.into_owned()) as _);
        Ok((statement, arguments.collect()))
    }

    fn bind_arrays(&self, sql: &str, rows: Rows) -> Result<(Statement, Arguments)> {
        let types = rows.kinds().iter().copied().map(values::array_type);
        let statement = self.session.borrow().prepared(sql, types)?;
        let arguments = rows.into_columns().into_iter().map(|column| Box::new(column) as _);
        Ok((statement, arguments.collect()))
    }

    fn visit_rows(
        &self,
        statement: &Statement,
        arguments: &Arguments,
        visit: Visitor,
    ) -> Result<()> {
        let session = self.session.borrow();
        // `visit` may run queries of its own, so it waits until all rows are here.
        let rows: Vec<_> = session.run(STATEMENT_TIMEOUT, async {
            let rows = pin!(session.client.query_raw(statement, borrowed(arguments)).await?);
            rows.try_collect().await
        })?;
        for row in rows {
            visit(&row)?;
        }
        Ok(())
    }
}

fn begin_statements(mode: TxMode) -> String {
    let begin = match mode {
        TxMode::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".to_owned(),
        TxMode::Write => format!(
            "{BEGIN_WRITE}; {LOCK_TIMEOUT};
             SELECT pg_advisory_xact_lock({LOCK_SPACE}, {SINGLE_FILE_LOCK})"
        ),
        TxMode::OwnWrite => format!("{BEGIN_WRITE}; {LOCK_TIMEOUT}"),
        TxMode::YieldingWrite => format!("{BEGIN_WRITE}; {YIELDING_LOCK_TIMEOUT}"),
    };
    format!("{begin}; {PLANNER_SETTINGS}")
}

impl Backend for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn begin(&self, mode: TxMode) -> Result<()> {
        let mut sql = begin_statements(mode);
        if self.planned_at.get().elapsed() > PLAN_LIFETIME {
            self.planned_at.set(Instant::now());
            sql.push_str("; DISCARD PLANS");
        }
        let begun = self.batch(BEGIN_TIMEOUT, &sql);
        // Nothing has been done yet, so nothing is lost by starting over.
        if self.session.borrow().is_lost() {
            self.reconnect()?;
            return self.batch(BEGIN_TIMEOUT, &sql);
        }
        begun
    }

    fn flush(&self) -> Result<()> {
        self.session.borrow().run::<_, Error>(STATEMENT_TIMEOUT, ready(Ok(())))
    }

    fn commit(&self) -> Result<()> {
        // After a failed statement COMMIT would roll back in silence, whereas SELECT fails.
        self.batch(STATEMENT_TIMEOUT, "SELECT; COMMIT")
    }

    fn rollback(&self) -> Result<()> {
        self.session.borrow().drop_deferred();
        self.batch(STATEMENT_TIMEOUT, "ROLLBACK")
    }

    fn execute(&self, sql: &str, params: Params) -> Result<()> {
        let (statement, arguments) = self.bind(sql, params)?;
        self.session.borrow().defer(statement, arguments);
        Ok(())
    }

    fn execute_and_count(&self, sql: &str, params: Params) -> Result<u64> {
        let (statement, arguments) = self.bind(sql, params)?;
        let session = self.session.borrow();
        session.run(STATEMENT_TIMEOUT, session.client.execute_raw(&statement, borrowed(&arguments)))
    }

    fn query(&self, sql: &str, params: Params, visit: Visitor) -> Result<()> {
        let (statement, arguments) = self.bind(sql, params)?;
        self.visit_rows(&statement, &arguments, visit)
    }

    fn execute_for_rows(&self, sql: &str, rows: Rows) -> Result<()> {
        let (statement, arguments) = self.bind_arrays(sql, rows)?;
        self.session.borrow().defer(statement, arguments);
        Ok(())
    }

    fn query_for_rows(&self, sql: &str, rows: Rows, visit: Visitor) -> Result<()> {
        let (statement, arguments) = self.bind_arrays(sql, rows)?;
        self.visit_rows(&statement, &arguments, visit)
    }

    fn define(&self, schema: &str) -> Result<()> {
        self.batch(NO_TIMEOUT, &dialect::schema(schema))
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

    fn lock_positions(&self) -> Result<()> {
        self.execute(&format!("SELECT pg_advisory_xact_lock({LOCK_SPACE}, {POSITIONS_LOCK})"), &[])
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

    fn process_locks(&self) -> Vec<ProcessId> {
        self.process_locks.borrow().iter().copied().collect()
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
