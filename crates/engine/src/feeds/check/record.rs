//! The one write of a check: entries, validators, the log, events and the next due time.

use mannerly_formats::urls;
use mannerly_policy::Time;
use mannerly_policy::presence::Presence;
use mannerly_policy::routes::{self, Preference};
use mannerly_store::Result;
use mannerly_store::checks::{self, Check, Outcome};
use mannerly_store::events::{self, Event, EventKind};
use mannerly_store::feeds::{self, Feed, FeedId, Seen};
use serde_json::json;
use url::Url;

use super::examine::{Finding, Report};
use crate::Engine;
use crate::feeds::Planner;
use crate::feeds::intake::{Extent, Taken};
use crate::feeds::moves::announced;

/// A check that is ready to be written.
#[derive(Clone)]
struct Conclusion {
    started: Time,
    check: Check,
    was_requested: bool,
    is_last: bool,
    /// `None` leaves what was seen before.
    seen: Option<Box<Seen>>,
    preferred_route: Preference,
    /// The id and URL of the feed that was checked, if it led to another.
    arriving: Option<(FeedId, Url)>,
}

/// `None` if the feed has been changed or erased since it was read.
pub(crate) async fn record(
    engine: &Engine,
    feed: &Feed,
    started: Time,
    report: Report,
) -> Result<Option<Check>> {
    let _unrecorded = engine.feeds().unrecorded.token();
    let (outcome, seen, reading, error) = match report.finding {
        Finding::NotModified(seen) => (Outcome::NotModified, Some(seen), None, None),
        Finding::SameBody(seen) => (Outcome::Unchanged, Some(seen), None, None),
        Finding::Document(seen, reading) => (Outcome::Unchanged, Some(seen), Some(reading), None),
        Finding::Page(note, ..) => (Outcome::Failed, None, None, Some(note)),
        Finding::Problem(outcome, note) => (outcome, None, None, Some(note)),
    };
    // A move comes first: the document belongs to the feed that is at the new URL.
    let (mut id, mut url) = (feed.id, feed.url.clone());
    if let (Some(_), Some(new_url)) = (&reading, report.redirected.moved_to) {
        let (from, to) = (feed.url.clone(), new_url.clone());
        let moved = engine.change_feeds(move |planner| planner.move_unless_taken(id, &from, to));
        let Some(new_id) = moved.await? else { return Ok(None) };
        id = new_id;
        url = new_url;
    }
    let (route, preferred_route) = report.route.unwrap_or_else(|| {
        (routes::first(&feed.preferred_route, started).into(), feed.preferred_route.clone())
    });
    let check = Check {
        http_status: report.status.map(|status| status.as_u16()),
        route: Some(route.to_string()),
        error,
        bytes: report.bytes,
        saved_bytes: if outcome == Outcome::NotModified { feed.seen.body_bytes } else { 0 },
        ..Check::new(engine.now(), outcome)
    };
    // The path and the query may hold a reader's key, so only the host is named.
    tracing::debug!(
        feed = feed.id.0,
        host = feed.host(),
        http_status = check.http_status,
        error = check.error.as_ref().map(|error| &*error.code),
        "checked"
    );
    let conclusion = Conclusion {
        started,
        check,
        was_requested: report.was_requested,
        is_last: report.is_last,
        seen,
        preferred_route,
        arriving: (id != feed.id).then(|| (feed.id, feed.url.clone())),
    };
    let conclude = move |planner: &Planner, feed, taken| planner.conclude(feed, conclusion, taken);
    if let Some(reading) = reading {
        let check = engine.take_in(id, url, reading, Extent::Whole, conclude).await;
        if id != feed.id {
            // The target's new readers may have brought its next check forward.
            engine.feeds().changed.notify_one();
        }
        return check;
    }
    let write = move |planner: &Planner| {
        let feed = feeds::reread(planner.tx, id, &url)?;
        feed.map(|feed| conclude(planner, feed, Taken::default())).transpose()
    };
    engine.write_feeds(write).await
}

