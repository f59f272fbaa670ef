//! One request for one page, and what its response means.

use std::sync::Arc;

use http::StatusCode;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, COOKIE};
use mannerly_fetch::{Body, Credentials, Door, Error, Head, Purpose, Request, Response};
use mannerly_formats::headers::{self, ContentType};
use mannerly_formats::{html, text};
use mannerly_policy::crawl::PageStatus;
use mannerly_policy::{Note, governor};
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
        request.wants_body = if request.record { |_| true } else { has_links };
        request
    }
}

/// The URL that is requested for a page.
pub(super) fn spelled(page: &Pending) -> &Url {
    page.chain.as_ref().map_or(&page.url, |chain| &chain.url)
}

fn has_links(head: &Head) -> bool {
    head.status.is_success() && ContentType::of(&head.headers).is_none_or(|kind| kind.is_html())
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
    NetworkError,
    /// The page was not requested, since its origin's robots.txt could not be read.
    RobotsUnreadable,
}

impl Visit {
    pub fn ended(page: Pending, outcome: Outcome) -> Self {
        Self { page, outcome, finding: Finding::Nothing }
    }

    pub fn failed(page: Pending, error: &Error) -> Self {
        let mut visit = Self::ended(page, failure(error));
        if error.is_network() {
            visit.finding = Finding::NetworkError;
            visit.allow_second_try();
        }
        visit
    }

    pub fn answered(page: Pending, response: &Response) -> Self {
        let Response { head, body } = response;
        let mut visit = match body {
            _ if headers::is_challenge(&head.headers) => {
                let why = Note::new("challenged", "a bot check answered in the page's place");
                Self::ended(page, Outcome::new(PageStatus::Challenged, Some(why)))
            }
            Body::Failed(error) if has_links(head) => Self::failed(page, error),
            _ => Self::read(page, response),
        };
        visit.outcome.http_status = Some(head.status.as_u16());
        visit.outcome.content_type = ContentType::of(&head.headers).map(|kind| kind.media_type);
        visit.outcome.bytes = match body {
            Body::Read(bytes) => Some(bytes.len() as u64),
            _ => head.text(CONTENT_LENGTH).and_then(|length| length.parse().ok()),
        };
        visit
    }

    fn read(page: Pending, Response { head, body }: &Response) -> Self {
        let status = PageStatus::of_answer(head.status.as_u16());
        let error = (status == PageStatus::Failed).then(|| answered_with(head.status));
        let mut visit = Self::ended(page, Outcome::new(status, error));
        match (head.redirect(spelled(&visit.page)), body) {
            (Some(Ok(target)), _) => {
                let Pending { key, url, chain, .. } = &visit.page;
                let chain = chain.clone().unwrap_or_else(|| Chain::starting_at(url.clone()));
                visit.finding = Finding::Redirect(chain.extended(*key, &head.headers, target));
            }
            (Some(Err(error)), _) => visit.outcome.error = Some(error.note()),
            (None, Body::Read(bytes)) if has_links(head) => {
                let mut html = html::Page::read(&text::decode(bytes, head.text(CONTENT_TYPE)).text);
                visit.outcome.title = html.title.take();
                visit.finding = Finding::Links(html);
            }
            _ if head.status.is_server_error() => visit.allow_second_try(),
            _ => {}
        }
        visit
    }

    fn allow_second_try(&mut self) {
        if !self.page.failed_before {
            self.outcome.status = PageStatus::Pending;
        }
    }
}

pub(super) fn failure(error: &Error) -> Outcome {
    let status = if error.is_disallowed() { PageStatus::Disallowed } else { PageStatus::Failed };
    Outcome::new(status, Some(error.note()))
}

pub(super) fn answered_with(status: StatusCode) -> Note {
    Note::new("http_error", format!("the server answered {status}"))
}

/// Refused to the end, with the last refusal's status, or else never requested.
pub(super) fn rate_limited(refusal: Option<StatusCode>) -> Outcome {
    let why = match refusal {
        Some(_) => Note::new("rate_limited", "a rate limit refused it; the page may well exist"),
        None => Note::new("not_reached", "never requested, since the site refused all else"),
    };
    let http_status = refusal.map(|status| status.as_u16());
    Outcome { http_status, ..Outcome::new(PageStatus::RateLimited, Some(why)) }
}
