//! How a request's outcome counts for its feed.

use std::mem;

use mannerly_policy::Note;
use mannerly_policy::failure_causes::FailureCause;
use mannerly_policy::presence::Presence;
use mannerly_store::checks::{Check, CheckOutcome};
use mannerly_store::events::StoredEvent;
use mannerly_store::feeds::Feed;

use crate::events::{FeedFailing, FeedRecovered};
use crate::feeds::{FeedTransaction, moves};

/// Returns the event that the check raises, if any.
pub(super) fn count(tx: &FeedTransaction, feed: &mut Feed, check: &Check) -> Option<StoredEvent> {
    match check.outcome {
        CheckOutcome::Failed | CheckOutcome::RateLimited => count_failure(tx, feed, check),
        _ => count_success(tx, feed),
    }
}

/// Why a check brought no feed. A good check may have an error too, such as an entry left out.
pub(super) fn error_of(check: &Check) -> Option<Note> {
    match check.outcome {
        CheckOutcome::Failed | CheckOutcome::RateLimited | CheckOutcome::Disallowed => {
            check.error.clone()
        }
        _ => None,
    }
}

fn count_success(tx: &FeedTransaction, feed: &mut Feed) -> Option<StoredEvent> {
    feed.facts.fetched = true;
    feed.presence = Presence::Present;
    let failures = mem::take(&mut feed.facts.failures);
    // A new URL resets the count, but clients still know the feed as failing.
    let causes = mem::take(&mut feed.known_causes);
    (failures > 0 || !causes.is_empty()).then(|| {
        let data = FeedRecovered { feed_id: feed.id, url: moves::event_url(&feed.url) };
        tx.event(feed.id, data)
    })
}

fn count_failure(tx: &FeedTransaction, feed: &mut Feed, check: &Check) -> Option<StoredEvent> {
    let code = check.error.as_ref().map(|error| error.code.to_string()).unwrap_or_default();
    let cause = FailureCause { code, http_status: check.http_status };
    let is_news = feed.known_causes.note(cause, feed.facts.failures);
    feed.facts.failures = feed.facts.failures.saturating_add(1);
    let gone_after = tx.config.feeds.gone_after();
    feed.presence = feed.presence.after_failure(check.http_status, gone_after, tx.now);
    is_news.then(|| {
        let data = FeedFailing {
            feed_id: feed.id,
            url: moves::event_url(&feed.url),
            http_status: check.http_status,
            error: check.error.clone(),
        };
        tx.event(feed.id, data)
    })
}
