//! One open connection to the server.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::try_join;
use tokio_postgres::{Client, Statement};

use super::runtime::BlockingRuntime;
use super::{PostgresConfig, connect, dialect, values};
use crate::sql::Params;
use crate::{Error, Result};

/// Statements whose text is put together at run time must not pile up on the server.
const CACHED_STATEMENTS: usize = 512;

pub(super) struct ServerSession {
    pub(super) client: Client,
    statements: RefCell<HashMap<String, Statement>>,
    /// Statements that travel with the next one, to save a round trip.
    deferred: RefCell<String>,
    lost: Cell<bool>,
    /// Last, since the connection sends its Terminate message only once the client is dropped.
    runtime: BlockingRuntime,
}

impl ServerSession {
    pub(super) fn open(config: &PostgresConfig) -> Result<Self> {
        let (client, runtime) = connect::to_first_host(config)?;
        Ok(Self {
            client,
            statements: RefCell::default(),
            deferred: RefCell::default(),
            lost: Cell::new(false),
            runtime,
        })
    }

    pub(super) fn defer(&self, sql: &str) {
        self.deferred.borrow_mut().extend([sql, ";"]);
    }

    /// Sends what was deferred, and then `work`.
    pub(super) fn run<T, E>(
        &self,
        timeout: Duration,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T>
    where
        Error: From<E>,
    {
        let deferred = self.deferred.take();
        if self.lost.get() {
            return Err(Error::Unavailable("the connection was lost".to_owned()));
        }
        let first = async {
            if !deferred.is_empty() {
                self.client.batch_execute(&deferred).await?;
            }
            Ok::<_, Error>(())
        };
        let both = try_join(first, async { work.await.map_err(Error::from) });
        let result = self.runtime.block_on(timeout, both);
        let result =
            result.unwrap_or_else(|| Err(Error::Unavailable(connect::NO_ANSWER.to_owned())));
        self.lost.set(matches!(result, Err(Error::Unavailable(_))));
        let ((), value) = result?;
        Ok(value)
    }

    pub(super) fn is_lost(&self) -> bool {
        self.lost.get()
    }

    pub(super) async fn prepared(&self, sql: &str, params: Params<'_>) -> Result<Statement> {
        if let Some(statement) = self.statements.borrow().get(sql) {
            return Ok(statement.clone());
        }
        let types: Vec<_> = params.iter().map(|p| values::parameter_type(p.kind())).collect();
        let statement = self.client.prepare_typed(&dialect::statement(sql), &types).await?;
        let mut statements = self.statements.borrow_mut();
        if statements.len() == CACHED_STATEMENTS {
            statements.clear();
        }
        statements.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }
}
