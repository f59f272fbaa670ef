//! Removing what `[retention]` no longer keeps.

use std::time::Duration;

use mannerly_policy::clock::ClockRecord;
use mannerly_store::retention::{self, ExpiringLog, LogExpiry};
use mannerly_store::{Result, Store};

use super::{FeedContext, erasure};
use crate::clock;

pub(super) async fn apply(context: &FeedContext) -> Result<()> {
    let (store, ages) = (&context.store, &context.config.retention);
    let record = clock::observe(store, context.clock).await?;
    let before = record.trusted_time() - ages.private_feeds;
    while !context.write(move |tx| erasure::erase_abandoned_before(tx, before)).await? {}
    erasure::finish(context).await?;
    if let Some(age) = ages.entries {
        prune(store, ExpiringLog::Entries, age, record).await?;
    }
    prune(store, ExpiringLog::Checks, ages.checks, record).await?;
    prune(store, ExpiringLog::Events, ages.events, record).await
}

async fn prune(store: &Store, log: ExpiringLog, age: Duration, record: ClockRecord) -> Result<()> {
    let now = record.latest.now;
    let today = match log {
        // They are the bulk of a database, and no client waits for one.
        ExpiringLog::Checks => now,
        // Clients may have yet to read these, so only time that was seen to pass counts.
        ExpiringLog::Events | ExpiringLog::Entries => record.trusted_time().min(record.stopwatch),
    };
    let mark = store.write_own(move |tx| retention::mark(tx, log, record.stopwatch, age));
    let aged_through = mark.await?;
    let expiry =
        LogExpiry { log, aged_through, dated_before: today - age, horizon: now + clock::SKEW };

    let mut next = Some(0);
    while let Some(after) = next {
        let stretch = store.read(move |tx| expiry.stretch_after(tx, after)).await?;
        if stretch.has_expired_rows {
            // An erasure may be at the same rows, and takes them in another order.
            store.write_yielding(move |tx| expiry.remove(tx, stretch)).await?;
        }
        next = stretch.next;
    }
    Ok(())
}
