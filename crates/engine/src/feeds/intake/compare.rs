//! Which of a document's entries are new or changed, worked out on a snapshot of the store.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use itertools::Itertools;
use mannerly_policy::Time;
use mannerly_policy::identity::{EntryLookup, Match, StableHash, StoredEntries, identify};
use mannerly_store::entries::EntryId;
use mannerly_store::entries::candidates::{Candidates, NoHistory, StoredVersion};
use mannerly_store::entries::hashes::EntryHashes;
use mannerly_store::entries::listings::{self, Baseline};
use mannerly_store::feeds::FeedId;
use mannerly_store::{Result, Store, Tx};

use super::changes::{Changes, ComparedFields, Coverage, EntryChange};
use super::entry;
use super::parsed::ParsedFeed;
use crate::batcher::Batcher;

/// A longer document is read by itself, so that the others do not wait for it.
const ENTRIES_PER_READ: usize = 2000;
/// Entries may share a guid. A tombstone takes back so many of them at most.
const ENTRIES_PER_TOMBSTONE: usize = 10;

/// Documents that come together share their queries. Clones are cheap.
#[derive(Clone)]
pub(crate) struct Comparer {
    store: Store,
    reads: Batcher<Received, Changes>,
}

pub(super) struct Received {
    pub feed: FeedId,
    pub parsed: Arc<ParsedFeed>,
    pub coverage: Coverage,
}

impl Comparer {
    pub fn new(store: Store) -> Self {
        let shared = store.clone();
        let reads = Batcher::new(ENTRIES_PER_READ, move |documents| {
            let store = shared.clone();
            async move { store.read(move |tx| compare_all(tx, documents)).await }
        });
        Self { store, reads }
    }

    pub(super) async fn compare(&self, document: Received) -> Result<Changes> {
        let entries = document.parsed.listed.len();
        if entries < ENTRIES_PER_READ {
            return self.reads.submit(document, 1 + entries).await;
        }
        Self::new(self.store.clone()).reads.submit(document, entries).await
    }
}

/// A document beside what is stored of its feed.
struct Comparison {
    document: Received,
    baseline: Baseline,
    by_digest: HashMap<StableHash, EntryId>,
    /// The entries of the last document.
    listed: HashSet<EntryId>,
}

/// The stored entries that a document speaks of.
struct Identified {
    /// For each of its entries.
    matches: Vec<Match<EntryId>>,
    /// Those that its tombstones name.
    buried: Vec<(EntryId, Option<Time>)>,
}

fn compare_all(tx: &Tx, documents: Vec<Received>) -> Result<Vec<Changes>> {
    let baselines = listings::baselines(tx, documents.iter().map(|document| document.feed))?;
    let comparisons: Vec<_> = documents.into_iter().zip(baselines).map(Comparison::new).collect();
    let mut candidates = Candidates::new(tx);
    let identified: Vec<_> =
        candidates.settle(|stored| comparisons.iter().map(|one| one.identify(stored)).collect())?;
    let pairs = comparisons.into_iter().zip(identified);
    pairs.map(|(comparison, identified)| changes(comparison, identified, &candidates)).collect()
}

impl Comparison {
    fn new((document, baseline): (Received, Baseline)) -> Self {
        let by_digest = baseline.listing.iter().copied().collect();
        let listed = baseline.listing.iter().map(|&(_, id)| id).collect();
        Self { document, baseline, by_digest, listed }
    }

    /// The entry of the last document that has the very same fields.
    fn recall(&self, index: usize) -> Option<EntryId> {
        self.by_digest.get(&self.document.parsed.entry_hashes[index].digest).copied()
    }

    /// After a pushed tombstone, a cached document may go on listing the entry.
    fn is_stale_copy(&self, id: EntryId, stored: StoredVersion, listed: &EntryHashes) -> bool {
        let words = |hashes: &EntryHashes| (hashes.identity.title, hashes.identity.text);
        stored.is_withdrawn && self.listed.contains(&id) && words(&stored.hashes) == words(listed)
    }

