//! The task that checks one site's due feeds, as fast as its governor allows.

use std::collections::HashSet;
use std::panic;
use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Run, RunStep};
use mannerly_policy::{MINUTE, SECOND, Site, Time};
use mannerly_store::Result;
use mannerly_store::feeds::FeedId;
use mannerly_store::feeds::sites::ClaimedSite;
use tokio::sync::{Notify, OwnedSemaphorePermit};
use tokio::task::{JoinError, JoinSet};
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::due_feeds::DueFeeds;
use super::job::{JobScope, LastAttempt, QueuedFeed, SiteJob, TaskEnd};
use super::site_store::{FinishedSite, Postponement};
use crate::feeds::check::{self, FeedResponse, ResponseSource};

/// Rows are read when fewer than this wait for their turn.
const RUNNING_LOW: usize = 4;
/// How many are read at a time. It may double for a site that gets through them quickly.
const FEWEST_ROWS_PER_READ: usize = 16;
/// After this long with no feed checked, a worker gives its slot to another site.
const STALL: Duration = SECOND.saturating_mul(2);

/// How the scheduler reaches a worker.
#[derive(Clone)]
pub(super) struct Signals {
    pub schedule_changed: Arc<Notify>,
    pub stop: CancellationToken,
}

struct SiteWorker {
    job: Arc<SiteJob>,
    site: Site,
    run: Run<Box<QueuedFeed>>,
    due: DueFeeds,
    /// A feed has been brought forward since `due` was ranked.
    schedule_changed: bool,
    /// When rows were last read, and how many.
    last_read: (Time, usize),
    /// The feeds that are queued or being checked.
    taken: HashSet<FeedId>,
    checks: JoinSet<Result<TaskEnd>>,
    /// The earliest time at which a feed that was postponed can be checked.
    postponed_until: Option<Time>,
    /// Whether any feed was answered promptly. `None` until one has been checked.
    was_prompt: Option<bool>,
    stalls_at: Instant,
}

/// Checks the feeds, and releases the site.
pub(super) async fn run(
    job: Arc<SiteJob>,
    site: ClaimedSite,
    signals: Signals,
    slot: Option<OwnedSemaphorePermit>,
) -> Result<()> {
    let grace = job.grace;
    let mut worker = SiteWorker::new(job, site);
    let worked = worker.work(signals, slot).await;
    // What outlasts the grace stays due.
    let finished = timeout(grace, worker.finish()).await.unwrap_or(Ok(()));
    worked.and(finished).and(worker.release().await)
}

impl SiteWorker {
    fn new(job: Arc<SiteJob>, ClaimedSite { site, was_prompt }: ClaimedSite) -> Self {
        let limits = job.context().config.feeds.limits();
        let run = job.context().door.run(&site, limits);
        if was_prompt {
            run.expect_prompt();
        }
        Self {
            run: match job.scope {
                JobScope::Ongoing => run,
                JobScope::DueBy(_) | JobScope::Refresh(_) => run.waiting_at_most(limits.patience),
            },
            job,
            site,
            due: DueFeeds::default(),
            schedule_changed: false,
            last_read: (Time::MIN, 0),
            taken: HashSet::new(),
            checks: JoinSet::new(),
            postponed_until: None,
            was_prompt: None,
            stalls_at: Instant::now() + STALL,
        }
    }

