//! Storing what documents have changed, in the same few statements for any number of them.
//!
//! The feeds' own rows come first, with [`count`]. Then [`store`] takes positions in the log, after
//! which other writes may be waiting.

use std::collections::BTreeSet;

use mannerly_policy::Time;
use mannerly_policy::schedule::post_time;
use mannerly_store::entries::hashes::HashWrites;
use mannerly_store::entries::listings::{self, ListedEntries};
use mannerly_store::entries::{self, EntryId, EntryWrites, LogPosition, withheld};
use mannerly_store::events::{self, EventKind, StoredEvent};
use mannerly_store::feeds::{Feed, FeedId};
use mannerly_store::{Result, articles};

use super::changes::{Changes, EntryChange};
use super::revisions::Revisions;
use crate::feeds::FeedTransaction;
use crate::feeds::predecessors::{self, HashedEntries};

/// What a document brought.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Applied {
    pub first_fetch: bool,
    pub created: u32,
    /// Edited or withdrawn.
    pub revised: u32,
    pub possible_gap: bool,
    /// When the oldest of the new entries was posted.
    pub oldest_new: Option<Time>,
}

/// Adds the changes to the feed's facts, and to `applied`. They must not be stale.
pub(crate) fn count(
    tx: &FeedTransaction,
    feed: &mut Feed,
    changes: &Changes,
    revisions: &Revisions,
    applied: &mut Applied,
) {
    applied.first_fetch = !feed.facts.fetched;
    applied.possible_gap |= changes.shares_none;
    let revised = revisions.count_in(feed.id);
    if !changes.entries.is_empty() || (!changes.withdrawn.is_empty() && revised > 0) {
        feed.version += 1;
        applied.revised += revised;
    }
    for (_, change, post) in &changes.entries {
        if *change != EntryChange::Create {
            continue;
        }
        applied.created += 1;
        if let Some(posted) = post_time(post.published, applied.first_fetch, tx.now) {
            feed.facts.posts.add(posted, tx.rules(), tx.now);
            applied.oldest_new =
                Some(applied.oldest_new.map_or(posted, |oldest| oldest.min(posted)));
        }
    }
}

/// One feed's part of a write.
pub(crate) struct CountedChanges<'a> {
    pub feed: &'a Feed,
    pub changes: &'a Changes,
    pub first_fetch: bool,
}

/// Stores the entries with their events. Returns those of each document, with the ids that they got.
pub(crate) fn store(
    tx: &FeedTransaction,
    documents: &[CountedChanges],
    revisions: &Revisions,
) -> Result<Vec<ListedEntries>> {
    revisions.store(tx)?;
    let all_changes = documents.iter().flat_map(|document| &document.changes.entries);
    let arrivals = all_changes.filter(|(_, change, _)| change.takes_a_position()).count();
    let mut rows = EntryRows::default();
    if arrivals > 0 {
        rows.next_position = entries::reserve(tx, arrivals)?;
    }
    let mut stored = Vec::new();
    let mut listings = Vec::new();
    for document in documents {
        let listed = rows.add(tx, document);
        if let Some(unchanged) = &document.changes.unchanged {
            listings.push((document.feed.id, [&unchanged[..], &listed].concat()));
        }
        stored.push(listed);
    }
    predecessors::pair_new_entries(tx, &rows.created)?;
    withheld::release_all(tx, &rows.released)?;
    for feed in rows.releasing_feeds {
        withheld::forget_unawaited(tx, feed)?;
    }
    rows.hashes.write(tx)?;
    rows.entries.write(tx)?;
    queue_articles(tx, documents, &rows.created)?;
    listings::set_all(tx, &listings)?;
    events::append_all(tx, &rows.events)?;
    Ok(stored)
}

/// Of a first fetch only the newest entries get their full text, which its last step can tell.
fn queue_articles(
    tx: &FeedTransaction,
    documents: &[CountedChanges],
    created: &[(&Feed, HashedEntries)],
) -> Result<()> {
    let (mut first_fetches, mut new_entries) = (Vec::new(), Vec::new());
    for (document, (feed, created)) in documents.iter().zip(created) {
        if !document.first_fetch {
            new_entries.extend(created.iter().map(|&(entry, _)| (entry, feed.id)));
        } else if document.changes.unchanged.is_some() {
            first_fetches.push(feed.id);
        }
    }
    articles::queue(tx, &new_entries)?;
    articles::queue_latest(tx, first_fetches)
}

#[derive(Default)]
struct EntryRows<'a> {
    next_position: LogPosition,
    hashes: HashWrites,
    entries: EntryWrites,
    events: Vec<StoredEvent>,
    created: Vec<(&'a Feed, HashedEntries)>,
    released: Vec<(EntryId, LogPosition)>,
    releasing_feeds: BTreeSet<FeedId>,
}

impl<'a> EntryRows<'a> {
    fn add(
        &mut self,
        tx: &FeedTransaction,
        &CountedChanges { feed, changes, first_fetch }: &CountedChanges<'a>,
    ) -> ListedEntries {
        let (mut listed, mut created) = (Vec::new(), Vec::new());
        for (index, change, post) in &changes.entries {
            let hashes = &changes.parsed.entry_hashes[*index];
            let id = change.id().unwrap_or(EntryId(self.next_position.0));
            match change {
                EntryChange::Create => {
                    let posted = post_time(post.published, first_fetch, tx.now);
                    self.hashes.insert(id, feed.id, hashes, posted);
                    self.entries.insert(id, feed.id, post, tx.now);
                    let event = StoredEvent::new(EventKind::EntryCreated, id.0, tx.now);
                    self.events.push(StoredEvent { backfill: first_fetch, ..event });
                    created.push((id, hashes.identity));
                }
                EntryChange::Relabel(_) => {
                    self.hashes.update(id, hashes);
                    self.entries.relabel(id, post);
                }
                EntryChange::Rewrite(..) | EntryChange::Release(..) => {
                    self.hashes.update(id, hashes);
                    self.entries.replace(id, post);
                }
                EntryChange::Keep(_) => {}
            }
            if matches!(change, EntryChange::Release(..)) {
                self.released.push((id, self.next_position));
                self.releasing_feeds.insert(feed.id);
            }
            if change.takes_a_position() {
                self.next_position.0 += 1;
            }
            listed.push((hashes.digest, id));
        }
        self.created.push((feed, created));
        listed
    }
}
