//! Finds the root of a document, and keeps its elements as ranges of the text.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::builder::{Builder, Node};
use super::references::{fault, references};
use super::{Attributes, Element, Error, Lexer, Lines, Repair, Token};
use super::{doctype, is_among, split_prefix, unescape};
use crate::text::{excerpt, has_controls, is_control};

/// The offset of the first repair of each kind.
pub(super) type Repairs = BTreeMap<Repair, usize>;

#[derive(Debug)]
pub struct Tree<'a> {
    pub(super) text: Cow<'a, str>,
    /// In document order. The first is the root.
    pub(super) nodes: Vec<Node>,
    repairs: Repairs,
}

impl<'a> Tree<'a> {
    /// Reads the first element that has one of the names in `roots`.
    ///
    /// A document that is cut short is read as far as it goes: see [`Element::is_closed`].
    pub fn parse(text: &'a str, roots: &[&str], max_depth: usize) -> Result<Self, Error> {
        let mut repairs = Repairs::new();
        let mut text = Cow::Borrowed(text);
        if has_controls(&text) {
            // XML allows the controls from U+007F up, though they are of no more use than the others.
            let forbidden = text.find(|c| is_control(c) && c < ' ');
            repairs.extend(forbidden.map(|at| (Repair::ControlCharacter, at)));
            text = Cow::Owned(text.replace(is_control, ""));
        }
        if let Some(expanded) = doctype::expand(&text)? {
            text = Cow::Owned(expanded);
        }
        if u32::try_from(text.len()).is_err() {
            return Err(Error::TooLong);
        }
        let start = find_root(&text, roots, &mut repairs)?;
        let nodes = Builder::new(&text, max_depth, &mut repairs).build(start)?;
        Ok(Self { text, nodes, repairs })
    }

    pub fn root(&self) -> Element<'_> {
        Element::new(self, 0)
    }

    /// Each kind of repair, with the line where it was first needed.
    ///
    /// Text and attributes are otherwise only read on demand, so this goes over them all.
    pub fn repairs(&self) -> Vec<(Repair, usize)> {
        let mut repairs = self.repairs.clone();
        for (token, span) in Lexer::new(&self.text) {
            let mut note = |repair, at| _ = repairs.entry(repair).or_insert(span.start + at);
            match token {
                Token::Text(text) if text.starts_with('<') => note(Repair::BareLessThan, 0),
                Token::Start { attributes, .. } => {
                    let mut attributes = Attributes::new(attributes);
                    attributes.by_ref().for_each(drop);
                    if !attributes.well_formed() {
                        note(Repair::BadAttribute, 0);
                    }
                }
                Token::Text(_) => {}
                _ => continue,
            }
            references(&self.text[span.clone()])
                .filter_map(|(at, name)| Some((fault(name)?, at)))
                .for_each(|(repair, at)| note(repair, at));
        }
        repairs.into_iter().map(|(repair, at)| (repair, Lines::new(&self.text).at(at))).collect()
    }
}

/// Passes over what servers put before a document, such as blank lines and PHP warnings.
fn find_root(text: &str, roots: &[&str], repairs: &mut Repairs) -> Result<usize, Error> {
    let mut first_element = None;
    for (token, span) in Lexer::new(text) {
        let misplaced = match token {
            Token::Start { name, .. } if is_among(roots, split_prefix(name).1) => {
                return Ok(span.start);
            }
            Token::Start { name, .. } if is_among(&["html", "head", "body"], name) => {
                return Err(web_page(text));
            }
            Token::Start { name, .. } => {
                first_element.get_or_insert(name);
                true
            }
            Token::Aside(aside) => span.start > 0 && aside.starts_with("<?xml "),
            // `]>` ends a document type, and `%name;` stands within one.
            Token::Text(text) => !text.trim().is_empty() && !text.trim().starts_with([']', '%']),
            Token::End(_) | Token::CData(_) => true,
        };
        if misplaced {
            repairs.insert(Repair::TextBeforeStart, 0);
        }
    }
    const STARTS_OF_PAGES: [&str; 11] =
        ["a", "br", "center", "div", "form", "h1", "link", "meta", "p", "script", "title"];
    Err(match first_element {
        Some(name) if is_among(&STARTS_OF_PAGES, name) => web_page(text),
        Some(name) => Error::OtherRoot(excerpt(name)),
        None if text.trim().is_empty() => Error::Empty,
        None => Error::NoMarkup(excerpt(text)),
    })
}

fn web_page(text: &str) -> Error {
    let mut tokens = Lexer::new(text).map(|(token, _)| token);
    tokens.find(
        |token| matches!(token, Token::Start { name, .. } if name.eq_ignore_ascii_case("title")),
    );
    let title = match tokens.next() {
        Some(Token::Text(title)) => Some(excerpt(&unescape(title))),
        _ => None,
    };
    Error::WebPage { title }
}
