//! One request for one page, and what its response means.

use std::sync::Arc;

use http::StatusCode;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, COOKIE, LOCATION};
use mannerly_fetch::{Body, Credentials, Door, Error, Head, Purpose, Request, Response};
use mannerly_formats::headers::{self, ContentType};
use mannerly_formats::{html, notice, text};
use mannerly_policy::crawl::PageStatus;
use mannerly_policy::governor::{self, Fingerprint};
use mannerly_policy::{Note, Time};
use mannerly_store::crawls::frontier::Outcome;
use url::Url;

use super::Pending;
use super::archive::Archive;
use super::chain::Chain;

/// What all requests of one crawl share.
pub(super) struct Context {
    pub door: Door,
    pub clock: mannerly_fetch::Clock,
    pub limits: governor::Limits,
    pub credentials: Credentials,
    pub ignore_robots: bool,
    pub archive: Option<Arc<Archive>>,
}

impl Context {
    pub fn request(&self, url: Url) -> Request {
        Request { credentials: Some(self.credentials.clone()), ..Request::get(url, Purpose::Audit) }
    }

    pub fn page_request(&self, page: &Pending) -> Request {
        let mut request = self.request(spelled(page).clone());
        let cookies = page.chain.as_ref().and_then(|chain| chain.cookies.header(&chain.url));
        request.headers.extend(cookies.map(|cookies| (COOKIE, cookies)));
        request.record = self.archive.is_some();
        request.wants_body = if request.record { |_| true } else { is_worth_reading };
        request
    }

    pub async fn archive(&self, url: Url, started: Time, result: Result<Response, Error>) {
        if let (Some(archive), Ok(response)) = (&self.archive, result) {
            archive.clone().add(url, started, response).await;
        }
    }
}

/// The URL that is requested for a page.
pub(super) fn spelled(page: &Pending) -> &Url {
    page.chain.as_ref().map_or(&page.url, |chain| &chain.url)
}

fn has_links(head: &Head) -> bool {
    head.status.is_success() && ContentType::of(&head.headers).is_none_or(|kind| kind.is_html())
}

/// A few words of plain text or JSON have no links, but may be a limiter's notice.
fn is_worth_reading(head: &Head) -> bool {
    let is_short = || content_length(head).is_some_and(|length| length <= notice::LONGEST as u64);
    has_links(head) || (head.status == StatusCode::OK && is_text(head) && is_short())
}

fn is_text(head: &Head) -> bool {
    ContentType::of(&head.headers)
        .is_some_and(|kind| matches!(&*kind.media_type, "text/plain" | "application/json"))
}

fn content_length(head: &Head) -> Option<u64> {
    head.text(CONTENT_LENGTH)?.parse().ok()
}

pub(super) struct Visit {
    pub page: Pending,
    pub outcome: Outcome,
    pub finding: Finding,
}

/// What a visit means for the rest of the crawl.
pub(super) enum Finding {
    Nothing,
    Links(html::Page),
    Redirect(Chain),
    /// It is short and has no links, as a limiter's notice would be.
    ShortPage(Fingerprint),
    /// The page was not requested, since its origin's robots.txt could not be read.
    RobotsUnreadable,
}

impl Visit {
    pub fn ended(page: Pending, outcome: Outcome) -> Self {
        Self { page, outcome, finding: Finding::Nothing }
    }

    pub fn of(page: Pending, result: &Result<Response, Error>) -> Self {
        let outcome = outcome(spelled(&page), result);
        let mut visit = Self::ended(page, outcome);
        match (visit.outcome.status, result) {
            (PageStatus::Redirect, Ok(response)) => visit.follow(&response.head),
            (PageStatus::Ok, Ok(Response { head, body: Body::Read(body) })) => {
                visit.read(head, body)
            }
            _ => {}
        }
        visit
    }

    fn follow(&mut self, head: &Head) {
        if let Some(Ok(target)) = head.redirect(spelled(&self.page)) {
            let Pending { key, url, chain, .. } = &self.page;
            let chain = chain.clone().unwrap_or_else(|| Chain::starting_at(url.clone()));
            self.finding = Finding::Redirect(chain.extended(*key, &head.headers, target));
        }
    }

    fn read(&mut self, head: &Head, body: &[u8]) {
        if has_links(head) {
            let mut html = html::Page::read(&text::decode(body, head.text(CONTENT_TYPE)).text);
            self.outcome.title = html.title.take();
            if html.links().next().is_some() {
                self.finding = Finding::Links(html);
                return;
            }
        } else if !is_text(head) {
            return;
        }
        if head.status == StatusCode::OK && notice::could_be(body) {
            self.finding = Finding::ShortPage(Fingerprint::of(body));
        }
    }
}

/// What the result of a request for `url` says of that page, apart from its content.
fn outcome(url: &Url, result: &Result<Response, Error>) -> Outcome {
    let Response { head, body } = match result {
        Ok(response) => response,
        Err(error) => return failure(error),
    };
    let mut outcome = match (PageStatus::of_answer(head.status.as_u16()), body) {
        _ if headers::is_challenge(&head.headers) => {
            let why = Note::new("challenged", "a bot check answered in the page's place");
            Outcome::new(PageStatus::Challenged, Some(why))
        }
        (_, Body::Failed(error)) if has_links(head) => failure(error),
        (PageStatus::Failed, _) => {
            Outcome::new(PageStatus::Failed, Some(answered_with(head.status)))
        }
        (PageStatus::Redirect, _) => redirect(url, head),
        (status, _) => Outcome::new(status, None),
    };
    outcome.http_status = Some(head.status.as_u16());
    outcome.content_type = ContentType::of(&head.headers).map(|kind| kind.media_type);
    outcome.bytes = match body {
        Body::Read(bytes) => Some(bytes.len() as u64),
        _ => content_length(head),
    };
    outcome
}

/// One to `mailto:` or an app leads somewhere, though not where a crawl can follow.
fn redirect(url: &Url, head: &Head) -> Outcome {
    let names_a_url = || head.text(LOCATION).is_some_and(|location| url.join(location).is_ok());
    match head.redirect(url) {
        Some(Ok(_)) => Outcome::new(PageStatus::Redirect, None),
        Some(Err(error)) if names_a_url() => Outcome::new(PageStatus::Redirect, Some(error.note())),
        Some(Err(_)) | None => failure(&Error::BadRedirect),
    }
}

pub(super) fn failure(error: &Error) -> Outcome {
    let status = if error.is_disallowed() { PageStatus::Disallowed } else { PageStatus::Failed };
    Outcome::new(status, Some(error.note()))
}

pub(super) fn answered_with(status: StatusCode) -> Note {
    Note::new("http_error", format!("the server answered {status}"))
}

/// Refused on each of its attempts, the last time with that status, or else never requested.
pub(super) fn rate_limited(attempts: u32, last_status: Option<StatusCode>) -> Outcome {
    let why = match attempts {
        0 => Note::new("not_reached", "never requested, since the site refused all else"),
        _ => Note::new("rate_limited", "a rate limit refused it; the page may well exist"),
    };
    let http_status = last_status.map(|status| status.as_u16());
    Outcome { http_status, attempts, ..Outcome::new(PageStatus::RateLimited, Some(why)) }
}
