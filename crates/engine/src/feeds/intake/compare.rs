//! What a document would change, worked out on a snapshot of the store.

use std::collections::{HashMap, HashSet};

use mannerly_policy::identity::{Match, identify};
use mannerly_store::entries::EntryId;
use mannerly_store::entries::listings::{self, Listing};
use mannerly_store::entries::marks::{self, FeedHistory, Stamp};
use mannerly_store::feeds::Feed;
use mannerly_store::{Result, Tx};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    Create,
    Edit(EntryId),
    /// Only the guid, the spelling of the link or the time of the last update differs.
    Relabel(EntryId),
    Keep(EntryId),
}

impl Change {
    pub fn id(self) -> Option<EntryId> {
        match self {
            Self::Create => None,
            Self::Edit(id) | Self::Relabel(id) | Self::Keep(id) => Some(id),
        }
    }
}

pub(super) struct Comparison {
    /// By index into the document. Repeated entries have none.
    pub changes: Vec<(usize, Change)>,
    /// The entries of the last document, less those that this one has too.
    pub unlisted: Listing,
    pub shares_none: bool,
}

pub(super) fn compare(tx: &Tx, feed: &Feed, stamps: &[Stamp]) -> Result<Comparison> {
    let mut listing = listings::get(tx, feed.id)?;
    let listed: HashMap<_, _> = listing.iter().copied().collect();
    let recall = |index: usize| listed.get(&stamps[index].digest).copied();

    let document: Vec<_> = stamps.iter().map(|stamp| stamp.marks).collect();
    let matches = identify(&document, recall, &mut FeedHistory::of(tx, feed.id)?)?;

    let mut changes = Vec::with_capacity(matches.len());
    for (index, (matched, stamp)) in matches.into_iter().zip(stamps).enumerate() {
        let change = match matched {
            Match::Repeat => continue,
            Match::New => Change::Create,
            Match::Known(id) if recall(index) == Some(id) => Change::Keep(id),
            Match::Known(id) => match marks::state(tx, id)? {
                (_, digest) if digest == stamp.digest => Change::Keep(id),
                (revision, _) if revision == stamp.revision => Change::Relabel(id),
                _ => Change::Edit(id),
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
