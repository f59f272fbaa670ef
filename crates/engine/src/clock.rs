//! What the engine does about a system clock that is set.

use std::time::Duration;

use mannerly_fetch::Clock;
use mannerly_policy::clock::{ClockReading, ClockRecord};
use mannerly_policy::{MINUTE, SECOND, Time, words};
use mannerly_store::clock_correction::{ResetStep, WaitReset};
use mannerly_store::{Result, Store, clock_record};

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

/// Shows the clock to the database. Whoever deletes things for their age goes by the
/// [trusted time](ClockRecord::trusted_time) of the answer.
pub(crate) async fn observe(store: &Store, clock: Clock) -> Result<ClockRecord> {
    let reading = ClockReading { started_at: clock.started_at(), now: clock.now() };
    let write = store.write(move |tx| {
        let before = match clock_record::get(tx)? {
            Some(record) => record,
            None => ClockRecord::new(clock_record::latest_work(tx)?.map_or(reading, lone_reading)),
        };
        let record = before.after(reading);
        clock_record::save(tx, record)?;
        Ok((before, record))
    });
    let (before, record) = write.await?;
    if record.doubted > before.doubted {
        let last = before.latest.now;
        tracing::info!(%last, "the clock has leapt ahead; retention deletes nothing for that today");
    }
    Ok(record)
}

fn lone_reading(now: Time) -> ClockReading {
    ClockReading { started_at: now, now }
}

/// A clock that was a year ahead must not leave feeds unchecked for a year. This is for a process
/// that is about to fetch: one that only reads changes nothing, whatever its clock says.
pub(crate) async fn undo_future(store: &Store, clock: Clock) -> Result<()> {
    let now = observe(store, clock).await?.latest.now;
    let horizon = now + SKEW;
    let latest = store.read(clock_record::latest_work).await?;
    if let Some(latest) = latest.filter(|&latest| latest > horizon)
        && reset_waits(store, WaitReset { horizon, now }).await? > 0
    {
        tracing::warn!(
            "the database was written at {latest}, but the clock says {now}; what was waiting now \
             counts from the clock; if that is wrong, set it"
        );
    }
    Ok(())
}

/// Returns how many there were.
async fn reset_waits(store: &Store, reset: WaitReset) -> Result<u64> {
    let (mut total, mut next) = (0, Some(ResetStep::FIRST));
    while let Some(step) = next {
        let (count, following) = store.write(move |tx| reset.take(tx, step)).await?;
        (total, next) = (total + count, following);
    }
    Ok(total)
}
