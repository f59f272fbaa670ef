//! What the engine does about a system clock that is set.

use std::time::Duration;

use mannerly_fetch::Clock;
use mannerly_policy::{MINUTE, SECOND, Time, words};
use mannerly_store::{Result, Store, clock_correction};

/// The clocks of several nodes may differ by this much.
pub(crate) const SKEW: Duration = MINUTE.saturating_mul(5);
const SMALLEST_JUMP: Duration = SECOND.saturating_mul(10);

/// Waits until the system's clock is set, or the machine wakes from sleep. An engine keeps the
/// time that it started with, so another must then take its place.
pub async fn jumped(clock: Clock) {
    loop {
        tokio::time::sleep(SECOND).await;
        let (own, system) = (clock.now(), Clock::system().now());
        let jump = own.since(system).max(system.since(own));
        if jump >= SMALLEST_JUMP {
            let by = words::duration(jump);
            tracing::warn!(from = %own, to = %system, "the system's clock jumped by {by}");
            return;
        }
    }
}

/// A clock that was a year ahead must not leave feeds unchecked for a year. This is for a process
/// that is about to fetch: one that only reads changes nothing, whatever its clock says.
pub(crate) async fn undo_future(store: &Store, now: Time) -> Result<()> {
    let horizon = now + SKEW;
    let latest = store.read(clock_correction::latest_time).await?;
    if let Some(latest) = latest.filter(|&latest| latest > horizon)
        && store.write(move |tx| clock_correction::reset_waits(tx, horizon, now)).await? > 0
    {
        tracing::warn!(
            "the database was written at {latest}, but the clock says {now}; what was waiting now \
             counts from the clock; if that is wrong, set it"
        );
    }
    Ok(())
}
