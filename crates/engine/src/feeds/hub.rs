//! Keeps a feed and its WebSub subscription in step, within the write that changes either.

use mannerly_formats::urls;
use mannerly_policy::presence::Presence;
use mannerly_policy::websub::{HubOffer, Subscription, SubscriptionEvent, WebSubStatus};
use mannerly_policy::{Note, Time};
use mannerly_store::Result;
use mannerly_store::feeds::{Feed, FeedId};
use mannerly_store::websub::{self, StoredSubscription};

use super::FeedTransaction;

/// Subscribes or unsubscribes as each feed's facts call for, and adds to them until when its
/// hub pushes. Feeds that name no hub cost no query.
pub(crate) fn sync_subscriptions(tx: &FeedTransaction, feeds: &mut [Feed]) -> Result<()> {
    let with_hub = feeds.iter().filter(|feed| feed.last_document.offer.is_some());
    let mut stored = websub::of_feeds(tx, with_hub.map(|feed| feed.id))?;
    for feed in feeds {
        sync_subscription(tx, stored.remove(&feed.id), feed)?;
    }
    Ok(())
}

fn sync_subscription(
    tx: &FeedTransaction,
    stored: Option<StoredSubscription>,
    feed: &mut Feed,
) -> Result<()> {
    let Some(offer) = &feed.last_document.offer else {
        feed.facts.pushed_until = None;
        return Ok(());
    };
    let wanted = feed.facts.audience.subscribers > 0
        && feed.presence == Presence::Present
        && !feed.is_private()
        && !tx.is_opted_out(&feed.url)?;
    let Some(mut stored) = stored else {
        let subscription = Subscription { wanted, ..Subscription::new(offer.clone(), tx.now) };
        let stored =
            StoredSubscription { id: None, feed: Some(feed.id), former_feed: None, subscription };
        return websub::save(tx, &stored);
    };
    apply_event(tx, &mut stored, SubscriptionEvent::Wanted(wanted))?;
    feed.facts.pushed_until = stored.subscription.pushed_until();
    Ok(())
}

/// A good check of a feed that named a hub before it.
pub(crate) struct HubCheck {
    pub feed: FeedId,
    /// What the feed names now.
    pub offer: Option<HubOffer>,
    pub began: Time,
    pub oldest_new_post: Option<Time>,
}

/// The feeds must be saved afterwards.
pub(crate) fn after_checks(tx: &FeedTransaction, checks: Vec<HubCheck>) -> Result<()> {
    let mut subscriptions = websub::of_feeds(tx, checks.iter().map(|check| check.feed))?;
    for HubCheck { feed, offer, began, oldest_new_post } in checks {
        let Some(mut stored) = subscriptions.remove(&feed) else { continue };
        match offer {
            Some(offer) => {
                let event = SubscriptionEvent::Checked { began, offer, oldest_new_post };
                apply_event(tx, &mut stored, event)?;
            }
            None => unsubscribe(tx, stored)?,
        }
    }
    Ok(())
}

/// For a feed that is about to be merged or to get another URL.
pub(crate) fn leave(tx: &FeedTransaction, feed: &Feed) -> Result<()> {
    let Some(stored) = websub::of_feed(tx, feed.id)? else { return Ok(()) };
    unsubscribe(tx, stored)
}

fn unsubscribe(tx: &FeedTransaction, mut stored: StoredSubscription) -> Result<()> {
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
