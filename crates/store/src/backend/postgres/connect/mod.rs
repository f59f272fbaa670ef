//! Choosing a server, and opening a connection to it.

mod link;
mod pooler;

use std::sync::atomic::Ordering;

use tokio_postgres::Client;
use tokio_postgres::config::LoadBalanceHosts;

pub(super) use self::link::NO_ANSWER;
use self::link::ServerLink;
use super::config::{PostgresConfig, ServerEndpoint, WantedServer};
use super::runtime::BlockingRuntime;
use crate::{Error, Result};

/// They let the server notice a machine that has vanished, and free its locks.
const TCP_SETTINGS: &str =
    "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 5; SET tcp_user_timeout = '15s'";

/// Not sent with the login: a pooler would leave it on a session that it then gives to others.
const DEFAULT_NAME: &str = "SELECT set_config('application_name', 'mannerly', false)
                            WHERE current_setting('application_name') = ''";

const SHARED_SESSIONS: &str = "it is behind a pooler in transaction or statement mode, and \
    Mannerly needs whole sessions for its locks; use the server's own port, or pool_mode = session";

/// Takes the first host that lets us in and is of the wanted kind. Fails with each one's cause.
pub(super) fn to_first_host(config: &PostgresConfig) -> Result<(Client, BlockingRuntime)> {
    let mut causes = Vec::new();
    for (endpoint, wanted) in attempts(config) {
        match to_host(config, endpoint, wanted) {
            Ok(Some(link)) => return Ok((link.client, link.runtime)),
            Ok(None) => {
                let cause = SHARED_SESSIONS.to_owned();
                return Err(Error::Open { location: config.to_string(), cause });
            }
            Err(_) if wanted == WantedServer::PreferStandby => {}
            Err(cause) if config.endpoints.len() == 1 => causes.push(cause),
            Err(cause) => causes.push(format!("at {}, {cause}", endpoint.name)),
        }
    }
    Err(Error::Unavailable(format!("{config}: {}", causes.join("; "))))
}

fn attempts(config: &PostgresConfig) -> Vec<(&ServerEndpoint, WantedServer)> {
    let mut endpoints = Vec::from_iter(&config.endpoints);
    if endpoints.iter().all(|at| at.driver.get_load_balance_hosts() == LoadBalanceHosts::Random) {
        fastrand::shuffle(&mut endpoints);
    }
    let fallback = (config.wanted == WantedServer::PreferStandby).then_some(WantedServer::Any);
    let passes = [config.wanted].into_iter().chain(fallback);
    passes.flat_map(|wanted| endpoints.iter().map(move |&endpoint| (endpoint, wanted))).collect()
}

/// `None` if the host is a pooler that shares its sessions.
fn to_host(
    config: &PostgresConfig,
    endpoint: &ServerEndpoint,
    wanted: WantedServer,
) -> Result<Option<ServerLink>, String> {
    let link = ServerLink::open(endpoint, &config.tls)?;
    check_recovery(&link, wanted)?;
    if !endpoint.keeps_sessions.load(Ordering::Relaxed) {
        if pooler::shares_sessions(&link, &ServerLink::open(endpoint, &config.tls)?)? {
            return Ok(None);
        }
        endpoint.keeps_sessions.store(true, Ordering::Relaxed);
    }
    link.ask(&format!("{TCP_SETTINGS}; {DEFAULT_NAME}"))?;
    Ok(Some(link))
}

/// The driver itself tells a server that writes from one that does not.
fn check_recovery(link: &ServerLink, wanted: WantedServer) -> Result<(), String> {
    let is_standby =
        || Ok::<_, String>(link.ask("SELECT pg_is_in_recovery()")?.as_deref() == Some("t"));
    match wanted {
        WantedServer::Primary if is_standby()? => Err("the server is a standby".to_owned()),
        WantedServer::Standby | WantedServer::PreferStandby if !is_standby()? => {
            Err("the server is not a standby".to_owned())
        }
        _ => Ok(()),
    }
}
