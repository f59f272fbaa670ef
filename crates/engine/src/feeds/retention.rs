//! Removing what `[retention]` no longer keeps.

use mannerly_policy::Time;
use mannerly_store::{Result, Tx, retention};

use super::{FeedContext, erasure};

const ROWS_PER_WRITE: usize = 2000;

pub(super) async fn apply(context: &FeedContext) -> Result<()> {
    let (retention, now) = (&context.config.retention, context.clock.now());
    let before = now - retention.private_feeds;
    while !context.write(move |tx| erasure::erase_abandoned_before(tx, before)).await? {}
    if let Some(age) = retention.entries {
        remove_all(context, now - age, retention::remove_entries).await?;
    }
    remove_all(context, now - retention.checks, retention::remove_checks).await?;
    remove_all(context, now - retention.events, retention::remove_events).await
}

async fn remove_all(
    context: &FeedContext,
    before: Time,
    remove_some: fn(&Tx, Time, usize) -> Result<u64>,
) -> Result<()> {
    while context.write(move |tx| remove_some(tx, before, ROWS_PER_WRITE)).await? > 0 {}
    Ok(())
}
