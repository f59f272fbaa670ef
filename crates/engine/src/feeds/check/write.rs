//! One transaction for many checks. Its statements are few, however many checks it has.

use std::sync::Arc;

use itertools::izip;
use mannerly_formats::feed::FeedDetails;
use mannerly_store::checks::{self, Check};
use mannerly_store::entries::listings::{self, ListedEntries};
use mannerly_store::feeds::{self, Feed, FeedId};
use mannerly_store::{Result, events};

use super::record::{CheckRecord, Consequences};
use crate::feeds::intake::apply::{self, Applied, CountedChanges};
use crate::feeds::intake::{Changes, Coverage, Revisions};
use crate::feeds::{FeedTransaction, hub, moves, schedule};

/// One check, or one step of a check whose document is too long for a single write.
pub(super) struct CheckWrite {
    pub record: Arc<CheckRecord>,
    pub changes: Option<Changes>,
    /// What the steps before it have brought, if there were any.
    pub earlier: Option<Applied>,
    /// The last step stores the check itself, and so the validators.
    pub is_last: bool,
}

impl CheckWrite {
    /// The check's own, and those of its entries.
    pub fn rows(&self) -> usize {
        1 + self.changes.as_ref().map_or(0, Changes::rows)
    }

    /// They go with the validators, and only a whole document has them.
    fn details(&self) -> Option<(FeedId, &FeedDetails)> {
        let changes = self.changes.as_ref()?;
        let is_whole = self.is_last && changes.coverage == Coverage::Whole;
        is_whole.then_some((self.record.id, &changes.parsed.document.details))
    }
}

pub(super) enum WriteEnd {
    Recorded(Check),
    StepStored {
        applied: Applied,
        entries: ListedEntries,
        feed_version: u64,
    },
    /// The feed's entries have changed since the comparison, or an earlier write in the same
    /// transaction is of the same feed. Nothing was stored.
    Stale,
    /// The feed was moved, merged or erased.
    Obsolete,
}

/// Says how each of the writes ended.
pub(super) fn write_all(tx: &FeedTransaction, writes: &[CheckWrite]) -> Result<Vec<WriteEnd>> {
    let mut unclaimed = feeds::get_all(tx, writes.iter().map(|write| write.record.id))?;
    let (mut accepted, mut feeds) = (Vec::new(), Vec::<Feed>::with_capacity(writes.len()));
    let mut refusals = Vec::new();
    for write in writes {
        let CheckRecord { id, url, .. } = &*write.record;
        refusals.push(match unclaimed.remove(id) {
            Some(feed) if !feed.is_still_at(url) => Some(WriteEnd::Obsolete),
            Some(feed) if write.changes.as_ref().is_some_and(|changes| changes.is_stale(&feed)) => {
                Some(WriteEnd::Stale)
            }
            Some(feed) => {
                accepted.push(write);
                feeds.push(feed);
                None
            }
            None if writes[..refusals.len()].iter().any(|earlier| earlier.record.id == *id) => {
                Some(WriteEnd::Stale)
            }
            None => Some(WriteEnd::Obsolete),
        });
    }
    let mut stored = store(tx, &accepted, feeds)?.into_iter();
    Ok(refusals.into_iter().filter_map(|refusal| refusal.or_else(|| stored.next())).collect())
}

/// Each write has its feed at the same index.
fn store(
    tx: &FeedTransaction,
    writes: &[&CheckWrite],
    mut feeds: Vec<Feed>,
) -> Result<Vec<WriteEnd>> {
    // 1. The feeds' rows and the log of checks. No other node waits for these.
    schedule::recount_stale(tx, &mut feeds)?;
    let revisions = Revisions::among(tx, writes.iter().filter_map(|write| write.changes.as_ref()))?;
    let mut consequences = Consequences::default();
    let (mut totals, mut logged) = (Vec::new(), Vec::new());
    for (write, feed) in writes.iter().zip(&mut feeds) {
        let mut applied = write.earlier.unwrap_or_default();
        if let Some(changes) = &write.changes {
            apply::count(tx, feed, changes, &revisions, &mut applied);
        }
        let mut check = None;
        if write.is_last {
            check = Some(write.record.apply_to(tx, feed, applied, &mut consequences)?);
        } else if write.earlier.is_none() {
            // Should the last step never come, the listing is no longer true to the entries.
            listings::forget_digests(tx, feed.id)?;
        }
        totals.push(applied);
        logged.push(check);
    }
    hub::after_checks(tx, consequences.hub_checks)?;
    schedule::save_all(tx, &mut feeds)?;
    feeds::details::set_all(tx, writes.iter().filter_map(|write| write.details()))?;
    let of_feeds = feeds.iter().zip(&logged);
    checks::insert_all(tx, of_feeds.filter_map(|(feed, check)| Some((feed.id, check.as_ref()?))))?;

    // 2. Entries and events, which take positions in the logs.
    let mut documents = Vec::new();
    for (write, feed, applied) in izip!(writes, &feeds, &totals) {
        if let Some(changes) = &write.changes {
            documents.push(CountedChanges { feed, changes, first_fetch: applied.first_fetch });
        }
    }
    let mut stored = apply::store(tx, &documents, &revisions)?.into_iter();
    events::append_all(tx, &consequences.events)?;

    let mut ends = Vec::new();
    for (write, feed, applied, check) in izip!(writes, &mut feeds, totals, logged) {
        let entries = if write.changes.is_some() { stored.next() } else { None };
        let Some(check) = check else {
            let entries = entries.unwrap_or_default();
            ends.push(WriteEnd::StepStored { applied, entries, feed_version: feed.version });
            continue;
        };
        if let Some((id, url)) = &write.record.merging
            && let Some(merging) = feeds::reread(tx, *id, url)?
        {
            moves::merge(tx, merging, feed)?;
            schedule::save(tx, feed)?;
        }
        ends.push(WriteEnd::Recorded(check));
    }
    Ok(ends)
}
