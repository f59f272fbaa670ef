//! Changes to a subscription that also change its feed's schedule.

use mannerly_policy::websub::SubscriptionEvent;
use mannerly_store::Result;
use mannerly_store::feeds::{self, Feed, FeedId};
use mannerly_store::websub::{self, StoredSubscription};
use url::Url;

use crate::feeds::replan::FEEDS_PER_WRITE;
use crate::feeds::{FeedContext, FeedTransaction, hub, schedule};

const FEEDS_PER_READ: usize = 10_000;

type SubscriptionChange = fn(&FeedTransaction, &mut StoredSubscription) -> Result<()>;

pub(super) fn apply_and_reschedule(
    tx: &FeedTransaction,
    stored: &mut StoredSubscription,
    event: SubscriptionEvent,
) -> Result<()> {
    let wants_check = event == SubscriptionEvent::Notified;
    hub::apply_event(tx, stored, event)?;
    let Some(mut feed) = feed_of(tx, stored)? else { return Ok(()) };
    if wants_check {
        let gap = tx.config.websub.check_gap;
        feed.extra_checks.due = feed.facts.last_check.map(|last| last + gap).max(Some(tx.now));
    }
    schedule::save(tx, &mut feed)
}

pub(super) fn feed_of(tx: &FeedTransaction, stored: &StoredSubscription) -> Result<Option<Feed>> {
    let Some(id) = stored.feed else { return Ok(None) };
    feeds::get_even_if_merged(tx, id)
}

/// Unsubscribes the feeds that are opted out, without waiting for them to fall due.
pub(crate) async fn unsubscribe_opted_out(context: &FeedContext) -> Result<()> {
    // Saving such a feed is what unsubscribes it.
    change_where(context, |tx, url| tx.is_opted_out(url), |_, _| Ok(())).await
}

/// Changes each subscription that has a feed, and then saves the feed.
pub(super) async fn change_all(context: &FeedContext, change: SubscriptionChange) -> Result<()> {
    change_where(context, |_, _| Ok(true), change).await
}

async fn change_where(
    context: &FeedContext,
    is_concerned: fn(&FeedTransaction, &Url) -> Result<bool>,
    change: SubscriptionChange,
) -> Result<()> {
    let mut next = Some(FeedId::default());
    while let Some(after) = next {
        let read = context.read(move |tx| {
            let page = websub::feeds(tx, after, FEEDS_PER_READ)?;
            let mut concerned = Vec::new();
            for (feed, url) in &page {
                if is_concerned(tx, url)? {
                    concerned.push(*feed);
                }
            }
            Ok((concerned, page.last().map(|&(last, _)| last)))
        });
        let (concerned, last) = read.await?;
        for ids in concerned.chunks(FEEDS_PER_WRITE).map(<[_]>::to_vec) {
            context.write_yielding(move |tx| change_some(tx, &ids, change)).await?;
            context.schedule_changed.notify_one();
        }
        next = last;
    }
    Ok(())
}

fn change_some(tx: &FeedTransaction, ids: &[FeedId], change: SubscriptionChange) -> Result<()> {
    let mut feeds: Vec<_> = feeds::get_all(tx, ids.iter().copied())?.into_values().collect();
    for mut stored in websub::of_feeds(tx, ids.iter().copied())?.into_values() {
        change(tx, &mut stored)?;
    }
    schedule::save_all(tx, &mut feeds)
}
