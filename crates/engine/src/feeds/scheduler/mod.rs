//! Gets due feeds checked.
//!
//! It picks sites, not feeds: a site is claimed in the store, and one task, a [`site_worker`], goes
//! through its due feeds. A [`service`] keeps picking the sites that are ready; a [`poll`] goes
//! once through those that are due.

mod due_feeds;
mod job;
mod lookahead;
mod network_waits;
mod poll;
mod progress;
mod refreshes;
mod service;
mod site_store;
mod site_worker;
mod workers;

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use mannerly_policy::{MINUTE, SECOND, Site, Time};
use mannerly_store::feeds::due::{self, CheckState};
use mannerly_store::feeds::sites;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

pub use progress::PollProgress;
pub use refreshes::ReaderRefresh;

use super::check::Checker;
use super::{FeedRef, FeedView, Tally, replan, retention, view};
use crate::Result;
use crate::process::Process;
use crate::sites::SiteSync;
use job::{JobScope, SiteJob};
use refreshes::Refresh;
use workers::Workers;

/// How long requests in flight may go on after a stop. Those that take longer stay due.
const SERVICE_GRACE: Duration = SECOND.saturating_mul(30);
/// The same for a poll, where somebody waits at a terminal.
const POLL_GRACE: Duration = SECOND.saturating_mul(2);
/// How often to look for a change that a process has left half done.
const REPLAN_EVERY: Duration = MINUTE.saturating_mul(10);

#[derive(Clone)]
pub struct Scheduler {
    pub(crate) checker: Checker,
    pub(crate) process: Process,
    pub(crate) site_sync: Arc<SiteSync>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Which {
    Due,
    /// Every feed with an active reader.
    All,
}

/// What a poll did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Polled {
    #[serde(flatten)]
    pub checks: Tally,
    /// Feeds that were not reached, and are still due.
    pub left: u64,
    /// Feeds that were put off because our own network is down.
    pub waiting_for_network: u64,
}

impl Scheduler {
    /// Checks each feed as it falls due, until `stop` or until the database fails. It looks for
    /// what other processes have changed at `look_every`.
    pub(crate) async fn serve(&self, look_every: Duration, stop: &CancellationToken) -> Result<()> {
        let mut workers =
            self.workers(JobScope::Ongoing, SERVICE_GRACE, PollProgress::default(), stop).await?;
        let replanning =
            async { stop.run_until_cancelled(self.follow_config()).await.unwrap_or(Ok(())) };
        let checking = service::run(&mut workers, look_every);
        let worked = tokio::try_join!(replanning, checking);
        let stopped = workers.stop().await;
        Ok(worked.and(stopped)?)
    }

    /// Checks the feeds once. Those of a site that another process is at are left to it, and
    /// waited for.
    pub async fn poll(
        &self,
        which: Which,
        progress: PollProgress,
        stop: CancellationToken,
    ) -> Result<Polled> {
        let context = &self.checker.context;
        // First, since registering may bring feeds forward.
        self.process.id().await?;
        replan::catch_up(context).await?;
        replan::opted_out(context).await?;
        let now = context.clock.now();
        let by = if which == Which::All { Time::MAX } else { now };
        let sites = context.read(move |tx| sites::due(tx, by)).await?;
        if which == Which::All {
            poll::request_checks(context, &sites, now).await?;
        }
        let (due, _) = context.read(move |tx| due::all(tx, now)).await?;
        progress.set_due(due);
        self.poll_sites(sites, JobScope::DueBy(now), progress.clone(), &stop).await?;
        if !stop.is_cancelled() {
            retention::apply(context).await?;
        }
        let (left, _) = context.read(move |tx| due::all(tx, now)).await?;
        Ok(Polled { checks: progress.tally(), left, waiting_for_network: progress.put_off() })
    }

    /// Checks one feed now, or has the process that is at its site do so. Also says whether that
    /// happened; if not, the feed stays due.
    pub async fn refresh(
        &self,
        feed: FeedRef,
        progress: PollProgress,
        stop: CancellationToken,
    ) -> Result<(FeedView, bool)> {
        let context = &self.checker.context;
        let (feed, asked) = refreshes::ask_for_feed(context, feed).await?;
        let left = self.check_here(Refresh::of_feed(&feed, asked), progress, &stop).await?;
        Ok((context.try_read(move |tx| view::named(tx, &feed.id.into())).await?, left == 0))
    }

    /// As [`Self::refresh`], for those of a reader's feeds that were not checked lately.
    pub async fn refresh_reader(
        &self,
        name: &str,
        progress: PollProgress,
        stop: CancellationToken,
    ) -> Result<(ReaderRefresh, Polled)> {
        let (counts, refresh) = refreshes::ask_for_reader(&self.checker.context, name).await?;
        progress.set_due(counts.requested);
        let unserved = self.check_here(refresh, progress.clone(), &stop).await?;
        let waiting_for_network = progress.put_off();
        let left = unserved.saturating_sub(waiting_for_network);
        Ok((counts, Polled { checks: progress.tally(), left, waiting_for_network }))
    }

