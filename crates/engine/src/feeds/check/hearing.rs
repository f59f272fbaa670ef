//! Requests for healthy feeds, made only to see whether anything answers.

use std::collections::VecDeque;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use mannerly_fetch::{Error, Request, Response, RunStep, SendOutcome};
use mannerly_policy::governor::{Reputation, RequestState};
use mannerly_policy::{MINUTE, SECOND, Site};
use mannerly_store::feeds::{self, Feed, FeedId};
use tokio::time::timeout;

use super::request;
use crate::feeds::FeedContext;

/// A witness that takes longer no longer keeps the next from being asked.
const HEAD_START: Duration = SECOND.saturating_mul(2);
/// An outage pauses the sites that it hits, for up to a minute by default.
const LONGEST_PAUSE: Duration = MINUTE.saturating_mul(2);

/// A witness, and what came of its request.
type Testimony = (Feed, Result<Response, Error>);

/// Asks witnesses one after another. Dropping it ends their requests.
pub(super) struct Hearing<'a> {
    context: &'a FeedContext,
    waiting: VecDeque<Feed>,
    asked: FuturesUnordered<BoxFuture<'a, Testimony>>,
}

impl<'a> Hearing<'a> {
    pub async fn of(context: &'a FeedContext, ids: Vec<FeedId>) -> mannerly_store::Result<Self> {
        let read = context.read(move |tx| {
            let mut found = feeds::get_all(tx, ids.iter().copied())?;
            Ok(ids.iter().filter_map(|id| found.remove(id)).collect())
        });
        Ok(Self { context, waiting: read.await?, asked: FuturesUnordered::new() })
    }

    /// `None` once all have been heard.
    pub async fn next(&mut self) -> Option<Testimony> {
        while let Some(witness) = self.waiting.pop_front() {
            let context = self.context;
            let asking = async move {
                let result = ask(context, &witness).await;
                (witness, result)
            };
            self.asked.push(asking.boxed());
            if let Ok(testimony) = timeout(HEAD_START, self.asked.next()).await {
                return testimony;
            }
        }
        self.asked.next().await
    }
}

pub(super) fn can_be_asked_soon(context: &FeedContext, site: &Site) -> bool {
    let soon = context.clock.now() + LONGEST_PAUSE;
    context.door.governors().memory(site).paused_until(soon).is_none()
}

/// One request, when the site's governor allows it. No redirect is followed, and no body is read.
async fn ask(context: &FeedContext, feed: &Feed) -> Result<Response, Error> {
    let request = Request { wants_body: |_| false, ..request::conditional(feed) };
    let mut state = RequestState::to(feed.host());
    // If it fails, that must not make the governor suspect the site.
    state.reputation = Reputation::Failing;
    let limits = context.config.feeds.limits();
    let mut run = context.door.run(&feed.site, limits).waiting_at_most(LONGEST_PAUSE);
    loop {
        run.push((), state.clone());
        let RunStep::Start(_, permit) = run.next().await else { return Err(Error::Paused) };
        match permit.send(&request).await {
            SendOutcome::Answered(response) => return Ok(response),
            SendOutcome::Failed(error) => return Err(error),
            SendOutcome::AttemptFailed(attempt) if attempt.decision.was_sent() => {
                return attempt.result;
            }
            SendOutcome::AttemptFailed(_) => {}
        }
    }
}
