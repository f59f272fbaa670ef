//! How a request's outcome counts for its feed.

use mannerly_policy::presence::Presence;
use mannerly_store::checks::{Check, CheckOutcome};
use mannerly_store::events::{EventKind, StoredEvent};
use mannerly_store::feeds::Feed;
use serde_json::json;

use crate::feeds::{FeedTransaction, moves};

/// Returns the event that the check raises, if any.
pub(super) fn count(tx: &FeedTransaction, feed: &mut Feed, check: &Check) -> Option<StoredEvent> {
    if !matches!(check.outcome, CheckOutcome::Failed | CheckOutcome::RateLimited) {
        feed.facts.fetched = true;
        feed.facts.failures = 0;
        feed.presence = Presence::Present;
        return None;
    }
    feed.facts.failures = feed.facts.failures.saturating_add(1);
    let gone_after = tx.config.feeds.gone_after();
    feed.presence = feed.presence.after_failure(check.http_status, gone_after, tx.now);
    if feed.facts.failures > 1 {
        return None;
    }
    let data = json!({
        "feed_id": feed.id,
        "url": moves::event_url(&feed.url),
        "http_status": check.http_status,
        "error": check.error,
    });
    Some(tx.event(EventKind::FeedFailing, feed.id, data))
}
