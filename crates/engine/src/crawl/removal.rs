//! Deleting crawls: on request, past what their schedule keeps, or by `[retention]`.

use std::time::Duration;

use mannerly_policy::crawl::RetentionClock;
use mannerly_policy::{HOUR, Time};
use mannerly_store::crawls::{CrawlId, removal, retention, schedules};
use mannerly_store::{Result, Store, Tx};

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

/// Removes the crawls that ended longer ago than `age`. The clock is followed also without one,
/// so that a leap shows when one is set.
pub(super) async fn remove_expired(store: &Store, age: Option<Duration>, now: Time) -> Result<()> {
    let clock = read_clock(store, now).await?;
    let Some(age) = age else { return Ok(()) };
    let before = clock.at_least(now) - age;
    let remove_some = move |tx: &Tx| {
        let expired = retention::ended_before(tx, before, CRAWLS_PER_WRITE)?;
        removal::begin(tx, &expired)?;
        Ok(expired.len())
    };
    while store.write(remove_some).await? == CRAWLS_PER_WRITE {}
    Ok(())
}

async fn read_clock(store: &Store, now: Time) -> Result<RetentionClock> {
    let stored = store.read(retention::clock).await?;
    let before = match stored {
        Some(clock) => clock,
        None => RetentionClock::at(store.read(retention::last_end).await?.unwrap_or(now)),
    };
    let clock = before.after_reading(now);
    let has_new_doubt = clock.doubted_since != before.doubted_since;
    if has_new_doubt && clock.doubted_since.is_some() {
        tracing::warn!(
            "the clock has leapt from {} to {now}; no crawl grows older until it has kept to that \
             for a week; if it is wrong, set it",
            before.trusted
        );
    }
    if stored.is_none() || has_new_doubt || clock.trusted.since(before.trusted) >= HOUR {
        store.write(move |tx| retention::set_clock(tx, clock)).await?;
    }
    Ok(clock)
}
