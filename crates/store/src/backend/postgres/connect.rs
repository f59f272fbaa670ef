//! Opening a connection to the server.

use std::time::Duration;

use tokio_postgres::{Client, Config};

use super::PostgresConfig;
use super::errors::causes;
use super::runtime::BlockingRuntime;
use super::tls::TlsOptions;
use crate::{Error, Result};

pub(super) const NO_ANSWER: &str = "the server does not answer";

/// For one host, from the first packet to the end of the login.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// They let the server notice a machine that has vanished, and free its locks.
const TCP_SETTINGS: &str =
    "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 5; SET tcp_user_timeout = '15s'";

/// Takes the first host that lets us in. Fails with the last one's cause.
pub(super) fn to_first_host(config: &PostgresConfig) -> Result<(Client, BlockingRuntime)> {
    let mut cause = String::new();
    for host in &config.hosts {
        match to_host(host, &config.tls) {
            Ok(connected) => return Ok(connected),
            Err(failure) => cause = failure,
        }
    }
    Err(Error::Unavailable(format!("{config}: {cause}")))
}

fn to_host(host: &Config, tls: &TlsOptions) -> Result<(Client, BlockingRuntime), String> {
    let runtime = BlockingRuntime::new().map_err(|error| error.to_string())?;
    let tls = tls.connector()?;
    let connect = async {
        let (client, connection) = host.connect(tls).await?;
        runtime.spawn(connection);
        client.batch_execute(TCP_SETTINGS).await?;
        Ok(client)
    };
    let timeout = *host.get_connect_timeout().unwrap_or(&CONNECT_TIMEOUT);
    let client = runtime.block_on(timeout, connect).ok_or(NO_ANSWER)?;
    Ok((client.map_err(|error| causes(&error))?, runtime))
}
