//! Goes once through a list of sites.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use mannerly_policy::{Site, Time};
use mannerly_store::feeds::due;
use mannerly_store::feeds::sites::{self, Among};
use mannerly_store::{Result, Tx};

use super::job::JobScope;
use super::workers::Workers;
use crate::feeds::FeedContext;

/// How often to look whether another process has done its part.
pub(super) const LOOK_EVERY: Duration = Duration::from_millis(100);
const SITES_PER_REQUEST: usize = 64;
const FEEDS_PER_REQUEST: usize = 2048;

pub(super) async fn run(workers: &mut Workers, mut waiting: VecDeque<Site>) -> Result<()> {
    let stop = workers.stop.clone();
    let clock = workers.job.context().clock;
    let give_up = clock.now() + workers.job.context().config.feeds.limits().patience;
    let mut with_others = Vec::new();
    let mut next_look = clock.now() + LOOK_EVERY;
    while !stop.is_cancelled() {
        let count = workers.sites_wanted().any.min(waiting.len());
        with_others.extend(claim(workers, waiting.drain(..count).collect()).await?);
        if waiting.is_empty() && with_others.is_empty() && workers.is_idle() {
            break;
        }
        tokio::select! {
            biased;
            () = stop.cancelled() => {}
            changed = workers.changed(waiting.front().map(|_| Among::All)) => changed?,
            () = clock.sleep_until(next_look), if !with_others.is_empty() => {
                workers.process.free_dead_claims().await?;
                if clock.now() >= give_up {
                    with_others.clear();
                }
                waiting.extend(with_others.drain(..));
                next_look = clock.now() + LOOK_EVERY;
            }
        }
    }
    Ok(())
}

/// Starts a worker for each site that still has work. Returns those that another process is at.
async fn claim(workers: &mut Workers, sites: Vec<Site>) -> Result<Vec<Site>> {
    if sites.is_empty() {
        return Ok(sites);
    }
    let (process, scope) = (workers.job.process, workers.job.scope.clone());
    let write = workers.job.context().write_yielding(move |tx| {
        let mut wanted = with_work(tx, &sites, &scope)?;
        let claimed = sites::claim(tx, process, &wanted)?;
        wanted.retain(|site| claimed.iter().all(|one| one.site != *site));
        Ok((claimed, wanted))
    });
    let (claimed, with_others) = write.await?;
    for site in claimed {
        workers.start(site);
    }
    Ok(with_others)
}

fn with_work(tx: &Tx, sites: &[Site], scope: &JobScope) -> Result<Vec<Site>> {
    let mut sites = sites.to_vec();
    match scope {
        JobScope::DueBy(by) => {
            let first_due = due::next(tx, sites.iter().map(|site| (site, Time::MIN)))?;
            sites.retain(|site| first_due.get(site).is_some_and(|&due| due <= *by));
        }
        JobScope::Refresh(refresh) => {
            let unserved = refresh.unserved(tx, &sites)?;
            let unserved: HashSet<_> = unserved.iter().map(|feed| feed.id).collect();
            sites.retain(|site| refresh.at(site).iter().any(|feed| unserved.contains(feed)));
        }
        JobScope::Ongoing => {}
    }
    Ok(sites)
}

/// Makes every scheduled feed of the sites due, in short writes.
pub(super) async fn request_checks(context: &FeedContext, sites: &[Site], now: Time) -> Result<()> {
    for part in sites.chunks(SITES_PER_REQUEST) {
        let mut part = part.to_vec();
        while !part.is_empty() {
            let limit = FEEDS_PER_REQUEST / part.len();
            let write = move |tx: &Tx| sites::request_checks(tx, &part, now, limit);
            part = context.store.write_yielding(write).await?;
        }
    }
    Ok(())
}
