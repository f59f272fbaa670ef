//! Finding which of a feed's posts its readers have had from an earlier feed.

use std::collections::HashMap;

use mannerly_policy::identity::{DocumentEntry, IdentityHashes, Match, identify};
use mannerly_store::entries::candidates::Candidates;
use mannerly_store::entries::duplicates::{self, DuplicatePair};
use mannerly_store::entries::{EntryId, LogPosition, hashes, withdrawals};
use mannerly_store::feeds::{self, Feed, FeedAccess, FeedAtUrl, FeedId, Predecessor};
use mannerly_store::{Result, Tx};

/// Each new entry is looked up in so many earlier feeds at most: the last to have arrived.
const MOST_PREDECESSORS: usize = 64;

pub(crate) type HashedEntries = Vec<(EntryId, IdentityHashes)>;

/// The feeds that were once read at a URL.
pub(crate) fn formerly_at(
    at_url: &[FeedAtUrl],
    access: &FeedAccess,
) -> impl Iterator<Item = Predecessor> {
    let read = at_url.iter().rev().filter(move |one| one.was_read && one.access == *access);
    read.filter_map(|one| Some(Predecessor { feed: one.feed, until: one.left_at? }))
}

/// Each of the `former` feeds, after its own predecessors, which are found in `feeds`.
pub(crate) fn with_ancestors(
    former: impl IntoIterator<Item = Predecessor>,
    feeds: &HashMap<FeedId, Feed>,
) -> Vec<Predecessor> {
    let mut found = Vec::new();
    for one in former {
        let earlier = feeds.get(&one.feed).into_iter().flat_map(|feed| &feed.predecessors);
        found.extend(earlier.filter(|earlier| earlier.until < one.until));
        found.push(one);
    }
    found
}

/// Gives a feed more predecessors, and returns those that are new to it. If it has entries, that
/// is for [`Succession`] to do.
pub(crate) fn adopt(feed: &mut Feed, mut predecessors: Vec<Predecessor>) -> Vec<Predecessor> {
    predecessors.retain(|&predecessor| {
        let covers_it = |known: &Predecessor| {
            known.feed == predecessor.feed && known.until >= predecessor.until
        };
        if predecessor.feed == feed.id || feed.predecessors.iter().any(covers_it) {
            return false;
        }
        feed.predecessors.retain(|known| known.feed != predecessor.feed);
        feed.predecessors.push(predecessor);
        true
    });
    feed.predecessors.drain(..feed.predecessors.len().saturating_sub(MOST_PREDECESSORS));
    predecessors
}

/// The posts that a feed shares with its new predecessors. They are found before the write takes
/// its position in the log, so that no other write waits for that.
pub(crate) struct Succession(Vec<SharedPost>);

impl Succession {
    /// A predecessor whose time ends with this write has [`LogPosition::END`] for now.
    pub fn begin(tx: &Tx, feed: &mut Feed, predecessors: Vec<Predecessor>) -> Result<Self> {
        let adopted = adopt(feed, predecessors);
        if !feed.may_have_entries() {
            return Ok(Self(Vec::new()));
        }
        let earlier = hashes::of_predecessors(tx, &adopted)?;
        let searches: Vec<_> = earlier.iter().map(|entries| (entries, feed.id)).collect();
        let mut shared = Vec::new();
        for (predecessor, found) in adopted.into_iter().zip(search(tx, &searches)?) {
            for (earlier, later, is_same_version) in found {
                let paired_at = LogPosition::END;
                let pair = DuplicatePair { earlier, later, predecessor, feed: feed.id, paired_at };
                shared.push(SharedPost { pair, is_same_version });
            }
        }
        Ok(Self(shared))
    }

    /// Stores the pairs, and returns them. The feed must be saved afterwards.
    pub fn end(mut self, tx: &Tx, feed: &mut Feed, at: LogPosition) -> Result<Vec<DuplicatePair>> {
        for predecessor in &mut feed.predecessors {
            predecessor.until = predecessor.until.min(at);
        }
        for SharedPost { pair, .. } in &mut self.0 {
            pair.predecessor.until = pair.predecessor.until.min(at);
            pair.paired_at = at;
        }
        store(tx, self.0)
    }
}

/// A feed may list a post later than its predecessor did. This takes the same few statements for
/// any number of feeds.
pub(crate) fn pair_new_entries(tx: &Tx, feeds: &[(&Feed, HashedEntries)]) -> Result<()> {
    let (mut successions, mut searches) = (Vec::new(), Vec::new());
    for (feed, new) in feeds {
        for &predecessor in &feed.predecessors {
            successions.push((predecessor, feed.id));
            searches.push((new, predecessor.feed));
        }
    }
    let mut shared = Vec::new();
    for ((predecessor, feed), found) in successions.into_iter().zip(search(tx, &searches)?) {
        for (later, earlier, is_same_version) in found {
            let paired_at = LogPosition(later.0);
            let pair = DuplicatePair { earlier, later, predecessor, feed, paired_at };
            shared.push(SharedPost { pair, is_same_version });
        }
    }
    store(tx, shared).map(drop)
}

struct SharedPost {
    pair: DuplicatePair,
    is_same_version: bool,
}

/// The entry that was looked for, the one that was found, and whether they have the same content.
type Counterpart = (EntryId, EntryId, bool);

/// Looks for each list of entries in its feed.
fn search(tx: &Tx, searches: &[(&HashedEntries, FeedId)]) -> Result<Vec<Vec<Counterpart>>> {
    Candidates::new(tx).settle(|candidates| {
        searches.iter().map(|&(entries, feed)| counterparts(candidates, entries, feed)).collect()
    })
}

fn counterparts(
    candidates: &mut Candidates,
    entries: &HashedEntries,
    feed: FeedId,
) -> Result<Vec<Counterpart>> {
    let listed = |&(_, identity): &(_, IdentityHashes)| DocumentEntry {
        identity,
        has_guid: false,
        story: None,
    };
    let document: Vec<_> = entries.iter().map(listed).collect();
    let matches = identify(&document, |_| None, &mut candidates.foreign(feed))?;
    let mut found = Vec::new();
    for ((id, own), matched) in entries.iter().zip(matches) {
        if let Match::Known(other) = matched {
            let theirs = candidates.version(other)?.hashes.identity;
            found.push((*id, other, own.has_content_of(&theirs)));
        }
    }
    Ok(found)
}

/// A merge brings no other version of a post. A URL that is added again does: what its readers
/// have may be a teaser.
fn store(tx: &Tx, mut shared: Vec<SharedPost>) -> Result<Vec<DuplicatePair>> {
    // Readers have dropped those, and so lack the post.
    let withdrawn = withdrawals::among(tx, shared.iter().map(|post| post.pair.earlier))?;
    shared.retain(|post| !withdrawn.contains(&post.pair.earlier));
    let differing = shared.iter().filter(|post| !post.is_same_version);
    let merges = feeds::successors(tx, differing.map(|post| post.pair.predecessor.feed))?;
    let is_duplicate = |SharedPost { pair, is_same_version }: &SharedPost| {
        *is_same_version || merges.contains(&(pair.predecessor.feed, pair.feed))
    };
    let pairs: Vec<_> = shared.into_iter().filter(is_duplicate).map(|post| post.pair).collect();
    duplicates::insert_all(tx, &pairs)?;
    Ok(pairs)
}
