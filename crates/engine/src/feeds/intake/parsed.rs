//! A document that has been read.

use std::collections::HashMap;

use bytes::Bytes;
use mannerly_formats::feed::Document;
use mannerly_policy::Time;
use mannerly_policy::identity::{DocumentEntry, StableHash};
use mannerly_store::entries::hashes::EntryHashes;

use super::entry;
use super::memory::Reservation;

/// A document, with the hashes of its entries.
pub(crate) struct ParsedFeed {
    pub document: Document,
    pub(super) entry_hashes: Vec<EntryHashes>,
    pub(super) listed: Vec<DocumentEntry>,
    /// It counts against the budget of buffered bytes, so fetching cannot outrun storing.
    _body: Bytes,
    pub(super) reserved: Reservation,
}

impl ParsedFeed {
    pub(super) fn new(
        mut document: Document,
        fetched_at: Option<Time>,
        body: Bytes,
        reserved: Reservation,
    ) -> Self {
        drop_withdrawn(&mut document);
        let pairs = document.entries.iter().map(|one| entry::hashes(one, fetched_at));
        let (entry_hashes, listed) = pairs.unzip();
        Self { document, entry_hashes, listed, _body: body, reserved }
    }

    pub fn is_empty(&self) -> bool {
        self.document.entries.is_empty() && self.document.tombstones.is_empty()
    }

    /// A hash for each post, which no token in a URL changes.
    pub fn post_hashes(&self) -> impl Iterator<Item = StableHash> {
        self.entry_hashes.iter().map(|EntryHashes { identity, .. }| {
            let content = identity.text.into_iter().chain(identity.file);
            content.fold(identity.link.and_hash(identity.title), StableHash::and_hash)
        })
    }
}

/// Of an entry and a tombstone with the same id, the later one counts
/// (<https://www.rfc-editor.org/rfc/rfc6721#section-3>).
fn drop_withdrawn(Document { entries, tombstones, .. }: &mut Document) {
    let mut withdrawn = HashMap::new();
    for tombstone in &*tombstones {
        let latest = withdrawn.entry(&tombstone.guid).or_insert(Time::MIN);
        *latest = tombstone.when.unwrap_or(Time::MAX).max(*latest);
    }
    entries.retain(|entry| match entry.guid.as_ref().and_then(|guid| withdrawn.get(guid)) {
        Some(&when) => entry.updated.or(entry.published).is_some_and(|updated| updated > when),
        None => true,
    });
}
