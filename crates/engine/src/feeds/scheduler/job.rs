//! What a site's worker is asked to do, and the task that it runs for each feed.

use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Error, FailedAttempt, Permit, Response, RetryDecision};
use mannerly_policy::connectivity::NetworkVerdict;
use mannerly_policy::governor::{self, QueueEntry, Reputation};
use mannerly_policy::{SECOND, Site, Time};
use mannerly_store::Result;
use mannerly_store::feeds::{Feed, FeedId};
use mannerly_store::processes::ProcessId;

use super::PollProgress;
use super::lookahead::Lookahead;
use super::network_waits::NetworkWaits;
use super::refreshes::Refresh;
use super::site_store::SiteStore;
use crate::feeds::FeedContext;
use crate::feeds::check::{CheckEnd, Checker, ResponseSource};
use crate::sites::SiteSync;

/// A row that has waited longer for its turn is read again: its readers may have left.
const ROW_STALE_AFTER: Duration = SECOND;

/// Which of a site's feeds to check.
#[derive(Debug, Clone)]
pub(super) enum JobScope {
    /// Whatever is due, or falls due meanwhile.
    Ongoing,
    DueBy(Time),
    /// Only those that somebody has asked for.
    Refresh(Arc<Refresh>),
}

/// The same for all workers of one poll or service.
pub(super) struct SiteJob {
    pub checker: Checker,
    pub site_store: SiteStore,
    pub network_waits: NetworkWaits,
    pub site_sync: Arc<SiteSync>,
    pub process: ProcessId,
    pub scope: JobScope,
    /// How long requests in flight may go on after a stop.
    pub grace: Duration,
    pub progress: PollProgress,
}

/// A feed that waits for its turn.
pub(super) struct QueuedFeed {
    pub feed: Feed,
    pub read_at: Time,
    pub last_attempt: Option<LastAttempt>,
}

/// A request that was refused, or whose result is suspect.
pub(super) struct LastAttempt {
    pub started: Time,
    pub result: std::result::Result<Response, Error>,
    pub was_refused: bool,
}

impl QueuedFeed {
    pub fn for_governor(&self) -> governor::RequestState {
        let mut request = governor::RequestState::to(self.feed.host());
        if self.feed.facts.failures > 0 || self.feed.preferred_route.is_some() {
            request.reputation = Reputation::Failing;
        }
        request
    }
}

/// How a feed's task ended.
pub(super) enum TaskEnd {
    Checked {
        feed: FeedId,
        was_prompt: bool,
    },
    /// It needs no check any more.
    Dropped(FeedId),
    Requeue(QueueEntry<Box<QueuedFeed>>, RetryDecision),
    /// The feed gave up its turn to wait for our own network, which has since come back.
    Unsent(QueueEntry<Box<QueuedFeed>>),
    /// Our own network is down, so the feed must be put off.
    Offline {
        feed: FeedId,
        since: Time,
    },
    PutOff(Vec<FeedId>),
}

impl SiteJob {
    pub fn new(
        checker: Checker,
        site_sync: Arc<SiteSync>,
        process: ProcessId,
        scope: JobScope,
        grace: Duration,
        progress: PollProgress,
    ) -> Self {
        let site_store = SiteStore::new(&checker.context, checker.intake.momentum.clone(), process);
        let network_waits = NetworkWaits::new(&checker.context);
        Self { checker, site_store, network_waits, site_sync, process, scope, grace, progress }
    }

    pub fn context(&self) -> &FeedContext {
        &self.checker.context
    }

    pub fn lookahead(&self) -> Lookahead {
        Lookahead::of(self.context().store.location())
    }

    pub fn due_by(&self) -> Time {
        match self.scope {
            JobScope::Ongoing | JobScope::Refresh(_) => self.context().clock.now(),
            JobScope::DueBy(time) => time,
        }
    }

    pub async fn check(
        &self,
        mut entry: QueueEntry<Box<QueuedFeed>>,
        permit: Permit,
    ) -> Result<TaskEnd> {
        let (queued, started) = (&mut entry.item, self.context().clock.now());
        if started.since(queued.read_at) > ROW_STALE_AFTER {
            match self.load_due(&queued.feed.site, vec![queued.feed.id]).await?.pop() {
                Some(feed) => queued.feed = feed,
                None => return Ok(TaskEnd::Dropped(queued.feed.id)),
            }
        }
        if !self.checker.network.lets_through(&queued.feed) {
            // A witness may need the connection.
            drop(permit);
            return Ok(match self.checker.network.current(&queued.feed).await? {
                NetworkVerdict::Up => TaskEnd::Unsent(entry),
                NetworkVerdict::Down { since } => TaskEnd::Offline { feed: queued.feed.id, since },
            });
        }
        let end = self
            .checker
            .check_guarded(&queued.feed, ResponseSource::Request(permit), started)
            .await?;
        let CheckEnd::Retry(retry) = end else { return Ok(self.count(&queued.feed, started, end)) };
        let FailedAttempt { result, decision } = *retry;
        if decision.was_sent() {
            queued.last_attempt =
                Some(LastAttempt { started, result, was_refused: decision.is_refusal() });
        }
        Ok(TaskEnd::Requeue(entry, decision))
    }

    /// Ends the check of a feed that has left its site's queue, with no new request of that queue.
    pub async fn finish(
        self: Arc<Self>,
        feed: Feed,
        source: ResponseSource,
        started: Time,
    ) -> Result<TaskEnd> {
        let end = self.checker.check_guarded(&feed, source, started).await?;
        Ok(self.count(&feed, started, end))
    }

    pub async fn put_off(self: Arc<Self>, feeds: Vec<FeedId>, since: Time) -> Result<TaskEnd> {
        self.network_waits.put_off(&feeds, since).await?;
        self.progress.count_put_off(feeds.len());
        Ok(TaskEnd::PutOff(feeds))
    }

    fn count(&self, feed: &Feed, started: Time, end: CheckEnd) -> TaskEnd {
        match end {
            CheckEnd::Recorded { check, was_prompt } => {
                let lateness = started.since(feed.due.unwrap_or(started));
                self.progress.count(&check, lateness);
                self.checker.totals.lock().count(&check, lateness);
                TaskEnd::Checked { feed: feed.id, was_prompt }
            }
            CheckEnd::Offline(since) => TaskEnd::Offline { feed: feed.id, since },
            CheckEnd::Retry(_) | CheckEnd::Obsolete => TaskEnd::Dropped(feed.id),
        }
    }

    /// Reads those of the feeds that are still due.
    pub async fn load_due(&self, site: &Site, ids: Vec<FeedId>) -> Result<Vec<Feed>> {
        let context = self.context();
        let due = self.site_store.load_due(site.clone(), ids, self.due_by()).await?;
        let is_regrouped =
            |feed: &Feed| context.door.governors().site_of(&feed.url).as_ref() != Some(&feed.site);
        if due.iter().any(|feed| context.door.check(&feed.url).is_err() || is_regrouped(feed)) {
            // Another process may have removed its opt-out, or grouped its platform, a moment ago.
            self.site_sync.catch_up().await?;
        }
        Ok(due)
    }
}
