//! Which entries of a feed are new.
//!
//! An entry is known by its *key*: its guid, else its link, else its title, date and content.
//! Entries that share a key are told apart by link, then title, then content. An entry whose key
//! is unknown may still be a stored one that has left the document, and that it is very like.
//!
//! Each entry costs a bounded number of look-ups, however long the feed's history is.

mod by_key;
mod by_likeness;
mod hashes;
mod matcher;
#[cfg(test)]
mod tests;

pub use hashes::{EntryFields, EntryLookup, IdentityHashes, StableHash, link_hash, without_query};
use matcher::Matcher;
pub use matcher::{DocumentEntry, Match, StoredEntries, StoredEntry};

/// Matches a document's entries with the stored ones, none of those twice.
///
/// `known_id` gives the stored entry that the entry at an index is already known to be, which
/// saves its look-ups.
pub fn identify<H: StoredEntries>(
    document: &[DocumentEntry],
    mut known_id: impl FnMut(usize) -> Option<H::Id>,
    history: &mut H,
) -> Result<Vec<Match<H::Id>>, H::Error> {
    let mut matcher = Matcher::new(document);
    for index in matcher.unmatched() {
        if let Some(id) = known_id(index) {
            matcher.claim(index, id);
        }
    }
    let relinked = by_key::claim(&mut matcher, history)?;
    matcher.drop_copies();
    by_likeness::claim(&mut matcher, history)?;
    // These come last: a publisher who renumbers the guids hands old ones to other entries.
    for (index, id) in relinked {
        matcher.claim(index, id);
    }
    Ok(matcher.matches)
}
