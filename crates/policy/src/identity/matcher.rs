//! Which of a document's entries are matched so far, and which stored ones are taken.

use std::collections::HashSet;
use std::hash::Hash;

use super::hashes::{EntryLookup, IdentityHashes, StableHash};

/// An entry of a document.
#[derive(Debug, Clone, Copy)]
pub struct DocumentEntry {
    pub identity: IdentityHashes,
    pub has_guid: bool,
    /// A hash of all but the guid. Entries that share one are copies of one story.
    pub story: Option<StableHash>,
}

/// The stored entries of one feed.
pub trait StoredEntries {
    type Id: Copy + Eq + Hash;
    type Error;

    /// At most `limit` entries that fit the lookup.
    fn find(
        &mut self,
        lookup: EntryLookup,
        limit: usize,
    ) -> Result<Vec<StoredEntry<Self::Id>>, Self::Error>;
}

#[derive(Debug, Clone, Copy)]
pub struct StoredEntry<Id> {
    pub id: Id,
    pub identity: IdentityHashes,
    /// The feed's last document had it.
    pub was_listed: bool,
    /// It came from another URL, whose guids may mean other things.
    pub is_foreign: bool,
}

/// What an entry of a document turned out to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Match<Id> {
    New,
    Known(Id),
    /// A copy of another entry of the same document.
    Repeat,
}

pub(super) struct Matcher<'a, Id> {
    pub document: &'a [DocumentEntry],
    pub matches: Vec<Match<Id>>,
    claimed: HashSet<Id>,
}

impl<'a, Id: Copy + Eq + Hash> Matcher<'a, Id> {
    pub fn new(document: &'a [DocumentEntry]) -> Self {
        let mut seen = HashSet::with_capacity(document.len());
        let first_match = |entry: &DocumentEntry| {
            if seen.insert(entry.identity.identity()) { Match::New } else { Match::Repeat }
        };
        Self {
            document,
            matches: document.iter().map(first_match).collect(),
            claimed: HashSet::new(),
        }
    }

    /// The entries that are not matched so far.
    pub fn unmatched(&self) -> Vec<usize> {
        (0..self.matches.len()).filter(|&index| self.is_unmatched(index)).collect()
    }

    pub fn is_unmatched(&self, index: usize) -> bool {
        self.matches[index] == Match::New
    }

    /// The entries that are no repeats.
    pub fn distinct(&self) -> impl Iterator<Item = &IdentityHashes> {
        let entries = self.document.iter().zip(&self.matches);
        entries.filter(|(_, matched)| **matched != Match::Repeat).map(|(entry, _)| &entry.identity)
    }

    pub fn is_free(&self, id: Id) -> bool {
        !self.claimed.contains(&id)
    }

    /// Does nothing if either side is matched already.
    pub fn claim(&mut self, index: usize, id: Id) {
        if self.is_unmatched(index) && self.claimed.insert(id) {
            self.matches[index] = Match::Known(id);
        }
    }

    /// Of a story's copies, the one that is known stands for it, or else the first.
    pub fn drop_copies(&mut self) {
        let unmatched = self.unmatched();
        if unmatched.is_empty() {
            return;
        }
        let entries = self.document.iter().zip(&self.matches);
        let known = entries.filter(|(_, matched)| matches!(matched, Match::Known(_)));
        let mut stories: HashSet<_> = known.filter_map(|(entry, _)| entry.story).collect();
        for index in unmatched {
            if self.document[index].story.is_some_and(|story| !stories.insert(story)) {
                self.matches[index] = Match::Repeat;
            }
        }
    }
}
