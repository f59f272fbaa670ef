//! The write that stores what a document has changed.

use mannerly_policy::Time;
use mannerly_policy::identity::{IdentityHashes, link_hash, without_query};
use mannerly_policy::schedule::post_time;
use mannerly_store::Result;
use mannerly_store::entries::hashes::{self, EntryHashes};
use mannerly_store::entries::{self, EntryId, Post, listings, withheld};
use mannerly_store::events::{self, EventKind, StoredEvent};
use mannerly_store::feeds::Feed;

use super::compare::{Changes, EntryChange};
use crate::feeds::{FeedTransaction, predecessors};

/// What a document brought.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Applied {
    pub first_fetch: bool,
    pub created: u32,
    pub edited: u32,
    pub possible_gap: bool,
    /// When the oldest of the new entries was posted.
    pub oldest_new: Option<Time>,
}

/// The changes must not be stale, and the feed must be saved afterwards.
pub(crate) fn apply(tx: &FeedTransaction, feed: &mut Feed, changes: Changes) -> Result<Applied> {
    let Changes { parsed, entries: changes, unchanged: mut listing, shares_none, .. } = changes;
    let first_fetch = !feed.facts.fetched;
    let mut applied = Applied { first_fetch, possible_gap: shares_none, ..Applied::default() };
    if !changes.is_empty() {
        feed.version += 1;
    }

    let arrivals = changes.iter().filter(|(_, change, _)| change.takes_a_position()).count();
    let mut position =
        if arrivals > 0 { entries::reserve(tx, arrivals)? } else { Default::default() };
    let mut created = Vec::<(EntryId, IdentityHashes)>::new();
    for (index, change, post) in changes {
        let hashes = &parsed.entry_hashes[index];
        let id = change.id().unwrap_or(EntryId(position.0));
        match change {
            EntryChange::Create => {
                create(tx, feed, id, hashes, &post, &mut applied)?;
                created.push((id, hashes.identity));
            }
            EntryChange::Relabel(_) => {
                hashes::update(tx, id, hashes)?;
                entries::update_metadata(tx, id, &post)?;
            }
            EntryChange::Rewrite(_) => applied.edited += u32::from(rewrite(tx, id, hashes, post)?),
            EntryChange::Release(_) => {
                applied.edited += u32::from(rewrite(tx, id, hashes, post)?);
                withheld::release(tx, id, position)?;
            }
            EntryChange::Keep(_) => {}
        }
        if change.takes_a_position() {
            position.0 += 1;
        }
        listing.push((hashes.digest, id));
    }
    if arrivals > created.len() {
        withheld::forget_unawaited(tx, feed.id)?;
    }
    predecessors::pair_new_entries(tx, feed, &created)?;
    listings::set(tx, feed.id, &listing)?;
    Ok(applied)
}

fn create(
    tx: &FeedTransaction,
    feed: &mut Feed,
    id: EntryId,
    hashes: &EntryHashes,
    post: &Post,
    applied: &mut Applied,
) -> Result<()> {
    let posted = post_time(post.published, applied.first_fetch, tx.now);
    hashes::insert(tx, id, feed.id, hashes, posted)?;
    entries::insert(tx, id, feed.id, post, tx.now)?;
    emit(tx, EventKind::EntryCreated, id, applied.first_fetch)?;
    if let Some(posted) = posted {
        feed.facts.posts.add(posted, tx.rules(), tx.now);
        applied.oldest_new = Some(applied.oldest_new.map_or(posted, |oldest| oldest.min(posted)));
    }
    applied.created += 1;
    Ok(())
}

/// Says whether it was an edit.
fn rewrite(tx: &FeedTransaction, id: EntryId, hashes: &EntryHashes, post: Post) -> Result<bool> {
    hashes::update(tx, id, hashes)?;
    // Retention may have removed it.
    let Some(stored) = entries::get(tx, id)? else { return Ok(false) };
    entries::replace(tx, id, &post)?;
    let is_edited = is_edit(stored.post, post);
    if is_edited {
        emit(tx, EventKind::EntryUpdated, id, false)?;
    }
    Ok(is_edited)
}

fn emit(tx: &FeedTransaction, kind: EventKind, entry: EntryId, backfill: bool) -> Result<()> {
    let event = StoredEvent { at: tx.now, kind, backfill, subject: entry.0, data: None };
    events::append(tx, &event)
}

/// Whether a reader would see a difference. A token in the URL of an enclosure makes none.
fn is_edit(old: Post, new: Post) -> bool {
    let link = |post: &Post| post.url.as_deref().map(link_hash);
    link(&old) != link(&new) || substance(old) != substance(new)
}

fn substance(mut post: Post) -> Post {
    for enclosure in &mut post.enclosures {
        // It may be the entry's picture too.
        post.image.take_if(|image| *image == enclosure.url);
        enclosure.url.truncate(without_query(&enclosure.url).len());
    }
    Post { guid: None, url: None, updated: None, ..post }
}
