//! The one write of a check: entries, validators, the log, events and the next due time.

use mannerly_formats::urls;
use mannerly_policy::Time;
use mannerly_policy::routes::{self, Preference};
use mannerly_store::Result;
use mannerly_store::checks::{self, Check, Outcome};
use mannerly_store::events::{self, Event, EventKind};
use mannerly_store::feeds::{self, Feed, FeedId, Seen};
use serde_json::json;

use super::examine::{Finding, Report};
use crate::Engine;
use crate::feeds::Planner;
use crate::feeds::intake::{Extent, Taken};
use crate::feeds::view::shown;

/// A check that is ready to be written.
#[derive(Clone)]
struct Conclusion {
    started: Time,
    check: Check,
    was_requested: bool,
    /// `None` leaves what was seen before.
    seen: Option<Box<Seen>>,
    preferred_route: Preference,
}

pub(crate) async fn record(
    engine: &Engine,
    feed: &Feed,
    started: Time,
    report: Report,
) -> Result<Check> {
    let _unrecorded = engine.feeds().unrecorded.token();
    let (outcome, seen, reading, error) = match report.finding {
        Finding::NotModified(seen) => (Outcome::NotModified, Some(seen), None, None),
        Finding::SameBody(seen) => (Outcome::Unchanged, Some(seen), None, None),
        Finding::Document(seen, reading) => (Outcome::Unchanged, Some(seen), Some(reading), None),
        Finding::Page(note, ..) => (Outcome::Failed, None, None, Some(note)),
        Finding::Problem(outcome, note) => (outcome, None, None, Some(note)),
    };
    // A move comes first, so that the entries are compared with those of the feed that remains.
    let mut id = feed.id;
    if let Some(url) = report.moved_to.filter(|_| error.is_none()) {
        id = engine.change_feeds(move |planner| planner.move_feed(id, url)).await?;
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
    // Validators stay with the entries that they stand for.
    let seen = seen.filter(|_| id == feed.id || reading.is_some());
    let was_requested = report.was_requested;
    let conclusion = Conclusion { started, check, was_requested, seen, preferred_route };
    let conclude = move |planner: &Planner, feed, taken| planner.conclude(feed, conclusion, taken);
    let check = match reading {
        Some(reading) => engine.take_in(id, reading, Extent::Whole, conclude).await?,
        None => {
            let write = move |planner: &Planner| {
                conclude(planner, feeds::require(planner.tx, id)?, Taken::default())
            };
            engine.write_feeds(write).await?
        }
    };
    tracing::debug!(
        feed = id.0,
        url = urls::masked(&feed.url),
        outcome = check.outcome.as_ref(),
        error = check.error.as_ref().map(|error| &*error.code),
        "checked"
    );
    Ok(check)
}

impl Planner<'_> {
    fn conclude(&self, mut feed: Feed, conclusion: Conclusion, taken: Taken) -> Result<Check> {
        let Conclusion { started, mut check, was_requested, seen, preferred_route } = conclusion;
        feed.preferred_route = preferred_route;
        (check.new_entries, check.possible_gap) = (taken.created, taken.possible_gap);
        if taken.first_fetch || taken.created + taken.edited > 0 {
            check.outcome = Outcome::Updated;
        }
        if let Some(seen) = seen {
            feed.version += u64::from(seen.title != feed.seen.title);
            if std::mem::replace(&mut feed.seen, *seen).offer.is_some() {
                self.review_hub(&feed, started, taken.oldest_new)?;
            }
        }
        match check.outcome {
            _ if !was_requested => {}
            Outcome::Failed | Outcome::RateLimited => self.count_failure(&mut feed, &check)?,
            _ => (feed.facts.fetched, feed.facts.failures, feed.gone) = (true, 0, false),
        }
        feed.facts.last_check = Some(check.at);
        feed.asked = feed.asked.filter(|&asked| asked > started);
        self.save(&mut feed)?;
        checks::insert(self.tx, feed.id, &check).map(|()| check)
    }

    fn count_failure(&self, feed: &mut Feed, check: &Check) -> Result<()> {
        feed.facts.failures = feed.facts.failures.saturating_add(1);
        feed.gone |= matches!(check.http_status, Some(404 | 410));
        if feed.facts.failures > 1 {
            return Ok(());
        }
        let data = json!({
            "feed_id": feed.id,
            "url": shown(&feed.url),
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
