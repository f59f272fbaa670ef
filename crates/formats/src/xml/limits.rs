/// The default for how deep elements may nest.
pub const MAX_DEPTH: usize = 256;

/// What a tree may take.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TreeLimits {
    pub depth: usize,
    /// Bytes for the elements, and for a text that had to be copied.
    pub memory: usize,
    /// How many `<item>` and `<entry>` elements there may be.
    pub entries: usize,
    /// A longer element is [oversized](super::Element::is_oversized).
    pub element_bytes: usize,
    /// So is an entry with more elements within it.
    pub entry_elements: usize,
}

impl TreeLimits {
    /// For a document that is no feed.
    pub(crate) fn of_depth(depth: usize) -> Self {
        let any = usize::MAX;
        Self { depth, memory: any, entries: any, element_bytes: any, entry_elements: any }
    }
}
