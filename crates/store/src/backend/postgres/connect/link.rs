//! A connection to one server, on which nothing has been set yet.

use std::time::Duration;

use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, SimpleQueryMessage};

use crate::backend::postgres::config::ServerEndpoint;
use crate::backend::postgres::errors::causes;
use crate::backend::postgres::runtime::BlockingRuntime;
use crate::backend::postgres::tls::TlsOptions;

pub(crate) const NO_ANSWER: &str = "the server does not answer";

/// From the first packet to the end of the login, and for each question after it.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct ServerLink {
    pub(super) client: Client,
    /// After the client, whose drop makes the connection send its Terminate message.
    pub(super) runtime: BlockingRuntime,
    timeout: Duration,
}

impl ServerLink {
    pub(super) fn open(endpoint: &ServerEndpoint, tls: &TlsOptions) -> Result<Self, String> {
        let mut driver = endpoint.driver.clone();
        match endpoint.passfile.as_ref().map_or(Ok(None), |entry| entry.password()) {
            Ok(Some(password)) => Self::log_in(driver.password(password), tls),
            Ok(None) => Self::log_in(&driver, tls),
            // The server may ask for no password.
            Err(unread) => Self::log_in(&driver, tls).map_err(|cause| format!("{cause}; {unread}")),
        }
    }

    fn log_in(driver: &Config, tls: &TlsOptions) -> Result<Self, String> {
        let runtime = BlockingRuntime::new().map_err(|error| error.to_string())?;
        let tls = tls.connector()?;
        let connect = async {
            let (client, connection) = match driver.connect(tls.clone()).await {
                // The server's rules may let this client in only without TLS.
                Err(refusal)
                    if driver.get_ssl_mode() == SslMode::Prefer
                        && refusal.code()
                            == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION) =>
                {
                    driver.clone().ssl_mode(SslMode::Disable).connect(tls).await.or(Err(refusal))?
                }
                connected => connected?,
            };
            runtime.spawn(connection);
            Ok(client)
        };
        let timeout = *driver.get_connect_timeout().unwrap_or(&CONNECT_TIMEOUT);
        let client = runtime.block_on(timeout, connect).ok_or(NO_ANSWER)?;
        Ok(Self { client: client.map_err(|error| causes(&error))?, runtime, timeout })
    }

    /// Returns the first value of the answer, if it has one. It prepares no statement.
    pub(super) fn ask(&self, sql: &str) -> Result<Option<String>, String> {
        let answer = self.runtime.block_on(self.timeout, self.client.simple_query(sql));
        let messages = answer.ok_or(NO_ANSWER)?.map_err(|error| causes(&error))?;
        Ok(messages.iter().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => Some(row.try_get(0).ok()??.to_owned()),
            _ => None,
        }))
    }
}
