//! Keeps claiming the sites that are ready, in a process that runs for good.

use std::time::Duration;

use mannerly_policy::Time;
use mannerly_policy::nodes::Partitions;
use mannerly_store::Result;
use mannerly_store::feeds::sites::{self, Among, NextReady};

use super::workers::Workers;

pub(super) async fn run(workers: &mut Workers, look_every: Duration) -> Result<()> {
    let stop = workers.stop.clone();
    let context = workers.job.context().clone();
    let clock = context.clock;
    let mut partitions = context.door.ownership().partitions();
    let mut next_look = clock.now();
    let mut next_ready = NextReady::default();
    let momentum = workers.job.checker.intake.momentum.clone();
    let mut unserved = None;
    while !stop.is_cancelled() {
        unserved.get_or_insert_with(|| momentum.wait());
        if next_look <= clock.now() {
            workers.process.free_dead_claims().await?;
            next_look = clock.now() + look_every;
        }
        let owned = *partitions.borrow();
        next_ready = claim_ready(workers, owned, next_ready).await?;
        let now = clock.now();
        let overdue = [(Among::Prompt, next_ready.prompt), (Among::All, next_ready.any)]
            .into_iter()
            .find_map(|(among, ready)| is_ready(ready, now).then_some(among));
        if overdue.is_none() {
            unserved = None;
        }
        let upcoming = [next_ready.any, next_ready.prompt].into_iter().flatten();
        let wake = upcoming.filter(|&ready| ready > now).fold(next_look, Time::min);
        tokio::select! {
            biased;
            () = stop.cancelled() => {}
            Ok(()) = partitions.changed() => workers.stop_outside(*partitions.borrow()),
            changed = workers.changed(overdue) => changed?,
            () = context.schedule_changed.notified() => {}
            () = clock.sleep_until(wake) => {}
        }
    }
    Ok(())
}

fn is_ready(ready: Option<Time>, now: Time) -> bool {
    ready.is_some_and(|ready| ready <= now)
}

/// Starts workers for the sites that are ready, and wakes those whose feeds were brought forward.
/// Returns when the next site is ready. Passing that in as `next_ready` next time saves a query.
async fn claim_ready(
    workers: &mut Workers,
    partitions: Partitions,
    next_ready: NextReady,
) -> Result<NextReady> {
    let (context, process) = (workers.job.context(), workers.job.process);
    let (now, wanted) = (context.clock.now(), workers.sites_wanted());
    let can_start = |ready: NextReady| {
        wanted.any > 0 && is_ready(ready.any, now)
            || wanted.prompt > 0 && is_ready(ready.prompt, now)
    };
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
        let claim = |wanted| sites::claim_ready(tx, process, &partitions, now, wanted);
        let mut claimed = claim((Among::All, wanted.any))?;
        claimed.extend(claim((Among::Prompt, wanted.prompt))?);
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
