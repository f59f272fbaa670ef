//! The background job: a sender for each receiver, and the upkeep of what waits for them.

use std::collections::HashSet;
use std::time::Duration;

use mannerly_store::Result;
use mannerly_store::webhooks::{self, backlog};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::Webhooks;
use super::sender::send_to;

/// How often to look for receivers that were added.
const LOOK_EVERY: Duration = Duration::from_millis(500);
const UPKEEP_EVERY: Duration = Duration::from_secs(5);

/// A database must have only one at a time.
pub(crate) async fn send_all(webhooks: &Webhooks, stop: &CancellationToken) -> crate::Result<()> {
    let upkeep = async { stop.run_until_cancelled(keep_up(webhooks)).await.unwrap_or(Ok(())) };
    tokio::try_join!(run_senders(webhooks, stop), upkeep)?;
    Ok(())
}

async fn run_senders(webhooks: &Webhooks, stop: &CancellationToken) -> Result<()> {
    let (mut served, mut senders) = (HashSet::new(), JoinSet::new());
    while !stop.is_cancelled() {
        for receiver in webhooks.store.read(webhooks::enabled).await? {
            if served.insert(receiver.id) {
                senders.spawn(send_to(webhooks.clone(), receiver, stop.clone()));
            }
        }
        tokio::select! {
            Some(ended) = senders.join_next() => ended.expect("a sender does not panic")?,
            _ = stop.run_until_cancelled(sleep(LOOK_EVERY)) => {}
        }
    }
    senders.join_all().await.into_iter().collect()
}

async fn keep_up(webhooks: &Webhooks) -> Result<()> {
    let store = &webhooks.store;
    loop {
        while let Some(events) = store.read(backlog::untallied).await? {
            store.write_own(move |tx| backlog::tally(tx, events)).await?;
        }
        for id in store.read(webhooks::uncleared).await? {
            webhooks.disable_and_clear(id).await?;
        }
        sleep(UPKEEP_EVERY).await;
    }
}
