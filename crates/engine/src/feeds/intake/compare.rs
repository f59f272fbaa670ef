//! Which of a document's entries are new or changed, worked out on a snapshot of the store.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use mannerly_policy::identity::{Match, identify};
use mannerly_store::entries::hashes::{self, FeedHistory};
use mannerly_store::entries::listings;
use mannerly_store::feeds::{self, FeedId};
use mannerly_store::{Result, Tx};

use super::changes::{Changes, Coverage, EntryChange};
use super::entry;
use super::parsed::ParsedFeed;

pub(super) fn match_entries(
    tx: &Tx,
    feed: FeedId,
    parsed: Arc<ParsedFeed>,
    coverage: Coverage,
) -> Result<Changes> {
    let feed_version = feeds::get_even_if_merged(tx, feed)?.map(|feed| feed.version);
    let mut listing = listings::get(tx, feed)?;
    let listed: HashMap<_, _> = listing.iter().copied().collect();
    let recall = |index: usize| listed.get(&parsed.entry_hashes[index].digest).copied();

    let mut history = FeedHistory::of(tx, feed, listing.iter().map(|&(_, id)| id).collect())?;
    let matches = identify(&parsed.listed, recall, &mut history)?;

    let mut changes = Vec::with_capacity(matches.len());
    for (index, (matched, hashes)) in matches.into_iter().zip(&parsed.entry_hashes).enumerate() {
        let change = match matched {
            Match::Repeat => continue,
            Match::New => EntryChange::Create,
            Match::Known(id) if recall(index) == Some(id) => EntryChange::Keep(id),
            Match::Known(id) => match hashes::stored_version(tx, id)? {
                stored if stored.is_withheld => EntryChange::Release(id),
                stored if stored.digest == hashes.digest => EntryChange::Keep(id),
                stored if stored.revision == hashes.revision => EntryChange::Relabel(id),
                _ => EntryChange::Rewrite(id),
            },
        };
        changes.push((index, change));
    }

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
