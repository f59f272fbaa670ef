//! XML as it is really published.
//!
//! A conforming parser must stop at the first fault, and many feeds have one. This reader repairs
//! as it goes, in one pass, and tells what it repaired. It never fetches anything.

mod builder;
mod declaration;
mod doctype;
mod element;
mod lexer;
mod names;
mod namespace;
mod references;
#[cfg(test)]
mod tests;
mod tree;
mod write;

pub(crate) use declaration::declared_encoding;
pub(crate) use doctype::expand as expand_entities;
pub use element::Element;
use lexer::{Attributes, Lexer, Token};
use names::{is_among, is_void, split_prefix};
pub use namespace::Namespace;
pub(crate) use references::unescape;
pub use tree::Tree;
pub(crate) use write::Writer;

/// The default for how deep elements may nest.
pub const MAX_DEPTH: usize = 256;

/// What came in place of the document. Each message reads on from "it is".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("empty")]
    Empty,
    #[error("plain text, which begins {0:?}")]
    NoMarkup(String),
    #[error("a web page{}", .title.as_ref().map(|title| format!(" titled {title:?}")).unwrap_or_default())]
    WebPage { title: Option<String> },
    #[error("another kind of document, which begins with <{0}>")]
    OtherRoot(String),
    #[error("XML nested more than {0} levels deep, which is the limit")]
    TooDeep(usize),
    #[error("XML that is too long to read")]
    TooLong,
    #[error("XML whose entities expand past the limit; write their text out instead")]
    EntityExpansion,
    #[error("XML that uses the external entity &{0}; which is never fetched")]
    ExternalEntity(String),
}

/// A fault that was read past.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repair {
    ControlCharacter,
    TextBeforeStart,
    TextAfterEnd,
    BareAmpersand,
    HtmlEntity,
    BareLessThan,
    BadAttribute,
    UndeclaredPrefix,
    UnclosedElement,
    StrayEndTag,
}

/// Turns rising offsets in a text into line numbers.
pub(crate) struct Lines<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    pub(crate) fn at(&mut self, offset: usize) -> usize {
        let passed = self.text.get(self.offset..offset).unwrap_or_default();
        self.line += memchr::memchr_iter(b'\n', passed).count();
        self.offset += passed.len();
        self.line
    }
}
