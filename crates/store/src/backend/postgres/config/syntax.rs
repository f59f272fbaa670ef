//! Splits both forms of connection string into parameters. An error quotes no password.
//!
//! The driver's parser stops at the first parameter that it lacks, and cannot tell which were left
//! out. The `url` crate refuses `a:1,b:2` and `user@/name`, and reads `+` as a space.
//!
//! <https://www.postgresql.org/docs/current/libpq-connect.html#LIBPQ-CONNSTRING>

use percent_encoding::percent_decode_str;

use super::keywords::is_keyword;
use crate::connection_string::has_password_keyword;

/// Keywords and their values, as written. A later one replaces an earlier one.
pub(super) type Pairs = Vec<(String, String)>;

/// `None` if the text has neither form.
pub(super) fn parse(text: &str) -> Option<Result<Pairs, String>> {
    if let Some((scheme, rest)) = text.trim().split_once("://")
        && ["postgres", "postgresql"].contains(&scheme.to_lowercase().as_str())
    {
        return Some(url(rest));
    }
    let (first, _) = text.split_once('=')?;
    is_keyword(first.trim()).then(|| keyword_string(text))
}

fn keyword_string(text: &str) -> Result<Pairs, String> {
    const QUOTING: &str = "put a value that has spaces in single quotes";
    let mut pairs = Pairs::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (keyword, after) =
            rest.split_once('=').ok_or(format!("a word has no `=`; {QUOTING}"))?;
        let keyword = keyword.trim_end();
        if !is_keyword(keyword) {
            return Err(unknown(keyword, has_password_keyword(text), QUOTING));
        }
        let (value, after) = take_value(after.trim_start()).ok_or("a quote is not closed")?;
        pairs.push((keyword.to_owned(), value));
        rest = after.trim_start();
    }
    Ok(pairs)
}

/// Also returns what follows the value.
fn take_value(text: &str) -> Option<(String, &str)> {
    let quoted = text.strip_prefix('\'');
    let mut letters = quoted.unwrap_or(text).chars();
    let mut value = String::new();
    loop {
        match (letters.next(), quoted) {
            (None, Some(_)) => return None,
            (None, None) | (Some('\''), Some(_)) => break,
            (Some(letter), None) if letter.is_ascii_whitespace() => break,
            (Some('\\'), _) => value.extend(letters.next()),
            (Some(letter), _) => value.push(letter),
        }
    }
    Some((value, letters.as_str()))
}

/// Takes what follows `postgres://`.
fn url(text: &str) -> Result<Pairs, String> {
    let (rest, query) = split_query(text);
    // libpq ends the login at the first `@`, but people leave one in a password.
    let (login, server) = rest.rsplit_once('@').unwrap_or(("", rest));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    // Both are shown, and a setting that has strayed into them may be the password.
    if user.contains('=') || server.contains('=') {
        return Err("it has a setting before its `?`, or one that is not in lower case".into());
    }
    let (addresses, name) = server.split_once('/').unwrap_or((server, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = addresses.split(',').map(split_port).unzip();
    let (host, port) = (hosts.join(","), ports.join(","));

    let parts = [
        ("user", user),
        ("password", password),
        ("host", &host),
        ("port", &port),
        ("dbname", name),
    ];
    let mut pairs = Pairs::new();
    for (keyword, value) in parts.into_iter().filter(|(_, value)| !value.is_empty()) {
        pairs.push((keyword.to_owned(), decode(value)?));
    }
    pairs.extend(query_pairs(query)?);
    Ok(pairs)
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
    (text.strip_suffix('?').unwrap_or(text), "")
}

fn split_port(address: &str) -> (&str, &str) {
    match address.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((ipv6, port)) => (ipv6, port.strip_prefix(':').unwrap_or(port)),
        None => address.split_once(':').unwrap_or((address, "")),
    }
}

fn query_pairs(query: &str) -> Result<Pairs, String> {
    const ENCODING: &str = "in a password, write `&` as %26 and `?` as %3F";
    let pair = |parameter: &str| match parameter.split_once('=') {
        // JDBC's spelling, which libpq takes too.
        Some(("ssl", "true")) => Ok(("sslmode".to_owned(), "require".to_owned())),
        Some((keyword, value)) if is_keyword(keyword) => Ok((keyword.to_owned(), decode(value)?)),
        Some((word, _)) => {
            Err(unknown(word, query.contains('@') || has_password_keyword(query), ENCODING))
        }
        None => Err(format!("a parameter has no `=`; {ENCODING}")),
    };
    query.split('&').filter(|parameter| !parameter.is_empty()).map(pair).collect()
}

fn decode(text: &str) -> Result<String, String> {
    let decoded = percent_decode_str(text).decode_utf8();
    Ok(decoded.map_err(|_| "a part of it is not UTF-8; write `%` as %25")?.into_owned())
}

/// Near a password, the word may be a piece of it.
fn unknown(word: &str, is_near_password: bool, advice: &str) -> String {
    if is_near_password {
        format!("a parameter is unknown; {advice}")
    } else {
        format!("the parameter `{word}` is unknown")
    }
}
