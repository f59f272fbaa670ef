//! The requests for a feed.

use http::header::{IF_MODIFIED_SINCE, IF_NONE_MATCH};
use http::{HeaderMap, HeaderValue};
use mannerly_fetch::{
    Conditions, Credentials, Error, FailedAttempt, Fetched, Permit, Purpose, Request, Response,
    Routed, Run,
};
use mannerly_store::feeds::{Feed, Validators};
use url::Url;

use crate::given_headers;

pub(super) async fn send(feed: &Feed, permit: Permit) -> Result<Routed, Box<FailedAttempt>> {
    permit.fetch_by_routes(conditional(feed), feed.preferred_route.clone()).await
}

/// Goes on from the `result` of the direct request.
pub(crate) fn by_other_routes<T>(
    run: &Run<T>,
    feed: &Feed,
    result: Result<Response, Error>,
) -> impl Future<Output = Routed> + use<T> {
    let failure = Fetched::directly(feed.url.clone(), result);
    run.fetch_by_routes_after(failure, conditional(feed), feed.preferred_route.clone())
}

/// A conditional request, where the last good check allows one
/// (<https://www.rfc-editor.org/rfc/rfc9110#section-13.1>).
pub(super) fn conditional(feed: &Feed) -> Request {
    Request { conditions: conditions(feed).map(Box::new), ..unconditional(feed, feed.url.clone()) }
}

fn conditions(feed: &Feed) -> Option<Conditions> {
    let Validators { etag, last_modified } = &feed.last_document.validators;
    let mut headers = HeaderMap::new();
    for (name, stored) in [(IF_NONE_MATCH, etag), (IF_MODIFIED_SINCE, last_modified)] {
        let value = stored.as_deref().and_then(|bytes| HeaderValue::from_bytes(bytes).ok());
        headers.extend(value.map(|value| (name, value)));
    }
    (!headers.is_empty()).then(|| Conditions::new(feed.source(), headers))
}

/// The feed's headers go along only if `url` is where they were given for.
pub(super) fn unconditional(feed: &Feed, url: Url) -> Request {
    let subscribers = feed.facts.audience.subscribers.into();
    let mut request = Request::get(url, Purpose::Feed { id: feed.id.0, subscribers });
    if !feed.access.headers.is_empty() {
        // They were checked when they were given.
        let headers = given_headers::checked(feed.access.headers.iter()).unwrap_or_default();
        request.credentials = Some(Credentials::of_feed(&feed.url, headers));
    }
    request
}
