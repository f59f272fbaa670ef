//! What a response says of its feed.

use std::sync::Arc;

use bytes::Bytes;
use http::StatusCode;
use http::header::{CONTENT_TYPE, ETAG, LAST_MODIFIED, LINK};
use mannerly_fetch::{FetchEnd, Head, Response, Routed};
use mannerly_formats::feed::NotAFeed;
use mannerly_formats::headers::ContentType;
use mannerly_formats::websub::response_links;
use mannerly_formats::{html, urls};
use mannerly_policy::identity::StableHash;
use mannerly_policy::routes::Preference;
use mannerly_policy::websub::{HubOffer, Links};
use mannerly_policy::{Note, Time};
use mannerly_store::checks::CheckOutcome;
use mannerly_store::feeds::{Feed, LastDocument, Validators};
use url::Url;

use super::redirects::Redirects;
use super::{failure, request};
use crate::feeds::FeedContext;
use crate::feeds::intake::{Intake, ParseFailure, ParsedFeed};

pub(crate) struct FeedResponse {
    pub(super) status: Option<StatusCode>,
    pub(super) bytes: u64,
    pub(super) content: Content,
    pub(super) redirects: Redirects,
    /// It is a failure that may pass.
    pub(super) is_transient: bool,
    /// If the request was never sent, nothing counts as a failure.
    pub(super) was_requested: bool,
    pub(super) was_prompt: bool,
    /// The route that it came by, and which to try first next time. `None` if it came by none.
    pub(super) route: Option<(Arc<str>, Preference)>,
}

pub(super) enum Content {
    NotModified(Box<LastDocument>),
    SameBody(Box<LastDocument>),
    Document(Box<LastDocument>, Arc<ParsedFeed>),
    WebPage { error: Note, feed_links: Vec<Url>, hub: Option<Box<HubOffer>> },
    Error(CheckOutcome, Note),
}

impl FeedResponse {
    fn new(status: Option<StatusCode>, content: Content) -> Self {
        let redirects = Redirects::default();
        Self {
            status,
            bytes: 0,
            content,
            redirects,
            is_transient: false,
            was_requested: true,
            was_prompt: false,
            route: None,
        }
    }

    fn not_requested(outcome: CheckOutcome, why: Note) -> Self {
        Self { was_requested: false, ..Self::new(None, Content::Error(outcome, why)) }
    }

    pub(super) fn failed(why: Note) -> Self {
        Self::new(None, Content::Error(CheckOutcome::Failed, why))
    }

    /// The feed's own request was refused: with this status, or by closing its connection.
    pub(crate) fn refused(status: Option<StatusCode>, until: Option<Time>) -> Self {
        let why = match status {
            Some(_) => failure::rate_limited(status, until),
            None => Note::new("rate_limited", "the site limits requests, and cut this one off"),
        };
        Self::new(status, Content::Error(CheckOutcome::RateLimited, why))
    }

    pub(super) fn is_refusal(&self) -> bool {
        matches!(self.content, Content::Error(CheckOutcome::RateLimited, _))
    }

    pub(super) fn is_web_page(&self) -> bool {
        matches!(self.content, Content::WebPage { .. })
    }

    pub(super) fn parsed(&self) -> Option<&Arc<ParsedFeed>> {
        match &self.content {
            Content::Document(_, parsed) => Some(parsed),
            _ => None,
        }
    }

    /// Which route the check's next request tries first.
    pub(super) fn preferred_route(&self) -> Preference {
        self.route.as_ref().and_then(|(_, preference)| preference.clone())
    }
}

/// Reads the responses of a check, and makes its further requests.
pub(super) struct Fetcher<'a> {
    pub context: &'a FeedContext,
    pub intake: &'a Intake,
}

