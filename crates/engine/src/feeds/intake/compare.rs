//! Which of a document's entries are new or changed, worked out on a snapshot of the store.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use mannerly_policy::identity::{Match, StableHash, identify};
use mannerly_store::entries::EntryId;
use mannerly_store::entries::candidates::{Candidates, NoHistory};
use mannerly_store::entries::listings::{self, Baseline};
use mannerly_store::feeds::FeedId;
use mannerly_store::{Result, Store, Tx};

use super::changes::{Changes, Coverage, EntryChange};
use super::entry;
use super::parsed::ParsedFeed;
use crate::batcher::Batcher;

/// A longer document is read by itself, so that the others do not wait for it.
const ENTRIES_PER_READ: usize = 2000;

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
}

fn compare_all(tx: &Tx, documents: Vec<Received>) -> Result<Vec<Changes>> {
    let baselines = listings::baselines(tx, documents.iter().map(|document| document.feed))?;
    let comparisons: Vec<_> = documents.into_iter().zip(baselines).map(Comparison::new).collect();
    let mut candidates = Candidates::new(tx);
    let matches: Vec<_> =
        candidates.settle(|stored| comparisons.iter().map(|one| one.identify(stored)).collect())?;
    let matched = comparisons.into_iter().zip(matches);
    matched.map(|(comparison, matches)| changes(comparison, matches, &candidates)).collect()
}

impl Comparison {
    fn new((document, baseline): (Received, Baseline)) -> Self {
        let by_digest = baseline.listing.iter().copied().collect();
        Self { document, baseline, by_digest }
    }

    /// The entry of the last document that has the very same fields.
    fn recall(&self, index: usize) -> Option<EntryId> {
        self.by_digest.get(&self.document.parsed.entry_hashes[index].digest).copied()
    }

    fn identify(&self, stored: &mut Candidates) -> Result<Vec<Match<EntryId>>> {
        let (entries, recall) = (&self.document.parsed.listed, |index| self.recall(index));
        if !self.baseline.has_entries {
            return identify(entries, recall, &mut NoHistory);
        }
        let listed = self.baseline.listing.iter().map(|&(_, id)| id).collect();
        identify(entries, recall, &mut stored.own(self.document.feed, &listed))
    }
}

fn changes(
    comparison: Comparison,
    matches: Vec<Match<EntryId>>,
    candidates: &Candidates,
) -> Result<Changes> {
    let entry_hashes = &comparison.document.parsed.entry_hashes;
    let mut changes = Vec::with_capacity(matches.len());
    for (index, (matched, hashes)) in matches.into_iter().zip(entry_hashes).enumerate() {
        let change = match matched {
            Match::Repeat => continue,
            Match::New => EntryChange::Create,
            Match::Known(id) if comparison.recall(index) == Some(id) => EntryChange::Keep(id),
            Match::Known(id) => match candidates.version(id)? {
                stored if stored.is_withheld => EntryChange::Release(id),
                stored if stored.hashes.digest == hashes.digest => EntryChange::Keep(id),
                stored if stored.hashes.revision == hashes.revision => EntryChange::Relabel(id),
                _ => EntryChange::Rewrite(id),
            },
        };
        changes.push((index, change));
    }

    let Received { parsed, coverage, .. } = comparison.document;
    let Baseline { feed_version, mut listing, .. } = comparison.baseline;
    let present: HashSet<_> = changes.iter().filter_map(|(_, change)| change.id()).collect();
    let listed = listing.len();
    listing.retain(|(_, id)| !present.contains(id));
    // An empty document says nothing of what the next one may have skipped.
    let is_partial = coverage == Coverage::Part || changes.is_empty();
    let shares_none = !is_partial && listed > 0 && listing.len() == listed;
    let mut unchanged = if is_partial { listing } else { Vec::new() };
    let mut entries = VecDeque::new();
    // Feeds list their newest entry first, and the cursor should meet it last.
    for (index, change) in changes.into_iter().rev() {
        match change {
            EntryChange::Keep(id) => unchanged.push((parsed.entry_hashes[index].digest, id)),
            _ => entries.push_back((index, change, entry::labels(&parsed.document.entries[index]))),
        }
    }
    Ok(Changes { parsed, coverage, feed_version, entries, unchanged: Some(unchanged), shares_none })
}
