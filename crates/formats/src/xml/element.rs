//! One element of a tree. Names are compared without case and without their prefix.

use std::borrow::Cow;
use std::fmt::Write;
use std::iter::{once, successors};
use std::ops::Range;
use std::sync::Arc;

use quick_xml::escape::partial_escape;

use super::addresses::{AddressId, Addresses};
use super::{Attributes, Lexer, Namespace, XmlToken, is_void, split_prefix, unescape};

#[derive(Debug)]
pub(super) struct Arena<'a> {
    pub text: Cow<'a, str>,
    /// In document order. The first is the root.
    pub nodes: Vec<ElementNode>,
    pub addresses: Addresses,
}

/// An element. Offsets have 32 bits, which halves the memory that a large document needs.
#[derive(Debug)]
pub(super) struct ElementNode {
    /// Without its prefix. The attributes lie between this and the content.
    pub name: Range<u32>,
    pub content: Range<u32>,
    /// The index of the first node that is not within this one.
    pub next: u32,
    pub namespace: Namespace,
    pub address: Option<AddressId>,
    /// The document did not end within it.
    pub closed: bool,
    pub oversized: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Element<'a> {
    arena: &'a Arena<'a>,
    index: usize,
}

impl<'a> Element<'a> {
    pub(super) fn new(arena: &'a Arena<'a>, index: usize) -> Self {
        Self { arena, index }
    }

    fn node(self) -> &'a ElementNode {
        &self.arena.nodes[self.index]
    }

    fn slice(self, range: &Range<u32>) -> &'a str {
        &self.arena.text[range.start as usize..range.end as usize]
    }

    pub fn name(self) -> &'a str {
        self.slice(&self.node().name)
    }

    pub fn is(self, name: &str) -> bool {
        self.node().name.len() == name.len() && self.name().eq_ignore_ascii_case(name)
    }

    pub fn namespace(self) -> Namespace {
        self.node().namespace
    }

    /// As it was declared. For a prefix that was not, it is the prefix.
    pub(crate) fn namespace_address(self) -> Option<Arc<str>> {
        let prefix = || {
            let tag = self.tag_start() + 1..self.node().name.start;
            Some(self.slice(&tag).strip_suffix(':')?.into())
        };
        self.node().address.map(|id| self.arena.addresses.get(id)).or_else(prefix)
    }

    fn tag_start(self) -> u32 {
        self.slice(&(0..self.node().name.start)).rfind('<').unwrap_or_default() as u32
    }

    /// False if the document ended within this element.
    pub fn is_closed(self) -> bool {
        self.node().closed
    }

    /// Whether it is too large to be read. Such an entry has no children.
    pub(crate) fn is_oversized(self) -> bool {
        self.node().oversized
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let within = move |index| {
            (index < self.node().next as usize).then_some(Self::new(self.arena, index))
        };
        successors(within(self.index + 1), move |child| within(child.node().next as usize))
    }

    /// The children of this name that are not oversized. [`Namespace::Plain`] also matches this
    /// element's own namespace.
    pub fn named(self, namespace: Namespace, name: &str) -> impl Iterator<Item = Self> + Clone {
        let own = if namespace == Namespace::Plain { self.namespace() } else { namespace };
        self.children()
            .filter(move |child| child.is(name) && [namespace, own].contains(&child.namespace()))
            .filter(|child| !child.is_oversized())
    }

    /// The first child of this name that belongs to no extension.
    pub fn child(self, name: &str) -> Option<Self> {
        self.named(Namespace::Plain, name).next()
    }

    /// The trimmed value, unless it is empty.
    pub fn attribute(self, name: &str) -> Option<Cow<'a, str>> {
        let (_, value) = self
            .escaped_attributes()
            .find(|(key, _)| split_prefix(key).1.eq_ignore_ascii_case(name))?;
        Some(unescape(value.trim())).filter(|value| !value.is_empty())
    }

    /// Names as they are written, and values, without the declarations of namespaces.
    pub(crate) fn attributes(self) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> {
        let attributes = self.escaped_attributes().filter(|(name, _)| !name.starts_with("xmlns"));
        attributes.map(|(name, value)| (name, unescape(value)))
    }

    fn escaped_attributes(self) -> Attributes<'a> {
        let node = self.node();
        Attributes::new(self.slice(&(node.name.end..node.content.start)))
    }

    /// Whether there is more than white space between its children.
    pub(crate) fn has_own_text(self) -> bool {
        let content = &self.node().content;
        let starts = once(content.start).chain(self.children().map(|one| one.node().content.end));
        let ends = self.children().map(Self::tag_start).chain([content.end]);
        let mut tokens = starts.zip(ends).flat_map(|(start, end)| {
            Lexer::new(self.arena.text.get(start as usize..end as usize).unwrap_or_default())
        });
        tokens.any(|(token, _)| match token {
            XmlToken::Text(text) | XmlToken::CData(text) => !text.trim().is_empty(),
            _ => false,
        })
    }

    fn tokens(self) -> impl Iterator<Item = XmlToken<'a>> {
        Lexer::new(self.slice(&self.node().content)).map(|(token, _)| token)
    }

    /// All the text within, unescaped.
    pub fn text(self) -> Cow<'a, str> {
        let mut text = Cow::Borrowed("");
        for token in self.tokens() {
            match token {
                XmlToken::Text(raw) if text.is_empty() => text = unescape(raw),
                XmlToken::Text(raw) => text += unescape(raw),
                XmlToken::CData(data) => text += data,
                _ => {}
            }
        }
        text
    }

    /// The content as HTML, for when that was escaped, or only partly so.
    pub(crate) fn escaped_html(self) -> String {
        if self.children().next().is_none() {
            return self.text().into_owned();
        }
        self.html(unescape, Cow::Borrowed)
    }

    /// The content as HTML, for when it is XHTML.
    pub(crate) fn inline_html(self) -> String {
        self.html(Cow::Borrowed, partial_escape)
    }

    fn html(self, text: fn(&'a str) -> Cow<'a, str>, data: fn(&'a str) -> Cow<'a, str>) -> String {
        let mut html = String::with_capacity(self.node().content.len());
        for token in self.tokens() {
            match token {
                XmlToken::Text(raw) => html.push_str(&text(raw)),
                XmlToken::CData(raw) => html.push_str(&data(raw)),
                XmlToken::Start { name, attributes, empty } => {
                    let name = split_prefix(name).1;
                    _ = write!(html, "<{name}{attributes}>");
                    if empty && !is_void(name) {
                        _ = write!(html, "</{name}>");
                    }
                }
                XmlToken::End(name) if !is_void(name) => {
                    _ = write!(html, "</{}>", split_prefix(name).1);
                }
                XmlToken::End(_) | XmlToken::CommentOrDeclaration(_) => {}
            }
        }
        html
    }
}