    /// Has a running service check those of a reader's feeds that were not checked lately.
    pub async fn request_for_reader(&self, name: &str) -> Result<ReaderRefresh> {
        Ok(refreshes::ask_for_reader(&self.checker.context, name).await?.0)
    }

    /// Has a running service check the feed ahead of its site's others.
    /// Waits up to `patience` for that, and also says whether it was enough.
    pub async fn await_check(&self, feed: FeedRef, patience: Duration) -> Result<(FeedView, bool)> {
        let context = &self.checker.context;
        let (feed, asked) = refreshes::ask_for_feed(context, feed).await?;
        let refresh = Arc::new(Refresh::of_feed(&feed, asked));
        let mut put_first_at = asked;
        let mut wait = poll::LOOK_EVERY / 16;
        let checked = loop {
            tokio::time::sleep(wait).await;
            wait = poll::LOOK_EVERY.min(wait * 2);
            let Some(state) = self.unserved(&refresh).await?.pop() else { break true };
            let now = context.clock.now();
            if now.since(asked) >= patience {
                break false;
            }
            // The feed has waited for an earlier check, and its site's worker may have gone past it.
            let turn = state.extra_checks.next_start(context.config.feeds.refresh_gap());
            if turn.max(state.last_check).is_some_and(|turn| put_first_at < turn && turn <= now) {
                context.write_and_wake(move |tx| refreshes::put_first(tx, &state.site)).await?;
                put_first_at = now;
            }
        };
        Ok((context.try_read(move |tx| view::named(tx, &feed.id.into())).await?, checked))
    }

    /// All checks and pushes since this process started.
    pub fn totals(&self) -> Tally {
        *self.checker.totals.lock()
    }

    /// For how long feeds have waited on this process, with none getting any further.
    pub(crate) fn stalled_for(&self) -> Duration {
        self.checker.intake.momentum.stalled_for()
    }

    /// Makes the checks that no other process makes. Returns how many are still to come.
    async fn check_here(
        &self,
        refresh: Refresh,
        progress: PollProgress,
        stop: &CancellationToken,
    ) -> Result<u64> {
        let refresh = Arc::new(refresh);
        let mut unserved = self.unserved(&refresh).await?;
        self.check_when_due(&refresh, unserved, &progress, stop).await?;

        // A check that was under way has ended, and those feeds get one more.
        unserved = self.unserved(&refresh).await?;
        unserved.retain(|feed| feed.last_check.is_some_and(|ended| ended >= refresh.asked));
        self.check_when_due(&refresh, unserved, &progress, stop).await?;
        Ok(self.unserved(&refresh).await?.len() as u64)
    }

    async fn check_when_due(
        &self,
        refresh: &Arc<Refresh>,
        feeds: Vec<CheckState>,
        progress: &PollProgress,
        stop: &CancellationToken,
    ) -> Result<()> {
        let Some(due) = feeds.iter().filter_map(|feed| feed.extra_checks.due).max() else {
            return Ok(());
        };
        let clock = self.checker.context.clock;
        let latest = clock.now() + self.checker.context.config.feeds.refresh_gap();
        stop.run_until_cancelled(clock.sleep_until(due.min(latest))).await;
        let sites = feeds.into_iter().map(|feed| feed.site).unique().collect();
        self.poll_sites(sites, JobScope::Refresh(refresh.clone()), progress.clone(), stop).await
    }

    async fn unserved(&self, refresh: &Arc<Refresh>) -> Result<Vec<CheckState>> {
        let refresh = refresh.clone();
        Ok(self.checker.context.read(move |tx| refresh.unserved(tx, refresh.feeds.keys())).await?)
    }

    async fn poll_sites(
        &self,
        sites: Vec<Site>,
        scope: JobScope,
        progress: PollProgress,
        stop: &CancellationToken,
    ) -> Result<()> {
        let mut workers = self.workers(scope, POLL_GRACE, progress, stop).await?;
        let worked = poll::run(&mut workers, sites.into()).await;
        let stopped = workers.stop().await;
        Ok(worked.and(stopped)?)
    }

    async fn workers(
        &self,
        scope: JobScope,
        grace: Duration,
        progress: PollProgress,
        stop: &CancellationToken,
    ) -> Result<Workers> {
        let (checker, site_sync) = (self.checker.clone(), self.site_sync.clone());
        let process = self.process.id().await?;
        let job = SiteJob::new(checker, site_sync, process, scope, grace, progress);
        Ok(Workers::new(job, self.process.clone(), stop))
    }

    /// Replans now, and again whenever a platform is grouped or let go. It ends only with an error.
    async fn follow_config(&self) -> mannerly_store::Result<()> {
        let mut regrouped = self.site_sync.regrouped();
        // The removal of an opt-out may have been cut short.
        replan::opted_out(&self.checker.context).await?;
        loop {
            replan::catch_up(&self.checker.context).await?;
            let _ = tokio::time::timeout(REPLAN_EVERY, regrouped.changed()).await;
        }
    }
}
