//! What an audit keeps of a page or stylesheet. Databases depend on the order of all that is here.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::crawl::UrlKey;

const USUAL_TEXT_BYTES: usize = 24;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Document {
    /// Without those whose target was known to be fine, as a menu's soon are.
    references: Vec<Entry>,
    /// The text and the fragment of each, end to end, which spares two allocations.
    strings: String,
    pub flaws: Vec<Flaw>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Entry {
    target: UrlKey,
    role: Role,
    line: Option<u32>,
    text: Range<usize>,
    fragment_end: usize,
}

impl Document {
    pub fn is_empty(&self) -> bool {
        self.references.is_empty() && self.flaws.is_empty()
    }

    /// Makes room for so many references, with texts of the usual length.
    pub fn reserve(&mut self, references: usize) {
        self.references.reserve(references);
        self.strings.reserve(references * USUAL_TEXT_BYTES);
    }

    pub fn push(&mut self, Reference { target, role, line, text, fragment }: Reference) {
        let start = self.strings.len();
        self.strings.push_str(text);
        let text = start..self.strings.len();
        self.strings.push_str(fragment.unwrap_or_default());
        self.references.push(Entry { target, role, line, text, fragment_end: self.strings.len() });
    }

    pub fn references(&self) -> impl ExactSizeIterator<Item = Reference<'_>> {
        self.references.iter().map(|&Entry { target, role, line, ref text, fragment_end }| {
            let fragment = Some(&self.strings[text.end..fragment_end]).filter(|is| !is.is_empty());
            Reference { target, role, line, text: &self.strings[text.clone()], fragment }
        })
    }
}

/// A document's mention of a URL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reference<'a> {
    pub target: UrlKey,
    pub role: Role,
    pub line: Option<u32>,
    pub text: &'a str,
    pub fragment: Option<&'a str>,
}

impl Reference<'_> {
    /// One of which only the target is known.
    pub fn to(target: UrlKey, role: Role) -> Self {
        Self { target, role, line: None, text: "", fragment: None }
    }
}

/// What a document wants with a URL.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// `<a>`, `<area>` or a refresh.
    Link,
    /// A page within the scope, and an asset beyond it.
    Frame,
    /// What a browser loads to show the page.
    Asset,
    /// What others load to show a link to the page, such as `og:image`.
    Preview,
    /// The page before or after it in a series, named by a `<link>`.
    Neighbour,
    Canonical,
    Hreflang,
    /// A sitemap lists it.
    Listed,
}

impl Role {
    /// Whether a URL within the scope becomes a page of the crawl.
    pub fn leads_to_page(self) -> bool {
        matches!(self, Self::Link | Self::Frame | Self::Listed)
    }

    /// Whether the browser loads it with the page, and so refuses it without TLS.
    pub fn is_embedded(self) -> bool {
        matches!(self, Self::Frame | Self::Asset)
    }
}

/// A fault that shows without any request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flaw {
    pub kind: FlawKind,
    pub line: Option<u32>,
    pub text: String,
    /// `None` for the document itself.
    pub url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum FlawKind {
    /// With the cause.
    InvalidUrl(String),
    MixedContent,
    MissingAlt,
    /// A fragment that leads to no part of this same page.
    DeadFragment,
    /// A limit, which this states, kept some references from being read.
    CutShort(String),
}
