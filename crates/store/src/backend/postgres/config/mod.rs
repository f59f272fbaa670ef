//! Finds a database as libpq does, and so as `psql` does.

mod endpoint;
mod environment;
mod keywords;
mod parameters;
mod passfile;
mod service;
mod syntax;
#[cfg(test)]
mod tests;

use std::fmt;

use strum::EnumString;
use tokio_postgres::config::TargetSessionAttrs;

pub(super) use self::endpoint::ServerEndpoint;
use self::environment::ClientEnvironment;
use self::parameters::ConnectionParameters;
use self::syntax::Pairs;
use super::tls::TlsOptions;

/// A PostgreSQL database, and how to reach it. It prints without its password.
#[derive(Clone)]
pub struct PostgresConfig {
    pub(super) endpoints: Vec<ServerEndpoint>,
    pub(super) tls: TlsOptions,
    pub(super) wanted: WantedServer,
    shown: String,
}

/// The values of `target_session_attrs`.
#[derive(Clone, Copy, PartialEq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum WantedServer {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
    PreferStandby,
}

impl PostgresConfig {
    /// `None` unless the text is a `postgres://` URL or a string of libpq's keywords. An error
    /// quotes no password.
    pub(crate) fn parse(text: &str) -> Option<Result<Self, String>> {
        let written = syntax::parse(text)?;
        Some(written.and_then(|written| Self::new(written, &ClientEnvironment::of_this_process())))
    }

    fn new(written: Pairs, environment: &ClientEnvironment) -> Result<Self, String> {
        let parameters = ConnectionParameters::gather(written, environment)?;
        parameters.check_demands()?;
        let folder = environment.in_home(".postgresql");
        let tls = TlsOptions::new(|keyword| parameters.as_written(keyword), folder.as_deref())?;
        let mut endpoints = endpoint::endpoints(&parameters, environment, tls.negotiation())?;
        let wanted =
            parameters.get("target_session_attrs").unwrap_or("any").parse().map_err(|_| {
                "target_session_attrs is one of any, read-write, read-only, primary, standby and \
             prefer-standby"
            })?;
        for endpoint in &mut endpoints {
            endpoint.driver.target_session_attrs(match wanted {
                WantedServer::ReadWrite => TargetSessionAttrs::ReadWrite,
                WantedServer::ReadOnly => TargetSessionAttrs::ReadOnly,
                _ => TargetSessionAttrs::Any,
            });
        }
        Ok(Self { shown: shown(&parameters, &endpoints), endpoints, tls, wanted })
    }
}

fn shown(parameters: &ConnectionParameters, endpoints: &[ServerEndpoint]) -> String {
    let user = parameters.get("user").map(|user| format!("{user}@")).unwrap_or_default();
    let hosts = Vec::from_iter(endpoints.iter().map(|endpoint| endpoint.name.replace('/', "%2F")));
    let name = parameters.get("dbname").unwrap_or_default();
    format!("postgres://{user}{}/{name}", hosts.join(","))
}

impl fmt::Display for PostgresConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}
