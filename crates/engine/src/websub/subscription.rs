//! Changes to a subscription that also change its feed's schedule.

use mannerly_policy::websub::SubscriptionEvent;
use mannerly_store::Result;
use mannerly_store::feeds::{self, Feed};
use mannerly_store::websub::{self, StoredSubscription, SubscriptionId};

use crate::feeds::{FeedContext, FeedTransaction, hub, schedule};

const SUBSCRIPTIONS_PER_WRITE: usize = 500;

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
        feed.requested_at = feed.facts.last_check.map(|last| last + gap).max(Some(tx.now));
    }
    schedule::save(tx, &mut feed)
}

pub(super) fn feed_of(tx: &FeedTransaction, stored: &StoredSubscription) -> Result<Option<Feed>> {
    let Some(id) = stored.feed else { return Ok(None) };
    feeds::get_even_if_merged(tx, id)
}

/// Unsubscribes the feeds that are opted out, without waiting for them to fall due.
pub(crate) async fn unsubscribe_opted_out(context: &FeedContext) -> Result<()> {
    let unsubscribe =
        |tx: &FeedTransaction, stored: &mut StoredSubscription| match feed_of(tx, stored)? {
            Some(mut feed) if tx.is_opted_out(&feed.url)? => schedule::save(tx, &mut feed),
            _ => Ok(()),
        };
    change_all(context, unsubscribe).await
}

pub(super) async fn change_all(
    context: &FeedContext,
    change: fn(&FeedTransaction, &mut StoredSubscription) -> Result<()>,
) -> Result<()> {
    let mut next = Some(SubscriptionId::default());
    while let Some(after) = next {
        let write = context.write_and_wake(move |tx| {
            let mut page = websub::page(tx, after, SUBSCRIPTIONS_PER_WRITE)?;
            for stored in &mut page {
                change(tx, stored)?;
            }
            Ok(page.last().and_then(|last| last.id))
        });
        next = write.await?;
    }
    Ok(())
}
