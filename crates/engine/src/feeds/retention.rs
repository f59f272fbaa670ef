//! Removing what `[retention]` no longer keeps.

use mannerly_policy::Time;
use mannerly_store::{Result, Tx, checks, entries, events};

use super::{FeedStore, erasure};

const ROWS_PER_WRITE: usize = 2000;

pub(super) async fn apply(store: &FeedStore) -> Result<()> {
    let (retention, now) = (&store.config.retention, store.clock.now());
    let before = now - retention.private_feeds;
    while !store.write(move |tx| erasure::erase_abandoned_before(tx, before)).await? {}
    if let Some(age) = retention.entries {
        remove_all(store, now - age, entries::remove_before).await?;
    }
    remove_all(store, now - retention.checks, checks::remove_before).await?;
    remove_all(store, now - retention.events, events::remove_before).await
}

async fn remove_all(
    store: &FeedStore,
    before: Time,
    remove_some: fn(&Tx, Time, usize) -> Result<u64>,
) -> Result<()> {
    while store.write(move |tx| remove_some(tx, before, ROWS_PER_WRITE)).await? > 0 {}
    Ok(())
}
