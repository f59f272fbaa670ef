//! Goes once through a list of sites.

use std::collections::VecDeque;
use std::time::Duration;

use mannerly_policy::{Site, Time};
use mannerly_store::feeds::{self, FeedId, due, sites};
use mannerly_store::{Result, Tx};

use super::job::{JobScope, SiteJob};
use super::workers::Workers;

/// How often to look whether another process has done its part.
pub(super) const LOOK_EVERY: Duration = Duration::from_millis(100);

pub(super) async fn run(workers: &mut Workers, mut waiting: VecDeque<Site>) -> Result<()> {
    let stop = workers.stop.clone();
    let clock = workers.job.context().clock;
    let give_up = clock.now() + workers.job.context().config.feeds.limits().patience;
    let mut with_others = Vec::new();
    let mut next_look = clock.now() + LOOK_EVERY;
    while !stop.is_cancelled() {
        let count = workers.sites_wanted().min(waiting.len());
        with_others.extend(claim(workers, waiting.drain(..count).collect()).await?);
        if waiting.is_empty() && with_others.is_empty() && workers.is_idle() {
            break;
        }
        tokio::select! {
            biased;
            () = stop.cancelled() => {}
            changed = workers.changed(!waiting.is_empty()) => changed?,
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
    let SiteJob { process, scope, .. } = *workers.job;
    let write = workers.job.context().write(move |tx| {
        let (mut claimed, mut with_others) = (Vec::new(), Vec::new());
        for site in sites {
            if !has_work(tx, &site, scope)? {
                continue;
            }
            if sites::claim(tx, process, &site)? {
                claimed.push(site);
            } else {
                with_others.push(site);
            }
        }
        Ok((claimed, with_others))
    });
    let (claimed, with_others) = write.await?;
    for site in claimed {
        workers.start(site);
    }
    Ok(with_others)
}

fn has_work(tx: &Tx, site: &Site, scope: JobScope) -> Result<bool> {
    Ok(match scope {
        JobScope::Ongoing => true,
        JobScope::DueBy(by) => due::next(tx, site, Time::MIN)?.is_some_and(|due| due <= by),
        JobScope::OneDueBy(feed, asked) => !was_checked(tx, feed, asked)?,
    })
}

/// Whether a check has ended since one was asked for, and it was not one that began earlier.
pub(super) fn was_checked(tx: &Tx, feed: FeedId, asked: Time) -> Result<bool> {
    let Some(feed) = feeds::get(tx, feed)?.filter(|feed| feed.facts.audience.subscribers > 0)
    else {
        // No check will come.
        return Ok(true);
    };
    Ok(feed.requested_at != Some(asked)
        && feed.facts.last_check.is_some_and(|checked| checked >= asked))
}
