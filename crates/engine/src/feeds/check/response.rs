//! What a response says of its feed.

use std::sync::Arc;

use bytes::Bytes;
use http::StatusCode;
use http::header::{CONTENT_TYPE, ETAG, LAST_MODIFIED, LINK};
use mannerly_fetch::{End, Fetched, Head, Response, Routed};
use mannerly_formats::headers::{self, ContentType};
use mannerly_formats::websub::sighting;
use mannerly_formats::{html, text, urls};
use mannerly_policy::identity::Mark;
use mannerly_policy::routes::Preference;
use mannerly_policy::websub::{Links, Offer};
use mannerly_policy::{Note, Time};
use mannerly_store::checks::Outcome;
use mannerly_store::feeds::{Feed, Seen, Validators};
use url::Url;

use super::discovery::may_pass;
use super::moving::Redirected;
use super::request::plain_request;
use crate::Engine;
use crate::feeds::intake::Reading;

pub(crate) struct Report {
    pub(super) status: Option<StatusCode>,
    pub(super) bytes: u64,
    /// A move counts only if the finding is a document.
    pub(super) redirected: Redirected,
    pub(super) finding: Finding,
    /// It is of a failure that says nothing of what the URL is.
    pub(super) may_pass: bool,
    /// No other request of the same check follows.
    pub(super) is_last: bool,
    /// Whether the request whose result it reports was sent. If not, nothing counts as a failure.
    pub(super) was_requested: bool,
    /// The route that the finding came by, and what to remember. `None`: the first was tried alone.
    pub(super) route: Option<(Arc<str>, Preference)>,
}

pub(super) enum Finding {
    NotModified(Box<Seen>),
    SameBody(Box<Seen>),
    Document(Box<Seen>, Arc<Reading>),
    /// A web page, the feeds that it links to, and the hub that it names.
    Page(Note, Vec<Url>, Option<Box<Offer>>),
    Problem(Outcome, Note),
}

impl Report {
    fn of(status: Option<StatusCode>, finding: Finding) -> Self {
        Self {
            status,
            bytes: 0,
            redirected: Redirected::default(),
            finding,
            may_pass: false,
            is_last: true,
            was_requested: true,
            route: None,
        }
    }

    /// Which route the check's next request tries first.
    pub(super) fn preference(&self) -> Preference {
        self.route.as_ref().map(|(_, preference)| preference.clone()).unwrap_or_default()
    }

    pub(super) fn is_refusal(&self) -> bool {
        matches!(self.finding, Finding::Problem(Outcome::RateLimited, _))
    }

    fn unrequested(outcome: Outcome, why: Note) -> Self {
        Self { was_requested: false, ..Self::of(None, Finding::Problem(outcome, why)) }
    }

    pub(super) fn failure(note: Note) -> Self {
        Self::of(None, Finding::Problem(Outcome::Failed, note))
    }

    /// The feed's own request was refused: with this status, or by closing its connection.
    pub(crate) fn refused(status: Option<StatusCode>, until: Option<Time>) -> Self {
        let why = match status {
            Some(_) => rate_limited_note(status, until),
            None => Note::new("rate_limited", "the site limits requests, and cut this one off"),
        };
        Self::of(status, Finding::Problem(Outcome::RateLimited, why))
    }
}

/// Without a status, it was not this request that was refused.
pub(crate) fn rate_limited_note(status: Option<StatusCode>, until: Option<Time>) -> Note {
    let cause = match status {
        Some(status) => format!("the site limits requests, and refused this one ({status})"),
        None => "the feed leads to a site that has asked for a pause".to_owned(),
    };
    let until = until.map(|until| format!("; it is left alone until {until}"));
    Note::new("rate_limited", cause + &until.unwrap_or_default())
}

pub(super) async fn examine(engine: &Engine, feed: &Feed, routed: Routed) -> Report {
    let Routed { fetched, route, preference } = routed;
    let (may_pass, redirected) = (may_pass(&fetched.end), Redirected::of(feed, &fetched.redirects));
    let report = examine_fetched(engine, feed, fetched).await;
    Report { route: Some((route, preference)), redirected, may_pass, ..report }
}

/// Reads another URL for the feed, in full, whatever the feed has seen before.
pub(super) fn fetch_afresh(
    engine: &Engine,
    feed: &Feed,
    url: Url,
    route: Preference,
) -> impl Future<Output = Report> {
    // Boxed, since few checks come here.
    Box::pin(async move {
        let (request, limits) = (plain_request(feed, url), engine.config().feeds.limits());
        let routed = engine.door().fetch_by_routes(request, limits, route);
        let seen = Seen { offer: feed.seen.offer.clone(), ..Seen::default() };
        examine(engine, &Feed { seen, ..feed.clone() }, routed.await).await
    })
}

