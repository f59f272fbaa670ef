//! The write that ends a check: entries, a merge, validators, the log, events and the next due time.

use mannerly_formats::urls;
use mannerly_policy::Time;
use mannerly_policy::presence::Presence;
use mannerly_policy::routes::{self, Preference};
use mannerly_store::Result;
use mannerly_store::checks::{self, Check, CheckOutcome};
use mannerly_store::events::EventKind;
use mannerly_store::feeds::{self, Feed, FeedId, LastDocument};
use serde_json::json;
use url::Url;

use super::response::{Content, FeedResponse};
use crate::feeds::intake::{self, Applied, Changes, Intake};
use crate::feeds::{FeedContext, FeedTransaction, hub, moves, schedule};

/// A check that is ready to be written.
pub(super) struct CheckRecord {
    /// The feed that it is written to, if that is still at `url`.
    id: FeedId,
    url: Url,
    /// The feed that was checked, if it led to another and merges into it.
    merging: Option<(FeedId, Url)>,
    started: Time,
    check: Check,
    /// `None` leaves what was seen before.
    last_document: Option<Box<LastDocument>>,
    preferred_route: Preference,
    was_requested: bool,
    /// If so, whoever asked for the check must go on waiting.
    pub more_requests_follow: bool,
}

enum WriteEnd {
    /// `None` if the feed was moved, merged or erased.
    Done(Option<Check>),
    /// The feed's entries have changed since the comparison.
    Stale(Box<(CheckRecord, Changes)>),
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
            // `update_feed` makes this `Updated` if any entry has changed.
            Content::SameBody(last_document) | Content::Document(last_document, _) => {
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
            more_requests_follow: false,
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
            more_requests_follow: false,
        }
    }

    /// `None` if the feed has been moved, merged or erased since it was read.
    pub async fn write(
        mut self,
        context: &FeedContext,
        intake: &Intake,
        mut changes: Option<Changes>,
    ) -> Result<Option<Check>> {
        let _waiting = intake.count_waiting();
        // New readers, or the first post after a quiet time, may bring the next check forward.
        let wakes_scheduler = self.merging.is_some() || self.check.outcome == CheckOutcome::Pushed;
        let check = loop {
            let (record, stale) = match context.write(move |tx| self.try_write(tx, changes)).await?
            {
                WriteEnd::Done(check) => break check,
                WriteEnd::Stale(returned) => *returned,
            };
            changes = Some(
                intake.compare(&context.store, record.id, &stale.parsed, stale.coverage).await?,
            );
            self = record;
        };
        if wakes_scheduler {
            context.schedule_changed.notify_one();
        }
        Ok(check)
    }

    fn try_write(mut self, tx: &FeedTransaction, changes: Option<Changes>) -> Result<WriteEnd> {
        let Some(mut feed) = feeds::reread(tx, self.id, &self.url)? else {
            return Ok(WriteEnd::Done(None));
        };
        let applied = match changes {
            Some(changes) if changes.is_stale(&feed) => {
                return Ok(WriteEnd::Stale(Box::new((self, changes))));
            }
            Some(changes) => intake::apply(tx, &mut feed, changes)?,
            None => Applied::default(),
        };
        self.check.new_entries = applied.created;
        self.check.possible_gap = applied.possible_gap;
        if self.check.outcome != CheckOutcome::Pushed {
            self.update_feed(tx, &mut feed, applied)?;
        }
        schedule::save(tx, &mut feed)?;
        checks::insert(tx, feed.id, &self.check)?;
        Ok(WriteEnd::Done(Some(self.check)))
    }

    fn update_feed(
        &mut self,
        tx: &FeedTransaction,
        feed: &mut Feed,
        applied: Applied,
    ) -> Result<()> {
        if applied.first_fetch || applied.created + applied.edited > 0 {
            self.check.outcome = CheckOutcome::Updated;
        }
        if self.merging.is_none() {
            feed.preferred_route = self.preferred_route.take();
        } else if let Some(last_document) = &mut self.last_document {
            // In a merge, a hub that the old feed's web page named must not become the target's.
            // The target keeps the hub that its own web page named, if any.
            let of_own_page = feed.last_document.offer.clone().filter(|offer| offer.from_page);
            last_document.offer =
                last_document.offer.take().filter(|offer| !offer.from_page).or(of_own_page);
        }
        if let Some(last_document) = self.last_document.take() {
            set_last_document(tx, feed, *last_document, self.started, applied)?;
        }
        if self.was_requested {
            count_outcome(tx, feed, &self.check)?;
        }
        feed.facts.last_check = Some(self.check.at);
        if !self.more_requests_follow {
            feed.requested_at.take_if(|asked| *asked <= self.started);
        }
        if let Some((id, url)) = &self.merging
            && let Some(merging) = feeds::reread(tx, *id, url)?
        {
            moves::merge(tx, merging, feed)?;
        }
        moves::regroup(tx, feed)?;
        Ok(())
    }
}

fn set_last_document(
    tx: &FeedTransaction,
    feed: &mut Feed,
    mut last_document: LastDocument,
    started: Time,
    applied: Applied,
) -> Result<()> {
    last_document.source.take_if(|source| urls::are_same_but_for_login(source, &feed.url));
    if feed.is_private() {
        last_document.offer = None;
    }
    if last_document.title != feed.last_document.title {
        feed.version += 1;
    }
    let had_hub = feed.last_document.offer.is_some();
    feed.last_document = last_document;
    if had_hub { hub::after_check(tx, feed, started, applied.oldest_new) } else { Ok(()) }
}

fn count_outcome(tx: &FeedTransaction, feed: &mut Feed, check: &Check) -> Result<()> {
    if !matches!(check.outcome, CheckOutcome::Failed | CheckOutcome::RateLimited) {
        feed.facts.fetched = true;
        feed.facts.failures = 0;
        feed.presence = Presence::Present;
        return Ok(());
    }
    feed.facts.failures = feed.facts.failures.saturating_add(1);
    let gone_after = tx.config.feeds.gone_after();
    feed.presence = feed.presence.after_failure(check.http_status, gone_after, tx.now);
    if feed.facts.failures > 1 {
        return Ok(());
    }
    let data = json!({
        "feed_id": feed.id,
        "url": moves::event_url(&feed.url),
        "http_status": check.http_status,
        "error": check.error,
    });
    tx.emit(EventKind::FeedFailing, feed.id, data)
}

/// Ends a check whose feed has not moved after all.
pub(super) async fn not_moved(
    context: &FeedContext,
    feed: &Feed,
    started: Time,
    forget_new_url: bool,
) -> Result<()> {
    let (id, url) = (feed.id, feed.url.clone());
    let write = context.write(move |tx| {
        let Some(mut feed) = feeds::reread(tx, id, &url)? else { return Ok(()) };
        if forget_new_url {
            feed.last_document.new_url = None;
        }
        feed.requested_at.take_if(|asked| *asked <= started);
        schedule::save(tx, &mut feed)
    });
    write.await
}
