//! A `postgres://` URL. [`Config`] parses it, and this adds what that lacks: the TLS parameters,
//! a timeout for each host, `PGPASSWORD`, and passwords that were not percent-encoded.
//!
//! The `url` crate cannot do that part: it refuses `a:1,b:2` and `user@/name`, and reads `+` in a
//! parameter as a space.
//!
//! <https://www.postgresql.org/docs/current/libpq-connect.html#LIBPQ-CONNSTRING-URIS>

use std::time::Duration;
use std::{env, fmt};

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;

use super::errors::causes;
use super::tls::TlsOptions;
use crate::connection_string::has_password_keyword;

const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];
/// How soon a server that has dropped off the network is noticed.
const SILENCE: Duration = Duration::from_secs(5);

/// A PostgreSQL database, and how to reach it. It prints without its password.
#[derive(Clone)]
pub struct PostgresConfig {
    /// One for each host: the driver's own timeout ends with the TCP handshake, so it would never
    /// get past a host that accepts and then stays silent.
    pub(super) hosts: Vec<Config>,
    pub(super) tls: TlsOptions,
    shown: String,
}

impl PostgresConfig {
    /// Takes what follows `postgres://`. An error quotes no password.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let (rest, query) = split_query(text);
        // The driver ends the login at the first `@`, but people leave one in a password.
        let (login, server) = rest.rsplit_once('@').unwrap_or(("", rest));
        let user = login.split(':').next().unwrap_or_default();
        // Both are shown, and a setting that has strayed into them may be the password.
        if user.contains('=') || server.contains('=') {
            return Err("it has a setting before its `?`, or one that is not in lower case".into());
        }
        let (hosts, name) = server.split_once('/').unwrap_or((server, ""));
        let (tls, parameters) = take_tls_parameters(query, hosts)?;

        let mut configs = Vec::new();
        for host in hosts.split(',') {
            let url = format!("postgres://{}{host}/{name}?{parameters}", userinfo(login));
            let mut config: Config = url.parse().map_err(|error| explain(&error, query))?;
            config.ssl_mode(tls.negotiation());
            fill_in_defaults(&mut config);
            configs.push(config);
        }
        Ok(Self { hosts: configs, tls, shown: format!("postgres://{}{server}", userinfo(user)) })
    }
}

/// The driver quotes an unknown name, which may be a piece of a password that was not encoded.
fn explain(error: &tokio_postgres::Error, query: &str) -> String {
    let cause = causes(error);
    if cause.contains("unknown option") && (query.contains('@') || has_password_keyword(query)) {
        return "a parameter is unknown; in a password, write `&` as %26 and `?` as %3F".to_owned();
    }
    cause
}

fn userinfo(login: &str) -> String {
    if login.is_empty() { String::new() } else { format!("{}@", login.replace('@', "%40")) }
}

/// Splits at the first `?name=` that is not within `user:password@`.
fn split_query(text: &str) -> (&str, &str) {
    for (at, _) in text.match_indices('?') {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let after_name = after.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_');
        let in_password =
            before.contains(':') && !before.contains(['/', '@']) && after.contains('@');
        if after_name.starts_with('=') && !in_password {
            return (before, after);
        }
    }
    (text, "")
}

/// Also returns the other parameters, for the driver.
fn take_tls_parameters(query: &str, hosts: &str) -> Result<(TlsOptions, String), String> {
    let mut tls = TlsOptions::default();
    let mut others = String::new();
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let Some((key, value)) = parameter.split_once('=') else {
            return Err("a parameter has no `=`; in a password, write `&` as %26".to_owned());
        };
        // The driver and the server quote a value that they refuse.
        if key != "password" && has_password_keyword(value) {
            return Err("its parameters must be joined with `&`".to_owned());
        }
        // The driver would add these to the URL's own, where libpq replaces them.
        if ["host", "port"].contains(&key) && !hosts.is_empty() {
            return Err(format!("it names a host, so it cannot have {key}= too; use one form"));
        }
        if !tls.set(key, &percent_decode_str(value).decode_utf8_lossy())? {
            others += &format!("{}&", parameter.replace('@', "%40"));
        }
    }
    Ok((tls, others))
}

fn fill_in_defaults(config: &mut Config) {
    if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
        for folder in SOCKET_FOLDERS {
            config.host_path(folder);
        }
    }
    if let (None, Ok(password)) = (config.get_password(), env::var("PGPASSWORD")) {
        config.password(password);
    }
    if config.get_application_name().is_none() {
        config.application_name("mannerly");
    }
    if config.get_tcp_user_timeout().is_none() {
        config.keepalives_idle(SILENCE).keepalives_interval(SILENCE).tcp_user_timeout(3 * SILENCE);
    }
}

impl fmt::Display for PostgresConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_read_whole_and_never_shown() {
        for (text, password) in [
            ("user:s%40cret@db:5433/feeds", "s@cret"),
            ("user:s@c/r?e#t@db:5433/feeds?sslmode=require", "s@c/r?e#t"),
            ("user:s?c=ret@db:5433/feeds", "s?c=ret"),
            ("user@db:5433/feeds?password=s@cret&sslmode=verify-full", "s@cret"),
        ] {
            let config = PostgresConfig::parse(text).unwrap();
            assert_eq!(config.hosts[0].get_password(), Some(password.as_bytes()), "{text}");
            assert_eq!(config.to_string(), "postgres://user@db:5433/feeds");
        }
    }

    #[test]
    fn a_wrong_url_is_refused_with_the_cause_and_without_the_password() {
        for (text, cause) in [
            ("user:secret@db:port/feeds", "port"),
            ("user:secret@db/feeds?sslmode=maybe", "verify-full"),
            ("user:secret@db/feeds?colour=red", "colour"),
            ("user:secret@db/feeds?host=/run/db", "host= too"),
            ("user:secret@db/feeds?port=6432", "port= too"),
            ("host=db password=secret", "before its `?`"),
            ("host=db password=secret@1", "before its `?`"),
            ("db/feeds;password=secret", "before its `?`"),
            ("db/feeds?Password=secret", "lower case"),
            ("db/feeds?password=top&secret", "%26"),
            ("db/feeds?password=top&secret=1", "%26"),
            ("user:top@most?secret=1@db/feeds", "%3F"),
            ("db/feeds?user=me password=secret", "joined"),
        ] {
            let error = PostgresConfig::parse(text).err().unwrap();
            assert!(error.contains(cause) && !error.contains("secret"), "{error}");
        }
    }
}
