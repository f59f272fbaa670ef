//! The servers that the parameters name, each with a configuration for the driver.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tokio_postgres::Config;
use tokio_postgres::config::SslMode;

use super::environment::ClientEnvironment;
use super::keywords::FOR_THE_DRIVER;
use super::parameters::ConnectionParameters;
use super::passfile::PassfileEntry;
use crate::backend::postgres::errors::causes;

const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];
const DEFAULT_PORT: u16 = 5432;

/// They decide how soon a server that has dropped off the network is noticed.
const DEFAULTS: &str = "keepalives_idle=5 keepalives_interval=5 tcp_user_timeout=15000";

/// The driver gets one host at a time: its own timeout ends with the TCP handshake, so it would
/// never get past a host that accepts and then stays silent.
#[derive(Clone)]
pub(crate) struct ServerEndpoint {
    /// `HOST:PORT`, for messages.
    pub(crate) name: String,
    pub(crate) driver: Config,
    /// Where to look if the parameters have no password.
    pub(crate) passfile: Option<PassfileEntry>,
    /// Set once it has shown that it gives each connection a session of its own.
    pub(crate) keeps_sessions: Arc<AtomicBool>,
}

pub(super) fn endpoints(
    parameters: &ConnectionParameters,
    environment: &ClientEnvironment,
    encryption: SslMode,
) -> Result<Vec<ServerEndpoint>, String> {
    let user = parameters.get("user").or(environment.user.as_deref());
    let user = user.ok_or("it names no user, and the system has no name for this process's")?;
    let database = parameters.get("dbname").unwrap_or(user);
    let mut common = driver_config(parameters)?;
    common.user(user).dbname(database);
    let passfile = parameters.get("passfile").map(PathBuf::from);
    let passfile = passfile.or_else(|| environment.in_home(".pgpass"));
    let passfile = passfile.filter(|_| common.get_password().is_none());

    let endpoint = |HostAndPort { host, address, port }| {
        let mut driver = common.clone();
        driver.host(host).port(port).ssl_mode(encryption);
        if let Some(address) = address {
            driver.hostaddr(address.parse().map_err(|_| "hostaddr is not an IP address")?);
        } else if host.starts_with('/') {
            if parameters.get("requirepeer").is_some() {
                return Err(
                    "requirepeer is not supported; guard the socket's folder instead".into()
                );
            }
            // A server offers no TLS on a socket.
            driver.ssl_mode(SslMode::Disable);
        }
        let listed_as = if SOCKET_FOLDERS.contains(&host) { "localhost" } else { host };
        let key = [listed_as, &port.to_string(), database, user].map(str::to_owned);
        Ok(ServerEndpoint {
            name: if host.contains(':') {
                format!("[{host}]:{port}")
            } else {
                format!("{host}:{port}")
            },
            driver,
            passfile: passfile.clone().map(|path| PassfileEntry { path, key }),
            keeps_sessions: Arc::default(),
        })
    };
    hosts(parameters)?.into_iter().map(endpoint).collect()
}

/// What all hosts share.
fn driver_config(parameters: &ConnectionParameters) -> Result<Config, String> {
    let renamed = [
        ("application_name", parameters.get("fallback_application_name")),
        ("keepalives_retries", parameters.get("keepalives_count").filter(|&count| count != "0")),
    ];
    let same = FOR_THE_DRIVER.map(|keyword| (keyword, parameters.get(keyword)));
    let mut text = DEFAULTS.to_owned();
    for (keyword, value) in renamed.into_iter().chain(same) {
        if let Some(value) = value {
            text += &format!(" {keyword}='{}'", value.replace('\\', r"\\").replace('\'', r"\'"));
        }
    }
    let explain = |error| causes(&error).replace("keepalives_retries", "keepalives_count");
    let mut config: Config = text.parse().map_err(explain)?;
    if let Some(password) = parameters.get("password") {
        config.password(password);
    }
    Ok(config)
}

struct HostAndPort<'a> {
    host: &'a str,
    /// To dial in place of the host.
    address: Option<&'a str>,
    port: u16,
}

fn hosts(parameters: &ConnectionParameters) -> Result<Vec<HostAndPort<'_>>, &'static str> {
    let [names, addresses, ports] = ["host", "hostaddr", "port"].map(|list| parameters.list(list));
    let count = names.len().max(addresses.len()).max(1);
    if !names.is_empty() && !addresses.is_empty() && names.len() != addresses.len() {
        return Err("it needs one hostaddr for each host");
    }
    if ports.len() > 1 && ports.len() != count {
        return Err("it needs one port, or one for each host");
    }
    let mut hosts = Vec::new();
    for index in 0..count {
        let [name, address, port] =
            [names.get(index), addresses.get(index), ports.get(index).or(ports.first())]
                .map(|item| item.map(|item| item.trim()).filter(|item| !item.is_empty()));
        let port =
            port.map_or(Ok(DEFAULT_PORT), str::parse).map_err(|_| "its port is not valid")?;
        match name.or(address) {
            Some(host) => hosts.push(HostAndPort { host, address, port }),
            None => hosts.extend(SOCKET_FOLDERS.map(|host| HostAndPort { host, address, port })),
        }
    }
    Ok(hosts)
}
