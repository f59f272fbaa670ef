//! What a visit is for, and the steps of a check that run in tasks of their own.

use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Error, Permit, Response, Routed, Ruling, Setback};
use mannerly_policy::governor::{self, Entry, Reputation};
use mannerly_policy::{SECOND, Site, Time};
use mannerly_store::Result;
use mannerly_store::checks::Check;
use mannerly_store::feeds::{Feed, FeedId};
use mannerly_store::processes::ProcessId;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::{Progress, backlog};
use crate::Engine;
use crate::feeds::check;

/// A row that has waited longer for its turn is read again: its readers may have left.
const ROW_KEEPS: Duration = SECOND;

/// Which of a site's feeds a visit is for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Scope {
    /// Whatever is due, or falls due meanwhile.
    Ongoing,
    DueBy(Time),
    OneDueBy(FeedId, Time),
}

/// What a visit and each of its checks go by.
pub(super) struct Orders {
    pub engine: Engine,
    pub process: ProcessId,
    pub site: Site,
    pub scope: Scope,
    pub news: Arc<Notify>,
    pub stop: CancellationToken,
    pub grace: Duration,
    pub progress: Progress,
}

/// A feed that waits for its turn.
pub(super) struct Queued {
    pub feed: Feed,
    pub read_at: Time,
    pub last_try: Option<Try>,
}

/// A request that was refused, or whose result is suspect.
pub(super) struct Try {
    pub started: Time,
    pub result: std::result::Result<Response, Error>,
    pub was_refused: bool,
}

impl Queued {
    pub fn for_governor(&self) -> governor::Request {
        let mut request = governor::Request::to(self.feed.host());
        if self.feed.facts.failures > 0 || self.feed.preferred_route.is_some() {
            request.reputation = Reputation::Failing;
        }
        request
    }
}

pub(super) enum Sent {
    Fetched(Box<Feed>, Time, Box<Routed>),
    SetBack(Entry<Box<Queued>>, Ruling),
    NoLongerDue(FeedId),
}

impl Orders {
    pub fn horizon(&self) -> Time {
        match self.scope {
            Scope::Ongoing => self.engine.now(),
            Scope::DueBy(time) | Scope::OneDueBy(_, time) => time,
        }
    }

    pub async fn load(&self, ids: Vec<FeedId>) -> Result<Vec<Feed>> {
        backlog::load(&self.engine, &self.site, ids, self.horizon()).await
    }

    pub async fn send(&self, mut entry: Entry<Box<Queued>>, permit: Permit) -> Result<Sent> {
        let (started, id) = (self.engine.now(), entry.item.feed.id);
        if started.since(entry.item.read_at) > ROW_KEEPS {
            match self.load(vec![id]).await?.pop() {
                Some(feed) => entry.item.feed = feed,
                None => return Ok(Sent::NoLongerDue(id)),
            }
        }
        let feed = &entry.item.feed;
        Ok(match permit.fetch_by_routes(check::request(feed), feed.preferred_route.clone()).await {
            Ok(fetched) => Sent::Fetched(Box::new(entry.item.feed), started, Box::new(fetched)),
            Err(setback) => {
                let Setback { result, ruling } = *setback;
                if ruling.was_sent() {
                    let was_refused = ruling.is_refusal();
                    entry.item.last_try = Some(Try { started, result, was_refused });
                }
                Sent::SetBack(entry, ruling)
            }
        })
    }

    pub fn count(&self, feed: &Feed, started: Time, check: Option<Check>) -> FeedId {
        let lateness = started.since(feed.due.unwrap_or(started));
        if let Some(check) = &check {
            self.progress.count(check, lateness);
            self.engine.feeds().tally.lock().count(check, lateness);
        }
        feed.id
    }
}
