//! The task that checks one site's due feeds, as fast as its governor allows.

use std::collections::HashSet;
use std::panic;
use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Fetched, Run, Step};
use mannerly_policy::{MINUTE, SECOND, Time};
use mannerly_store::feeds::{FeedId, due, sites};
use mannerly_store::{Result, Tx};
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::{JoinError, JoinSet};

use super::backlog::Backlog;
use super::orders::{Orders, Queued, Scope, Sent, Try};
use crate::feeds::check::{self, Report};

/// Rows are read this many at a time, when fewer than `RUNNING_LOW` wait for their turn.
const BATCH: usize = 16;
const RUNNING_LOW: usize = 4;
/// How many checks may be under way beyond the site's connections: being parsed, say.
const SPARE_CHECKS: usize = 8;
/// After this long with nothing to show, a visit gives its place to another site.
const STALL: Duration = SECOND.saturating_mul(2);

struct Visit {
    orders: Arc<Orders>,
    run: Run<Box<Queued>>,
    backlog: Backlog,
    has_news: bool,
    /// The feeds that are queued or being checked.
    taken: HashSet<FeedId>,
    sending: JoinSet<Result<Sent>>,
    recording: JoinSet<Result<FeedId>>,
    /// The earliest time at which a feed that was left for later can be checked.
    left_until: Option<Time>,
}

/// Checks the feeds, and releases the site.
pub(super) async fn visit(orders: Orders, place: Option<OwnedSemaphorePermit>) -> Result<()> {
    let mut visit = Visit::new(orders);
    let worked = visit.work(place).await;
    let grace = visit.orders.grace;
    // What outlasts the grace stays due.
    let finished = tokio::time::timeout(grace, visit.finish()).await.unwrap_or(Ok(()));
    worked.and(finished).and(visit.release().await)
}

impl Visit {
    fn new(orders: Orders) -> Self {
        let limits = orders.engine.config().feeds.limits();
        let run = orders.engine.door().run(&orders.site, limits);
        Self {
            run: match orders.scope {
                Scope::Ongoing => run,
                Scope::DueBy(_) | Scope::OneDueBy(..) => run.waiting_at_most(limits.patience),
            },
            orders: Arc::new(orders),
            backlog: Backlog::default(),
            has_news: false,
            taken: HashSet::new(),
            sending: JoinSet::new(),
            recording: JoinSet::new(),
            left_until: None,
        }
    }

    async fn work(&mut self, mut place: Option<OwnedSemaphorePermit>) -> Result<()> {
        let orders = self.orders.clone();
        let clock = orders.engine.clock();
        self.rank().await?;
        self.note_pause();
        while !orders.stop.is_cancelled() {
            self.refill().await?;
            if self.taken.is_empty() {
                break;
            }
            let connections = self.run.status().max_connections as usize;
            let spare = if orders.engine.feeds().is_backed_up() { 0 } else { SPARE_CHECKS };
            let has_room = self.sending.len() + self.recording.len() < connections + spare;
            let stale_at = match orders.scope {
                Scope::Ongoing => self.backlog.stale_at(self.has_news),
                Scope::DueBy(_) | Scope::OneDueBy(..) => None,
            };
            let waits_for_site = place.is_some() && self.recording.is_empty();
            tokio::select! {
                biased;
                () = orders.stop.cancelled() => {}
                Some(sent) = self.sending.join_next() => self.on_sent(joined(sent)?),
                Some(id) = self.recording.join_next() => {
                    self.taken.remove(&joined(id)?);
                }
                () = orders.news.notified() => self.has_news = true,
                () = async { clock.sleep_until(stale_at.unwrap_or(Time::MIN)).await }, if stale_at.is_some() => {
                    self.rank().await?;
                }
                step = self.run.next(), if has_room && !self.run.is_empty() => self.on_step(step),
                () = async { tokio::time::sleep(STALL).await }, if waits_for_site => place = None,
            }
        }
        Ok(())
    }

    async fn rank(&mut self) -> Result<()> {
        let (site, by) = (self.orders.site.clone(), self.orders.horizon());
        self.has_news = false;
        self.backlog = match self.orders.scope {
            Scope::OneDueBy(feed, _) => Backlog::of(feed),
            _ => self.orders.engine.store().read(move |tx| Backlog::rank(tx, &site, by)).await?,
        };
        Ok(())
    }

    async fn refill(&mut self) -> Result<()> {
        while self.run.fresh_len() < RUNNING_LOW && !self.backlog.ids.is_empty() {
            let ids = self.backlog.take(BATCH);
            for queued in self.take(ids).await? {
                let request = queued.for_governor();
                self.run.push(Box::new(queued), request);
            }
        }
        if let Some(id) = self.run.wanted_sample().and_then(|at| self.backlog.draw(at)) {
            for queued in self.take(vec![id]).await? {
                let request = queued.for_governor();
                self.run.push_sample(Box::new(queued), request);
            }
        }
        Ok(())
    }

