//! A check that has ended, and what it changes in its feed's row.

use mannerly_formats::feed::LeftOut;
use mannerly_formats::urls;
use mannerly_policy::Time;
use mannerly_policy::routes::{self, Preference};
use mannerly_store::Result;
use mannerly_store::checks::{Check, CheckOutcome};
use mannerly_store::events::StoredEvent;
use mannerly_store::feeds::{self, Feed, FeedId, LastDocument};
use url::Url;

use super::older_pages::Gap;
use super::outcome;
use super::response::{Content, FeedResponse};
use crate::feeds::hub::HubCheck;
use crate::feeds::intake::apply::Applied;
use crate::feeds::{FeedContext, FeedTransaction, moves, schedule};

/// A check that is ready to be written.
pub(super) struct CheckRecord {
    /// The feed that it is written to, if that is still at `url`.
    pub id: FeedId,
    pub url: Url,
    /// The feed that was checked, if it led to another and merges into it.
    pub merging: Option<(FeedId, Url)>,
    started: Time,
    check: Check,
    /// `None` leaves what was seen before.
    last_document: Option<Box<LastDocument>>,
    preferred_route: Preference,
    was_requested: bool,
    /// Somebody had asked for a check out of turn when it started.
    was_asked_for: bool,
    /// If so, whoever asked for the check must go on waiting.
    pub more_requests_follow: bool,
    /// The feed's older pages have given all that its document had skipped.
    has_closed_gap: bool,
}

/// What a write of checks must store besides their feeds and their entries.
#[derive(Default)]
pub(super) struct Consequences {
    pub hub_checks: Vec<HubCheck>,
    pub events: Vec<StoredEvent>,
}

impl CheckRecord {
    pub fn new(
        checked: &Feed,
        (id, url): (FeedId, Url),
        response: FeedResponse,
        started: Time,
        now: Time,
    ) -> Self {
        let (outcome, last_document, error) = match response.content {
            Content::NotModified(last_document) => {
                (CheckOutcome::NotModified, Some(last_document), None)
            }
            // `apply_to` makes this `Updated` if any entry has changed.
            Content::Document(last_document, parsed) => {
                let left_out = parsed.document.left_out.as_ref().map(LeftOut::note);
                (CheckOutcome::Unchanged, Some(last_document), left_out)
            }
            Content::SameBody(last_document) => {
                (CheckOutcome::Unchanged, Some(last_document), None)
            }
            Content::WebPage { error, .. } => (CheckOutcome::Failed, None, Some(error)),
            Content::Error(outcome, error) => (outcome, None, Some(error)),
        };
        let before = &checked.preferred_route;
        let (route, preferred_route) = response
            .route
            .unwrap_or_else(|| (routes::first(before, started).into(), before.clone()));
        let check = Check {
            http_status: response.status.map(|status| status.as_u16()),
            route: Some(route.to_string()),
            error,
            bytes: response.bytes,
            saved_bytes: if outcome == CheckOutcome::NotModified {
                checked.last_document.body_bytes
            } else {
                0
            },
            ..Check::new(now, outcome)
        };
        // The path and the query may hold a reader's key, so only the host is named.
        tracing::debug!(
            feed = checked.id.0,
            host = checked.host(),
            http_status = check.http_status,
            error = check.error.as_ref().map(|error| &*error.code),
            "checked"
        );
        Self {
            id,
            url,
            merging: (id != checked.id).then(|| (checked.id, checked.url.clone())),
            started,
            check,
            last_document,
            preferred_route,
            was_requested: response.was_requested,
            was_asked_for: checked.extra_checks.due.is_some(),
            more_requests_follow: false,
            has_closed_gap: false,
        }
    }

    /// A push is logged as a check, but changes only the entries.
    pub fn of_push(feed: &Feed, bytes: u64, now: Time) -> Self {
        Self {
            id: feed.id,
            url: feed.url.clone(),
            merging: None,
            started: now,
            check: Check { bytes, ..Check::new(now, CheckOutcome::Pushed) },
            last_document: None,
            preferred_route: None,
            was_requested: false,
            was_asked_for: false,
            more_requests_follow: false,
            has_closed_gap: false,
        }
    }

    pub fn note_gap(&mut self, gap: Gap) {
        match gap {
            Gap::Closed => self.has_closed_gap = true,
            Gap::Open(cause) => self.check.error = self.check.error.take().or(cause),
        }
    }

    pub fn is_push(&self) -> bool {
        self.check.outcome == CheckOutcome::Pushed
    }

    /// Updates the feed, which must be saved afterwards. Returns the check as it is to be logged.
    pub fn apply_to(
        &self,
        tx: &FeedTransaction,
        feed: &mut Feed,
        applied: Applied,
        consequences: &mut Consequences,
    ) -> Result<Check> {
        let mut check = self.check.clone();
        check.new_entries = applied.created;
        check.possible_gap = applied.possible_gap && !self.has_closed_gap;
        if self.is_push() {
            return Ok(check);
        }
        if applied.first_fetch || applied.created + applied.revised > 0 {
            check.outcome = CheckOutcome::Updated;
        }
        if self.merging.is_none() {
            feed.preferred_route.clone_from(&self.preferred_route);
        }
        if let Some(last_document) = &self.last_document {
            let had_hub = feed.last_document.offer.is_some();
            self.set_last_document(feed, LastDocument::clone(last_document));
            if had_hub {
                consequences.hub_checks.push(HubCheck {
                    feed: feed.id,
                    offer: feed.last_document.offer.clone(),
                    began: self.started,
                    oldest_new_post: applied.oldest_new,
                });
            }
        }
        if self.was_requested {
            consequences.events.extend(outcome::count(tx, feed, &check));
        }
        feed.last_error = outcome::error_of(&check);
        feed.facts.last_check = Some(check.at);
        feed.facts.network_wait = None;
        if !self.more_requests_follow {
            let gap = tx.config.feeds.refresh_gap();
            feed.extra_checks.end_check(self.started, self.was_asked_for, gap);
        }
        moves::regroup(tx, feed)?;
        Ok(check)
    }

    fn set_last_document(&self, feed: &mut Feed, mut last_document: LastDocument) {
        if self.merging.is_some() {
            // A hub that the old feed's web page named must not become the target's. The target
            // keeps the hub that its own web page named, if any.
            let of_own_page = feed.last_document.offer.clone().filter(|offer| offer.from_page);
            last_document.offer =
                last_document.offer.take().filter(|offer| !offer.from_page).or(of_own_page);
        }
        last_document.source.take_if(|source| urls::are_same_but_for_login(source, &feed.url));
        if feed.is_private() {
            last_document.offer = None;
        }
        if last_document.title != feed.last_document.title {
            feed.version += 1;
        }
        feed.last_document = last_document;
    }
}

/// Ends a check whose feed has not moved after all.
pub(super) async fn not_moved(
    context: &FeedContext,
    feed: &Feed,
    started: Time,
    forget_new_url: bool,
) -> Result<()> {
    let (id, url) = (feed.id, feed.url.clone());
    let was_asked_for = feed.extra_checks.due.is_some();
    let write = context.write_yielding(move |tx| {
        let Some(mut feed) = feeds::reread(tx, id, &url)? else { return Ok(()) };
        if forget_new_url {
            feed.last_document.new_url = None;
        }
        feed.extra_checks.end_check(started, was_asked_for, tx.config.feeds.refresh_gap());
        schedule::save(tx, &mut feed)
    });
    write.await
}
