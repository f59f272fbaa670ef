//! Matches start tags with end tags, also where some are missing or left over.

use std::collections::hash_map::{Entry, HashMap};
use std::ops::Range;

use super::addresses::{AddressId, Addresses};
use super::element::ElementNode;
use super::repair::Repairs;
use super::{Attributes, Lexer, Namespace, Repair, TreeLimits, XmlError, XmlToken};
use super::{is_among, is_void, split_prefix};

/// These hold fields and no text, so they keep their children even if they are never closed.
const CONTAINERS: [&str; 5] = ["rss", "channel", "item", "feed", "entry"];
const ENTRIES: [&str; 2] = ["item", "entry"];
/// For each element. Further prefixes count as undeclared.
const MAX_DECLARED_PREFIXES: usize = 256;

/// What a prefix, or the lack of one, stands for.
#[derive(Clone, Copy)]
struct Binding {
    namespace: Namespace,
    address: Option<AddressId>,
}

struct OpenElement<'a> {
    name: &'a str,
    index: usize,
    /// Where its first child's tag starts.
    first_child: Option<usize>,
    default_namespace: Binding,
    declared_prefixes: Vec<&'a str>,
}

pub(super) struct Builder<'a> {
    text: &'a str,
    limits: TreeLimits,
    repairs: &'a mut Repairs,
    nodes: Vec<ElementNode>,
    open: Vec<OpenElement<'a>>,
    /// What each prefix is bound to, innermost last.
    prefixes: HashMap<&'a str, Vec<Binding>>,
    addresses: Addresses,
    /// The index of the outermost entry that is open.
    entry: Option<usize>,
    entry_count: usize,
}

impl<'a> Builder<'a> {
    /// `text` must be shorter than 4 GiB.
    pub fn new(text: &'a str, limits: TreeLimits, repairs: &'a mut Repairs) -> Self {
        let (nodes, open, prefixes, addresses) = Default::default();
        Self {
            text,
            limits,
            repairs,
            nodes,
            open,
            prefixes,
            addresses,
            entry: None,
            entry_count: 0,
        }
    }

    /// Reads the element whose start tag is at `root`.
    pub fn build(mut self, root: usize) -> Result<(Vec<ElementNode>, Addresses), XmlError> {
        let mut tokens = Lexer::new(&self.text[root..])
            .map(|(token, span)| (token, root + span.start..root + span.end));
        for (token, span) in tokens.by_ref() {
            match token {
                XmlToken::Start { name, attributes, empty } => {
                    self.start(name, attributes, span.clone())?;
                    if empty || is_void(name) {
                        self.close(span.end);
                    }
                }
                XmlToken::End(name) if !is_void(name) => self.end(name, span),
                _ => continue,
            }
            if self.open.is_empty() {
                break;
            }
        }
        let is_ignorable = |token| match token {
            XmlToken::Text(text) => text.trim().is_empty(),
            other => matches!(other, XmlToken::CommentOrDeclaration(_)),
        };
        if let Some((_, span)) = tokens.find(|&(token, _)| !is_ignorable(token)) {
            self.note(Repair::TextAfterEnd, span.start);
        }
        while let Some(index) = self.open.last().map(|open| open.index) {
            self.note(Repair::UnclosedElement, self.nodes[index].name.start as usize);
            self.nodes[index].closed = false;
            self.close(self.text.len());
        }
        Ok((self.nodes, self.addresses))
    }

    fn start(
        &mut self,
        name: &'a str,
        attributes: &'a str,
        tag: Range<usize>,
    ) -> Result<(), XmlError> {
        let follows_itself = matches!(&*self.open, [_, .., last] if last.name == name);
        if follows_itself && matches!(name, "item" | "entry") {
            self.close_unclosed(tag.start);
        }
        let (prefix, local) = split_prefix(name);
        self.admit(local)?;
        let mut default_namespace = Binding { namespace: Namespace::Plain, address: None };
        if let Some(parent) = self.open.last_mut() {
            parent.first_child.get_or_insert(tag.start);
            default_namespace = parent.default_namespace;
        }
        let index = self.nodes.len();
        let mut open = OpenElement {
            name,
            index,
            first_child: None,
            default_namespace,
            declared_prefixes: vec![],
        };
        if attributes.contains("xmlns") {
            self.declare(attributes, &mut open);
        }
        let Binding { namespace, address } =
            prefix.map_or(open.default_namespace, |one| self.resolve(one, tag.start));
        let name_end = tag.start + "<".len() + name.len();
        self.nodes.push(ElementNode {
            name: (name_end - local.len()) as u32..name_end as u32,
            content: tag.end as u32..tag.end as u32,
            next: 0,
            namespace,
            address,
            closed: true,
            oversized: false,
        });
        self.open.push(open);
        Ok(())
    }

