//! The cookie files that curl, wget, browser extensions and Playwright write.
//!
//! No error quotes the file, since any part of it may be a credential.

#[cfg(test)]
mod tests;

use std::net::Ipv6Addr;

use serde::Deserialize;
use serde_json::Value;
use url::Host;

use crate::text::{self, WideEncoding};

/// A later expiry is in milliseconds: in seconds it would be past the year 5000.
const LATEST_SECONDS: f64 = 1e11;
/// In the Netscape format, it starts a line that is no comment.
const HTTP_ONLY: &str = "#HttpOnly_";

/// It has no `Debug`, since it holds a credential.
#[derive(Clone)]
pub struct FileCookie {
    pub name: String,
    pub value: String,
    pub host: Host,
    pub subdomains: bool,
    pub path: String,
    pub secure: bool,
    pub http_only: bool,
    /// In Unix seconds. `None` for a cookie that lasts until the browser is closed.
    pub expires: Option<i64>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CookieFileError {
    #[error("it is {0}")]
    Encoding(#[from] WideEncoding),
    #[error(
        "line {0} is not a cookie in the Netscape format, which has domain, TRUE or FALSE, path, \
         TRUE or FALSE, expiry, name and value; export the file again"
    )]
    Line(usize),
    #[error("its JSON is broken in line {0}; export the file again")]
    Json(usize),
    #[error("its JSON is neither a list of cookies nor an object with one under \"cookies\"")]
    NoList,
    #[error("its cookie number {0} lacks a name, a value or a domain; export the file again")]
    Entry(usize),
}

/// Leaves out the cookies that no request could carry, such as those of a browser's own pages.
pub fn parse(bytes: &[u8]) -> Result<Vec<FileCookie>, CookieFileError> {
    let decoded = text::decode_file(bytes, None, |_| None)?;
    let text = &*decoded.text;
    let is_json = text.trim_start().starts_with(['[', '{']) && !text.starts_with("[::");
    let written = if is_json { json(text)? } else { netscape(text)? };
    Ok(written.into_iter().filter_map(WrittenCookie::checked).collect())
}

/// The names are those of the JSON exports.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WrittenCookie {
    name: String,
    value: String,
    domain: String,
    host_only: Option<bool>,
    path: Option<String>,
    secure: Option<bool>,
    http_only: Option<bool>,
    #[serde(default, alias = "expirationDate", alias = "expiry")]
    expires: Value,
}

impl WrittenCookie {
    fn checked(self) -> Option<FileCookie> {
        let path = self.path.filter(|path| path.starts_with('/')).unwrap_or_else(|| "/".into());
        let breaks_header = |c: char| c == ';' || c.is_control();
        if [&self.name, &self.value, &path].iter().any(|part| part.contains(breaks_header)) {
            return None;
        }
        let host = host_of(self.domain.trim_start_matches('.'))?;
        let subdomains = self.host_only.map_or(self.domain.starts_with('.'), |only| !only);
        let expires = self.expires.as_f64().filter(|&time| time > 0.0);
        let seconds = |time| if time > LATEST_SECONDS { time / 1000.0 } else { time };
        Some(FileCookie {
            name: self.name,
            value: self.value,
            subdomains: subdomains && matches!(host, Host::Domain(_)),
            host,
            path,
            secure: self.secure.unwrap_or(false),
            http_only: self.http_only.unwrap_or(false),
            expires: expires.map(|time| seconds(time) as i64),
        })
    }
}

/// wget adds the port, and curl writes an IPv6 address without brackets.
fn host_of(domain: &str) -> Option<Host> {
    if let Ok(address) = domain.parse::<Ipv6Addr>() {
        return Some(Host::Ipv6(address));
    }
    let without_port = || Host::parse(domain.rsplit_once(':')?.0).ok();
    Host::parse(domain).ok().or_else(without_port)
}

fn json(text: &str) -> Result<Vec<WrittenCookie>, CookieFileError> {
    let document =
        serde_json::from_str(text).map_err(|error| CookieFileError::Json(error.line()))?;
    let list = match document {
        Value::Object(mut state) => state.remove("cookies").unwrap_or_default(),
        list => list,
    };
    let Value::Array(entries) = list else { return Err(CookieFileError::NoList) };
    let read =
        |(number, entry)| serde_json::from_value(entry).map_err(|_| CookieFileError::Entry(number));
    (1..).zip(entries).map(read).collect()
}

// https://curl.se/docs/http-cookies.html
fn netscape(text: &str) -> Result<Vec<WrittenCookie>, CookieFileError> {
    let mut cookies = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.trim();
        if !line.is_empty() && (!line.starts_with('#') || line.starts_with(HTTP_ONLY)) {
            cookies.push(netscape_line(line).ok_or(CookieFileError::Line(number))?);
        }
    }
    Ok(cookies)
}

fn netscape_line(line: &str) -> Option<WrittenCookie> {
    let http_only = line.starts_with(HTTP_ONLY);
    let line = line.trim_start_matches(HTTP_ONLY);
    let by_tabs: Vec<_> = line.splitn(7, '\t').map(str::trim).collect();
    let [domain, subdomains, path, secure, expiry, name, value] = match by_tabs[..] {
        [a, b, c, d, e, f, value] => [a, b, c, d, e, f, value],
        [a, b, c, d, e, name] => [a, b, c, d, e, name, ""],
        _ => fields_by_spaces(line)?,
    };
    let expires: f64 = if expiry.is_empty() { 0.0 } else { expiry.parse().ok()? };
    Some(WrittenCookie {
        name: name.to_owned(),
        value: value.to_owned(),
        domain: domain.to_owned(),
        host_only: Some(!flag(subdomains)? && !domain.starts_with('.')),
        path: Some(path.to_owned()),
        secure: Some(flag(secure)?),
        http_only: Some(http_only),
        expires: expires.into(),
    })
}

/// Editors and the secret stores of CI servers turn tabs into spaces. An empty expiry then leaves
/// no trace, but a name is no number.
fn fields_by_spaces(mut line: &str) -> Option<[&str; 7]> {
    const EXPIRY: usize = 4;
    let mut fields = [""; 7];
    for (index, field) in fields[..6].iter_mut().enumerate() {
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        if word.is_empty() {
            return None;
        }
        if index != EXPIRY || word.parse::<f64>().is_ok() {
            *field = word;
            line = rest.trim_start();
        }
    }
    fields[6] = line;
    Some(fields)
}

fn flag(word: &str) -> Option<bool> {
    word.to_ascii_lowercase().parse().ok()
}
