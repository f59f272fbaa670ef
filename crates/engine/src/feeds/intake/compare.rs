//! What a document would change, worked out on a snapshot of the store.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bytes::Bytes;
use mannerly_formats::feed::Document;
use mannerly_policy::Time;
use mannerly_policy::identity::{DocumentEntry, Match, StableHash, identify};
use mannerly_store::entries::hashes::{self, EntryHashes, FeedHistory};
use mannerly_store::entries::listings::{self, ListedEntries};
use mannerly_store::entries::{EntryId, Post};
use mannerly_store::feeds::{self, Feed, FeedId};
use mannerly_store::{Result, Tx};
use tokio::sync::OwnedSemaphorePermit;

use super::entry;

/// A document, with the hashes of its entries.
pub(crate) struct ParsedFeed {
    pub document: Document,
    pub(super) entry_hashes: Vec<EntryHashes>,
    listed: Vec<DocumentEntry>,
    /// It counts against the budget of buffered bytes, so fetching cannot outrun storing.
    _body: Bytes,
    _slot: Option<OwnedSemaphorePermit>,
}

impl ParsedFeed {
    pub(super) fn new(
        document: Document,
        fetched_at: Option<Time>,
        body: Bytes,
        slot: Option<OwnedSemaphorePermit>,
    ) -> Self {
        let pairs = document.entries.iter().map(|one| entry::hashes(one, fetched_at));
        let (entry_hashes, listed) = pairs.unzip();
        Self { document, entry_hashes, listed, _body: body, _slot: slot }
    }

    /// A hash for each post, which no token in a URL changes.
    pub fn post_hashes(&self) -> impl Iterator<Item = StableHash> {
        self.entry_hashes.iter().map(|EntryHashes { identity, .. }| {
            let content = identity.text.into_iter().chain(identity.file);
            content.fold(identity.link.and_hash(identity.title), StableHash::and_hash)
        })
    }
}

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
    Rewrite(EntryId),
    /// A rewrite of an entry from before a move, which the new URL lists for the first time.
    Release(EntryId),
    /// Only the guid, the spelling of the link or the time of the last update differs.
    Relabel(EntryId),
    Keep(EntryId),
}

impl EntryChange {
    pub fn id(self) -> Option<EntryId> {
        match self {
            Self::Create => None,
            Self::Rewrite(id) | Self::Release(id) | Self::Relabel(id) | Self::Keep(id) => Some(id),
        }
    }

    /// Whether it brings somebody an entry, and so has a place in the log.
    pub fn takes_a_position(self) -> bool {
        matches!(self, Self::Create | Self::Release(_))
    }
}

/// What a document changes in its feed.
pub(crate) struct Changes {
    pub parsed: Arc<ParsedFeed>,
    pub coverage: Coverage,
    feed_version: Option<u64>,
    /// Each with its index into the document. A post has only its labels until it is sanitised.
    pub(super) entries: Vec<(usize, EntryChange, Post)>,
    pub(super) unchanged: ListedEntries,
    /// It has no entry in common with the last document.
    pub(super) shares_none: bool,
}

impl Changes {
    /// Whether the feed's entries have changed since the comparison.
    pub fn is_stale(&self, feed: &Feed) -> bool {
        self.feed_version != Some(feed.version)
    }

    /// Fills in the posts that are stored whole, and puts them in the order of their dates.
    pub(super) fn sanitised(mut self) -> Self {
        for (index, change, post) in &mut self.entries {
            if !matches!(change, EntryChange::Relabel(_)) {
                *post = entry::sanitised(&self.parsed.document.entries[*index]);
            }
        }
        self.entries.sort_by_key(|(_, _, post)| post.published.unwrap_or(Time::MAX));
        self
    }
}

pub(super) fn match_entries(
    tx: &Tx,
    feed: FeedId,
    parsed: Arc<ParsedFeed>,
    coverage: Coverage,
) -> Result<Changes> {
    let feed_version = feeds::get_even_if_merged(tx, feed)?.map(|feed| feed.version);
    let mut listing = listings::get(tx, feed)?;
    let listed: HashMap<_, _> = listing.iter().copied().collect();
    let recall = |index: usize| listed.get(&parsed.entry_hashes[index].digest).copied();

    let mut history = FeedHistory::of(tx, feed, listing.iter().map(|&(_, id)| id).collect())?;
    let matches = identify(&parsed.listed, recall, &mut history)?;

    let mut changes = Vec::with_capacity(matches.len());
    for (index, (matched, hashes)) in matches.into_iter().zip(&parsed.entry_hashes).enumerate() {
        let change = match matched {
            Match::Repeat => continue,
            Match::New => EntryChange::Create,
            Match::Known(id) if recall(index) == Some(id) => EntryChange::Keep(id),
            Match::Known(id) => match hashes::stored_version(tx, id)? {
                stored if stored.is_withheld => EntryChange::Release(id),
                stored if stored.digest == hashes.digest => EntryChange::Keep(id),
                stored if stored.revision == hashes.revision => EntryChange::Relabel(id),
                _ => EntryChange::Rewrite(id),
            },
        };
        changes.push((index, change));
    }

    let present: HashSet<_> = changes.iter().filter_map(|(_, change)| change.id()).collect();
    let listed = listing.len();
    listing.retain(|(_, id)| !present.contains(id));
    // An empty document says nothing of what the next one may have skipped.
    let is_partial = coverage == Coverage::Part || changes.is_empty();
    let shares_none = !is_partial && listed > 0 && listing.len() == listed;
    let mut unchanged = if is_partial { listing } else { Vec::new() };
    let mut entries = Vec::new();
    // Feeds list their newest entry first, and the cursor should meet it last.
    for (index, change) in changes.into_iter().rev() {
        match change {
            EntryChange::Keep(id) => unchanged.push((parsed.entry_hashes[index].digest, id)),
            _ => entries.push((index, change, entry::labels(&parsed.document.entries[index]))),
        }
    }
    Ok(Changes { parsed, coverage, feed_version, entries, unchanged, shares_none })
}
