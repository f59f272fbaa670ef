//! The one write of a check: entries, validators, the log, events and the next due time.

use std::sync::Arc;

use mannerly_formats::urls;
use mannerly_policy::Time;
use mannerly_policy::presence::Presence;
use mannerly_policy::routes::{self, Preference};
use mannerly_store::Result;
use mannerly_store::checks::{self, Check, Outcome};
use mannerly_store::events::EventKind;
use mannerly_store::feeds::{self, Feed, FeedId, Seen};
use serde_json::json;
use url::Url;

use super::response::{Content, FeedResponse};
use crate::feeds::intake::{self, Applied, Changes, Coverage, Intake, ParsedFeed};
use crate::feeds::{FeedStore, FeedTransaction, hub, moves, schedule};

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
    seen: Option<Box<Seen>>,
    preferred_route: Preference,
    was_requested: bool,
    /// No other request of the same check follows.
    pub is_final: bool,
}

/// How a write of changes ended.
enum Written<T> {
    Done(Check),
    /// The feed was moved, merged or erased.
    Obsolete,
    /// Its entries have changed since the comparison. `T` is handed back for the next try.
    Stale(T),
}

impl CheckRecord {
    pub fn new(
        checked: &Feed,
        (id, url): (FeedId, Url),
        response: FeedResponse,
        started: Time,
        now: Time,
    ) -> Self {
        let (outcome, seen, error) = match response.content {
            Content::NotModified(seen) => (Outcome::NotModified, Some(seen), None),
            Content::SameBody(seen) | Content::Document(seen, _) => {
                (Outcome::Unchanged, Some(seen), None)
            }
            Content::WebPage { error, .. } => (Outcome::Failed, None, Some(error)),
            Content::Error(outcome, error) => (outcome, None, Some(error)),
        };
        let (route, preferred_route) = response.route.unwrap_or_else(|| {
            (
                routes::first(&checked.preferred_route, started).into(),
                checked.preferred_route.clone(),
            )
        });
        let check = Check {
            http_status: response.status.map(|status| status.as_u16()),
            route: Some(route.to_string()),
            error,
            bytes: response.bytes,
            saved_bytes: if outcome == Outcome::NotModified { checked.seen.body_bytes } else { 0 },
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
        let merging = (id != checked.id).then(|| (checked.id, checked.url.clone()));
        let was_requested = response.was_requested;
        Self {
            id,
            url,
            merging,
            started,
            check,
            seen,
            preferred_route,
            was_requested,
            is_final: true,
        }
    }

    /// `None` if the feed has been moved, merged or erased since it was read.
    pub async fn write(
        mut self,
        store: &FeedStore,
        intake: &Intake,
        mut changes: Option<Changes>,
    ) -> Result<Option<Check>> {
        let _waiting = intake.count_waiting();
        let merges = self.merging.is_some();
        loop {
            match store.write(move |tx| self.try_write(tx, changes)).await? {
                Written::Done(check) => {
                    if merges {
                        // The target's new readers may have brought its next check forward.
                        store.schedule_changed.notify_one();
                    }
                    return Ok(Some(check));
                }
                Written::Obsolete => return Ok(None),
                Written::Stale((record, parsed)) => {
                    self = *record;
                    changes = Some(
                        intake.compare(&store.database, self.id, &parsed, Coverage::Whole).await?,
                    );
                }
            }
        }
    }

    fn try_write(
        self,
        tx: &FeedTransaction,
        changes: Option<Changes>,
    ) -> Result<Written<(Box<Self>, Arc<ParsedFeed>)>> {
        let Some(mut feed) = feeds::reread(tx, self.id, &self.url)? else {
            return Ok(Written::Obsolete);
        };
        let applied = match changes {
            Some(changes) if changes.is_stale(&feed) => {
                return Ok(Written::Stale((Box::new(self), changes.parsed)));
            }
            Some(changes) => intake::apply(tx, &mut feed, changes)?,
            None => Applied::default(),
        };
        self.save(tx, feed, applied).map(Written::Done)
    }

    fn save(self, tx: &FeedTransaction, mut feed: Feed, applied: Applied) -> Result<Check> {
        let Self { started, mut check, mut seen, merging, .. } = self;
        check.new_entries = applied.created;
        check.possible_gap = applied.possible_gap;
        if applied.first_fetch || applied.created + applied.edited > 0 {
            check.outcome = Outcome::Updated;
        }
        if merging.is_none() {
            feed.preferred_route = self.preferred_route;
        } else if let Some(seen) = &mut seen {
            // The hub of a page that leads here is not this feed's, and that of its own page stays.
            let of_own_page = feed.seen.offer.clone().filter(|offer| offer.from_page);
            seen.offer = seen.offer.take().filter(|offer| !offer.from_page).or(of_own_page);
        }
        if let Some(seen) = seen {
            note_seen(tx, &mut feed, *seen, started, applied)?;
        }
        if self.was_requested {
            count_outcome(tx, &mut feed, &check)?;
        }
        feed.facts.last_check = Some(check.at);
        if self.is_final {
            feed.asked.take_if(|asked| *asked <= started);
        }
        if let Some((id, url)) = merging
            && let Some(merging) = feeds::reread(tx, id, &url)?
        {
            moves::merge(tx, merging, &mut feed)?;
        }
        moves::regroup(tx, &mut feed)?;
        schedule::save(tx, &mut feed)?;
        checks::insert(tx, feed.id, &check)?;
        Ok(check)
    }
}

fn note_seen(
    tx: &FeedTransaction,
    feed: &mut Feed,
    mut seen: Seen,
    started: Time,
    applied: Applied,
) -> Result<()> {
    seen.source.take_if(|source| urls::are_same_but_for_login(source, &feed.url));
    if feed.is_private() {
        seen.offer = None;
    }
    if seen.title != feed.seen.title {
        feed.version += 1;
    }
    let had_hub = feed.seen.offer.is_some();
    feed.seen = seen;
    if had_hub { hub::after_check(tx, feed, started, applied.oldest_new) } else { Ok(()) }
}

fn count_outcome(tx: &FeedTransaction, feed: &mut Feed, check: &Check) -> Result<()> {
    if !matches!(check.outcome, Outcome::Failed | Outcome::RateLimited) {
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
    store: &FeedStore,
    feed: &Feed,
    started: Time,
    forget_new_url: bool,
) -> Result<()> {
    let (id, url) = (feed.id, feed.url.clone());
    let write = store.write(move |tx| {
        let Some(mut feed) = feeds::reread(tx, id, &url)? else { return Ok(()) };
        if forget_new_url {
            feed.seen.new_url = None;
        }
        feed.asked.take_if(|asked| *asked <= started);
        schedule::save(tx, &mut feed)
    });
    write.await
}

/// A push is logged as a check. `None` if the feed has been moved, merged or erased.
pub(super) async fn push(
    store: &FeedStore,
    intake: &Intake,
    feed: &Feed,
    parsed: &Arc<ParsedFeed>,
    bytes: u64,
) -> Result<Option<Check>> {
    loop {
        let changes = intake.compare(&store.database, feed.id, parsed, Coverage::Part).await?;
        let (id, url) = (feed.id, feed.url.clone());
        // The first post after a quiet time brings the next check forward.
        let write = store.write_and_wake(move |tx| {
            let Some(mut feed) = feeds::reread(tx, id, &url)? else { return Ok(Written::Obsolete) };
            if changes.is_stale(&feed) {
                return Ok(Written::Stale(()));
            }
            let new_entries = intake::apply(tx, &mut feed, changes)?.created;
            let check = Check { new_entries, bytes, ..Check::new(tx.now, Outcome::Pushed) };
            schedule::save(tx, &mut feed)?;
            checks::insert(tx, id, &check)?;
            Ok(Written::Done(check))
        });
        match write.await? {
            Written::Done(check) => return Ok(Some(check)),
            Written::Obsolete => return Ok(None),
            Written::Stale(()) => {}
        }
    }
}
