//! The pieces that header values are made of (RFC 9110, section 5.6).

use std::borrow::Cow;
use std::time::Duration;

use http::HeaderMap;

/// Every line of one header, trimmed.
pub fn values<'a>(
    headers: &'a HeaderMap,
    name: &str,
) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
    headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes().trim_ascii()))
}

/// Splits at each separator that stands outside quotes and angle brackets.
pub fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut closer = None;
    let mut escaped = false;
    text.split(move |character| {
        match (closer, character) {
            _ if escaped => escaped = false,
            (Some('"'), '\\') => escaped = true,
            (Some(awaited), _) if awaited == character => closer = None,
            (Some(_), _) => {}
            (None, '"') => closer = Some('"'),
            (None, '<') => closer = Some('>'),
            (None, _) => return character == separator,
        }
        false
    })
    .map(str::trim)
}

/// The first `name=value` with one of these names, without its quotes.
pub fn parameter<'a>(text: &'a str, separator: char, names: &[&str]) -> Option<&'a str> {
    split(text, separator)
        .filter_map(|pair| pair.split_once('='))
        .find(|(name, _)| names.iter().any(|wanted| name.trim().eq_ignore_ascii_case(wanted)))
        .map(|(_, value)| value.trim().trim_matches(['"', '\'']))
}

/// A whole or decimal number of seconds. One that is too large becomes `Duration::MAX`.
pub fn seconds(text: &str) -> Option<Duration> {
    if !text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return None;
    }
    Some(Duration::try_from_secs_f64(text.parse().ok()?).unwrap_or(Duration::MAX))
}
