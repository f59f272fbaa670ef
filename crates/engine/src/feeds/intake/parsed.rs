//! A document that has been read.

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
        document: Document,
        fetched_at: Option<Time>,
        body: Bytes,
        reserved: Reservation,
    ) -> Self {
        let pairs = document.entries.iter().map(|one| entry::hashes(one, fetched_at));
        let (entry_hashes, listed) = pairs.unzip();
        Self { document, entry_hashes, listed, _body: body, reserved }
    }

    /// A hash for each post, which no token in a URL changes.
    pub fn post_hashes(&self) -> impl Iterator<Item = StableHash> {
        self.entry_hashes.iter().map(|EntryHashes { identity, .. }| {
            let content = identity.text.into_iter().chain(identity.file);
            content.fold(identity.link.and_hash(identity.title), StableHash::and_hash)
        })
    }
}