/// Ends a check whose feed has not moved after all.
pub(super) async fn stay(
    engine: &Engine,
    feed: &Feed,
    started: Time,
    forgets_new_url: bool,
) -> Result<()> {
    let (id, url) = (feed.id, feed.url.clone());
    let write = move |planner: &Planner| {
        let Some(mut feed) = feeds::reread(planner.tx, id, &url)? else { return Ok(()) };
        if forgets_new_url {
            feed.seen.new_url = None;
        }
        feed.asked = feed.asked.filter(|&asked| asked > started);
        planner.save(&mut feed)
    };
    engine.write_feeds(write).await
}

impl Planner<'_> {
    fn conclude(&self, mut feed: Feed, conclusion: Conclusion, taken: Taken) -> Result<Check> {
        let Conclusion { started, mut check, mut seen, arriving, .. } = conclusion;
        check.new_entries = taken.created;
        check.possible_gap = taken.possible_gap;
        if taken.first_fetch || taken.created + taken.edited > 0 {
            check.outcome = Outcome::Updated;
        }
        if arriving.is_none() {
            feed.preferred_route = conclusion.preferred_route;
        } else if let Some(seen) = &mut seen {
            // The hub of a page that leads here is not this feed's, and that of its own page stays.
            let of_own_page = feed.seen.offer.clone().filter(|offer| offer.from_page);
            seen.offer = seen.offer.take().filter(|offer| !offer.from_page).or(of_own_page);
        }
        if let Some(seen) = seen {
            self.note_seen(&mut feed, *seen, started, taken)?;
        }
        match check.outcome {
            _ if !conclusion.was_requested => {}
            Outcome::Failed | Outcome::RateLimited => self.count_failure(&mut feed, &check)?,
            _ => {
                feed.facts.fetched = true;
                feed.facts.failures = 0;
                feed.presence = Presence::Present;
            }
        }
        feed.facts.last_check = Some(check.at);
        if conclusion.is_last {
            feed.asked = feed.asked.filter(|&asked| asked > started);
        }
        if let Some((id, url)) = arriving
            && let Some(arriving) = feeds::reread(self.tx, id, &url)?
        {
            self.merge(arriving, &mut feed)?;
        }
        self.regroup(&mut feed)?;
        self.save(&mut feed)?;
        checks::insert(self.tx, feed.id, &check).map(|()| check)
    }

    fn note_seen(
        &self,
        feed: &mut Feed,
        mut seen: Seen,
        started: Time,
        taken: Taken,
    ) -> Result<()> {
        seen.source.take_if(|source| urls::are_same_but_for_login(source, &feed.url));
        if feed.is_private() {
            seen.offer = None;
        }
        feed.version += u64::from(seen.title != feed.seen.title);
        let named_a_hub = std::mem::replace(&mut feed.seen, seen).offer.is_some();
        if named_a_hub { self.review_hub(feed, started, taken.oldest_new) } else { Ok(()) }
    }

    fn count_failure(&self, feed: &mut Feed, check: &Check) -> Result<()> {
        feed.facts.failures = feed.facts.failures.saturating_add(1);
        let patience = self.engine.config().feeds.gone_after();
        feed.presence = feed.presence.after_failure(check.http_status, patience, self.now);
        if feed.facts.failures > 1 {
            return Ok(());
        }
        let data = json!({
            "feed_id": feed.id,
            "url": announced(&feed.url),
            "http_status": check.http_status,
            "error": check.error,
        });
        self.announce(EventKind::FeedFailing, feed.id, data)
    }

    pub(crate) fn announce(
        &self,
        kind: EventKind,
        feed: FeedId,
        data: serde_json::Value,
    ) -> Result<()> {
        let event =
            Event { at: self.now, kind, backfill: false, subject: feed.0, data: Some(data) };
        events::append(self.tx, &event)
    }
}
