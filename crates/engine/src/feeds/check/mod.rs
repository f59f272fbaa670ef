//! One check of one feed. [`Checker::check`] shows it from top to bottom.

mod discovery;
pub(crate) mod failure;
mod new_url;
mod record;
pub(crate) mod redirects;
mod request;
mod response;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use mannerly_fetch::FailedAttempt;
use mannerly_policy::{Note, Time};
use mannerly_store::Result;
use mannerly_store::checks::Check;
use mannerly_store::feeds::{Feed, FeedId};
use parking_lot::Mutex;
use url::Url;

pub(crate) use discovery::MOST_ALTERNATES;
pub(super) use request::Attempt;
pub(super) use response::FeedResponse;
pub(crate) use response::is_page;

use super::intake::{Changes, Coverage, Intake};
use super::{FeedStore, Tally, moves};
use new_url::{NewUrl, NewUrlTest};
use record::CheckRecord;
use response::Fetcher;

#[derive(Clone)]
pub(crate) struct Checker {
    pub store: FeedStore,
    pub intake: Intake,
    /// All checks and pushes since this process started.
    pub totals: Arc<Mutex<Tally>>,
}

pub(super) enum CheckEnd {
    Recorded(Check),
    /// The site refused, or may have. The governor says when to try again.
    Retry(Box<FailedAttempt>),
    /// The feed was moved, merged or erased meanwhile, so the response is not its own any more.
    Obsolete,
}

impl Checker {
    /// The scheduler calls this for each due feed, once the site's governor allows a request.
    async fn check(&self, feed: &Feed, attempt: Attempt, started: Time) -> Result<CheckEnd> {
        let fetched = match request::send(feed, attempt).await {
            Ok(fetched) => fetched,
            Err(retry) => return Ok(CheckEnd::Retry(retry)),
        };
        let fetcher = Fetcher { store: &self.store, intake: &self.intake };
        let mut response = fetcher.read(feed, fetched).await;
        if response.is_web_page() {
            response = discovery::first_linked_feed(&fetcher, feed, response).await;
        }
        let new_url = NewUrl::named_by(feed, &response);

        // The move comes first, since the document belongs to the feed that is at the new URL.
        let Some((id, url)) = self.remember_permanent_redirect(feed, &response).await? else {
            return Ok(CheckEnd::Obsolete);
        };
        let changes = self.compare(id, &response).await?;
        let mut record =
            CheckRecord::new(feed, (id, url), response, started, self.store.clock.now());
        record.is_final = new_url.is_none();
        let Some(check) = record.write(&self.store, &self.intake, changes).await? else {
            return Ok(CheckEnd::Obsolete);
        };

        // What the old URL gave is stored by now, since the new one may not list it.
        match new_url {
            Some(new_url) => self.try_new_url(feed, new_url, check, started).await,
            None => Ok(CheckEnd::Recorded(check)),
        }
    }

    /// [`Checker::check`], where a document that trips up a parser stops no other feed's check.
    pub(super) async fn check_guarded(
        &self,
        feed: &Feed,
        attempt: Attempt,
        started: Time,
    ) -> Result<CheckEnd> {
        if let Ok(ended) = AssertUnwindSafe(self.check(feed, attempt, started)).catch_unwind().await
        {
            return ended;
        }
        let message = "a fault in Mannerly stopped the check; please report it, with the feed";
        self.record(feed, FeedResponse::failed(Note::new("internal_error", message)), started).await
    }

    /// Moves the feed, if a 301 or 308 led to a document. Returns the id and URL of the feed that
    /// the response belongs to: if another is at the new URL, that one, and the two will merge.
    async fn remember_permanent_redirect(
        &self,
        feed: &Feed,
        response: &FeedResponse,
    ) -> Result<Option<(FeedId, Url)>> {
        let (Some(_), Some(new_url)) = (response.parsed(), &response.redirects.moved_to) else {
            return Ok(Some((feed.id, feed.url.clone())));
        };
        let (id, from, to) = (feed.id, feed.url.clone(), new_url.clone());
        let moved =
            self.store.write_and_wake(move |tx| moves::move_unless_taken(tx, id, &from, to));
        Ok(moved.await?.map(|id| (id, new_url.clone())))
    }

    /// `None` if the response has no new document.
    async fn compare(&self, feed: FeedId, response: &FeedResponse) -> Result<Option<Changes>> {
        let Some(parsed) = response.parsed() else { return Ok(None) };
        self.intake.compare(&self.store.database, feed, parsed, Coverage::Whole).await.map(Some)
    }

    async fn try_new_url(
        &self,
        feed: &Feed,
        new_url: NewUrl,
        check: Check,
        started: Time,
    ) -> Result<CheckEnd> {
        let fetcher = Fetcher { store: &self.store, intake: &self.intake };
        let is_circular = match new_url.test(&fetcher, feed).await {
            NewUrlTest::Confirmed(response) => return self.record(feed, *response, started).await,
            NewUrlTest::Circular => true,
            NewUrlTest::Unconfirmed => false,
        };
        record::not_moved(&self.store, feed, started, is_circular).await?;
        Ok(CheckEnd::Recorded(check))
    }

    /// The second half of a check, for a response that came in another way than by its request.
    pub(super) async fn record(
        &self,
        feed: &Feed,
        response: FeedResponse,
        started: Time,
    ) -> Result<CheckEnd> {
        let Some((id, url)) = self.remember_permanent_redirect(feed, &response).await? else {
            return Ok(CheckEnd::Obsolete);
        };
        let changes = self.compare(id, &response).await?;
        let record = CheckRecord::new(feed, (id, url), response, started, self.store.clock.now());
        let check = record.write(&self.store, &self.intake, changes).await?;
        Ok(check.map_or(CheckEnd::Obsolete, CheckEnd::Recorded))
    }

    /// Stores a document that a hub pushed. It removes nothing, and does not move the next check.
    /// Says whether it had any entry, and was stored.
    pub(crate) async fn store_push(
        &self,
        feed: &Feed,
        body: Bytes,
        content_type: Option<String>,
    ) -> Result<bool> {
        let bytes = body.len() as u64;
        let parsed = match self.intake.parse(body, content_type, feed.url.clone(), None).await {
            Ok(parsed) if !parsed.document.entries.is_empty() => parsed,
            _ => return Ok(false),
        };
        let changes =
            self.intake.compare(&self.store.database, feed.id, &parsed, Coverage::Part).await?;
        let record = CheckRecord::of_push(feed, bytes, self.store.clock.now());
        let Some(check) = record.write(&self.store, &self.intake, Some(changes)).await? else {
            return Ok(false);
        };
        self.totals.lock().count(&check, Duration::ZERO);
        Ok(true)
    }
}
