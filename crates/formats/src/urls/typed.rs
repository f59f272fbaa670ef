use std::borrow::Cow;

use mannerly_policy::Note;
use url::{ParseError, Url};

use super::{MAX_LENGTH, is_web};

/// Why text is not a URL to fetch. It quotes the text, but never its credentials or query.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum UrlError {
    #[error("the URL is empty; write one like https://example.org/")]
    Empty,
    #[error("the URL is {0} bytes long, and the limit is {MAX_LENGTH}")]
    TooLong(usize),
    #[error("{0:?} is not a web address; only http and https URLs can be fetched")]
    Scheme(String),
    #[error("{0:?} is not a URL ({cause}); write one like https://example.org/", cause = in_words(*.1))]
    Invalid(String, ParseError),
}

impl From<UrlError> for Note {
    fn from(error: UrlError) -> Self {
        Self::new("bad_url", error.to_string())
    }
}

/// The parser blames any odd character in a host, a space too, on international names.
fn in_words(cause: ParseError) -> String {
    match cause {
        ParseError::IdnaError => "its host has a space or another character that none may".into(),
        other => other.to_string(),
    }
}

/// Schemes that podcast players and feed readers put in place of, or in front of, `https`.
const SUBSCRIBE_SCHEMES: [&str; 6] = ["feed", "feeds", "rss", "itpc", "pcast", "podcast"];
/// Schemes without `//`, which would otherwise read as a host or a user name.
const BARE_SCHEMES: [&str; 9] =
    ["http", "https", "about", "data", "file", "javascript", "mailto", "tel", "urn"];

/// Reads a URL as people type or paste it. Without a scheme it is `https`; the fragment is dropped.
pub fn typed(text: &str) -> Result<Url, UrlError> {
    let text = unwrapped(text);
    if text.is_empty() {
        return Err(UrlError::Empty);
    }
    if text.len() > MAX_LENGTH {
        return Err(UrlError::TooLong(text.len()));
    }
    let mut url = with_scheme(text)
        .and_then(|absolute| Url::parse(&absolute))
        .map_err(|cause| UrlError::Invalid(quotable(text), cause))?;
    url.set_fragment(None);
    match url.as_str().len() {
        _ if !is_web(&url) => Err(UrlError::Scheme(quotable(text))),
        length if length > MAX_LENGTH => Err(UrlError::TooLong(length)),
        _ => Ok(url),
    }
}

/// Without the spaces, invisible marks and quotes that come along with copying.
fn unwrapped(text: &str) -> &str {
    let blank = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'..='\u{200f}');
    let text = text.trim_matches(blank);
    [('<', '>'), ('"', '"'), ('\'', '\''), ('“', '”')]
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))
        .map_or(text, |inner| inner.trim_matches(blank))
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

fn split_scheme(text: &str) -> Option<(&str, &str)> {
    let in_scheme = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.');
    text.split_once(':').filter(|(scheme, _)| scheme.chars().all(in_scheme))
}

fn has_port(after_colon: &str) -> bool {
    after_colon.split('/').next().is_some_and(|port| port.parse::<u16>().is_ok())
}

fn is_one_of(scheme: &str, schemes: &[&str]) -> bool {
    schemes.iter().any(|known| known.eq_ignore_ascii_case(scheme))
}

/// Text that did not parse may still hold a password or a token.
pub(crate) fn quotable(text: &str) -> String {
    let text = match text.rsplit_once('@') {
        Some((before, after)) => {
            let scheme = before.find("://").map_or("", |end| &before[..end + 3]);
            format!("{scheme}***@{after}")
        }
        None => text.to_owned(),
    };
    text.chars().take_while(|&c| c != '?').take(200).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_type() {
        for (text, url) in [
            ("example.org", "https://example.org/"),
            ("localhost:8080/a?b=http://c", "https://localhost:8080/a?b=http://c"),
            ("127.0.0.1:81", "https://127.0.0.1:81/"),
            ("[::1]:81", "https://[::1]:81/"),
            ("rss:8080/x", "https://rss:8080/x"),
            ("//example.org/a", "https://example.org/a"),
            ("user:pw@example.org", "https://user:pw@example.org/"),
            ("\u{feff} HTTP://Example.ORG/a b#top\u{a0}\r\n", "http://example.org/a%20b"),
            ("<https://example.org/>", "https://example.org/"),
            ("feed://example.org/rss", "https://example.org/rss"),
            ("feed:http://example.org/rss", "http://example.org/rss"),
            ("bücher.example", "https://xn--bcher-kva.example/"),
        ] {
            assert_eq!(typed(text).unwrap().as_str(), url, "{text}");
        }
    }

    #[test]
    fn rejects_what_cannot_be_fetched() {
        for text in ["ftp://example.org/", "mailto:user@example.org", "file:/tmp/feed.xml"] {
            assert!(matches!(typed(text), Err(UrlError::Scheme(_))), "{text}");
        }
        for text in ["/tmp/feed.xml", "./feed.xml", "two words", "http://", "http//example.org"] {
            assert!(matches!(typed(text), Err(UrlError::Invalid(..))), "{text}");
        }
        assert_eq!(typed(" "), Err(UrlError::Empty));
    }

    #[test]
    fn takes_8_kib_and_no_more() {
        let of_length = |length: usize| format!("{:a<length$}", "https://example.org/");
        assert!(typed(&of_length(8192)).is_ok());
        assert_eq!(typed(&of_length(8193)), Err(UrlError::TooLong(8193)));
    }

    #[test]
    fn an_error_shows_no_secret() {
        let message = typed("http://user:secret@exa mple.org/?key=secret").unwrap_err().to_string();
        assert!(message.contains("exa mple.org") && !message.contains("secret"), "{message}");
        assert!(message.contains("has a space"), "{message}");
    }
}