    /// Counts the next element against the limits.
    fn admit(&mut self, local_name: &str) -> Result<(), XmlError> {
        let (limits, index) = (self.limits, self.nodes.len());
        if self.open.len() >= limits.depth {
            return Err(XmlError::TooDeep(limits.depth));
        }
        // While the list grows, it is in memory three times over.
        if index >= limits.memory / (3 * size_of::<ElementNode>()) {
            return Err(XmlError::TooLong);
        }
        match self.entry {
            Some(entry) => self.nodes[entry].oversized |= index - entry > limits.entry_elements,
            None if is_among(&ENTRIES, local_name) => {
                self.entry = Some(index);
                self.entry_count += 1;
            }
            None => {}
        }
        if self.entry_count > limits.entries {
            return Err(XmlError::TooManyEntries(limits.entries));
        }
        Ok(())
    }

    fn declare(&mut self, attributes: &'a str, open: &mut OpenElement<'a>) {
        for (name, address) in Attributes::new(attributes) {
            match split_prefix(name) {
                (None, "xmlns") => open.default_namespace = self.bind(None, address),
                (Some("xmlns"), prefix) if open.declared_prefixes.len() < MAX_DECLARED_PREFIXES => {
                    let binding = self.bind(Some(prefix), address);
                    self.prefixes.entry(prefix).or_default().push(binding);
                    open.declared_prefixes.push(prefix);
                }
                _ => {}
            }
        }
    }

    fn bind(&mut self, prefix: Option<&str>, address: &str) -> Binding {
        let namespace = Namespace::declared(prefix, address);
        Binding { namespace, address: self.addresses.add(address) }
    }

    fn resolve(&mut self, prefix: &str, at: usize) -> Binding {
        self.prefixes.get(prefix).and_then(|bound| bound.last().copied()).unwrap_or_else(|| {
            self.note(Repair::UndeclaredPrefix, at);
            Binding { namespace: Namespace::undeclared(prefix), address: None }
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

    /// The children of an unclosed field, such as `<link href="…">`, become its siblings.
    fn close_unclosed(&mut self, at: usize) {
        let Some(&OpenElement { name, index, first_child, .. }) = self.open.last() else { return };
        self.note(Repair::UnclosedElement, self.nodes[index].name.start as usize);
        self.close(at);
        if let Some(first_child) = first_child
            && !CONTAINERS.contains(&split_prefix(name).1)
            && let Some(node) = self.nodes.get_mut(index)
        {
            node.content.end = first_child as u32;
            node.next = index as u32 + 1;
        }
    }

    fn close(&mut self, at: usize) {
        let Some(open) = self.open.pop() else { return };
        for prefix in open.declared_prefixes {
            if let Entry::Occupied(mut bound) = self.prefixes.entry(prefix) {
                bound.get_mut().pop();
                if bound.get().is_empty() {
                    bound.remove();
                }
            }
        }
        let node = &mut self.nodes[open.index];
        node.content.end = at as u32;
        node.oversized |= at - node.name.start as usize > self.limits.element_bytes;
        // What is within an oversized entry is never read, and must not use up the memory.
        if let Some(entry) = self.entry.filter(|&entry| self.nodes[entry].oversized) {
            self.nodes.truncate(open.index.max(entry + 1));
        }
        self.entry.take_if(|entry| *entry == open.index);
        let next = self.nodes.len() as u32;
        if let Some(node) = self.nodes.get_mut(open.index) {
            node.next = next;
        }
    }

    fn note(&mut self, repair: Repair, at: usize) {
        self.repairs.entry(repair).or_insert(at);
    }
}
