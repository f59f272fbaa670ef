//! Keeps claiming the sites that are ready, in a process that runs for good.

use std::time::Duration;

use mannerly_policy::Time;
use mannerly_policy::nodes::Partitions;
use mannerly_store::Result;
use mannerly_store::feeds::sites;

use super::workers::Workers;

pub(super) async fn run(workers: &mut Workers, look_every: Duration) -> Result<()> {
    let stop = workers.stop.clone();
    let context = workers.job.context().clone();
    let clock = context.clock;
    let mut partitions = context.door.ownership().partitions();
    let mut next_look = clock.now();
    let mut next_ready = None;
    while !stop.is_cancelled() {
        if next_look <= clock.now() {
            workers.process.free_dead_claims().await?;
            next_look = clock.now() + look_every;
        }
        let owned = *partitions.borrow();
        next_ready = claim_ready(workers, owned, next_ready).await?;
        let is_overdue = next_ready.is_some_and(|ready| ready <= clock.now());
        let wake = match next_ready {
            Some(ready) if !is_overdue => ready.min(next_look),
            _ => next_look,
        };
        tokio::select! {
            biased;
            () = stop.cancelled() => {}
            Ok(()) = partitions.changed() => workers.stop_outside(*partitions.borrow()),
            changed = workers.changed(is_overdue) => changed?,
            () = context.schedule_changed.notified() => {}
            () = clock.sleep_until(wake) => {}
        }
    }
    Ok(())
}

/// Starts workers for the sites that are ready, and wakes those whose feeds were brought forward.
/// Returns when the next site is ready. Passing that in as `next_ready` next time saves a query.
async fn claim_ready(
    workers: &mut Workers,
    partitions: Partitions,
    next_ready: Option<Time>,
) -> Result<Option<Time>> {
    let (context, process) = (workers.job.context(), workers.job.process);
    let (now, wanted) = (context.clock.now(), workers.sites_wanted());
    let can_start = |ready: Option<Time>| wanted > 0 && ready.is_some_and(|ready| ready <= now);
    if !can_start(next_ready) {
        let read = context.read(move |tx| {
            Ok((sites::next_ready(tx, &partitions)?, sites::with_new_due_feeds(tx, process)?))
        });
        let (next_ready, changed) = read.await?;
        if changed.is_empty() && !can_start(next_ready) {
            return Ok(next_ready);
        }
    }

    let write = context.write_yielding(move |tx| {
        let changed = sites::take_new_due_feeds(tx, process)?;
        let claimed = sites::claim_ready(tx, process, &partitions, now, wanted)?;
        Ok((changed, claimed, sites::next_ready(tx, &partitions)?))
    });
    let (changed, claimed, next_ready) = write.await?;
    for site in &changed {
        workers.wake(site);
    }
    for site in claimed {
        workers.start(site);
    }
    Ok(next_ready)
}
