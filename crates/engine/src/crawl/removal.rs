//! Deleting crawls: on request, past what their schedule keeps, or by `[retention]`.

use std::time::Duration;

use mannerly_fetch::Clock;
use mannerly_store::crawls::{CrawlId, removal, retention, schedules};
use mannerly_store::{Result, Store, Tx};

use crate::clock;

const CRAWLS_PER_WRITE: usize = 500;

/// Frees the space of the crawls that were removed, step by step.
pub(super) async fn finish_all(store: &Store) -> Result<()> {
    while let Some(id) = store.read(removal::next).await? {
        while !store.write_own(move |tx| removal::step(tx, id)).await? {}
    }
    Ok(())
}

/// Removes the crawls that `ended` has made too old for its schedule. It stays itself, even if it
/// is an old one that was resumed.
pub(super) fn keep_last_of_schedule(tx: &Tx, ended: CrawlId) -> Result<()> {
    let Some(schedule) = schedules::of_crawl(tx, ended)? else { return Ok(()) };
    let mut old = retention::past_keeping(tx, schedule)?;
    old.retain(|&id| id != ended);
    removal::begin(tx, &old)
}

/// Removes the crawls that ended longer ago than `age`.
pub(super) async fn remove_expired(store: &Store, age: Duration, clock: Clock) -> Result<()> {
    let before = clock::observe(store, clock).await?.trusted_time() - age;
    let remove_some = move |tx: &Tx| {
        let expired = retention::ended_before(tx, before, CRAWLS_PER_WRITE)?;
        removal::begin(tx, &expired)?;
        Ok(expired.len())
    };
    while store.write(remove_some).await? == CRAWLS_PER_WRITE {}
    Ok(())
}
