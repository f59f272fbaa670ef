//! One open connection to the server.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::try_join;
use tokio_postgres::{Client, Config, Statement};

use super::errors::causes;
use super::runtime::BlockingRuntime;
use super::tls::TlsOptions;
use super::{PostgresConfig, dialect, values};
use crate::sql::Params;
use crate::{Error, Result};

/// For one host, from the first packet to the end of the login.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Statements whose text is put together at run time must not pile up on the server.
const CACHED_STATEMENTS: usize = 512;

/// A plan outlives the small table that it was made for, so indexes are always preferred. The TCP
/// settings let the server notice a machine that has vanished, and free its locks.
const SETTINGS: &str = "
    SET enable_seqscan = off; SET jit = off; SET lock_timeout = '20s';
    SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 5; SET tcp_user_timeout = '15s'";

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
    /// Takes the first host that lets us in. Fails with the last one's cause.
    pub(super) fn open(config: &PostgresConfig) -> Result<Self> {
        let mut cause = String::new();
        for host in &config.hosts {
            match Self::open_at(host, &config.tls) {
                Ok(session) => return Ok(session),
                Err(failure) => cause = failure,
            }
        }
        Err(Error::Unavailable(format!("{config}: {cause}")))
    }

    fn open_at(host: &Config, tls: &TlsOptions) -> Result<Self, String> {
        let runtime = BlockingRuntime::new().map_err(|error| error.to_string())?;
        let tls = tls.connector()?;
        let connect = async {
            let (client, connection) = host.connect(tls).await?;
            runtime.spawn(connection);
            client.batch_execute(SETTINGS).await?;
            Ok(client)
        };
        let timeout = *host.get_connect_timeout().unwrap_or(&CONNECT_TIMEOUT);
        let client = runtime.block_on(timeout, connect).ok_or_else(no_answer)?;
        Ok(Self {
            client: client.map_err(|error| causes(&error))?,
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
        let result = result.unwrap_or_else(|| Err(Error::Unavailable(no_answer())));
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

fn no_answer() -> String {
    "the server does not answer".to_owned()
}