impl Fetcher<'_> {
    pub async fn read(&self, feed: &Feed, routed: Routed) -> FeedResponse {
        let Routed { fetched, route, preference } = routed;
        let is_transient = failure::is_transient(&fetched.end);
        let response = match fetched.end {
            FetchEnd::Answered(answer) => self.read_answer(feed, answer, fetched.url).await,
            FetchEnd::RateLimited { status: None, until } => FeedResponse::not_requested(
                CheckOutcome::RateLimited,
                failure::rate_limited(None, until),
            ),
            FetchEnd::RateLimited { status, until } => FeedResponse::refused(status, until),
            FetchEnd::Failed(error) if error.is_disallowed() => {
                FeedResponse::not_requested(CheckOutcome::Disallowed, error.note())
            }
            FetchEnd::Failed(error) => FeedResponse::failed(error.note()),
        };
        let redirects = Redirects::of(feed, &fetched.redirects);
        let (route, was_prompt) = (Some((route, preference)), fetched.was_prompt);
        FeedResponse { route, redirects, is_transient, was_prompt, ..response }
    }

    /// Reads another URL for the feed, in full, whatever the feed has seen before.
    pub fn fetch_other(
        &self,
        feed: &Feed,
        url: Url,
        route: Preference,
    ) -> impl Future<Output = FeedResponse> {
        // Boxed, since few checks come here.
        Box::pin(async move {
            let limits = self.context.config.feeds.limits();
            let routed = self
                .context
                .door
                .fetch_by_routes(request::unconditional(feed, url), limits, route)
                .await;
            let last_document =
                LastDocument { offer: feed.last_document.offer.clone(), ..LastDocument::default() };
            self.read(&Feed { last_document, ..feed.clone() }, routed).await
        })
    }

    async fn read_answer(&self, feed: &Feed, answer: Response, url: Url) -> FeedResponse {
        let Response { head, body } = answer;
        let body = body.into_bytes();
        let bytes = body.as_ref().map_or(0, |body| body.len() as u64);
        let content = if head.status == StatusCode::NOT_MODIFIED {
            not_modified(feed, &head, &url)
        } else if !head.status.is_success() {
            Content::Error(CheckOutcome::Failed, failure::bad_status(&head))
        } else {
            match body {
                Ok(body) => self.read_body(feed, &head, body, url).await,
                Err(error) => Content::Error(CheckOutcome::Failed, error.note()),
            }
        };
        FeedResponse { bytes, ..FeedResponse::new(Some(head.status), content) }
    }

    async fn read_body(&self, feed: &Feed, head: &Head, body: Bytes, url: Url) -> Content {
        // All that parsing depends on: with the same hash, it would come out the same.
        let headers = [CONTENT_TYPE, LINK].into_iter().flat_map(|name| head.headers.get_all(name));
        let body_hash =
            Some(headers.fold(StableHash::of(&body).and(url.as_str()), StableHash::and));
        let validators = validators(head);
        let source = Some(urls::without_credentials(url.clone()));
        if body_hash == feed.last_document.body_hash && feed.last_document.open_gap.is_none() {
            let same = LastDocument { validators, source, ..feed.last_document.clone() };
            return Content::SameBody(Box::new(same));
        }

        let content_type = head.text(CONTENT_TYPE).map(str::to_owned);
        let now = Some(self.context.clock.now());
        let parsed = match self.intake.parse(body.clone(), content_type, url.clone(), now).await {
            Ok(parsed) => parsed,
            // A feed that was once read is not replaced by whatever its error page links to.
            Err(ParseFailure::NotAFeed(error))
                if feed.last_document.body_hash.is_none() && is_page(&error, head) =>
            {
                return self.read_page(head, body, url, error.note()).await;
            }
            Err(error) => return Content::Error(CheckOutcome::Failed, error.note()),
        };
        let document = &parsed.document;
        let links = Links { hubs: document.hubs.clone(), topic: document.self_url.clone() };
        let last_document = Box::new(LastDocument {
            title: document.title.clone(),
            site_url: document.site_url.as_ref().map(Url::to_string),
            offer: HubOffer::seen(
                &response_links(&head.headers, &url, Some(links)),
                feed.last_document.offer.as_ref(),
            ),
            source,
            new_url: document.new_url.clone(),
            validators,
            body_hash,
            body_bytes: body.len() as u64,
            open_gap: None,
        });
        Content::Document(last_document, parsed)
    }

    async fn read_page(&self, head: &Head, body: Bytes, url: Url, error: Note) -> Content {
        let content_type = head.text(CONTENT_TYPE).map(str::to_owned);
        let html::Discovered { feeds, hubs, topic } =
            self.intake.parser.discover(body, content_type, url.clone()).await;
        let links = response_links(&head.headers, &url, Some(Links { hubs, topic }));
        Content::WebPage { error, feed_links: feeds, hub: HubOffer::of_page(&links).map(Box::new) }
    }
}

fn not_modified(feed: &Feed, head: &Head, url: &Url) -> Content {
    let had_validators = feed.last_document.validators != Validators::default();
    if !had_validators || !urls::are_same_but_for_login(feed.source(), url) {
        let message = "the server answered 304 Not Modified to a request that set no condition";
        return Content::Error(CheckOutcome::Failed, Note::new("unasked_304", message));
    }
    let mut last_document = Box::new(feed.last_document.clone());
    let (old, new) = (last_document.validators, validators(head));
    last_document.validators = Validators {
        etag: new.etag.or(old.etag),
        last_modified: new.last_modified.or(old.last_modified),
    };
    last_document.offer =
        HubOffer::seen(&response_links(&head.headers, url, None), last_document.offer.as_ref());
    Content::NotModified(last_document)
}

/// Whether what is not a feed is a web page, by its text or by its label.
pub(crate) fn is_page(error: &NotAFeed, head: &Head) -> bool {
    error.is_web_page() || ContentType::of(&head.headers).is_some_and(|label| label.is_html())
}

fn validators(head: &Head) -> Validators {
    let bytes = |name| Some(head.headers.get(name)?.as_bytes().to_vec()).filter(|b| !b.is_empty());
    Validators { etag: bytes(ETAG), last_modified: bytes(LAST_MODIFIED) }
}