    async fn work(
        &mut self,
        signals: Signals,
        mut slot: Option<OwnedSemaphorePermit>,
    ) -> Result<()> {
        let clock = self.job.context().clock;
        self.rank().await?;
        self.show_pause();
        while !signals.stop.is_cancelled() {
            self.refill().await?;
            if self.taken.is_empty() {
                break;
            }
            let is_backed_up = self.job.checker.intake.is_backed_up();
            let spare = if is_backed_up { 0 } else { self.job.lookahead().spare_checks };
            let has_room = self.checks.len() < self.run.status().max_connections as usize + spare;
            let stale_at = match self.job.scope {
                JobScope::Ongoing => self.due.stale_at(self.schedule_changed),
                JobScope::DueBy(_) | JobScope::Refresh(_) => None,
            };
            // The timers are in async blocks, so that one that is switched off is never made.
            tokio::select! {
                biased;
                () = signals.stop.cancelled() => {}
                Some(task) = self.checks.join_next() => self.on_task_end(joined(task)??),
                () = signals.schedule_changed.notified() => self.schedule_changed = true,
                () = async { clock.sleep_until(stale_at.unwrap_or(Time::MIN)).await }, if stale_at.is_some() => {
                    self.rank().await?;
                }
                step = self.run.next(), if has_room && !self.run.is_empty() => self.on_step(step),
                () = async { sleep_until(self.stalls_at).await }, if slot.is_some() => {
                    // If its responses only wait to be stored, the stall is ours and not the site's.
                    let has_responses = self.checks.len() > self.run.status().in_flight as usize;
                    if has_responses && self.job.checker.intake.is_backed_up() {
                        self.stalls_at = Instant::now() + STALL;
                    } else {
                        slot = None;
                    }
                }
            }
        }
        Ok(())
    }

    async fn rank(&mut self) -> Result<()> {
        let (site, by) = (self.site.clone(), self.job.due_by());
        self.schedule_changed = false;
        self.due = match &self.job.scope {
            JobScope::Refresh(refresh) => DueFeeds::of(refresh.at(&site)),
            _ => self.job.site_store.rank(site, by).await?,
        };
        Ok(())
    }

    async fn refill(&mut self) -> Result<()> {
        while self.run.fresh_len() < RUNNING_LOW && !self.due.ids.is_empty() {
            let count = self.next_read_size();
            let ids = self.due.take(count);
            for queued in self.take(ids).await? {
                let request = queued.for_governor();
                self.run.push(Box::new(queued), request);
            }
        }
        if let Some(id) = self.run.wanted_sample().and_then(|at| self.due.draw(at)) {
            for queued in self.take(vec![id]).await? {
                let request = queued.for_governor();
                self.run.push_sample(Box::new(queued), request);
            }
        }
        Ok(())
    }

    fn next_read_size(&mut self) -> usize {
        let (last_time, last_size) = self.last_read;
        let doubled = if self.now().since(last_time) < SECOND / 2 { 2 * last_size } else { 0 };
        let size = doubled.clamp(FEWEST_ROWS_PER_READ, self.job.lookahead().most_rows_per_read);
        self.last_read = (self.now(), size);
        size
    }

    async fn take(&mut self, mut ids: Vec<FeedId>) -> Result<Vec<QueuedFeed>> {
        ids.retain(|id| !self.taken.contains(id));
        let read_at = self.now();
        let feeds = self.job.load_due(&self.site, ids).await?;
        self.taken.extend(feeds.iter().map(|feed| feed.id));
        Ok(feeds.into_iter().map(|feed| QueuedFeed { feed, read_at, last_attempt: None }).collect())
    }

    fn on_step(&mut self, step: RunStep<Box<QueuedFeed>>) {
        match step {
            RunStep::Start(entry, permit) => {
                let job = self.job.clone();
                self.checks.spawn(async move { job.check(entry, permit).await });
            }
            RunStep::Failed(entry) => self.try_other_routes(*entry.item),
            RunStep::Postpone { entry, until } => {
                if self.paused_until().is_some_and(|paused| paused >= until) {
                    self.due = DueFeeds::default();
                }
                self.postpone(*entry.item, Some(until));
            }
            RunStep::GaveUp(_) => {
                let until = self.paused_until().unwrap_or(self.now() + MINUTE);
                self.due = DueFeeds::default();
                for entry in self.run.drain() {
                    self.postpone(*entry.item, Some(until));
                }
            }
            RunStep::Empty => {}
        }
    }

