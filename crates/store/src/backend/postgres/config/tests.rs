use std::fs;

use tokio_postgres::config::SslMode;

use super::*;

fn environment(variables: &[(&str, &str)]) -> ClientEnvironment {
    let variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    ClientEnvironment { variables, home: None, user: Some("login".to_owned()) }
}

fn parse_in(environment: &ClientEnvironment, text: &str) -> Result<PostgresConfig, String> {
    PostgresConfig::new(syntax::parse(text).unwrap()?, environment)
}

fn parse(text: &str) -> Result<PostgresConfig, String> {
    parse_in(&environment(&[]), text)
}

#[test]
fn a_password_is_read_whole_and_never_shown() {
    for (text, password) in [
        ("postgres://user:s%40cret@db:5433/feeds", "s@cret"),
        ("postgres://user:s@c/r?e#t@db:5433/feeds?sslmode=require", "s@c/r?e#t"),
        ("postgres://user:s?c=ret@db:5433/feeds", "s?c=ret"),
        ("postgres://user@db:5433/feeds?password=s@cret&sslmode=verify-full", "s@cret"),
        (r" host = db port=5433 password='s \'c\\ ://' user=user dbname=feeds", r"s 'c\ ://"),
        (r"password=s\ c=ret host=db port=5433 user='user'dbname=feeds", "s c=ret"),
    ] {
        let config = parse(text).unwrap();
        assert_eq!(config.endpoints[0].driver.get_password(), Some(password.as_bytes()), "{text}");
        assert_eq!(config.to_string(), "postgres://user@db:5433/feeds");
    }
}

#[test]
fn a_wrong_string_is_refused_with_the_cause_and_without_the_password() {
    for (text, cause) in [
        ("postgres://user:secret@db:port/feeds", "port"),
        ("postgres://user:secret@db/feeds?sslmode=maybe", "verify-full"),
        ("postgres://user:secret@db/feeds?sslmode=", "verify-full"),
        ("postgres://user:secret@db/feeds?colour=red", "colour"),
        ("postgres://host=db password=secret", "before its `?`"),
        ("postgres://host=db password=secret@1", "before its `?`"),
        ("postgres://db/feeds;password=secret", "before its `?`"),
        ("postgres://db/feeds?Password=secret", "lower case"),
        ("postgres://db/feeds?password=top&secret", "%26"),
        ("postgres://db/feeds?password=top&secret=1", "%26"),
        ("postgres://user:top@most?secret=1@db/feeds", "%3F"),
        ("postgres://db/feeds?user=me password=secret", "joined"),
        ("host=db colour=red", "colour"),
        ("password=top secret", "single quotes"),
        ("password=top secret host=db", "single quotes"),
        ("password='secret", "not closed"),
        ("user= password=secret", "its user seems"),
        ("host=db;password=secret", "its host seems"),
        ("dbname=postgres://me:secret@db", "its dbname seems"),
        ("host=a,b,c port=1,2", "one for each host"),
        ("host=a,b hostaddr=::1", "one hostaddr"),
        ("keepalives_count=many", "keepalives_count"),
        ("target_session_attrs=best", "prefer-standby"),
    ] {
        let error = parse(text).err().unwrap();
        assert!(error.contains(cause) && !error.contains("secret"), "{text}: {error}");
    }
}

#[test]
fn a_protection_that_cannot_be_given_is_refused() {
    for (keyword, variable, value) in [
        ("gssencmode", "PGGSSENCMODE", "require"),
        ("require_auth", "PGREQUIREAUTH", "scram-sha-256"),
        ("requirepeer", "PGREQUIREPEER", "postgres"),
        ("sslcertmode", "PGSSLCERTMODE", "require"),
        ("sslcrl", "PGSSLCRL", "revoked.pem"),
        ("sslcrldir", "PGSSLCRLDIR", "revoked"),
        ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", "TLSv1.1"),
        ("min_protocol_version", "PGMINPROTOCOLVERSION", "3.2"),
    ] {
        let written = parse(&format!("sslmode=verify-full {keyword}={value}"));
        let inherited = parse_in(&environment(&[(variable, value)]), "sslmode=verify-full");
        for config in [written, inherited] {
            assert!(config.err().unwrap().contains(keyword), "{keyword}");
        }
    }
    assert!(parse("require_auth=scram-sha-256 channel_binding=require").is_ok());
}

#[test]
fn the_string_comes_before_its_service_and_that_before_the_variables() {
    let home = tempfile::tempdir().unwrap();
    let services = "[other]\nport=1\n\n[feeds]\n# Ours.\nhost=listed\nport=2\n[last]\nuser=no";
    fs::write(home.path().join(".pg_service.conf"), services).unwrap();
    let variables = [("PGHOST", "set"), ("PGPORT", "3"), ("PGUSER", "me"), ("PGDATABASE", "db")];
    let environment =
        ClientEnvironment { home: Some(home.path().into()), ..environment(&variables) };
    for (text, found) in [
        ("postgres://", "me@set:3/db"),
        ("postgres://you@[::1]", "you@[::1]:3/db"),
        ("postgres://a,b:4/feeds", "me@a:5432,b:4/feeds"),
        ("postgres://a:4/feeds?host=b,c&dbname=other", "me@b:4,c:4/other"),
        ("service=feeds", "me@listed:2/db"),
        ("postgres://:4?service=feeds", "me@listed:4/db"),
        ("host='' port=''", "me@%2Fvar%2Frun%2Fpostgresql:5432,%2Ftmp:5432/db"),
    ] {
        let config = parse_in(&environment, text).unwrap();
        assert_eq!(config.to_string(), format!("postgres://{found}"), "{text}");
    }
    assert!(parse_in(&environment, "service=feed").err().unwrap().contains("defines `feed`"));
}

#[test]
fn the_user_defaults_to_the_systems_and_the_database_to_the_user() {
    let config = parse("passfile=secrets").unwrap();
    let key = &config.endpoints[0].passfile.as_ref().unwrap().key;
    assert_eq!(key, &["localhost", "5432", "login", "login"]);
}

#[test]
fn tls_is_required_in_each_spelling_but_not_on_a_socket() {
    let mode = |variables: &[(&str, &str)], text| {
        parse_in(&environment(variables), text).unwrap().endpoints[0].driver.get_ssl_mode()
    };
    assert_eq!(mode(&[], "postgres://db?ssl=true"), SslMode::Require);
    assert_eq!(mode(&[("PGSSLMODE", "disable")], "host=db requiressl=1"), SslMode::Require);
    assert_eq!(mode(&[("PGREQUIRESSL", "1")], "host=db"), SslMode::Require);
    assert_eq!(mode(&[("PGSSLMODE", "require")], "host=/run/db"), SslMode::Disable);
}