async fn examine_fetched(engine: &Engine, feed: &Feed, fetched: Fetched) -> Report {
    let Response { head, body } = match fetched.end {
        End::Answered(response) => response,
        End::RateLimited { status: None, until } => {
            return Report::unrequested(Outcome::RateLimited, rate_limited_note(None, until));
        }
        End::RateLimited { status, until } => return Report::refused(status, until),
        End::Failed(error) if error.is_disallowed() => {
            return Report::unrequested(Outcome::Disallowed, error.note());
        }
        End::Failed(error) => return Report::failure(error.note()),
    };
    let body = body.into_bytes();
    let bytes = body.as_ref().map_or(0, |body| body.len() as u64);
    let finding = match body {
        _ if head.status == StatusCode::NOT_MODIFIED => not_modified(feed, &head, &fetched.url),
        _ if !head.status.is_success() => Finding::Problem(Outcome::Failed, bad_status(&head)),
        Ok(body) => read(engine, feed, &head, body, fetched.url).await,
        Err(error) => Finding::Problem(Outcome::Failed, error.note()),
    };
    Report { bytes, ..Report::of(Some(head.status), finding) }
}

fn not_modified(feed: &Feed, head: &Head, url: &Url) -> Finding {
    let had_validators = feed.seen.validators != Validators::default();
    if !had_validators || !urls::are_same_but_for_login(feed.source(), url) {
        let message = "the server answered 304 Not Modified to a request that set no condition";
        return Finding::Problem(Outcome::Failed, Note::new("unasked_304", message));
    }
    let mut seen = Box::new(feed.seen.clone());
    let (old, new) = (seen.validators, validators(head));
    seen.validators = Validators {
        etag: new.etag.or(old.etag),
        last_modified: new.last_modified.or(old.last_modified),
    };
    seen.offer = Offer::seen(&sighting(&head.headers, url, None), seen.offer.as_ref());
    Finding::NotModified(seen)
}

async fn read(engine: &Engine, feed: &Feed, head: &Head, body: Bytes, url: Url) -> Finding {
    // All that the reading depends on: with the same hash, it would come out the same.
    let context = [CONTENT_TYPE, LINK].into_iter().flat_map(|name| head.headers.get_all(name));
    let body_hash = Some(context.fold(Mark::of(&body).and(url.as_str()), Mark::and));
    let (validators, source) = (validators(head), Some(urls::without_credentials(url.clone())));
    if body_hash == feed.seen.body_hash {
        return Finding::SameBody(Box::new(Seen { validators, source, ..feed.seen.clone() }));
    }

    let content_type = head.text(CONTENT_TYPE);
    let now = Some(engine.now());
    let reading =
        engine.read_document(body.clone(), content_type.map(Into::into), url.clone(), now);
    let reading = match reading.await {
        Ok(reading) => reading,
        // A feed that was once read is not replaced by whatever its error page links to.
        Err(error) if feed.seen.body_hash.is_none() && (error.is_web_page() || is_html(head)) => {
            let content_type = content_type.map(str::to_owned);
            let page = url.clone();
            let discover =
                move || html::discover(&text::decode(&body, content_type.as_deref()).text, &page);
            let html::Discovered { feeds, hubs, topic } = engine.feeds().compute(discover).await;
            let offer = Offer::of_page(&sighting(&head.headers, &url, Some(Links { hubs, topic })));
            return Finding::Page(error.note(), feeds, offer.map(Box::new));
        }
        Err(error) => return Finding::Problem(Outcome::Failed, error.note()),
    };
    let document = &reading.document;
    let links = Links { hubs: document.hubs.clone(), topic: document.self_url.clone() };
    let seen = Box::new(Seen {
        title: document.title.clone(),
        site_url: document.site_url.as_ref().map(Url::to_string),
        offer: Offer::seen(&sighting(&head.headers, &url, Some(links)), feed.seen.offer.as_ref()),
        source,
        new_url: document.new_url.clone(),
        validators,
        body_hash,
        body_bytes: body.len() as u64,
    });
    Finding::Document(seen, reading)
}

pub(crate) fn is_html(head: &Head) -> bool {
    ContentType::of(&head.headers).is_some_and(|content_type| content_type.is_html())
}

fn validators(head: &Head) -> Validators {
    let bytes = |name| Some(head.headers.get(name)?.as_bytes().to_vec()).filter(|b| !b.is_empty());
    Validators { etag: bytes(ETAG), last_modified: bytes(LAST_MODIFIED) }
}

pub(crate) fn bad_status(head: &Head) -> Note {
    let status = head.status;
    let (code, hint) = match status.as_u16() {
        _ if headers::is_challenge(&head.headers) => {
            ("challenged", " with a bot check; the site's owner can exempt our addresses")
        }
        401 => ("unauthorized", "; a login goes in the URL, as https://name:password@host/path"),
        404 | 410 => ("not_found", "; the feed is gone, or its publisher has opted out"),
        _ => ("http_error", ""),
    };
    Note::new(code, format!("the server answered {status}{hint}"))
}