    fn on_task_end(&mut self, end: TaskEnd) {
        match end {
            TaskEnd::Checked { feed, was_prompt } => {
                self.taken.remove(&feed);
                *self.was_prompt.get_or_insert(false) |= was_prompt;
                self.stalls_at = Instant::now() + STALL;
            }
            TaskEnd::Dropped(feed) => {
                self.taken.remove(&feed);
            }
            TaskEnd::Requeue(entry, decision) => {
                if let Some(entry) = self.run.requeue(entry, decision) {
                    let memory = self.job.context().door.governors().memory(&self.site);
                    self.postpone(*entry.item, memory.paused_until(self.now()));
                }
                self.show_pause();
            }
            TaskEnd::Unsent(entry) => self.run.push(entry.item, entry.request),
            TaskEnd::Offline { feed, since } => self.wait_for_network(feed, since),
            TaskEnd::PutOff(feeds) => {
                for feed in &feeds {
                    self.taken.remove(feed);
                }
            }
        }
    }

    /// Puts off this feed and the site's other due ones, whose requests would only fail too.
    fn wait_for_network(&mut self, feed: FeedId, outage_since: Time) {
        let mut feeds = self.due.take(usize::MAX);
        feeds.retain(|&id| self.taken.insert(id));
        feeds.extend(self.run.drain().map(|entry| entry.item.feed.id).chain([feed]));
        self.checks.spawn(self.job.clone().put_off(feeds, outage_since));
    }

    /// The feed's suspect result was no limiter's doing.
    fn try_other_routes(&mut self, queued: QueuedFeed) {
        let Some(LastAttempt { started, result, .. }) = queued.last_attempt else {
            return self.postpone(queued, None);
        };
        let fetch = check::by_other_routes(&self.run, &queued.feed, result);
        let source = ResponseSource::OtherRoutes(Box::pin(fetch));
        self.checks.spawn(self.job.clone().finish(queued.feed, source, started));
    }

    /// A feed that was refused is recorded as rate limited. Any other stays due.
    fn postpone(&mut self, QueuedFeed { feed, last_attempt, .. }: QueuedFeed, until: Option<Time>) {
        let Some(LastAttempt { started, result, was_refused: true }) = last_attempt else {
            self.taken.remove(&feed.id);
            self.postponed_until = self.postponed_until.into_iter().chain(until).min();
            return;
        };
        let status = result.ok().map(|response| response.head.status);
        let source = ResponseSource::Known(Box::new(FeedResponse::refused(status, until)));
        self.checks.spawn(self.job.clone().finish(feed, source, started));
    }

    fn now(&self) -> Time {
        self.job.context().clock.now()
    }

    /// Until when none of the site's hosts may be asked.
    fn paused_until(&self) -> Option<Time> {
        self.run.status().pause.map(|(until, _)| until)
    }

    fn show_pause(&self) {
        self.job.progress.set_pause(&self.site, self.paused_until());
    }

    async fn finish(&mut self) -> Result<()> {
        drop(self.run.drain());
        while let Some(task) = self.checks.join_next().await {
            self.on_task_end(joined(task)??);
        }
        Ok(())
    }

    async fn release(self) -> Result<()> {
        let others_not_before = self.paused_until().unwrap_or(self.now() + MINUTE);
        let Self { job, site, due, postponed_until, was_prompt, run, checks, .. } = self;
        // Nothing of this worker may still run when the next one claims the site.
        drop((checks, run));
        job.progress.set_pause(&site, None);

        let ranked_by = due.ranked_by().unwrap_or(Time::MIN);
        let postponement =
            postponed_until.map(|until| Postponement { until, ranked_by, others_not_before });
        job.site_store.release(FinishedSite { site, postponement, was_prompt }).await
    }
}

/// Passes a task's panic on.
pub(super) fn joined<T>(task: Result<T, JoinError>) -> Result<T> {
    task.map_err(|error| match error.try_into_panic() {
        Ok(cause) => panic::resume_unwind(cause),
        Err(cancelled) => mannerly_store::Error::Other(cancelled.to_string()),
    })
}
