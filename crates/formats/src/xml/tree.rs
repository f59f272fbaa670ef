//! Finds the root of a document, and keeps its elements as ranges of the text.

use std::borrow::Cow;

use super::builder::Builder;
use super::element::{Arena, ElementNode};
use super::prolog::expand_entities_within;
use super::references::{fault, references};
use super::repair::Repairs;
use super::{Attributes, Element, Lexer, Repair, TreeLimits, XmlError, XmlToken};
use super::{is_among, split_prefix, unescape};
use crate::text::{LineCounter, excerpt, has_controls, is_control, owned_bytes};

#[derive(Debug)]
pub struct Tree<'a> {
    arena: Arena<'a>,
    repairs: Repairs,
}

impl<'a> Tree<'a> {
    /// Reads the first element that has one of the names in `roots`.
    ///
    /// A document that is cut short is read as far as it goes: see [`Element::is_closed`].
    pub fn parse(text: &'a str, roots: &[&str], max_depth: usize) -> Result<Self, XmlError> {
        Self::parse_within(text, roots, TreeLimits::of_depth(max_depth))
    }

    pub(crate) fn parse_within(
        text: &'a str,
        roots: &[&str],
        limits: TreeLimits,
    ) -> Result<Self, XmlError> {
        let mut repairs = Repairs::new();
        let mut text = Cow::Borrowed(text);
        if has_controls(&text) {
            // XML allows the controls from U+007F up, though they are of no more use than the others.
            if let Some(at) = text.find(|c| is_control(c) && c < ' ') {
                repairs.insert(Repair::ControlCharacter, at);
            }
            if text.len() > limits.memory {
                return Err(XmlError::TooLong);
            }
            text.to_mut().retain(|c| !is_control(c));
        }
        if let Some(expanded) = expand_entities_within(&text, limits.memory - owned_bytes(&text))? {
            text = Cow::Owned(expanded);
        }
        if u32::try_from(text.len()).is_err() {
            return Err(XmlError::TooLong);
        }
        let start = find_root(&text, roots, &mut repairs)?;
        let limits = TreeLimits { memory: limits.memory - owned_bytes(&text), ..limits };
        let (nodes, addresses) = Builder::new(&text, limits, &mut repairs).build(start)?;
        Ok(Self { arena: Arena { text, nodes, addresses }, repairs })
    }

    /// The bytes that it has taken of [`TreeLimits::memory`].
    pub(crate) fn memory(&self) -> usize {
        let Arena { text, nodes, addresses } = &self.arena;
        owned_bytes(text) + nodes.len() * size_of::<ElementNode>() + addresses.memory()
    }

    pub fn root(&self) -> Element<'_> {
        Element::new(&self.arena, 0)
    }

    /// Each kind of repair, with the line where it was first needed.
    ///
    /// Text and attributes are otherwise only read on demand, so this goes over them all.
    pub fn repairs(&self) -> Vec<(Repair, usize)> {
        let source = &self.arena.text;
        let mut repairs = self.repairs.clone();
        for (token, span) in Lexer::new(source) {
            let mut note = |repair, at| _ = repairs.entry(repair).or_insert(span.start + at);
            match token {
                XmlToken::Text(text) if text.starts_with('<') => note(Repair::BareLessThan, 0),
                XmlToken::Start { attributes, .. }
                    if !Attributes::read_all(attributes).well_formed =>
                {
                    note(Repair::BadAttribute, 0);
                }
                XmlToken::Start { .. } | XmlToken::Text(_) => {}
                _ => continue,
            }
            for (at, name) in references(&source[span.clone()]) {
                if let Some(repair) = fault(name) {
                    note(repair, at);
                }
            }
        }
        repairs
            .into_iter()
            .map(|(repair, at)| (repair, LineCounter::new(source).line_at(at)))
            .collect()
    }
}

/// Skips what servers put before a document, such as blank lines and PHP warnings.
fn find_root(text: &str, roots: &[&str], repairs: &mut Repairs) -> Result<usize, XmlError> {
    let mut first_element = None;
    for (token, span) in Lexer::new(text) {
        let misplaced = match token {
            XmlToken::Start { name, .. } if is_among(roots, split_prefix(name).1) => {
                return Ok(span.start);
            }
            XmlToken::Start { name, .. } if is_among(&["html", "head", "body"], name) => {
                return Err(web_page(text));
            }
            XmlToken::Start { name, .. } => {
                first_element.get_or_insert(name);
                true
            }
            XmlToken::CommentOrDeclaration(markup) => {
                span.start > 0 && markup.starts_with("<?xml ")
            }
            // `]>` ends a document type, and `%name;` stands within one.
            XmlToken::Text(text) => !text.trim().is_empty() && !text.trim().starts_with([']', '%']),
            XmlToken::End(_) | XmlToken::CData(_) => true,
        };
        if misplaced {
            repairs.insert(Repair::TextBeforeStart, 0);
        }
    }
    const STARTS_OF_PAGES: [&str; 11] =
        ["a", "br", "center", "div", "form", "h1", "link", "meta", "p", "script", "title"];
    Err(match first_element {
        Some(name) if is_among(&STARTS_OF_PAGES, name) => web_page(text),
        Some(name) => XmlError::OtherRoot(excerpt(name)),
        None if text.trim().is_empty() => XmlError::Empty,
        None => XmlError::NoMarkup(excerpt(text)),
    })
}

fn web_page(text: &str) -> XmlError {
    let mut tokens = Lexer::new(text).map(|(token, _)| token);
    tokens.find(
        |token| matches!(token, XmlToken::Start { name, .. } if name.eq_ignore_ascii_case("title")),
    );
    let title = match tokens.next() {
        Some(XmlToken::Text(title)) => Some(excerpt(&unescape(title))),
        _ => None,
    };
    XmlError::WebPage { title }
}
