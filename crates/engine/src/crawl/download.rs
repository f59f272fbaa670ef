//! One thing that a crawl wants from a site, and its attempts to get it.

use std::sync::Arc;

use bytes::Bytes;
use http::StatusCode;
use mannerly_fetch::{Error, FailedAttempt, FetchEnd, Fetched, Permit, RetryDecision, SendOutcome};
use mannerly_formats::headers;
use mannerly_policy::Note;
use mannerly_policy::crawl::PageStatus;
use mannerly_policy::governor::{self, Fingerprint, QueueEntry};
use mannerly_store::crawls::frontier::PageOutcome;
use mannerly_store::crawls::sitemaps::KnownSitemap;
use url::Url;

use super::fetcher::CrawlFetcher;
use super::page_result::{PageResult, http_error};
use super::pending_page::PendingPage;

pub(super) struct CrawlDownload {
    pub resource: Resource,
    pub attempts: AttemptHistory,
}

pub(super) enum Resource {
    Page(PendingPage),
    Robots(Url),
    Sitemap(KnownSitemap),
    /// A URL that is requested again, to test a short page that several URLs returned.
    IdenticalPage(Url, Fingerprint),
}

/// The requests that were refused, or had a suspect result.
#[derive(Default)]
pub(super) struct AttemptHistory {
    pub count: u32,
    pub last_status: Option<StatusCode>,
    /// The download ends with this, if the governor finds that it was the URL's own fault.
    pub suspect: Option<SuspectResult>,
}

pub(super) enum SuspectResult {
    Page(Box<PageResult>),
    File(Box<FileResult>),
}

/// How one attempt ended.
pub(super) enum FetchResult {
    /// Refused or suspect, so it goes back to the governor.
    Retry(QueueEntry<CrawlDownload>, RetryDecision),
    Page(PendingPage, Box<PageResult>),
    /// With the URL at which it was found.
    File(CrawlDownload, Url, FileResult),
}

/// How the request for a robots.txt or a sitemap ended, after its redirects.
pub(super) enum FileResult {
    Read(Bytes),
    /// The server's answer is that there is none for us.
    Absent(StatusCode),
    Challenged,
    Refused,
    ServerError(Note),
    /// No response, a limit, an opt-out or the address guard.
    Failed(Error),
}

impl CrawlDownload {
    pub fn new(resource: Resource) -> Self {
        Self { resource, attempts: AttemptHistory::default() }
    }

    pub fn url(&self) -> &Url {
        match &self.resource {
            Resource::Page(PendingPage { url, .. })
            | Resource::Robots(url)
            | Resource::Sitemap(KnownSitemap { url, .. })
            | Resource::IdenticalPage(url, _) => url,
        }
    }

    pub fn governor_request(&self) -> governor::RequestState {
        governor::RequestState::to(self.url().host_str().unwrap_or_default())
    }
}

impl AttemptHistory {
    fn add(&mut self, attempt: &FailedAttempt) {
        if attempt.decision.was_sent() {
            self.count += 1;
            self.last_status = attempt.status();
        }
    }
}

impl FetchResult {
    pub fn still_pending(page: PendingPage) -> Self {
        Self::Page(page, PageResult::new(PageOutcome::new(PageStatus::Pending, None)))
    }

    /// Also returns how many requests were sent.
    pub fn of_page(
        page: PendingPage,
        mut result: Box<PageResult>,
        outcome: SendOutcome,
        QueueEntry { item: mut attempts, request }: QueueEntry<AttemptHistory>,
    ) -> (Self, u32) {
        let requests = u32::from(outcome.was_requested());
        let SendOutcome::AttemptFailed(attempt) = outcome else {
            result.row.attempts = attempts.count + requests;
            return (Self::Page(page, result), requests);
        };
        attempts.add(&attempt);
        if attempt.decision.is_suspect() {
            attempts.suspect = Some(SuspectResult::Page(result));
        }
        let item = CrawlDownload { resource: Resource::Page(page), attempts };
        (Self::Retry(QueueEntry { item, request }, attempt.decision), requests)
    }
}

impl FileResult {
    pub fn of(end: FetchEnd) -> Self {
        match end {
            FetchEnd::RateLimited { .. } => Self::Refused,
            FetchEnd::Failed(error) => Self::Failed(error),
            FetchEnd::Answered(response) => match response.head.status {
                _ if headers::is_challenge(&response.head.headers) => Self::Challenged,
                status if status.is_server_error() => Self::ServerError(http_error(status)),
                status if status.is_success() => {
                    response.body.into_bytes().map_or_else(Self::Failed, Self::Read)
                }
                status => Self::Absent(status),
            },
        }
    }
}

/// Fetches anything but a page, following redirects. Also returns how many requests were sent.
pub(super) async fn fetch_file(
    fetcher: Arc<CrawlFetcher>,
    entry: QueueEntry<CrawlDownload>,
    permit: Permit,
) -> (FetchResult, u32) {
    let url = entry.item.url().clone();
    let request = fetcher.file_request(url.clone());
    let fetched = match fetcher.session_for(&url) {
        Some(session) => Box::pin(session.fetch_file(request, permit)).await,
        None => Ok(permit.fetch(request).await),
    };
    let (result, requests) = match (fetched, &entry.item.resource) {
        (Ok(fetched), _) => file_result(entry, fetched),
        // The session has stopped, so the pages that wait for these rules stay pending anyhow.
        (Err(_), Resource::Robots(_)) => {
            (FetchResult::File(entry.item, url, FileResult::Absent(StatusCode::UNAUTHORIZED)), 0)
        }
        (Err(why), _) => (FetchResult::File(entry.item, url, FileResult::ServerError(why)), 0),
    };
    (result, requests + fetcher.take_session_requests())
}

fn file_result(
    mut entry: QueueEntry<CrawlDownload>,
    fetched: Result<Fetched, Box<FailedAttempt>>,
) -> (FetchResult, u32) {
    match fetched {
        Ok(Fetched { url, end, requests, .. }) => {
            (FetchResult::File(entry.item, url, FileResult::of(end)), requests)
        }
        Err(attempt) => {
            let attempts = &mut entry.item.attempts;
            attempts.add(&attempt);
            let FailedAttempt { result, decision } = *attempt;
            if decision.symptom().is_some() {
                let file = FileResult::of(FetchEnd::from(result));
                attempts.suspect = Some(SuspectResult::File(Box::new(file)));
            } else if decision.is_refusal() {
                attempts.suspect = None;
            }
            let requests = u32::from(decision.was_sent());
            (FetchResult::Retry(entry, decision), requests)
        }
    }
}