    async fn take(&mut self, mut ids: Vec<FeedId>) -> Result<Vec<Queued>> {
        ids.retain(|id| !self.taken.contains(id));
        let (read_at, feeds) = (self.orders.engine.now(), self.orders.load(ids).await?);
        self.taken.extend(feeds.iter().map(|feed| feed.id));
        Ok(feeds.into_iter().map(|feed| Queued { feed, read_at, last_try: None }).collect())
    }

    fn on_step(&mut self, step: Step<Box<Queued>>) {
        match step {
            Step::Start(entry, permit) => {
                let orders = self.orders.clone();
                self.sending.spawn(async move { orders.send(entry, permit).await });
            }
            Step::Failed(entry) => self.fail(*entry.item),
            Step::Postpone { entry, until } => {
                if self.closed_until().is_some_and(|closed| closed >= until) {
                    self.backlog = Backlog::default();
                }
                self.leave(*entry.item, Some(until));
            }
            Step::GaveUp(_) => {
                let until = self.closed_until().unwrap_or(self.orders.engine.now() + MINUTE);
                self.backlog = Backlog::default();
                self.run.drain().for_each(|entry| self.leave(*entry.item, Some(until)));
            }
            Step::Empty => {}
        }
    }

    fn on_sent(&mut self, sent: Sent) {
        match sent {
            Sent::Fetched(feed, started, fetched) => {
                let orders = self.orders.clone();
                self.recording.spawn(async move {
                    let check = check::finish(&orders.engine, &feed, started, *fetched).await?;
                    Ok(orders.count(&feed, started, check))
                });
            }
            Sent::SetBack(entry, ruling) => {
                if let Some(entry) = self.run.take_back(entry, ruling) {
                    let orders = &self.orders;
                    let memory = orders.engine.door().sites().memory(&orders.site);
                    self.leave(*entry.item, memory.paused_until(orders.engine.now()));
                }
                self.note_pause();
            }
            Sent::NoLongerDue(id) => _ = self.taken.remove(&id),
        }
    }

    /// The feed's suspect result was no limiter's doing, so other routes may be tried.
    fn fail(&mut self, queued: Queued) {
        let Some(Try { started, result, .. }) = queued.last_try else {
            return self.leave(queued, None);
        };
        let feed = queued.feed;
        let failure = Fetched::directly(feed.url.clone(), result);
        let (request, preference) = (check::request(&feed), feed.preferred_route.clone());
        let routed = self.run.fetch_by_routes_after(failure, request, preference);
        self.sending.spawn(async move {
            Ok(Sent::Fetched(Box::new(feed), started, Box::new(routed.await)))
        });
    }

    /// A feed that was refused ends as rate limited. Any other stays due.
    fn leave(&mut self, Queued { feed, last_try, .. }: Queued, until: Option<Time>) {
        let Some(Try { started, result, was_refused: true }) = last_try else {
            self.taken.remove(&feed.id);
            self.left_until = self.left_until.into_iter().chain(until).min();
            return;
        };
        let status = result.ok().map(|response| response.head.status);
        let (orders, report) = (self.orders.clone(), Report::refused(status, until));
        self.recording.spawn(async move {
            let check = check::record(&orders.engine, &feed, started, report).await?;
            Ok(orders.count(&feed, started, check))
        });
    }

    /// Until when none of the site's hosts may be asked.
    fn closed_until(&self) -> Option<Time> {
        self.run.status().pause.map(|(until, _)| until)
    }

    fn note_pause(&self) {
        self.orders.progress.set_pause(&self.orders.site, self.closed_until());
    }

    async fn finish(&mut self) -> Result<()> {
        drop(self.run.drain());
        while let Some(sent) = self.sending.join_next().await {
            self.on_sent(joined(sent)?);
        }
        while let Some(recorded) = self.recording.join_next().await {
            joined(recorded)?;
        }
        Ok(())
    }

    async fn release(self) -> Result<()> {
        let (orders, left_until) = (self.orders.clone(), self.left_until);
        let now = orders.engine.now();
        let soonest = self.closed_until().unwrap_or(now + MINUTE);
        let (process, site, horizon) =
            (orders.process, orders.site.clone(), self.backlog.ranked_by());
        drop(self);

        orders.progress.set_pause(&site, None);
        let release = move |tx: &Tx| {
            let Some(until) = left_until else { return sites::release(tx, process, &site, None) };
            // While one host pauses, the feeds of the site's other hosts still fall due.
            let others = due::next(tx, &site, horizon.unwrap_or(Time::MIN))?;
            let not_before = others.map_or(until, |due| due.max(soonest).min(until));
            sites::release(tx, process, &site, Some(not_before))
        };
        orders.engine.store().write(release).await
    }
}

fn joined<T>(joined: Result<Result<T>, JoinError>) -> Result<T> {
    joined.unwrap_or_else(|error| match error.try_into_panic() {
        Ok(cause) => panic::resume_unwind(cause),
        Err(cancelled) => Err(mannerly_store::Error::Other(cancelled.to_string())),
    })
}
