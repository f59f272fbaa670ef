//! What comes along when a URL is copied out of a sentence, a list or markup.

use std::borrow::Cow;
use std::net::Ipv6Addr;

use crate::xml;

/// How many layers of escaping, and of brackets, are removed. The limit keeps the time linear.
const MAX_LAYERS: usize = 4;
const PAIRS: [(char, char); 10] = [
    ('<', '>'),
    ('(', ')'),
    ('[', ']'),
    ('{', '}'),
    ('"', '"'),
    ('\'', '\''),
    ('`', '`'),
    ('“', '”'),
    ('‘', '’'),
    ('«', '»'),
];
/// Hardly any URL ends in one of these.
const SEPARATORS: [char; 6] = [',', ';', '，', '；', '、', '。'];
/// These end sentences, but also some URLs, as in `/wiki/Acme_Inc.`
const SENTENCE_ENDS: [char; 4] = ['.', '!', ':', '…'];

pub(super) struct Stripped<'a> {
    pub text: &'a str,
    /// The last character, if it may as well belong to the sentence.
    pub doubtful_end: Option<char>,
}

/// With `&` in place of `&amp;` and `&#38;`.
pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_LAYERS {
        if ["&amp;", "&AMP;", "&#"].iter().any(|reference| text.contains(reference)) {
            text = Cow::Owned(xml::unescape(&text).into_owned());
        }
    }
    text
}

/// Without the spaces, invisible characters, quotes, brackets and separators around it.
pub(super) fn stripped(text: &str) -> Stripped<'_> {
    let mut text = trimmed(text);
    for _ in 0..MAX_LAYERS {
        // https://www.rfc-editor.org/rfc/rfc3986#appendix-C
        if let Some(inner) = between(text, '<', '>') {
            return Stripped { text: inner.trim_matches(is_blank), doubtful_end: None };
        }
        text = trimmed(unwrapped(text));
    }
    Stripped {
        text,
        doubtful_end: text.chars().next_back().filter(|last| SENTENCE_ENDS.contains(last)),
    }
}

/// A query may list URLs, so only white space separates them there.
pub(super) fn has_several_urls(text: &str) -> bool {
    let starts_url = |part: &str| part.starts_with("http://") || part.starts_with("https://");
    let before_query = text.split('?').next().unwrap_or_default();
    text.split_whitespace().skip(1).any(starts_url)
        || before_query.split(SEPARATORS).skip(1).any(starts_url)
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'..='\u{200f}')
}

fn trimmed(text: &str) -> &str {
    text.trim_start_matches(is_blank).trim_end_matches(|c| is_blank(c) || SEPARATORS.contains(&c))
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.trim_end_matches(SENTENCE_ENDS).strip_suffix(close)
}

/// Without one pair of brackets or quotes, or without one that has lost its partner.
fn unwrapped(text: &str) -> &str {
    for (open, close) in PAIRS {
        if let Some(rest) = text.strip_prefix(open)
            && !starts_with_ipv6(text)
        {
            return between(text, open, close).unwrap_or(rest);
        }
    }
    for (open, close) in PAIRS {
        if let Some(rest) = text.trim_end_matches(SENTENCE_ENDS).strip_suffix(close)
            && !leaves_open(rest, open, close)
        {
            return rest;
        }
    }
    text
}

fn leaves_open(text: &str, open: char, close: char) -> bool {
    let opened = text.matches(open).count();
    if open == close { !opened.is_multiple_of(2) } else { opened > text.matches(close).count() }
}

fn starts_with_ipv6(text: &str) -> bool {
    let bracketed = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    bracketed.is_some_and(|(address, _)| address.parse::<Ipv6Addr>().is_ok())
}
