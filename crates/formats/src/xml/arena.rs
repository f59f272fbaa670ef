use std::borrow::Cow;
use std::ops::Range;

use super::Namespace;

#[derive(Debug)]
pub(super) struct Arena<'a> {
    pub text: Cow<'a, str>,
    /// In document order. The first is the root.
    pub nodes: Vec<ElementNode>,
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
    /// The document did not end within it.
    pub closed: bool,
}
