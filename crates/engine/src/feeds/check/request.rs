//! The requests for a feed.

use futures_util::future::BoxFuture;
use http::header::{IF_MODIFIED_SINCE, IF_NONE_MATCH};
use http::{HeaderMap, HeaderValue};
use mannerly_fetch::{
    Conditions, Credentials, Error, FailedAttempt, Fetched, Permit, Purpose, Request, Response,
    Routed, Run,
};
use mannerly_store::feeds::{Feed, Validators};
use url::Url;

use crate::given_headers;

/// How a check gets its response.
pub(crate) enum Attempt {
    /// By a request, which the site's governor has allowed.
    Request(Permit),
    OtherRoutes(BoxFuture<'static, Routed>),
}

impl Attempt {
    /// For a request whose suspect result turned out to be no limiter's doing.
    pub fn after_failure<T: 'static>(
        run: &Run<T>,
        feed: &Feed,
        result: Result<Response, Error>,
    ) -> Self {
        let failure = Fetched::directly(feed.url.clone(), result);
        let route = feed.preferred_route.clone();
        Self::OtherRoutes(Box::pin(run.fetch_by_routes_after(failure, conditional(feed), route)))
    }
}

pub(super) async fn send(feed: &Feed, attempt: Attempt) -> Result<Routed, Box<FailedAttempt>> {
    match attempt {
        Attempt::Request(permit) => {
            permit.fetch_by_routes(conditional(feed), feed.preferred_route.clone()).await
        }
        Attempt::OtherRoutes(fetch) => Ok(fetch.await),
    }
}

/// A conditional request, where the last good check allows one
/// (<https://www.rfc-editor.org/rfc/rfc9110#section-13.1>).
fn conditional(feed: &Feed) -> Request {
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
