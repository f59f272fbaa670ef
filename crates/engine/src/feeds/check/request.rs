//! The requests for a feed.

use http::header::{IF_MODIFIED_SINCE, IF_NONE_MATCH};
use http::{HeaderMap, HeaderValue};
use mannerly_fetch::{Conditions, Credentials, Purpose, Request};
use mannerly_store::feeds::{Feed, Validators};
use url::Url;

use crate::given_headers;

/// A conditional request, where the last good check allows one
/// (<https://www.rfc-editor.org/rfc/rfc9110#section-13.1>).
pub(crate) fn request(feed: &Feed) -> Request {
    Request { conditions: conditions(feed).map(Box::new), ..plain_request(feed, feed.url.clone()) }
}

fn conditions(feed: &Feed) -> Option<Conditions> {
    let Validators { etag, last_modified } = &feed.seen.validators;
    let mut headers = HeaderMap::new();
    for (name, stored) in [(IF_NONE_MATCH, etag), (IF_MODIFIED_SINCE, last_modified)] {
        let value = stored.as_deref().and_then(|bytes| HeaderValue::from_bytes(bytes).ok());
        headers.extend(value.map(|value| (name, value)));
    }
    (!headers.is_empty()).then(|| Conditions::new(feed.source(), headers))
}

/// The feed's headers go along only if `url` is where they were given for.
pub(super) fn plain_request(feed: &Feed, url: Url) -> Request {
    let subscribers = feed.facts.audience.subscribers.into();
    let mut request = Request::get(url, Purpose::Feed { id: feed.id.0, subscribers });
    if !feed.access.headers.is_empty() {
        // They were checked when they were given.
        let headers = given_headers::checked(feed.access.headers.iter()).unwrap_or_default();
        request.credentials = Some(Credentials::of_feed(&feed.url, headers));
    }
    request
}
