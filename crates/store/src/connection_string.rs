//! Telling the ways to name a database server from the name of a file.
//!
//! Such text may hold a password, so it must become neither a file's name nor part of a message.

/// Those of libpq, and of ODBC and ADO.NET, that can make up a connection string by themselves.
const KEYWORDS: [&str; 16] = [
    "application_name",
    "connect_timeout",
    "data source",
    "database",
    "dbname",
    "dsn",
    "host",
    "hostaddr",
    "options",
    "passfile",
    "port",
    "server",
    "service",
    "sslmode",
    "user",
    "username",
];
const PASSWORD_KEYWORDS: [&str; 3] = ["password", "passwd", "pwd"];
/// Each also stands for the names that start with it, such as `postgresql+psycopg`.
const SCHEMES: [&str; 6] = ["postgres", "pgsql", "psql", "jdbc", "odbc", "mysql"];

pub(crate) fn is_connection_string(text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '"' || c == '\'');
    let text = text.to_lowercase();
    if text.contains("://") || has_password_keyword(&text) {
        return true;
    }
    let is_plainly_a_path = ["/", "./", "../"].iter().any(|start| text.starts_with(start));
    !is_plainly_a_path && (has_keywords(&text) || has_scheme(&text) || has_login(&text))
}

/// Whether text has a `password=`, or a `user:password@`.
pub fn may_hold_password(text: &str) -> bool {
    has_password_keyword(text) || has_login(text)
}

pub(crate) fn has_password_keyword(text: &str) -> bool {
    let text = text.to_lowercase();
    before_each_equals_sign(&text)
        .any(|before| PASSWORD_KEYWORDS.iter().any(|keyword| before.ends_with(keyword)))
}

/// It starts with a known keyword, or has several settings, however they are spelled.
fn has_keywords(text: &str) -> bool {
    let first = before_each_equals_sign(text).next();
    let settings = text.split([' ', '\t', '\n', ';']).filter(|word| word.contains('=')).count();
    first.is_some_and(|first| KEYWORDS.contains(&first)) || settings > 1
}

fn has_scheme(text: &str) -> bool {
    let Some((scheme, _)) = text.split_once(':') else { return false };
    SCHEMES.iter().any(|known| scheme.starts_with(known))
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+')
}

fn has_login(text: &str) -> bool {
    text.split_once(':').is_some_and(|(_, rest)| rest.contains('@'))
}

fn before_each_equals_sign(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('=').map(|(at, _)| text[..at].trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_known_in_any_order_and_spelling() {
        for text in [
            "password=x host=db",
            "  host = db",
            "\"dbname=feeds\"",
            "sslmode=require\tport=5432",
            "PASSWORD = 'a b'",
            "pasword=x hots=db",
            "service=feeds",
            "Server=db;User Id=me;Pwd=x",
            "/run/postgresql password=x",
            "postgres:/x",
            "postgres//me:x@db/feeds",
            "postgresql+psycopg:feeds",
            "jdbc:postgresql:feeds",
            "pgsql:host=db",
            "me:x@db/feeds",
            "db/feeds?password=x",
        ] {
            assert!(is_connection_string(text), "{text}");
        }
    }

    #[test]
    fn an_odd_name_of_a_file_is_still_one() {
        for text in [
            "postgres.db",
            "postgres-at-12:30.db",
            "a=b.db",
            "my feeds.db",
            "year=2026/month=1/feeds.db",
            "me@example.org/feeds.db",
            "passwords.db",
            "./host=db",
            "/data/user=1/a:b@c.db",
        ] {
            assert!(!is_connection_string(text), "{text}");
        }
    }
}
