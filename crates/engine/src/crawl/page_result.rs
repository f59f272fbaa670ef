//! What the response for a page means.

use http::StatusCode;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use mannerly_fetch::{self as fetch, Body, Error, Head, Response};
use mannerly_formats::headers::{self, ContentType};
use mannerly_formats::{html, notice, text};
use mannerly_policy::Note;
use mannerly_policy::crawl::{PageStatus, UrlKey};
use mannerly_policy::governor::Fingerprint;
use mannerly_store::crawls::frontier::PageOutcome;
use mannerly_store::crawls::sitemaps::KnownSitemap;
use url::Url;

use super::pending_page::{PendingPage, RedirectHistory, requested_url};

/// All that a crawl has learned of one page.
#[derive(Default)]
pub(super) struct PageResult {
    /// What goes into the page's row.
    pub row: PageOutcome,
    /// The document, if it has links, until they are resolved.
    pub html: Option<html::ParsedPage>,
    /// The pages that it links to.
    pub targets: Vec<UrlKey>,
    /// Those that its origin's robots.txt names, if it is the first page to tell.
    pub sitemaps: Vec<KnownSitemap>,
    /// For the page that it redirects to.
    pub redirect: Option<RedirectHistory>,
    pub redirect_is_in_scope: bool,
    /// Of a page that is short and has no links, as a rate limiter's notice would be.
    pub fingerprint: Option<Fingerprint>,
    /// The page was not requested, since its origin's robots.txt could not be read.
    pub robots_unreadable: bool,
}

impl PageResult {
    pub fn new(row: PageOutcome) -> Box<Self> {
        Box::new(Self { row, ..Self::default() })
    }

    pub fn failed(why: Note) -> Box<Self> {
        Self::new(PageOutcome::new(PageStatus::Failed, Some(why)))
    }

    pub fn read(page: &PendingPage, outcome: &fetch::SendOutcome) -> Box<Self> {
        let Response { head, body } = match response_of(outcome) {
            Ok(response) => response,
            Err(error) => return Self::new(error_row(error)),
        };
        let url = requested_url(page);
        let mut result = Self::new(response_row(url, head, body));
        if result.row.status == PageStatus::Redirect
            && let Some(Ok(target)) = head.redirect(url)
        {
            result.redirect = Some(RedirectHistory::after(page, &head.headers, target));
        } else if result.row.status == PageStatus::Ok
            && let Body::Read(body) = body
        {
            result.read_body(head, body);
        }
        result
    }

    fn read_body(&mut self, head: &Head, body: &[u8]) {
        if may_have_links(head) {
            let mut html =
                html::ParsedPage::read(&text::decode_html(body, head.text(CONTENT_TYPE)).text);
            self.row.title = html.title.take();
            if html.links().next().is_some() {
                self.html = Some(html);
                return;
            }
        } else if !is_text(head) {
            return;
        }
        if head.status == StatusCode::OK && notice::could_be(body) {
            self.fingerprint = Some(Fingerprint::of(body));
        }
    }
}

/// What came back, whatever the governor made of it.
pub(super) fn response_of(outcome: &fetch::SendOutcome) -> Result<&Response, &Error> {
    match outcome {
        fetch::SendOutcome::Answered(response) => Ok(response),
        fetch::SendOutcome::Failed(error) => Err(error),
        fetch::SendOutcome::AttemptFailed(attempt) => attempt.result.as_ref(),
    }
}

/// How much HTML [`PageResult::read`] has to go through.
pub(super) fn bytes_to_parse(outcome: &fetch::SendOutcome) -> usize {
    match response_of(outcome) {
        Ok(Response { head, body: Body::Read(body) }) if may_have_links(head) => body.len(),
        _ => 0,
    }
}

/// A few words of plain text or JSON have no links, but may be a rate limiter's notice.
pub(super) fn is_worth_reading(head: &Head) -> bool {
    let is_short = || content_length(head).is_some_and(|length| length <= notice::MAX_BYTES as u64);
    may_have_links(head) || (head.status == StatusCode::OK && is_text(head) && is_short())
}

fn may_have_links(head: &Head) -> bool {
    head.status.is_success() && ContentType::of(&head.headers).is_none_or(|kind| kind.is_html())
}

fn is_text(head: &Head) -> bool {
    ContentType::of(&head.headers)
        .is_some_and(|kind| matches!(&*kind.media_type, "text/plain" | "application/json"))
}

fn content_length(head: &Head) -> Option<u64> {
    head.text(CONTENT_LENGTH)?.parse().ok()
}

fn response_row(url: &Url, head: &Head, body: &Body) -> PageOutcome {
    let mut row = match (PageStatus::of_answer(head.status.as_u16()), body) {
        _ if headers::is_challenge(&head.headers) => {
            let why = Note::new("challenged", "a bot check answered in the page's place");
            PageOutcome::new(PageStatus::Challenged, Some(why))
        }
        (_, Body::Failed(error)) if may_have_links(head) => error_row(error),
        (PageStatus::Failed, _) => {
            PageOutcome::new(PageStatus::Failed, Some(http_error(head.status)))
        }
        (PageStatus::Redirect, _) => redirect_row(url, head),
        (status, _) => PageOutcome::new(status, None),
    };
    row.http_status = Some(head.status.as_u16());
    row.content_type = ContentType::of(&head.headers).map(|kind| kind.media_type);
    row.bytes = match body {
        Body::Read(bytes) => Some(bytes.len() as u64),
        _ => content_length(head),
    };
    row
}

/// A redirect to `mailto:` or to an app is not broken, though a crawl cannot follow it.
fn redirect_row(url: &Url, head: &Head) -> PageOutcome {
    let names_a_url = || head.text(LOCATION).is_some_and(|location| url.join(location).is_ok());
    match head.redirect(url) {
        Some(Ok(_)) => PageOutcome::new(PageStatus::Redirect, None),
        Some(Err(error)) if names_a_url() => {
            PageOutcome::new(PageStatus::Redirect, Some(error.note()))
        }
        Some(Err(_)) | None => error_row(&Error::BadRedirect),
    }
}

pub(super) fn error_row(error: &Error) -> PageOutcome {
    let status = if error.is_disallowed() { PageStatus::Disallowed } else { PageStatus::Failed };
    PageOutcome::new(status, Some(error.note()))
}

/// For a page that was refused on each of its attempts, or was never requested.
pub(super) fn rate_limited_row(attempts: u32, last_status: Option<StatusCode>) -> PageOutcome {
    let why = match attempts {
        0 => Note::new("not_reached", "never requested, since the site refused all else"),
        _ => Note::new("rate_limited", "a rate limit refused it; the page may well exist"),
    };
    let http_status = last_status.map(|status| status.as_u16());
    PageOutcome { http_status, attempts, ..PageOutcome::new(PageStatus::RateLimited, Some(why)) }
}

pub(super) fn http_error(status: StatusCode) -> Note {
    Note::new("http_error", format!("the server answered {status}"))
}
