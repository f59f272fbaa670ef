//! What a document changes in its feed, and how that is divided into writes.

use std::collections::VecDeque;
use std::sync::Arc;

use itertools::Itertools;
use mannerly_formats::feed::ParsedEntry;
use mannerly_policy::Time;
use mannerly_store::entries::listings::ListedEntries;
use mannerly_store::entries::{EntryId, Post};
use mannerly_store::feeds::Feed;

use super::entry;
use super::parsed::ParsedFeed;

/// So much of a document is stored in one write, which then takes a tenth of a second at most.
const ROWS_PER_STEP: usize = 400;
/// This much text takes about as long to store as one more entry.
const BYTES_PER_ROW: usize = 8 << 10;

/// How much of its feed a document is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Coverage {
    Whole,
    /// A push may hold only the entries that changed.
    Part,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum EntryChange {
    Create,
    /// The post is stored anew. That is an edit if a reader would see the difference.
    Rewrite(EntryId, ComparedFields),
    /// A rewrite of an entry from before a move, which the new URL lists for the first time.
    Release(EntryId, ComparedFields),
    /// Only labels differ, such as the guid or the time of the last update.
    Relabel(EntryId),
    Keep(EntryId),
}

/// Which fields tell whether a rewrite is an edit. An entry that was stored before its details
/// were kept gets them in silence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ComparedFields {
    All,
    /// Those that were stored.
    Former,
    /// The publisher has changed none of the fields that were stored.
    None,
}

impl EntryChange {
    pub fn id(self) -> Option<EntryId> {
        match self {
            Self::Create => None,
            Self::Rewrite(id, _) | Self::Release(id, _) | Self::Relabel(id) | Self::Keep(id) => {
                Some(id)
            }
        }
    }

    /// Whether it brings somebody an entry, and so has a place in the log.
    pub fn takes_a_position(self) -> bool {
        matches!(self, Self::Create | Self::Release(..))
    }
}

/// What a document changes in its feed.
pub(crate) struct Changes {
    pub parsed: Arc<ParsedFeed>,
    pub coverage: Coverage,
    pub(super) feed_version: Option<u64>,
    /// Each with its index into the document. A post has only its labels until it is sanitised.
    pub(super) entries: VecDeque<(usize, EntryChange, Post)>,
    /// The document's other entries. `None` in every step but the last.
    pub(super) unchanged: Option<ListedEntries>,
    /// The entries that it takes back, each with the time that it gives.
    pub(super) withdrawn: Vec<(EntryId, Option<Time>)>,
    /// It has no entry in common with the last document.
    pub(super) shares_none: bool,
    /// The earliest date among its entries that are stored already, if it has such entries.
    pub known_since: Option<Time>,
    /// The one of those that was stored first.
    pub oldest_known: Option<EntryId>,
}

impl Changes {
    /// Whether the feed's entries have changed since the comparison.
    pub fn is_stale(&self, feed: &Feed) -> bool {
        self.feed_version != Some(feed.version)
    }

    /// Whether it may have skipped entries, and says where they would be.
    pub fn needs_older_pages(&self) -> bool {
        self.shares_none && self.known_since.is_none() && self.parsed.document.older_page.is_some()
    }

    /// The entries that are new, in the order of the document.
    pub fn new_entries(&self) -> impl Iterator<Item = &ParsedEntry> {
        let new = self.entries.iter().filter(|(_, change, _)| *change == EntryChange::Create);
        new.map(|&(index, ..)| index).sorted().map(|index| &self.parsed.document.entries[index])
    }

    /// How much work it is to store them.
    pub fn rows(&self) -> usize {
        self.entries.iter().map(|(_, _, post)| rows(post)).sum::<usize>() + self.withdrawn.len()
    }

    /// At least what they and their document take, once they are sanitised.
    pub(super) fn memory(&self) -> usize {
        let html: usize = self.entries.iter().map(|(_, _, post)| text_bytes(post)).sum();
        self.parsed.document.usual_memory() + html
    }

    /// Takes out the oldest changes for a write of their own, unless one write can store them all.
    pub fn take_step(&mut self) -> Option<Self> {
        let (mut entries, mut withdrawn) = (VecDeque::new(), Vec::new());
        if self.withdrawn.len() >= ROWS_PER_STEP {
            withdrawn.extend(self.withdrawn.drain(..ROWS_PER_STEP));
        } else {
            let mut total = 0;
            let last = self.entries.iter().position(|(_, _, post)| {
                total += rows(post);
                total >= ROWS_PER_STEP
            })?;
            entries.extend(self.entries.drain(..=last));
        }
        Some(Self { parsed: self.parsed.clone(), entries, unchanged: None, withdrawn, ..*self })
    }

    /// A step has stored these entries, and left the feed at this version.
    pub fn step_stored(&mut self, entries: ListedEntries, feed_version: u64) {
        self.unchanged.get_or_insert_default().extend(entries);
        self.feed_version = Some(feed_version);
    }

    /// Fills in the posts that are stored whole, and puts them in the order of their dates.
    pub(super) fn sanitised(mut self) -> Self {
        for (index, change, post) in &mut self.entries {
            if !matches!(change, EntryChange::Relabel(_)) {
                *post = entry::sanitised(&self.parsed.document.entries[*index]);
            }
        }
        self.entries
            .make_contiguous()
            .sort_by_key(|(_, _, post)| post.published.unwrap_or(Time::MAX));
        self
    }
}

fn rows(post: &Post) -> usize {
    1 + text_bytes(post) / BYTES_PER_ROW
}

fn text_bytes(post: &Post) -> usize {
    [&post.summary, &post.content_html].into_iter().flatten().map(String::len).sum()
}
