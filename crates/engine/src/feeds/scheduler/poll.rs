//! Checks that are asked for: all that is due, or one feed.

use std::collections::VecDeque;
use std::time::Duration;

use mannerly_policy::{Note, SECOND, Site, Time};
use mannerly_store::Tx;
use mannerly_store::feeds::{self, Feed, FeedId, due, sites};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::crew::Crew;
use super::orders::Scope;
use super::{Progress, Tally};
use crate::feeds::{FeedRef, FeedView};
use crate::{Engine, Error, Result};

/// Somebody is waiting at a terminal.
const GRACE: Duration = SECOND.saturating_mul(2);
/// How often to look whether another process has done its part.
const LOOK_EVERY: Duration = Duration::from_millis(100);
const SITES_PER_WRITE: usize = 32;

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
}

impl Engine {
    /// Checks the feeds once. Those of a site that another process is at are left to it, and
    /// waited for.
    pub async fn poll(
        &self,
        which: Which,
        progress: Progress,
        stop: CancellationToken,
    ) -> Result<Polled> {
        // First, since it may bring feeds forward.
        self.process().id().await?;
        self.follow_settings().await?;
        self.reschedule_opted_out().await?;
        let now = self.now();
        let by = if which == Which::All { Time::MAX } else { now };
        let sites = self.store().read(move |tx| sites::due(tx, by)).await?;
        if which == Which::All {
            for part in sites.chunks(SITES_PER_WRITE).map(<[Site]>::to_vec) {
                let ask =
                    move |tx: &Tx| part.iter().try_for_each(|site| due::ask_for_all(tx, site, now));
                self.store().write(ask).await?;
            }
        }
        let count = move |tx: &Tx| due::all(tx, now).map(|(count, _)| count);
        progress.set_due(self.store().read(count).await?);
        self.go_through(sites, Scope::DueBy(now), &progress, &stop).await?;
        if !stop.is_cancelled() {
            self.apply_retention().await?;
        }
        Ok(Polled { checks: progress.tally(), left: self.store().read(count).await? })
    }

    /// Checks one feed now, or has the process that is at its site do so. Also says whether that
    /// happened; if not, the feed stays due.
    pub async fn refresh(
        &self,
        feed: FeedRef,
        progress: Progress,
        stop: CancellationToken,
    ) -> Result<(FeedView, bool)> {
        let (feed, asked) = self.ask(feed).await?;
        let id = feed.id;
        self.go_through(vec![feed.site], Scope::OneDueBy(id, asked), &progress, &stop).await?;
        let checked = self.store().read(move |tx| is_answered(tx, id, asked)).await?;
        Ok((self.feed(id.into()).await?, checked))
    }

    /// Has a running scheduler check the feed ahead of its site's others.
    /// Waits up to `patience` for that, and also says whether it was enough.
    pub async fn await_check(&self, feed: FeedRef, patience: Duration) -> Result<(FeedView, bool)> {
        let (Feed { id, .. }, asked) = self.ask(feed).await?;
        let mut pause = LOOK_EVERY / 16;
        loop {
            tokio::time::sleep(pause).await;
            pause = LOOK_EVERY.min(pause * 2);
            let checked = self.store().read(move |tx| is_answered(tx, id, asked)).await?;
            if checked || self.now().since(asked) >= patience {
                return Ok((self.feed(id.into()).await?, checked));
            }
        }
    }

    async fn ask(&self, feed: FeedRef) -> Result<(Feed, Time)> {
        self.try_change_feeds(move |planner| {
            let mut feed = planner.feed(&feed)?;
            if feed.facts.audience.subscribers == 0 {
                let message = format!(
                    "nobody follows feed {}, so it is not fetched; subscribe to it first",
                    feed.id
                );
                return Err(Error::Conflict(Note::new("no_subscriber", message)));
            }
            feed.asked = Some(planner.now);
            planner.save(&mut feed)?;
            // Also if it was due already: it now goes first, and perhaps on a host that is open.
            sites::wake(planner.tx, &feed.site, planner.now)?;
            Ok((feed, planner.now))
        })
        .await
    }

    async fn go_through(
        &self,
        sites: Vec<Site>,
        scope: Scope,
        progress: &Progress,
        stop: &CancellationToken,
    ) -> Result<()> {
        let mut crew = Crew::new(self, scope, GRACE, stop).await?;
        crew.progress = progress.clone();
        let worked = crew.go_through(sites.into(), stop).await;
        let dismissed = crew.dismiss().await;
        worked.and(Ok(dismissed?))
    }
}

impl Crew {
    async fn go_through(
        &mut self,
        mut waiting: VecDeque<Site>,
        stop: &CancellationToken,
    ) -> Result<()> {
        let engine = self.engine.clone();
        let give_up = engine.now() + engine.config().feeds.limits().patience;
        let mut with_others = Vec::new();
        let mut next_look = engine.now() + LOOK_EVERY;
        while !stop.is_cancelled() {
            let places = self.intake().min(waiting.len());
            with_others.extend(self.claim(waiting.drain(..places).collect()).await?);
            if waiting.is_empty() && with_others.is_empty() && self.is_idle() {
                break;
            }
            tokio::select! {
                biased;
                () = stop.cancelled() => {}
                changed = self.changed(!waiting.is_empty()) => changed?,
                () = engine.clock().sleep_until(next_look), if !with_others.is_empty() => {
                    engine.process().free_dead_claims().await?;
                    let in_time = engine.now() < give_up;
                    waiting.extend(with_others.drain(..).filter(|_| in_time));
                    next_look = engine.now() + LOOK_EVERY;
                }
            }
        }
        Ok(())
    }

    /// Starts a visit to each site that still has work. Returns those that another process is at.
    async fn claim(&mut self, sites: Vec<Site>) -> Result<Vec<Site>> {
        if sites.is_empty() {
            return Ok(sites);
        }
        let (process, scope) = (self.process, self.scope);
        let claim = self.engine.store().write(move |tx| {
            let (mut claimed, mut with_others) = (Vec::new(), Vec::new());
            for site in sites {
                if !has_work(tx, &site, scope)? {
                    continue;
                }
                if sites::claim(tx, process, &site)? { &mut claimed } else { &mut with_others }
                    .push(site);
            }
            Ok((claimed, with_others))
        });
        let (claimed, with_others) = claim.await?;
        claimed.into_iter().for_each(|site| self.start(site));
        Ok(with_others)
    }
}

fn has_work(tx: &Tx, site: &Site, scope: Scope) -> mannerly_store::Result<bool> {
    Ok(match scope {
        Scope::Ongoing => true,
        Scope::DueBy(by) => due::next(tx, site, Time::MIN)?.is_some_and(|due| due <= by),
        Scope::OneDueBy(feed, asked) => !is_answered(tx, feed, asked)?,
    })
}

/// Whether a check has ended since one was asked for, and it was not one that began earlier.
fn is_answered(tx: &Tx, feed: FeedId, asked: Time) -> mannerly_store::Result<bool> {
    let Some(feed) = feeds::get(tx, feed)?.filter(|feed| feed.facts.audience.subscribers > 0)
    else {
        // No check will come.
        return Ok(true);
    };
    Ok(feed.asked != Some(asked) && feed.facts.last_check.is_some_and(|checked| checked >= asked))
}
