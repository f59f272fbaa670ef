//! One check of one feed. [`Checker::check`] shows it from top to bottom.

mod discovery;
pub(crate) mod failure;
mod hearing;
mod network;
mod older_pages;
mod outcome;
mod record;
mod recorder;
pub(crate) mod redirects;
mod request;
mod response;
mod spacing;
mod unconfirmed_move;
mod write;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use mannerly_fetch::{FailedAttempt, Permit, Routed};
use mannerly_policy::Time;
use mannerly_policy::connectivity::NetworkVerdict;
use mannerly_store::Result;
use mannerly_store::checks::Check;
use mannerly_store::feeds::{Feed, FeedId};
use parking_lot::Mutex;
use url::Url;

pub(crate) use discovery::MOST_ALTERNATES;
pub(super) use request::by_other_routes;
pub(super) use response::FeedResponse;
pub(crate) use response::is_page;

use super::intake::{Changes, Comparer, Coverage, Intake};
use super::{FeedContext, Tally, moves};
use network::{Contact, NetworkWatch};
use older_pages::Gap;
use record::CheckRecord;
use recorder::Recorder;
use response::Fetcher;
use unconfirmed_move::UnconfirmedMove;

#[derive(Clone)]
pub(crate) struct Checker {
    pub context: FeedContext,
    pub intake: Intake,
    /// All checks and pushes since this process started.
    pub totals: Arc<Mutex<Tally>>,
    pub network: NetworkWatch,
    comparer: Comparer,
    recorder: Recorder,
}

pub(super) enum ResponseSource {
    /// A request, which the site's governor has allowed.
    Request(Permit),
    /// The direct request has failed, and no rate limit was the cause.
    OtherRoutes(BoxFuture<'static, Routed>),
    /// It needs no request: the last of the feed's refusals, say.
    Known(Box<FeedResponse>),
}

pub(super) enum CheckEnd {
    Recorded {
        check: Check,
        was_prompt: bool,
    },
    /// The site refused, or may have. The site's worker queues the feed again.
    Retry(Box<FailedAttempt>),
    /// The feed was moved, merged or erased meanwhile, so the response is not its own any more.
    Obsolete,
    /// The request failed in an outage of our own network, which began then. Nothing was stored.
    Offline(Time),
}

impl Checker {
    pub(crate) fn new(context: FeedContext, intake: Intake, totals: Arc<Mutex<Tally>>) -> Self {
        let comparer = Comparer::new(context.store.clone());
        let recorder = Recorder::new(context.clone(), intake.clone(), comparer.clone());
        let network = NetworkWatch::new(context.clone());
        Self { context, intake, totals, network, comparer, recorder }
    }

    /// The scheduler calls this for each due feed, once the site's governor allows a request.
    async fn check(&self, feed: &Feed, source: ResponseSource, started: Time) -> Result<CheckEnd> {
        // 1. Send the request, and read the response. An outage of our own ends the check here.
        let fetcher = Fetcher { context: &self.context, intake: &self.intake };
        let (contact, mut response) = match source {
            ResponseSource::Request(permit) => match request::send(feed, permit).await {
                Ok(routed) => {
                    let contact = Contact::at(&routed.fetched.end);
                    self.network.note(feed, &contact);
                    (contact, fetcher.read(feed, routed).await)
                }
                Err(attempt) => return self.after_failed_attempt(feed, attempt, started).await,
            },
            ResponseSource::OtherRoutes(fetch) => {
                // It may be the direct request's result, which was noted when it came.
                let routed = fetch.await;
                (Contact::at(&routed.fetched.end), fetcher.read(feed, routed).await)
            }
            ResponseSource::Known(response) => (Contact::Unknown, *response),
        };
        if contact.is_lost()
            && let NetworkVerdict::Down { since } = self.network.judge(&feed.site, started).await?
        {
            return Ok(CheckEnd::Offline(since));
        }
        let was_prompt = response.was_prompt;
        if response.is_web_page() {
            response = discovery::first_linked_feed(&fetcher, feed, response).await;
        }
        let unconfirmed_move = UnconfirmedMove::of(feed, &response);

        // 2. Remember a 301. The document belongs to the feed that is at the new URL.
        let Some((id, url)) = self.remember_move(feed, &response).await? else {
            return Ok(CheckEnd::Obsolete);
        };

        // 3. Find the new and edited entries. If some were skipped, look for them on older pages.
        let mut changes = self.compare(id, &response).await?;
        let mut gap = Gap::Open(None);
        let had_gap = feed.last_document.open_gap.is_some() && id == feed.id;
        if changes.take_if(|changes| had_gap || changes.needs_older_pages()).is_some() {
            let read = older_pages::read(&fetcher, &self.comparer, (feed, id), &mut response);
            gap = Box::pin(read).await?;
            changes = self.compare(id, &response).await?;
        }

        // 4. Write them with the check and the next due time.
        let now = self.context.clock.now();
        let mut record = CheckRecord::new(feed, (id, url), response, started, now);
        record.more_requests_follow = unconfirmed_move.is_some();
        record.note_gap(gap);
        let Some(check) = self.recorder.record(record, changes).await? else {
            return Ok(CheckEnd::Obsolete);
        };

        // 5. Test a new URL that the response only named. If the feed is there, check that response.
        if let Some(unconfirmed) = unconfirmed_move
            && let Some(moved) = unconfirmed.confirm(&fetcher, feed, started).await?
        {
            return Box::pin(self.check(feed, ResponseSource::Known(moved), started)).await;
        }
        Ok(CheckEnd::Recorded { check, was_prompt })
    }

