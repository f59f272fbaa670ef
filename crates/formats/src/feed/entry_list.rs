//! Collects a document's entries, for as long as they fit into its memory.

use super::memory::HeapBytes;
use super::{Document, FeedLimits, Html, LeftOut, NotAFeed, ParsedEntry};

/// What an entry without any text takes until it is stored: itself, its hashes and its post.
const ENTRY_BYTES: usize = 1024;
/// Short HTML can grow the most for its length, so it gets the spare memory of this much more.
const HEAD_START_BYTES: usize = 1024;
/// Entries beyond this go without extensions, which are not worth refusing a feed for.
const MAX_EXTENSION_BYTES: usize = 8 << 20;

pub(super) struct EntryList {
    limits: FeedLimits,
    entries: Vec<ParsedEntry>,
    left_out: Vec<usize>,
    /// The memory in use now, with the document's text and tree.
    while_reading: usize,
    /// The memory in use once those are gone, and each entry has a sanitised copy.
    while_storing: usize,
    extension_bytes: usize,
}

impl EntryList {
    /// `taken` is the memory of the document's text and tree.
    pub fn new(limits: FeedLimits, taken: usize) -> Self {
        Self {
            limits,
            entries: vec![],
            left_out: vec![],
            while_reading: taken,
            while_storing: 0,
            extension_bytes: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }

    fn count(&self) -> usize {
        self.entries.len() + self.left_out.len()
    }

    /// `None` stands for an entry that is too large to be read.
    pub fn push(&mut self, entry: Option<ParsedEntry>) -> Result<(), NotAFeed> {
        if self.count() == self.limits.entries {
            return Err(NotAFeed::TooManyEntries(self.limits.entries));
        }
        let Some(mut entry) = entry else {
            self.left_out.push(self.count() + 1);
            return Ok(());
        };
        self.extension_bytes += entry.extensions.heap_bytes();
        if self.extension_bytes > MAX_EXTENSION_BYTES {
            entry.extensions = Vec::new();
        }
        self.take(size_of::<ParsedEntry>() + read_bytes(&entry), storing_bytes(&entry))?;
        self.entries.push(entry);
        Ok(())
    }

    /// Counts what the document holds beside its entries.
    pub fn count_memory(&mut self, bytes: usize) -> Result<(), NotAFeed> {
        self.take(bytes, bytes)
    }

    fn take(&mut self, while_reading: usize, while_storing: usize) -> Result<(), NotAFeed> {
        self.while_reading += while_reading;
        self.while_storing += while_storing;
        if self.while_reading.max(self.while_storing) > self.limits.memory {
            return Err(NotAFeed::TooLarge(self.limits.memory));
        }
        Ok(())
    }

    /// Shares the memory that is left among the entries' HTML, to grow into.
    pub fn finish(mut self) -> (Vec<ParsedEntry>, Option<LeftOut>) {
        let FeedLimits { memory, spare_memory, entry_bytes, .. } = self.limits;
        let spare = (memory - self.while_storing).saturating_add(spare_memory);
        let shares = |html: &Html| html.source().len() + HEAD_START_BYTES;
        let all_shares: usize = self.entries.iter().flat_map(|one| &one.content).map(shares).sum();
        for html in self.entries.iter_mut().flat_map(|entry| &mut entry.content) {
            let own = spare as f64 * shares(html) as f64 / all_shares as f64;
            html.limit_sanitized(usual_sanitised_bytes(html).saturating_add(own as usize));
        }
        let left_out = LeftOut { numbers: self.left_out, limit: entry_bytes };
        (self.entries, (!left_out.numbers.is_empty()).then_some(left_out))
    }
}

impl Document {
    /// What it takes until it is stored, if sanitising makes no entry much longer.
    pub fn usual_memory(&self) -> usize {
        let entries: usize = self.entries.iter().map(storing_bytes).sum();
        entries + self.details.heap_bytes() + self.tombstones.heap_bytes()
    }
}

fn read_bytes(entry: &ParsedEntry) -> usize {
    entry.heap_bytes() + texts(entry).map(Html::memory).sum::<usize>()
}

fn storing_bytes(entry: &ParsedEntry) -> usize {
    let sanitised = entry.heap_bytes() + texts(entry).map(usual_sanitised_bytes).sum::<usize>();
    ENTRY_BYTES + read_bytes(entry) + sanitised
}

fn texts(entry: &ParsedEntry) -> impl Iterator<Item = &Html> {
    entry.summary.iter().chain(&entry.content)
}

/// Sanitising closes tags, quotes values and makes links absolute.
fn usual_sanitised_bytes(html: &Html) -> usize {
    html.source().len() + html.source().len() / 4
}
