//! Text with an `@` that parses as a URL, but not as the one that was meant.

use super::{BARE_SCHEMES, SUBSCRIBE_SCHEMES, UrlError, is_one_of, split_scheme};

const ENDS_OF_AUTHORITY: [char; 4] = ['/', '\\', '?', '#'];

pub(super) fn check(text: &str) -> Result<(), UrlError> {
    let Some(address) = after_scheme(text) else { return Ok(()) };
    if address.starts_with('@') {
        return Err(UrlError::Handle);
    }
    if text.contains('@') && !text.contains(['/', '?', ':']) {
        return Err(UrlError::Email);
    }
    let (authority, rest) =
        address.split_at(address.find(ENDS_OF_AUTHORITY).unwrap_or(address.len()));
    match rest.split_once('@') {
        Some((before_at, _)) if is_one_login(authority, before_at) => Err(UrlError::UnescapedLogin),
        _ => Ok(()),
    }
}

/// From where a login would start. `None` for schemes such as `mailto`, which have none.
fn after_scheme(mut text: &str) -> Option<&str> {
    while let Some((scheme, rest)) = split_scheme(text) {
        if let Some(address) = rest.strip_prefix("//") {
            return Some(address);
        }
        if is_one_of(scheme, &BARE_SCHEMES) {
            return None;
        }
        if !is_one_of(scheme, &SUBSCRIBE_SCHEMES) {
            break;
        }
        text = rest;
    }
    Some(text.trim_start_matches("//"))
}

/// Whether what parses as the authority and what follows it up to an `@` are halves of a login.
/// By the standard, `name:12/ab@example.org` is a path on port 12 of the host `name`.
fn is_one_login(authority: &str, before_at: &str) -> bool {
    let has_password = authority.contains(':') || before_at.contains(':');
    if authority.is_empty() || !(has_password || before_at.starts_with('#')) {
        return false;
    }
    let host_and_port = authority.rsplit('@').next().unwrap_or_default();
    if host_and_port.starts_with('[') {
        return false;
    }
    let host = match host_and_port.split_once(':') {
        Some((_, port)) if port.parse::<u16>().is_err() => return true,
        Some((host, _)) => host,
        None => host_and_port,
    };
    match before_at.split_at(1) {
        ("#", _) => true,
        ("?", query) => !query.contains('='),
        (_, path) => {
            let is_likely_host = host.contains('.') || host == "localhost";
            let is_likely_path = path.is_empty() || path.contains(['/', '?']);
            !is_likely_host && !is_likely_path
        }
    }
}