    fn identify(&self, stored: &mut Candidates) -> Result<Identified> {
        let Received { feed, parsed, .. } = &self.document;
        let recall = |index| self.recall(index);
        let mut buried = Vec::new();
        if !self.baseline.has_entries {
            let matches = identify(&parsed.listed, recall, &mut NoHistory)?;
            return Ok(Identified { matches, buried });
        }
        let mut history = stored.own(*feed, &self.listed);
        for tombstone in &parsed.document.tombstones {
            let by_guid = EntryLookup::Key(StableHash::of(&tombstone.guid));
            let named = history.find(by_guid, ENTRIES_PER_TOMBSTONE)?;
            buried.extend(named.iter().map(|entry| (entry.id, tombstone.when)));
        }
        Ok(Identified { matches: identify(&parsed.listed, recall, &mut history)?, buried })
    }
}

fn changes(
    comparison: Comparison,
    Identified { matches, buried }: Identified,
    candidates: &Candidates,
) -> Result<Changes> {
    let entry_hashes = &comparison.document.parsed.entry_hashes;
    let mut changes = Vec::with_capacity(matches.len());
    for (index, (matched, hashes)) in matches.into_iter().zip(entry_hashes).enumerate() {
        let change = match matched {
            Match::Repeat => continue,
            Match::New => EntryChange::Create,
            Match::Known(id) if comparison.recall(index) == Some(id) => EntryChange::Keep(id),
            Match::Known(id) => {
                let stored = candidates.version(id)?;
                if comparison.is_stale_copy(id, stored, hashes) {
                    EntryChange::Keep(id)
                } else {
                    change_of_known(id, stored, hashes)
                }
            }
        };
        changes.push((index, change));
    }

    let Received { parsed, coverage, .. } = comparison.document;
    let Baseline { feed_version, mut listing, .. } = comparison.baseline;
    let mut present: HashSet<_> = changes.iter().filter_map(|(_, change)| change.id()).collect();
    let mut withdrawn = Vec::new();
    for (id, when) in
        buried.into_iter().filter(|(id, _)| !present.contains(id)).unique_by(|&(id, _)| id)
    {
        if !candidates.version(id)?.is_withdrawn {
            withdrawn.push((id, when));
        }
    }
    // After a pushed tombstone the entry stays in the listing, so that a stale copy can be told.
    if coverage == Coverage::Whole {
        present.extend(withdrawn.iter().map(|&(id, _)| id));
    }
    let listed = listing.len();
    listing.retain(|(_, id)| !present.contains(id));
    // An empty document says nothing of what the next one may have skipped.
    let is_partial = coverage == Coverage::Part || changes.is_empty();
    let shares_none = !is_partial && listed > 0 && listing.len() == listed;
    let known = changes.iter().filter(|(_, change)| change.id().is_some());
    let known_since =
        known.map(|&(index, _)| parsed.document.entries[index].date().unwrap_or(Time::MIN)).min();
    let oldest_known = changes.iter().filter_map(|(_, change)| change.id()).min();
    let mut unchanged = if is_partial { listing } else { Vec::new() };
    let mut entries = VecDeque::new();
    // Feeds list their newest entry first, and the cursor should meet it last.
    for (index, change) in changes.into_iter().rev() {
        match change {
            EntryChange::Keep(id) => unchanged.push((parsed.entry_hashes[index].digest, id)),
            _ => entries.push_back((index, change, entry::labels(&parsed.document.entries[index]))),
        }
    }
    let unchanged = Some(unchanged);
    Ok(Changes {
        parsed,
        coverage,
        feed_version,
        entries,
        unchanged,
        withdrawn,
        shares_none,
        known_since,
        oldest_known,
    })
}

fn change_of_known(id: EntryId, stored: StoredVersion, listed: &EntryHashes) -> EntryChange {
    let EntryHashes { revision, details, digest, .. } = stored.hashes;
    let compared = match details {
        Some(_) => ComparedFields::All,
        None if revision == listed.revision => ComparedFields::None,
        None => ComparedFields::Former,
    };
    if stored.is_withheld {
        EntryChange::Release(id, compared)
    } else if stored.is_withdrawn || revision != listed.revision || details != listed.details {
        EntryChange::Rewrite(id, compared)
    } else if digest != listed.digest {
        EntryChange::Relabel(id)
    } else {
        EntryChange::Keep(id)
    }
}
