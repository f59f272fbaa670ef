//! What reading one feed may take.

use crate::xml::{self, TreeLimits};

/// How many categories or enclosures of an entry are read.
pub(super) const MAX_LISTED: usize = 10_000;
pub(super) const MAX_HUBS: usize = 100;
/// The title is loaded with the feed, for each check and in each list.
pub(super) const MAX_TITLE_BYTES: usize = 4096;
/// Of a feed or of a medium.
pub(super) const MAX_DESCRIPTION_BYTES: usize = 16 << 10;

/// An element takes this much memory, however short it is.
const ELEMENT_BYTES: usize = 32;

#[derive(Debug, Clone, Copy)]
pub struct FeedLimits {
    /// Levels of nesting in XML.
    pub depth: usize,
    /// A document with more is refused.
    pub entries: usize,
    /// A larger entry is left out.
    pub entry_bytes: usize,
    /// The bytes that a document may take while it is read, and then with its entries sanitised.
    pub memory: usize,
    /// Further bytes, only for HTML that grows when it is sanitised.
    pub spare_memory: usize,
}

impl Default for FeedLimits {
    fn default() -> Self {
        Self {
            depth: xml::MAX_DEPTH,
            entries: 50_000,
            entry_bytes: 8 << 20,
            memory: 192 << 20,
            spare_memory: 0,
        }
    }
}

impl FeedLimits {
    /// `taken` is the memory that is in use already.
    pub(super) fn of_tree(self, taken: usize) -> TreeLimits {
        TreeLimits {
            depth: self.depth,
            memory: self.memory.saturating_sub(taken),
            entries: self.entries,
            element_bytes: self.entry_bytes,
            entry_elements: self.entry_bytes / ELEMENT_BYTES,
        }
    }
}
