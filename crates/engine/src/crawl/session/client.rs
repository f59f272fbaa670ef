//! The requests that a session makes beside the crawl's own: to sign in, and to test itself.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use http::StatusCode;
use mannerly_fetch::{
    AheadOfQueue, CookieJar, Credentials, Error, FetchEnd, Fetched, Head, Purpose, Request,
    Response,
};
use mannerly_formats::headers::ContentType;
use mannerly_policy::Note;
use url::Url;

/// How often a request is repeated after a failure that may be a limiter's or a hiccup.
const RETRIES: u32 = 4;

pub(super) struct SessionClient<'a> {
    pub queue: AheadOfQueue,
    /// From `--header` and the start URL: a staging site may have those in front of its form.
    pub credentials: Option<&'a Credentials>,
    pub first_wait: Duration,
    pub requests: &'a AtomicU32,
}

impl SessionClient<'_> {
    /// Its body is read if it is HTML. Without a jar it is a stranger's request.
    pub fn get(&self, url: &Url, jar: Option<&CookieJar>) -> Request {
        Request {
            credentials: self.credentials.cloned(),
            jar: jar.cloned(),
            wants_body: is_html,
            ..Request::get(url.clone(), Purpose::Audit)
        }
    }

    /// A redirect is an answer. A POST is repeated only if the server says that it took no notice.
    pub async fn send(&self, request: &Request) -> Result<Response, Note> {
        let mut waits = self.waits();
        loop {
            let end = self.counted(self.queue.send(request.clone()).await).end;
            let is_get = request.body.is_none();
            let may_pass = match &end {
                FetchEnd::Answered(Response { head, .. }) => {
                    head.status == StatusCode::SERVICE_UNAVAILABLE
                        || (is_get && matches!(head.status.as_u16(), 502 | 504))
                }
                FetchEnd::Failed(error) => is_get && matches!(error, Error::Connection { .. }),
                FetchEnd::RateLimited { .. } => false,
            };
            match (waits.next().filter(|_| may_pass), end) {
                (Some(wait), end) => {
                    drop(end);
                    tokio::time::sleep(wait).await;
                }
                (None, FetchEnd::Answered(response)) => return Ok(response),
                (None, FetchEnd::Failed(error)) => return Err(error.note()),
                (None, FetchEnd::RateLimited { .. }) => {
                    let why = "a rate limit refused each attempt; resume the crawl later";
                    return Err(Note::new("rate_limited", why));
                }
            }
        }
    }

    /// Follows redirects.
    pub async fn fetch(&self, request: Request) -> Fetched {
        self.counted(self.queue.fetch(request).await)
    }

    /// Each is twice the one before.
    pub fn waits(&self) -> impl Iterator<Item = Duration> + use<> {
        let first_wait = self.first_wait;
        (0..RETRIES).map(move |retry| first_wait.saturating_mul(1 << retry))
    }

    fn counted(&self, fetched: Fetched) -> Fetched {
        self.requests.fetch_add(fetched.requests, Ordering::Relaxed);
        fetched
    }
}

pub(super) fn is_html(head: &Head) -> bool {
    ContentType::of(&head.headers).is_none_or(|declared| declared.is_html())
}
