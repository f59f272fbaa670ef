//! Finding which of a feed's posts its readers have had from an earlier feed.

use mannerly_policy::identity::{DocumentEntry, IdentityHashes, Match, identify};
use mannerly_store::entries::duplicates::{self, DuplicatePair};
use mannerly_store::entries::hashes::{self, FeedHistory};
use mannerly_store::entries::{EntryId, LogPosition};
use mannerly_store::feeds::{self, Feed, FeedAccess, FeedAtUrl, FeedId, Predecessor};
use mannerly_store::{Result, Tx};

/// Each new entry is looked up in so many earlier feeds at most: the last to have arrived.
const MOST_PREDECESSORS: usize = 64;

/// The feeds that were once read at a URL, and those before them.
pub(crate) fn predecessors_at(
    tx: &Tx,
    at_url: &[FeedAtUrl],
    access: &FeedAccess,
) -> Result<Vec<Predecessor>> {
    let mut found = Vec::new();
    for one in at_url.iter().rev().filter(|one| one.was_read && one.access == *access) {
        let Some(until) = one.left_at else { continue };
        let earlier = feeds::get_even_if_merged(tx, one.feed)?.map(|feed| feed.predecessors);
        found.extend(earlier.into_iter().flatten().filter(|one| one.until < until));
        found.push(Predecessor { feed: one.feed, until });
    }
    Ok(found)
}

/// Gives a feed more predecessors, and pairs their entries with those that it has. Returns the
/// pairs, each with the feed of its earlier entry.
pub(crate) fn add_predecessors(
    tx: &Tx,
    feed: &mut Feed,
    predecessors: Vec<Predecessor>,
    at: LogPosition,
) -> Result<Vec<(FeedId, DuplicatePair)>> {
    let mut found = Vec::new();
    for predecessor in predecessors {
        let covers_it = |known: &Predecessor| {
            known.feed == predecessor.feed && known.until >= predecessor.until
        };
        if predecessor.feed == feed.id || feed.predecessors.iter().any(covers_it) {
            continue;
        }
        feed.predecessors.retain(|known| known.feed != predecessor.feed);
        feed.predecessors.push(predecessor);
        if !feed.facts.fetched {
            continue;
        }
        let earlier = hashes::of_predecessor(tx, predecessor)?;
        let history = FeedHistory::foreign(tx, feed.id, at);
        for (earlier, later) in pair(tx, &earlier, history, predecessor, feed)? {
            let pair = DuplicatePair { earlier, later };
            duplicates::insert(tx, pair, feed.id, predecessor, at)?;
            found.push((predecessor.feed, pair));
        }
    }
    feed.predecessors.drain(..feed.predecessors.len().saturating_sub(MOST_PREDECESSORS));
    Ok(found)
}

/// A feed may list a post later than its predecessor did.
pub(crate) fn pair_new_entries(
    tx: &Tx,
    feed: &Feed,
    new: &[(EntryId, IdentityHashes)],
) -> Result<()> {
    for &predecessor in &feed.predecessors {
        let history = FeedHistory::foreign(tx, predecessor.feed, LogPosition(i64::MAX));
        for (later, earlier) in pair(tx, new, history, predecessor, feed)? {
            let pair = DuplicatePair { earlier, later };
            duplicates::insert(tx, pair, feed.id, predecessor, LogPosition(later.0))?;
        }
    }
    Ok(())
}

/// Each of `entries` that the history has too, with its id there.
///
/// A merge brings no other version of a post. A URL that is added again does: what its readers
/// have may be a teaser.
fn pair(
    tx: &Tx,
    entries: &[(EntryId, IdentityHashes)],
    mut history: FeedHistory,
    predecessor: Predecessor,
    feed: &Feed,
) -> Result<Vec<(EntryId, EntryId)>> {
    let mut pairs = Vec::new();
    if entries.is_empty() {
        return Ok(pairs);
    }
    let is_merge = feeds::get(tx, predecessor.feed)?.is_some_and(|now| now.id == feed.id);
    let listed = |&(_, identity): &(_, IdentityHashes)| DocumentEntry {
        identity,
        has_guid: false,
        story: None,
    };
    let document: Vec<_> = entries.iter().map(listed).collect();
    for ((id, own), matched) in entries.iter().zip(identify(&document, |_| None, &mut history)?) {
        if let Match::Known(other) = matched
            && (is_merge || own.has_content_of(&hashes::get(tx, other)?))
        {
            pairs.push((*id, other));
        }
    }
    Ok(pairs)
}
