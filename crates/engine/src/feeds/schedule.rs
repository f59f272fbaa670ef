//! When a feed is due. Every change to a feed is stored by [`save`], so its due time is never too late.

use std::collections::HashMap;
use std::{mem, slice};

use mannerly_policy::crawl::outage::OPTED_OUT;
use mannerly_policy::schedule::{Audience, Schedule};
use mannerly_store::entries::hashes;
use mannerly_store::feeds::{self, Feed, sites};
use mannerly_store::{Result, readers};

use super::{FeedTransaction, hub};

pub(crate) fn count_readers<'a>(
    tx: &FeedTransaction,
    feeds: impl IntoIterator<Item = &'a mut Feed>,
) -> Result<()> {
    let feeds = Vec::from_iter(feeds);
    let lapsed_by = tx.now - tx.rules().active_for;
    let mut audiences = HashMap::<_, Audience>::new();
    for group in readers::follower_groups(tx, feeds.iter().map(|feed| feed.id), lapsed_by)? {
        let follower = tx.follower(&group.plan, group.last_seen, group.boosts);
        audiences.entry(group.feed).or_default().add(follower, group.count, tx.rules(), tx.now);
    }
    for feed in feeds {
        feed.facts.audience = audiences.remove(&feed.id).unwrap_or_default();
    }
    Ok(())
}

pub(crate) fn count_posts<'a>(
    tx: &FeedTransaction,
    feeds: impl IntoIterator<Item = &'a mut Feed>,
) -> Result<()> {
    let feeds = Vec::from_iter(feeds);
    let ids = feeds.iter().map(|feed| feed.id);
    let mut posts = hashes::posts(tx, ids, tx.rules().post_window, tx.now)?;
    for feed in feeds {
        feed.facts.posts = posts.remove(&feed.id).unwrap_or_default();
    }
    Ok(())
}

/// Counts again where a reader has lapsed or a post has aged. It spares [`update`] its queries.
pub(crate) fn recount_stale(tx: &FeedTransaction, feeds: &mut [Feed]) -> Result<()> {
    count_readers(tx, feeds.iter_mut().filter(|feed| feed.facts.audience.is_stale(tx.now)))?;
    count_posts(tx, feeds.iter_mut().filter(|feed| feed.facts.posts.is_stale(tx.now)))
}

/// Works out the feed's due time as of now, in memory only.
pub(crate) fn update(tx: &FeedTransaction, feed: &mut Feed) -> Result<Schedule> {
    recount_stale(tx, slice::from_mut(feed))?;
    let was_opted_out = mem::replace(&mut feed.facts.opted_out, tx.is_opted_out(&feed.url)?);
    if was_opted_out && !feed.facts.opted_out {
        feed.last_error.take_if(|error| error.code == OPTED_OUT);
    }
    let schedule = Schedule::of(&feed.facts, feed.id.0.cast_unsigned(), tx.rules(), tx.now);
    let is_followed = feed.facts.audience.subscribers > 0;
    if is_followed && feed.merged.is_none() {
        feed.due = schedule.next_check.into_iter().chain(feed.extra_checks.due).min();
    } else {
        feed.extra_checks.due = None;
        feed.due = None;
    }
    if feed.due.is_none() {
        feed.facts.network_wait = None;
    }
    feed.interval = if feed.extra_checks.due.is_some() { None } else { schedule.interval };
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
    save_all(tx, slice::from_mut(feed))
}

/// As [`save`], in the same few statements for any number of feeds.
pub(crate) fn save_all(tx: &FeedTransaction, feeds: &mut [Feed]) -> Result<()> {
    recount_stale(tx, feeds)?;
    hub::sync_subscriptions(tx, feeds)?;
    let mut brought_forward = Vec::new();
    for feed in feeds.iter_mut() {
        let was_due = feed.due;
        update(tx, feed)?;
        if let Some(due) = feed.due
            && was_due.is_none_or(|was_due| due < was_due)
        {
            brought_forward.push((&feed.site, due));
        }
    }
    sites::mark_due(tx, brought_forward)?;
    feeds::save_all(tx, &*feeds)
}
