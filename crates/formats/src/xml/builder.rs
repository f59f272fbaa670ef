//! Matches start tags with end tags, also where some are missing or left over.

use std::collections::HashMap;
use std::ops::Range;

use super::tree::Repairs;
use super::{Attributes, Error, Lexer, Namespace, Repair, Token, is_void, split_prefix};

/// These hold fields and no text, so they keep their children even if they are never closed.
const RECORDS: [&str; 5] = ["rss", "channel", "item", "feed", "entry"];

/// An element. Offsets have 32 bits, which halves the memory that a large document needs.
#[derive(Debug)]
pub(super) struct Node {
    /// Without its prefix. The attributes lie between this and the content.
    pub name: Range<u32>,
    pub content: Range<u32>,
    /// The index of the first node that is not within this one.
    pub next: u32,
    pub namespace: Namespace,
    /// The document did not end within it.
    pub closed: bool,
}

struct Open<'a> {
    name: &'a str,
    index: usize,
    /// Where its first child's tag starts.
    first_child: Option<usize>,
    default_namespace: Namespace,
    declared_prefixes: Vec<&'a str>,
}

pub(super) struct Builder<'a> {
    text: &'a str,
    max_depth: usize,
    repairs: &'a mut Repairs,
    nodes: Vec<Node>,
    open: Vec<Open<'a>>,
    /// What each prefix is bound to, innermost last.
    prefixes: HashMap<&'a str, Vec<Namespace>>,
}

impl<'a> Builder<'a> {
    /// `text` must be shorter than 4 GiB.
    pub fn new(text: &'a str, max_depth: usize, repairs: &'a mut Repairs) -> Self {
        let (nodes, open, prefixes) = Default::default();
        Self { text, max_depth, repairs, nodes, open, prefixes }
    }

    /// Reads the element whose start tag is at `root`.
    pub fn build(mut self, root: usize) -> Result<Vec<Node>, Error> {
        let mut tokens = Lexer::new(&self.text[root..])
            .map(|(token, span)| (token, root + span.start..root + span.end));
        for (token, span) in tokens.by_ref() {
            match token {
                Token::Start { name, attributes, empty } => {
                    self.start(name, attributes, span.clone())?;
                    if empty || is_void(name) {
                        self.close(span.end);
                    }
                }
                Token::End(name) if !is_void(name) => self.end(name, span),
                _ => continue,
            }
            if self.open.is_empty() {
                break;
            }
        }
        let is_idle = |token| match token {
            Token::Text(text) => text.trim().is_empty(),
            other => matches!(other, Token::Aside(_)),
        };
        if let Some((_, span)) = tokens.find(|&(token, _)| !is_idle(token)) {
            self.note(Repair::TextAfterEnd, span.start);
        }
        while let Some(index) = self.open.last().map(|open| open.index) {
            self.note(Repair::UnclosedElement, self.nodes[index].name.start as usize);
            self.close(self.text.len());
            self.nodes[index].closed = false;
        }
        Ok(self.nodes)
    }

    fn start(
        &mut self,
        name: &'a str,
        attributes: &'a str,
        tag: Range<usize>,
    ) -> Result<(), Error> {
        let follows_itself = matches!(&*self.open, [_, .., last] if last.name == name);
        if follows_itself && matches!(name, "item" | "entry") {
            self.close_unclosed(tag.start);
        }
        if self.open.len() >= self.max_depth {
            return Err(Error::TooDeep(self.max_depth));
        }
        let default_namespace = self.open.last_mut().map_or(Namespace::Plain, |parent| {
            parent.first_child.get_or_insert(tag.start);
            parent.default_namespace
        });
        let index = self.nodes.len();
        let mut open =
            Open { name, index, first_child: None, default_namespace, declared_prefixes: vec![] };
        if attributes.contains("xmlns") {
            self.declare(attributes, &mut open);
        }
        let (prefix, local) = split_prefix(name);
        let namespace = prefix.map_or(open.default_namespace, |one| self.resolve(one, tag.start));
        let name_end = tag.start + "<".len() + name.len();
        self.nodes.push(Node {
            name: (name_end - local.len()) as u32..name_end as u32,
            content: tag.end as u32..tag.end as u32,
            next: 0,
            namespace,
            closed: true,
        });
        self.open.push(open);
        Ok(())
    }

    fn declare(&mut self, attributes: &'a str, open: &mut Open<'a>) {
        for (name, address) in Attributes::new(attributes) {
            match split_prefix(name) {
                (None, "xmlns") => open.default_namespace = Namespace::declared(None, address),
                (Some("xmlns"), prefix) => {
                    let namespace = Namespace::declared(Some(prefix), address);
                    self.prefixes.entry(prefix).or_default().push(namespace);
                    open.declared_prefixes.push(prefix);
                }
                _ => {}
            }
        }
    }

    fn resolve(&mut self, prefix: &str, at: usize) -> Namespace {
        self.prefixes.get(prefix).and_then(|bound| bound.last().copied()).unwrap_or_else(|| {
            self.note(Repair::UndeclaredPrefix, at);
            Namespace::undeclared(prefix)
        })
    }

    fn end(&mut self, name: &str, tag: Range<usize>) {
        let Some(depth) = self.open.iter().rposition(|open| open.name.eq_ignore_ascii_case(name))
        else {
            return self.note(Repair::StrayEndTag, tag.start);
        };
        while self.open.len() > depth + 1 {
            self.close_unclosed(tag.start);
        }
        if !self.text[..tag.end].ends_with('>') {
            self.note(Repair::UnclosedElement, tag.start);
        }
        self.close(tag.start);
    }

    /// What seemed to be within an unclosed field, as after `<link href="…">`, are its siblings.
    fn close_unclosed(&mut self, at: usize) {
        let Some(&Open { name, index, first_child, .. }) = self.open.last() else { return };
        self.note(Repair::UnclosedElement, self.nodes[index].name.start as usize);
        self.close(at);
        if let Some(first_child) = first_child
            && !RECORDS.contains(&split_prefix(name).1)
        {
            self.nodes[index].content.end = first_child as u32;
            self.nodes[index].next = index as u32 + 1;
        }
    }

    fn close(&mut self, at: usize) {
        let Some(open) = self.open.pop() else { return };
        for prefix in open.declared_prefixes {
            self.prefixes.get_mut(prefix).and_then(Vec::pop);
        }
        self.nodes[open.index].next = self.nodes.len() as u32;
        self.nodes[open.index].content.end = at as u32;
    }

    fn note(&mut self, repair: Repair, at: usize) {
        self.repairs.entry(repair).or_insert(at);
    }
}
