//! Sends hubs the requests that are due. Each hub has a worker of its own, so one that
//! is slow, paused or dead holds up no other.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;
use mannerly_policy::websub::SubscriptionEvent;
use mannerly_store::Result;
use mannerly_store::websub::{self, HubKey, StoredSubscription};
use url::Url;

use super::callback::fresh_callback;
use super::request::{self, HubOutcome};
use super::subscription;
use crate::feeds::{FeedContext, FeedTransaction, hub};

const MOST_WORKERS: usize = 256;
/// How many requests of one hub are taken from the database at once.
const BATCH: usize = 16;

pub(super) async fn run_all(
    context: &FeedContext,
    public_url: Option<&Url>,
    look_every: Duration,
) -> Result<()> {
    set_public_url(context, public_url.cloned()).await?;
    let Some(base) = public_url else { return Ok(()) };
    let mut busy = HashSet::new();
    let mut workers = FuturesUnordered::new();
    loop {
        let now = context.clock.now();
        let (hubs, next) = context.read(move |tx| websub::due_hubs(tx, now)).await?;
        let mut hubs = hubs.into_iter();
        // Checks add work, also in other processes, so what is due is looked for again.
        let wake = next.map_or(now + look_every, |next| next.min(now + look_every));
        loop {
            while busy.len() < MOST_WORKERS
                && let Some(hub) = hubs.next()
            {
                if busy.insert(hub) {
                    workers.push(async move { run(context, base, hub).await });
                }
            }
            tokio::select! {
                Some(hub) = workers.next() => busy.remove(&hub?),
                () = context.clock.sleep_until(wake) => break,
            };
        }
    }
}

/// Gives up the callbacks under another public URL, to which hubs would push in vain.
async fn set_public_url(context: &FeedContext, public_url: Option<Url>) -> Result<()> {
    if context.read(|tx| websub::base_url(tx)).await? == public_url {
        return Ok(());
    }
    let give_up = |tx: &FeedTransaction, stored: &mut StoredSubscription| {
        hub::apply_event(tx, stored, SubscriptionEvent::CallbackMoved)
    };
    subscription::change_all(context, give_up).await?;
    context.write(move |tx| websub::set_base_url(tx, public_url.as_ref())).await
}

/// Returns the hub once it has nothing due. One write ends a batch, and begins the next.
async fn run(context: &FeedContext, base: &Url, hub: HubKey) -> Result<HubKey> {
    let mut outcomes: Vec<HubOutcome> = Vec::new();
    loop {
        let base = base.clone();
        let taken = context.write(move |tx| {
            let postponed = outcomes.iter().filter_map(|outcome| outcome.postponed).max();
            request::record(tx, outcomes)?;
            if let Some(until) = postponed {
                websub::postpone(tx, hub, until)?;
            }
            take_due(tx, &base, hub)
        });
        let Some(batch) = taken.await? else { return Ok(hub) };
        let sending = batch.iter().map(|stored| request::send(context, &stored.subscription));
        outcomes = try_join_all(sending).await?.into_iter().flatten().collect();
    }
}

/// `None` if nothing is due.
fn take_due(
    tx: &FeedTransaction,
    base: &Url,
    hub: HubKey,
) -> Result<Option<Vec<StoredSubscription>>> {
    let due = websub::due_at_hub(tx, hub, tx.now, BATCH)?;
    if due.is_empty() {
        return Ok(None);
    }
    let mut batch = Vec::new();
    for mut stored in due {
        if stored.subscription.is_over(&tx.config.websub, tx.now) {
            websub::remove(tx, &stored)?;
        } else {
            hub::apply_event(tx, &mut stored, SubscriptionEvent::Requesting(fresh_callback(base)))?;
            batch.push(stored);
        }
    }
    Ok(Some(batch))
}
