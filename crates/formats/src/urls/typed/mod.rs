//! URLs as people type and paste them.

mod error;
mod login;
mod pasted;
mod scheme;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub use error::UrlError;
pub(crate) use error::quotable;
use scheme::{BARE_SCHEMES, SUBSCRIBE_SCHEMES, is_one_of, split_scheme};
use url::{Host, ParseError, Url};

use super::{MAX_LENGTH, is_web};

/// Reads a URL as people type or paste it. Without a scheme it is `https`; the fragment is dropped.
///
/// Between `<` and `>`, its last character is taken as its own, whatever that is.
pub fn parse_typed(text: &str) -> Result<Url, UrlError> {
    let unescaped = pasted::unescaped(text);
    let pasted::Stripped { text, doubtful_end } = pasted::stripped(&unescaped);
    if text.is_empty() {
        return Err(UrlError::Empty);
    }
    if text.len() > MAX_LENGTH {
        return Err(UrlError::TooLong(text.len()));
    }
    if pasted::has_several_urls(text) {
        return Err(UrlError::Several);
    }
    login::check(text)?;
    let mut url = parse(text).map_err(|cause| UrlError::Invalid(quotable(text), cause))?;
    if !is_web(&url) {
        return Err(UrlError::Scheme(quotable(text)));
    }
    if url.fragment().is_none()
        && let Some(punctuation) = doubtful_end
    {
        return Err(UrlError::Punctuation(punctuation));
    }
    url.set_fragment(None);
    match url.as_str().len() {
        length if length > MAX_LENGTH => Err(UrlError::TooLong(length)),
        _ => Ok(url),
    }
}

/// As [`parse_typed`], for a URL whose end is not in doubt: a last comma or full stop is its own.
pub fn parse_typed_whole(text: &str) -> Result<Url, UrlError> {
    if text.trim_start().starts_with(char::is_alphanumeric) {
        parse_typed(&format!("<{text}>"))
    } else {
        parse_typed(text)
    }
}

/// The standard lets a host hold quotes, commas and `=`, but no name that resolves has them.
fn parse(text: &str) -> Result<Url, ParseError> {
    let url = Url::parse(&with_scheme(text)?)?;
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    match url.host() {
        Some(Host::Domain(name)) if !name.chars().all(in_name) => Err(ParseError::IdnaError),
        _ => Ok(url),
    }
}

fn with_scheme(text: &str) -> Result<Cow<'_, str>, ParseError> {
    let text = match split_scheme(text) {
        Some((scheme, rest)) if is_one_of(scheme, &SUBSCRIBE_SCHEMES) && !has_port(rest) => rest,
        _ => text,
    };
    let text = text.strip_prefix("//").unwrap_or(text);
    match split_scheme(text) {
        Some((scheme, rest)) if rest.starts_with("//") || is_one_of(scheme, &BARE_SCHEMES) => {
            Ok(text.into())
        }
        _ if ["/", ".", "\\", "~", "http//", "https//"].iter().any(|s| text.starts_with(s)) => {
            Err(ParseError::EmptyHost)
        }
        _ => Ok(format!("https://{text}").into()),
    }
}

fn has_port(after_colon: &str) -> bool {
    after_colon.split('/').next().is_some_and(|port| port.parse::<u16>().is_ok())
}
