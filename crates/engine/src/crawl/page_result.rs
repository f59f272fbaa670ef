//! What the response for a page, or for another target, means.

use http::StatusCode;
use http::header::LOCATION;
use mannerly_fetch::{self as fetch, Body, BrowserResponse, Error, Head, Response};
use mannerly_formats::css::ParsedStylesheet;
use mannerly_formats::headers::{self, ContentType};
use mannerly_formats::html::ParsedPage;
use mannerly_formats::notice;
use mannerly_policy::Note;
use mannerly_policy::audit::{Anchors, Document, Facts, Likeness, PageFacts};
use mannerly_policy::crawl::outage::{ROBOTS_DISALLOW, ROBOTS_UNREADABLE};
use mannerly_policy::crawl::{PageStatus, TargetKind, UrlKey};
use mannerly_policy::governor::Fingerprint;
use mannerly_store::crawls::frontier::PageOutcome;
use mannerly_store::crawls::sitemaps::KnownSitemap;
use url::Url;

use super::content::{Content, content_length};
use super::pending_page::{PendingPage, RedirectHistory, requested_url};
use super::written_document::WrittenDocument;

/// All that a crawl has learned of one page or target.
#[derive(Default)]
pub(super) struct PageResult {
    /// What goes into its row.
    pub row: PageOutcome,
    /// Until its references are sorted into the next two.
    pub written: Option<Box<WrittenDocument>>,
    /// The pages that it links to.
    pub targets: Vec<UrlKey>,
    pub document: Document,
    pub anchors: Anchors,
    /// Those that its origin's robots.txt names, if it is the first page to tell.
    pub sitemaps: Vec<KnownSitemap>,
    /// For the page that it redirects to.
    pub redirect: Option<RedirectHistory>,
    pub redirect_is_in_scope: bool,
    /// The redirects that were followed to this result, and have no rows.
    pub hops: u32,
    /// It was not requested, since its origin's robots.txt could not be read.
    pub robots_unreadable: bool,
    /// Only if it is for the browser.
    pub response: Option<Box<BrowserResponse>>,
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
        let content = Content::of(head, page.kind);
        let mut result = Self::new(response_row(url, head, body, content));
        if result.row.status == PageStatus::Redirect
            && let Some(Ok(target)) = head.redirect(url)
        {
            result.row.facts = target.fragment().map(|_| Facts::RedirectToFragment);
            result.redirect = Some(RedirectHistory::after(page, &head.headers, target));
        } else if result.row.status == PageStatus::Ok
            && let (Body::Read(body), Some(content)) = (body, content)
        {
            result.read_body(page, head, body, content);
        }
        result
    }

    /// `None` unless it was read as HTML.
    pub fn page(&self) -> Option<PageFacts> {
        self.row.facts?.page()
    }

    /// Whether its host answered, if only for its robots.txt.
    pub fn had_answer(&self) -> bool {
        let is_of_robots =
            |error: &Note| matches!(&*error.code, ROBOTS_DISALLOW | ROBOTS_UNREADABLE);
        self.row.http_status.is_some() || self.row.error.as_ref().is_some_and(is_of_robots)
    }

    pub fn has_links(&self) -> bool {
        self.written.as_ref().is_some_and(|written| written.references.has_links())
    }

    pub fn anchors_to_store(&self) -> Option<&Anchors> {
        Some(&self.anchors).filter(|anchors| !anchors.as_slice().is_empty())
    }

    pub fn document_to_store(&self) -> Option<&Document> {
        Some(&self.document).filter(|document| !document.is_empty())
    }

    fn read_body(&mut self, page: &PendingPage, head: &Head, body: &[u8], content: Content) {
        let url = requested_url(page);
        match content {
            Content::Html => self.read_html(page, ParsedPage::read(body, &head.headers, url), body),
            Content::Css => {
                let stylesheet = ParsedStylesheet::read(body, &head.headers, url);
                self.written =
                    Some(WrittenDocument::of_stylesheet(stylesheet, page.target_depth()));
                return;
            }
            Content::ShortText => {}
        }
        let may_be_notice = page.kind == TargetKind::Page && head.status == StatusCode::OK;
        if may_be_notice && !self.has_links() && notice::could_be(body) {
            self.row.fingerprint = Some(Fingerprint::of(body));
        }
    }

    pub fn read_html(&mut self, page: &PendingPage, mut html: ParsedPage, body: &[u8]) {
        let likeness = Likeness::of(body, requested_url(page).path());
        self.row.facts =
            Some(Facts::Page(PageFacts { traits: html.traits, is_copy: false, likeness }));
        self.row.title = html.title.take();
        self.anchors = std::mem::take(&mut html.anchors);
        if page.kind == TargetKind::Page {
            self.written = Some(WrittenDocument::of_page(html));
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

/// How much [`PageResult::read`] has to go through.
pub(super) fn bytes_to_parse(page: &PendingPage, outcome: &fetch::SendOutcome) -> usize {
    match response_of(outcome) {
        Ok(Response { head, body: Body::Read(body) }) if Content::of(head, page.kind).is_some() => {
            body.len()
        }
        _ => 0,
    }
}

fn response_row(url: &Url, head: &Head, body: &Body, content: Option<Content>) -> PageOutcome {
    let mut row = match (PageStatus::of_answer(head.status.as_u16()), body) {
        _ if headers::is_challenge(&head.headers) => {
            let why = Note::new("challenged", "a bot check answered in the page's place");
            PageOutcome::new(PageStatus::Challenged, Some(why))
        }
        (_, Body::Failed(error)) if matches!(content, Some(Content::Html | Content::Css)) => {
            error_row(error)
        }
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
    let answer = status.canonical_reason().map_or(status.as_str().into(), |_| status.to_string());
    Note::new("http_error", format!("the server answered {answer}"))
}
