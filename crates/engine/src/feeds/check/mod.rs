//! One check of one feed: the request, what its response means, and the write that records it.

pub(crate) mod examine;
mod record;

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use http::HeaderValue;
use http::header::{IF_MODIFIED_SINCE, IF_NONE_MATCH};
use mannerly_fetch::{Purpose, Request, Routed};
use mannerly_policy::{Note, Time};
use mannerly_store::Result;
use mannerly_store::checks::Check;
use mannerly_store::feeds::{Feed, Validators};
use url::Url;

use crate::Engine;
pub(super) use examine::Report;
pub(super) use record::record;

/// A conditional request, where the last good check allows one
/// (<https://www.rfc-editor.org/rfc/rfc9110#section-13.1>).
pub(super) fn request(feed: &Feed) -> Request {
    let mut request = plain_request(feed, feed.url.clone());
    let Validators { etag, last_modified } = &feed.seen.validators;
    for (name, stored) in [(IF_NONE_MATCH, etag), (IF_MODIFIED_SINCE, last_modified)] {
        let value = stored.as_deref().and_then(|bytes| HeaderValue::from_bytes(bytes).ok());
        request.headers.extend(value.map(|value| (name, value)));
    }
    request
}

fn plain_request(feed: &Feed, url: Url) -> Request {
    let subscribers = feed.facts.audience.subscribers.into();
    Request::get(url, Purpose::Feed { id: feed.id.0, subscribers })
}

/// Takes a check that began at `started` from its response to its record.
pub(super) async fn finish(
    engine: &Engine,
    feed: &Feed,
    started: Time,
    routed: Routed,
) -> Result<Check> {
    let work = async {
        let report = examine::examine(engine, feed, routed).await;
        record(engine, feed, started, report).await
    };
    // One document that trips up a parser must not stop the checks of all others.
    if let Ok(recorded) = AssertUnwindSafe(work).catch_unwind().await {
        return recorded;
    }
    let message = "a fault in Mannerly stopped the check; please report it, with the feed";
    record(engine, feed, started, Report::failure(Note::new("internal_error", message))).await
}
