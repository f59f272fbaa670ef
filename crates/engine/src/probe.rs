//! Asks what is at a URL that nobody need follow, and stores nothing. The validator and discovery
//! are built on it.

use std::panic::AssertUnwindSafe;

use bytes::Bytes;
use futures_util::FutureExt;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use mannerly_fetch::{Door, FetchEnd, Fetched, Head, Purpose, Redirect, Request, Response};
use mannerly_formats::feed::{Document, FeedProblem};
use mannerly_policy::governor::{RunLimits, Work};
use mannerly_policy::{Note, SECOND};
use url::Url;

use crate::feeds::check::{failure, is_page};
use crate::feeds::{FeedContext, FeedParser, ParseFailure, Unparsed};

pub(crate) struct Probe<'a> {
    pub parser: &'a FeedParser,
    pub door: Door,
    pub limits: RunLimits,
    /// Makes a document small enough to be kept.
    pub reduce: fn(&mut Document),
}

pub(crate) struct ProbedFeed {
    /// Where the redirects ended.
    pub last_url: Url,
    pub redirects: Vec<Redirect>,
    pub head: Head,
    pub document: Document,
    pub problems: Vec<FeedProblem>,
}

pub(crate) enum NoFeed {
    /// A response that is something else, and may link to feeds.
    Other(Note, Box<OtherDocument>),
    /// A refusal, or a failure that may pass.
    Transient(Failure),
    Failed(Failure),
}

pub(crate) struct Failure {
    pub cause: Note,
    /// If the server answered with an error.
    pub status: Option<StatusCode>,
}

impl From<Note> for Failure {
    fn from(cause: Note) -> Self {
        Self { cause, status: None }
    }
}

pub(crate) struct OtherDocument {
    pub url: Url,
    pub head: Head,
    /// `None` if it is no web page.
    pub page: Option<Bytes>,
}

impl NoFeed {
    pub fn failure(self) -> Failure {
        match self {
            Self::Other(cause, _) => cause.into(),
            Self::Transient(failure) | Self::Failed(failure) => failure,
        }
    }
}

impl<'a> Probe<'a> {
    pub fn new(context: &FeedContext, parser: &'a FeedParser, reduce: fn(&mut Document)) -> Self {
        let limits = RunLimits { work: Work::Validator, ..context.config.feeds.limits() };
        Self { parser, door: context.door.clone(), limits, reduce }
    }

    /// Waits out no long pause.
    pub fn impatient(mut self) -> Self {
        self.limits.patience = self.limits.patience.min(10 * SECOND);
        self
    }

    pub async fn read(&self, url: Url) -> Result<ProbedFeed, NoFeed> {
        self.inspect(self.fetch(url).await).await
    }

    pub async fn fetch(&self, url: Url) -> Fetched {
        self.door.fetch(Request::get(url, Purpose::Validator), self.limits).await
    }

    pub async fn inspect(&self, fetched: Fetched) -> Result<ProbedFeed, NoFeed> {
        let Fetched { redirects, url: last_url, end, .. } = fetched;
        let Response { head, body } = successful(end)?;
        let body = body.into_bytes().map_err(|error| NoFeed::Failed(error.note().into()))?;
        let unparsed = Unparsed {
            body: body.clone(),
            content_type: head.text(CONTENT_TYPE).map(str::to_owned),
            url: Some(last_url.clone()),
        };
        match self.parser.inspect(unparsed, self.reduce).await {
            Ok((document, problems)) => {
                Ok(ProbedFeed { last_url, redirects, head, document, problems })
            }
            Err(ParseFailure::NotAFeed(error)) => {
                let page = is_page(&error, &head).then_some(body);
                let other = OtherDocument { url: last_url, head, page };
                Err(NoFeed::Other(error.note(), Box::new(other)))
            }
            Err(ParseFailure::Held(note)) => Err(NoFeed::Failed(note.into())),
        }
    }
}

fn successful(end: FetchEnd) -> Result<Response, NoFeed> {
    let no_feed = if failure::is_transient(&end) { NoFeed::Transient } else { NoFeed::Failed };
    match end {
        FetchEnd::Answered(response) if response.head.status.is_success() => Ok(response),
        FetchEnd::Answered(response) => {
            let cause = failure::bad_status(&response.head);
            Err(no_feed(Failure { cause, status: Some(response.head.status) }))
        }
        FetchEnd::RateLimited { status, until } => {
            Err(no_feed(failure::rate_limited(status, until).into()))
        }
        FetchEnd::Failed(error) => Err(no_feed(error.note().into())),
    }
}

/// A document that trips up a parser gets an answer too.
pub(crate) async fn unless_it_panics<T, E: From<Note>>(
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| Err(failure::panicked().into()))
}
