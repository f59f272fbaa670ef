//! When a feed is due. Every change to a feed is stored by [`save`], so its due time is never too late.

use mannerly_policy::schedule::{Audience, Schedule};
use mannerly_store::entries::hashes;
use mannerly_store::feeds::{self, Feed, sites};
use mannerly_store::{Result, readers};

use super::{FeedTransaction, hub};

pub(crate) fn count_readers(tx: &FeedTransaction, feed: &mut Feed) -> Result<()> {
    let mut audience = Audience::default();
    readers::each_follower(tx, feed.id, |(plan, last_seen, boosts)| {
        audience.add(tx.follower(&plan, last_seen, boosts), 1, tx.rules(), tx.now);
    })?;
    feed.facts.audience = audience;
    Ok(())
}

pub(crate) fn count_posts(tx: &FeedTransaction, feed: &mut Feed) -> Result<()> {
    feed.facts.posts = hashes::posts(tx, feed.id, tx.rules().post_window, tx.now)?;
    Ok(())
}

/// Works out the feed's due time as of now, in memory only.
pub(crate) fn update(tx: &FeedTransaction, feed: &mut Feed) -> Result<Schedule> {
    if feed.facts.audience.is_stale(tx.now) {
        count_readers(tx, feed)?;
    }
    if feed.facts.posts.is_stale(tx.now) {
        count_posts(tx, feed)?;
    }
    feed.facts.opted_out = tx.is_opted_out(&feed.url)?;
    let schedule = Schedule::of(&feed.facts, feed.id.0.cast_unsigned(), tx.rules(), tx.now);
    let is_followed = feed.facts.audience.subscribers > 0;
    if is_followed && feed.merged.is_none() {
        feed.due = schedule.next_check.into_iter().chain(feed.requested_at).min();
    } else {
        feed.requested_at = None;
        feed.due = None;
    }
    feed.interval = if feed.requested_at.is_some() { None } else { schedule.interval };
    if is_followed || !feed.is_private() {
        feed.abandoned = None;
        feed.abandoned_by = None;
    } else {
        feed.abandoned.get_or_insert(tx.now);
    }
    Ok(schedule)
}

/// Stores the feed with the due time that its facts now give.
pub(crate) fn save(tx: &FeedTransaction, feed: &mut Feed) -> Result<()> {
    let was_due = feed.due;
    hub::sync_subscription(tx, feed)?;
    update(tx, feed)?;
    feeds::save(tx, feed)?;
    match feed.due {
        Some(due) if was_due.is_none_or(|was_due| due < was_due) => {
            sites::mark_due(tx, &feed.site, due)
        }
        _ => Ok(()),
    }
}
