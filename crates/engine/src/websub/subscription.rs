//! Changes to a subscription that also change its feed's schedule.

use mannerly_policy::websub::Event;
use mannerly_store::Result;
use mannerly_store::feeds::{self, Feed};
use mannerly_store::websub::{self, Stored, SubscriptionId};

use crate::feeds::{FeedStore, FeedTransaction, hub, schedule};

const SUBSCRIPTIONS_PER_WRITE: usize = 500;

pub(super) fn apply_and_reschedule(
    tx: &FeedTransaction,
    stored: &mut Stored,
    event: Event,
) -> Result<()> {
    let wants_check = event == Event::Notified;
    hub::apply_event(tx, stored, event)?;
    let Some(mut feed) = feed_of(tx, stored)? else { return Ok(()) };
    if wants_check {
        let gap = tx.config.websub.check_gap;
        feed.asked = feed.facts.last_check.map(|last| last + gap).max(Some(tx.now));
    }
    schedule::save(tx, &mut feed)
}

pub(super) fn feed_of(tx: &FeedTransaction, stored: &Stored) -> Result<Option<Feed>> {
    let Some(id) = stored.feed else { return Ok(None) };
    feeds::row(tx, id)
}

/// Unsubscribes the feeds that are opted out, without waiting for them to fall due.
pub(crate) async fn unsubscribe_opted_out(store: &FeedStore) -> Result<()> {
    let unsubscribe = |tx: &FeedTransaction, stored: &mut Stored| match feed_of(tx, stored)? {
        Some(mut feed) if tx.is_opted_out(&feed.url)? => schedule::save(tx, &mut feed),
        _ => Ok(()),
    };
    change_all(store, unsubscribe).await
}

pub(super) async fn change_all(
    store: &FeedStore,
    change: fn(&FeedTransaction, &mut Stored) -> Result<()>,
) -> Result<()> {
    let mut next = Some(SubscriptionId::default());
    while let Some(after) = next {
        let write = store.write_and_wake(move |tx| {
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
