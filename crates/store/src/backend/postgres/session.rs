//! One open connection to the server, which sends statements ahead without waiting for each.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use futures_util::future::maybe_done;
use futures_util::poll;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Statement};

use super::runtime::BlockingRuntime;
use super::{PostgresConfig, connect, dialect};
use crate::{Error, Result};

pub(super) const STATEMENT_TIMEOUT: Duration = Duration::from_secs(300);
/// Statements whose text is put together at run time must not pile up on the server.
const CACHED_STATEMENTS: usize = 512;

pub(super) type Arguments = Vec<Box<dyn ToSql + Send + Sync>>;

pub(super) struct ServerSession {
    pub(super) client: Client,
    statements: RefCell<HashMap<String, Statement>>,
    /// They travel with the next statement whose answer is needed.
    deferred: RefCell<Vec<(Statement, Arguments)>>,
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

    pub(super) fn defer(&self, statement: Statement, arguments: Arguments) {
        self.deferred.borrow_mut().push((statement, arguments));
    }

    pub(super) fn drop_deferred(&self) {
        self.deferred.take();
    }

    /// Sends what was deferred and then `work`, in one round trip. Fails with the first error.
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
        let work = async { Ok(work.await?) };
        let result = self.runtime.block_on(timeout, self.pipeline(deferred, work));
        let result =
            result.unwrap_or_else(|| Err(Error::Unavailable(connect::NO_ANSWER.to_owned())));
        self.lost.set(matches!(result, Err(Error::Unavailable(_))));
        result
    }

    /// The client sends a statement when its future is first polled.
    async fn pipeline<T>(
        &self,
        deferred: Vec<(Statement, Arguments)>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let mut answers = Vec::new();
        for (statement, arguments) in &deferred {
            let mut answer = Box::pin(self.client.execute_raw(statement, borrowed(arguments)));
            match poll!(&mut answer) {
                Poll::Pending => answers.push(answer),
                // It could not be sent, so no commit may follow it.
                Poll::Ready(result) => _ = result?,
            }
        }
        let mut work = pin!(maybe_done(work));
        let _ = poll!(&mut work);
        for answer in answers {
            answer.await?;
        }
        work.as_mut().await;
        work.take_output().ok_or_else(Error::aborted)?
    }

    pub(super) fn is_lost(&self) -> bool {
        self.lost.get()
    }

    pub(super) fn prepared(
        &self,
        sql: &str,
        types: impl Iterator<Item = Type>,
    ) -> Result<Statement> {
        if let Some(statement) = self.statements.borrow().get(sql) {
            return Ok(statement.clone());
        }
        let (translated, types) = (dialect::statement(sql), Vec::from_iter(types));
        let statement =
            self.run(STATEMENT_TIMEOUT, self.client.prepare_typed(&translated, &types))?;
        let mut statements = self.statements.borrow_mut();
        if statements.len() == CACHED_STATEMENTS {
            statements.clear();
        }
        statements.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }
}

pub(super) fn borrowed(arguments: &Arguments) -> impl ExactSizeIterator<Item = &dyn ToSql> {
    arguments.iter().map(|argument| &**argument as &dyn ToSql)
}
