//! Why text is no URL, in words that give no secret away.

use mannerly_policy::Note;
use url::ParseError;

use super::split_scheme;
use crate::urls::MAX_LENGTH;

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
    #[error(
        "the URL ends in {0:?}, as a sentence does; remove that, or write the URL between < and > \
         if it belongs there"
    )]
    Punctuation(char),
    #[error("there is more than one URL here; give them one by one")]
    Several,
    #[error(
        "the login in the URL seems to hold a /, \\, ? or #; write those as %2F, %5C, %3F and %23, \
         or write the @ as %40 if there is no login"
    )]
    UnescapedLogin,
    #[error(
        "that is the name of an account, not a URL; on Mastodon, the feed of @NAME@HOST is \
         https://HOST/@NAME.rss"
    )]
    Handle,
    #[error(
        "that is an e-mail address or an account, not a URL; write one like https://example.org/"
    )]
    Email,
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

/// Text that did not parse may still hold a password or a token.
pub(crate) fn quotable(text: &str) -> String {
    let (scheme, rest) = match split_scheme(text) {
        Some((scheme, rest)) if rest.starts_with("//") => text.split_at(scheme.len() + "://".len()),
        _ => ("", text),
    };
    let (login, rest) = match rest.rsplit_once('@') {
        // What follows may be the rest of a token.
        Some((before, _)) if before.contains('?') => ("***", ""),
        Some((_, after)) => ("***@", after),
        None => ("", rest),
    };
    let rest = rest.split('?').next().unwrap_or_default();
    let shown = match rest.match_indices(':').find(|&(at, _)| may_be_password(&rest[at + 1..])) {
        Some((at, _)) => format!("{scheme}{login}{}:***", &rest[..at]),
        None => format!("{scheme}{login}{rest}"),
    };
    shown.chars().take(200).collect()
}

/// A URL that is cut off within its login has no `@` to show where the password is.
fn may_be_password(after_colon: &str) -> bool {
    let after_port = after_colon.trim_start_matches(|c: char| c.is_ascii_digit());
    !after_port.is_empty() && !after_port.starts_with(['/', ' '])
}
