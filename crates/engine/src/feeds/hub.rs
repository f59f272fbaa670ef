//! Keeps a feed and its WebSub subscription in step, within the write that changes either.

use mannerly_formats::urls;
use mannerly_policy::presence::Presence;
use mannerly_policy::websub::{Subscription, SubscriptionEvent, WebSubStatus};
use mannerly_policy::{Note, Time};
use mannerly_store::Result;
use mannerly_store::feeds::Feed;
use mannerly_store::websub::{self, StoredSubscription};

use super::FeedTransaction;

/// Subscribes or unsubscribes as the feed's facts call for, and adds to them until when its
/// hub pushes. A feed that names no hub costs no query.
pub(crate) fn sync_subscription(tx: &FeedTransaction, feed: &mut Feed) -> Result<()> {
    let Some(offer) = &feed.last_document.offer else {
        feed.facts.pushed_until = None;
        return Ok(());
    };
    let wanted = feed.facts.audience.subscribers > 0
        && feed.presence == Presence::Present
        && !feed.is_private()
        && !tx.is_opted_out(&feed.url)?;
    let Some(mut stored) = websub::of_feed(tx, feed.id)? else {
        let subscription = Subscription { wanted, ..Subscription::new(offer.clone(), tx.now) };
        let stored =
            StoredSubscription { id: None, feed: Some(feed.id), former_feed: None, subscription };
        return websub::save(tx, &stored);
    };
    apply_event(tx, &mut stored, SubscriptionEvent::Wanted(wanted))?;
    feed.facts.pushed_until = stored.subscription.pushed_until();
    Ok(())
}

/// For a good check of a feed that named a hub before it. The feed must be saved afterwards.
pub(crate) fn after_check(
    tx: &FeedTransaction,
    feed: &Feed,
    began: Time,
    oldest_new_post: Option<Time>,
) -> Result<()> {
    let Some(offer) = feed.last_document.offer.clone() else { return leave(tx, feed) };
    let Some(mut stored) = websub::of_feed(tx, feed.id)? else { return Ok(()) };
    apply_event(tx, &mut stored, SubscriptionEvent::Checked { began, offer, oldest_new_post })
}

/// For a feed that names no hub any more, or is about to be merged.
pub(crate) fn leave(tx: &FeedTransaction, feed: &Feed) -> Result<()> {
    let Some(mut stored) = websub::of_feed(tx, feed.id)? else { return Ok(()) };
    apply_event(tx, &mut stored, SubscriptionEvent::Wanted(false))?;
    websub::remove(tx, &stored)
}

/// The feed's `websub` field, and what its schedule's explanation says of the hub.
pub(crate) fn describe(tx: &FeedTransaction, feed: &Feed) -> Result<(WebSubStatus, Option<Note>)> {
    if feed.last_document.offer.is_none() {
        return Ok(Default::default());
    }
    let Some(StoredSubscription { subscription, .. }) = websub::of_feed(tx, feed.id)? else {
        return Ok(Default::default());
    };
    let (hub, reachable) = (&subscription.offer.hub, websub::base_url(tx)?.is_some());
    let shown = urls::without_credentials(hub.clone()).into();
    let status = subscription.status(shown, reachable, tx.now);
    // The public validator shows the explanation too.
    let reason = subscription.reason(status.state, &urls::masked(hub));
    Ok((status, Some(reason)))
}

/// Applies an event that leaves the feed's schedule as it is, and stores what it changed.
pub(crate) fn apply_event(
    tx: &FeedTransaction,
    stored: &mut StoredSubscription,
    event: SubscriptionEvent,
) -> Result<()> {
    let before = stored.subscription.clone();
    let leaving = stored.subscription.apply(event, &tx.config.websub, tx.now);
    if stored.subscription != before {
        websub::save(tx, stored)?;
    }
    let Some(subscription) = leaving else { return Ok(()) };
    websub::save(
        tx,
        &StoredSubscription { id: None, feed: None, former_feed: stored.feed, subscription },
    )
}
