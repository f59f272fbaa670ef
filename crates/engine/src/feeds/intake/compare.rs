//! What a document would change, worked out on a snapshot of the store.

use std::collections::{HashMap, HashSet};

use mannerly_policy::identity::{Listed, Match, identify};
use mannerly_store::entries::EntryId;
use mannerly_store::entries::listings::{self, Listing};
use mannerly_store::entries::marks::{self, FeedHistory, Stamp};
use mannerly_store::feeds::FeedId;
use mannerly_store::{Result, Tx};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    Create,
    /// The post is stored anew. That is an edit if a reader would see the difference.
    Rewrite(EntryId),
    /// A rewrite of an entry from before a move, which the new URL lists for the first time.
    Release(EntryId),
    /// Only the guid, the spelling of the link or the time of the last update differs.
    Relabel(EntryId),
    Keep(EntryId),
}

impl Change {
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

pub(super) struct Comparison {
    /// By index into the document. Repeated entries have none.
    pub changes: Vec<(usize, Change)>,
    /// The entries of the last document, less those that this one has too.
    pub unlisted: Listing,
    pub shares_none: bool,
}

pub(super) fn compare(
    tx: &Tx,
    feed: FeedId,
    stamps: &[Stamp],
    document: &[Listed],
) -> Result<Comparison> {
    let mut listing = listings::get(tx, feed)?;
    let listed: HashMap<_, _> = listing.iter().copied().collect();
    let recall = |index: usize| listed.get(&stamps[index].digest).copied();

    let mut history = FeedHistory::of(tx, feed, listing.iter().map(|&(_, id)| id).collect())?;
    let matches = identify(document, recall, &mut history)?;

    let mut changes = Vec::with_capacity(matches.len());
    for (index, (matched, stamp)) in matches.into_iter().zip(stamps).enumerate() {
        let change = match matched {
            Match::Repeat => continue,
            Match::New => Change::Create,
            Match::Known(id) if recall(index) == Some(id) => Change::Keep(id),
            Match::Known(id) => match marks::state(tx, id)? {
                stored if stored.is_withheld => Change::Release(id),
                stored if stored.digest == stamp.digest => Change::Keep(id),
                stored if stored.revision == stamp.revision => Change::Relabel(id),
                _ => Change::Rewrite(id),
            },
        };
        changes.push((index, change));
    }

    let present: HashSet<_> = changes.iter().filter_map(|(_, change)| change.id()).collect();
    let listed = listing.len();
    listing.retain(|(_, id)| !present.contains(id));
    let shares_none = listed > 0 && !changes.is_empty() && listing.len() == listed;
    Ok(Comparison { changes, unlisted: listing, shares_none })
}