    /// [`Checker::check`], where a document that trips up a parser stops no other feed's check.
    pub(super) async fn check_guarded(
        &self,
        feed: &Feed,
        source: ResponseSource,
        started: Time,
    ) -> Result<CheckEnd> {
        if let Ok(ended) = AssertUnwindSafe(self.check(feed, source, started)).catch_unwind().await
        {
            return ended;
        }
        let failure = FeedResponse::failed(failure::panicked());
        self.check(feed, ResponseSource::Known(Box::new(failure)), started).await
    }

    /// The governor must not go on with a site that our own network keeps us from: it would pause
    /// the site, and rest it for hours if the site is known to refuse by closing connections.
    async fn after_failed_attempt(
        &self,
        feed: &Feed,
        attempt: Box<FailedAttempt>,
        started: Time,
    ) -> Result<CheckEnd> {
        let contact = Contact::of(attempt.result.as_ref());
        self.network.note(feed, &contact);
        if contact.is_lost()
            && (attempt.decision.is_refusal() || self.network.is_in_doubt(started))
            && let NetworkVerdict::Down { since } = self.network.judge(&feed.site, started).await?
        {
            return Ok(CheckEnd::Offline(since));
        }
        Ok(CheckEnd::Retry(attempt))
    }

    /// Gives the feed the URL at which its document was found: after a 301 or 308, a web page's link
    /// or a confirmed move. Returns the id and URL of the feed that the response belongs to. If
    /// another feed has the new URL, it is that one, and the two merge when the check is written.
    async fn remember_move(
        &self,
        feed: &Feed,
        response: &FeedResponse,
    ) -> Result<Option<(FeedId, Url)>> {
        let (Some(_), Some(new_url)) = (response.parsed(), &response.redirects.moved_to) else {
            return Ok(Some((feed.id, feed.url.clone())));
        };
        let (id, from, to) = (feed.id, feed.url.clone(), new_url.clone());
        let moved =
            self.context.write_and_wake(move |tx| moves::move_unless_taken(tx, id, &from, to));
        Ok(moved.await?.map(|id| (id, new_url.clone())))
    }

    /// `None` if the response has no new document.
    async fn compare(&self, feed: FeedId, response: &FeedResponse) -> Result<Option<Changes>> {
        let Some(parsed) = response.parsed() else { return Ok(None) };
        self.intake.compare(&self.comparer, feed, parsed, Coverage::Whole).await.map(Some)
    }

    /// Stores a document that a hub pushed. It removes nothing, and does not move the next check.
    /// Says whether it had any entry or tombstone, and all were stored.
    pub(crate) async fn store_push(
        &self,
        feed: &Feed,
        body: Bytes,
        content_type: Option<String>,
    ) -> Result<bool> {
        let bytes = body.len() as u64;
        let parsed = match self.intake.parse(body, content_type, feed.url.clone(), None).await {
            Ok(parsed) if !parsed.is_empty() => parsed,
            _ => return Ok(false),
        };
        let changes = self.intake.compare(&self.comparer, feed.id, &parsed, Coverage::Part).await?;
        let record = CheckRecord::of_push(feed, bytes, self.context.clock.now());
        let Some(check) = self.recorder.record(record, Some(changes)).await? else {
            return Ok(false);
        };
        self.totals.lock().count(&check, Duration::ZERO);
        Ok(parsed.document.left_out.is_none())
    }
}
