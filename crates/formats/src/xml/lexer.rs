//! Splits any text into tags and what lies between them. No byte is scanned twice.

use memchr::{memchr, memchr2_iter, memmem};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum XmlToken<'a> {
    Start {
        name: &'a str,
        attributes: &'a str,
        empty: bool,
    },
    End(&'a str),
    /// Still escaped. It begins with `<` if that opened no tag.
    Text(&'a str),
    CData(&'a str),
    /// A comment, a processing instruction, or one declaration of a document type.
    CommentOrDeclaration(&'a str),
}

pub(crate) struct Lexer<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, offset: 0 }
    }
}

impl<'a> Iterator for Lexer<'a> {
    /// A token, and the bytes of the text that it covers.
    type Item = (XmlToken<'a>, std::ops::Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.offset;
        let rest = &self.text[start..];
        let (token, length) = match rest.as_bytes() {
            [] => return None,
            [b'<', b'/', ..] => end_tag(rest),
            [b'<', b'!' | b'?', ..] => non_element(rest),
            [b'<', first, ..] if first.is_ascii_alphabetic() || *first == b'_' || *first > 127 => {
                start_tag(rest)
            }
            [b'<', ..] => text(rest, 1),
            _ => text(rest, 0),
        };
        self.offset += length;
        Some((token, start..self.offset))
    }
}

/// Text up to the first `<` at or after `from`.
fn text(rest: &str, from: usize) -> (XmlToken<'_>, usize) {
    let end = memchr(b'<', &rest.as_bytes()[from..]).map_or(rest.len(), |at| from + at);
    (XmlToken::Text(&rest[..end]), end)
}

fn name_length(text: &str) -> usize {
    let in_name =
        |b: u8| b.is_ascii_alphanumeric() || matches!(b, b':' | b'-' | b'_' | b'.' | 128..);
    text.bytes().position(|b| !in_name(b)).unwrap_or(text.len())
}

/// Names are compared without case.
pub(super) fn is_among(names: &[&str], name: &str) -> bool {
    names.iter().any(|one| one.eq_ignore_ascii_case(name))
}

/// The HTML elements that never have content. They turn up unescaped and unclosed in feeds.
pub(super) fn is_void(name: &str) -> bool {
    is_among(&["br", "hr", "img", "input", "meta", "wbr"], name)
}

pub(super) fn split_prefix(name: &str) -> (Option<&str>, &str) {
    name.split_once(':').map_or((None, name), |(prefix, local)| (Some(prefix), local))
}

fn end_tag(rest: &str) -> (XmlToken<'_>, usize) {
    let (name, after) = rest[2..].split_at(name_length(&rest[2..]));
    match after.trim_ascii_start() {
        _ if name.is_empty() => text(rest, 1),
        "" => (XmlToken::End(name), rest.len()),
        tail if tail.starts_with('>') => (XmlToken::End(name), rest.len() - tail.len() + 1),
        _ => text(rest, 1),
    }
}

fn start_tag(rest: &str) -> (XmlToken<'_>, usize) {
    let (name, after) = rest[1..].split_at(name_length(&rest[1..]));
    if !after.starts_with(|c: char| c == '>' || c.is_ascii_whitespace()) && !after.starts_with("/>")
    {
        return text(rest, 1);
    }
    let attributes = Attributes::read_all(after);
    let end = rest.len() - attributes.rest.len();
    if !attributes.rest.starts_with('>') {
        return text(rest, end);
    }
    let inside = &rest[1 + name.len()..end];
    let attributes = inside.strip_suffix('/').unwrap_or(inside);
    (XmlToken::Start { name, attributes, empty: inside.ends_with('/') }, end + 1)
}

fn non_element(rest: &str) -> (XmlToken<'_>, usize) {
    let between = |open: &str, close: &str| {
        let inside = rest.strip_prefix(open)?;
        Some(match memmem::find(inside.as_bytes(), close.as_bytes()) {
            Some(at) => (&inside[..at], open.len() + at + close.len()),
            None => (inside, rest.len()),
        })
    };
    if let Some((data, length)) = between("<![CDATA[", "]]>") {
        return (XmlToken::CData(data), length);
    }
    let length = match (between("<!--", "-->"), rest.as_bytes()) {
        (Some((_, length)), _) => length,
        (None, [_, b'!', letter, ..]) if letter.is_ascii_uppercase() => declaration_length(rest),
        _ => match memchr::memchr2(b'>', b'<', &rest.as_bytes()[1..]) {
            Some(at) if rest.as_bytes()[1 + at] == b'>' => at + 2,
            _ => return text(rest, 1),
        },
    };
    (XmlToken::CommentOrDeclaration(&rest[..length]), length)
}

/// `<!DOCTYPE …[` ends at its bracket, so that each declaration within is a token of its own.
fn declaration_length(rest: &str) -> usize {
    let mut quote = None;
    for (at, byte) in rest.bytes().enumerate().skip(1) {
        match (quote, byte) {
            (None, b'>' | b'[') => return at + 1,
            (None, b'<') => return at,
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    rest.len()
}

/// Names and still escaped values, read as loosely as HTML reads them, up to a `>` or `<`.
pub(crate) struct Attributes<'a> {
    rest: &'a str,
    /// Each attribute read so far had a quoted value.
    pub well_formed: bool,
}

impl<'a> Attributes<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { rest: text, well_formed: true }
    }

    /// Reads to the end of the tag.
    pub(super) fn read_all(text: &'a str) -> Self {
        let mut attributes = Self::new(text);
        while attributes.next().is_some() {}
        attributes
    }

    fn take_until(&mut self, ends: impl Fn(u8) -> bool) -> &'a str {
        let length = self.rest.bytes().position(ends).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn value(&mut self) -> Option<&'a str> {
        let bytes = self.rest.as_bytes();
        let &quote @ (b'"' | b'\'') = bytes.first()? else {
            self.well_formed = false;
            let value = self.take_until(|b| b.is_ascii_whitespace() || b"<>".contains(&b));
            let quoted = value.trim_end_matches('/').strip_suffix(['“', '”']);
            return Some(quoted.unwrap_or(value).trim_start_matches(['“', '”']));
        };
        // An end tag shows that the closing quote is missing: reading on would swallow entries.
        let end = memchr2_iter(quote, b'<', bytes)
            .skip(1)
            .find(|&at| bytes[at] == quote || bytes.get(at + 1) == Some(&b'/'));
        let (value, rest) = self.rest.split_at(end.unwrap_or(bytes.len()));
        self.rest = rest;
        self.rest = rest.strip_prefix(char::from(quote))?;
        Some(&value[1..])
    }
}

impl<'a> Iterator for Attributes<'a> {
    type Item = (&'a str, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        self.take_until(|b| !b.is_ascii_whitespace() && b != b'/');
        if self.rest.is_empty() || self.rest.starts_with(['>', '<']) {
            return None;
        }
        let name = self.take_until(|b| b.is_ascii_whitespace() || matches!(b, b'=' | b'<' | b'>'));
        let Some(value) = self.rest.trim_ascii_start().strip_prefix('=') else {
            self.well_formed = false;
            return Some((name, ""));
        };
        self.rest = value.trim_ascii_start();
        Some((name, self.value()?))
    }
}
