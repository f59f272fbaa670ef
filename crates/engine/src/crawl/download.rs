//! One thing that a crawl wants from a site, and its attempts to get it.

use std::sync::Arc;

use bytes::Bytes;
use http::StatusCode;
use mannerly_fetch::{End, Error, Fetched, Outcome, Permit, Ruling, Setback};
use mannerly_formats::headers;
use mannerly_policy::Note;
use mannerly_policy::governor::{self, Entry, Fingerprint};
use mannerly_store::crawls::sitemaps::Sitemap;
use url::Url;

use super::fetcher::CrawlFetcher;
use super::page_result::{PageResult, http_error};
use super::pending_page::PendingPage;

pub(super) struct CrawlDownload {
    pub resource: Resource,
    pub attempts: Attempts,
}

pub(super) enum Resource {
    Page(PendingPage),
    Robots(Url),
    Sitemap(Sitemap),
    /// A URL that is requested again, to test a short page that several URLs returned.
    Lookalike(Url, Fingerprint),
}

/// The requests that were refused, or had a suspect result.
#[derive(Default)]
pub(super) struct Attempts {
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
    Retry(Entry<CrawlDownload>, Ruling),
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
        Self { resource, attempts: Attempts::default() }
    }

    pub fn url(&self) -> &Url {
        match &self.resource {
            Resource::Page(PendingPage { url, .. })
            | Resource::Robots(url)
            | Resource::Sitemap(Sitemap { url, .. })
            | Resource::Lookalike(url, _) => url,
        }
    }

    pub fn governor_request(&self) -> governor::Request {
        governor::Request::to(self.url().host_str().unwrap_or_default())
    }
}

impl Attempts {
    fn add(&mut self, setback: &Setback) {
        if setback.ruling.was_sent() {
            self.count += 1;
            self.last_status = setback.status();
        }
    }
}

impl FetchResult {
    /// Also returns how many requests were sent.
    pub fn of_page(
        page: PendingPage,
        mut result: Box<PageResult>,
        outcome: Outcome,
        Entry { item: mut attempts, request }: Entry<Attempts>,
    ) -> (Self, u32) {
        let requests = u32::from(outcome.was_requested());
        let Outcome::SetBack(setback) = outcome else {
            result.row.attempts = attempts.count + requests;
            return (Self::Page(page, result), requests);
        };
        attempts.add(&setback);
        if setback.ruling.is_suspect() {
            attempts.suspect = Some(SuspectResult::Page(result));
        }
        let item = CrawlDownload { resource: Resource::Page(page), attempts };
        (Self::Retry(Entry { item, request }, setback.ruling), requests)
    }
}

impl FileResult {
    pub fn of(end: End) -> Self {
        match end {
            End::RateLimited { .. } => Self::Refused,
            End::Failed(error) => Self::Failed(error),
            End::Answered(response) => match response.head.status {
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
    mut entry: Entry<CrawlDownload>,
    permit: Permit,
) -> (FetchResult, u32) {
    match permit.fetch(fetcher.file_request(entry.item.url().clone())).await {
        Ok(Fetched { url, end, requests, .. }) => {
            (FetchResult::File(entry.item, url, FileResult::of(end)), requests)
        }
        Err(setback) => {
            let attempts = &mut entry.item.attempts;
            attempts.add(&setback);
            let Setback { result, ruling } = *setback;
            if ruling.symptom().is_some() {
                let file = FileResult::of(End::from(result));
                attempts.suspect = Some(SuspectResult::File(Box::new(file)));
            } else if ruling.is_refusal() {
                attempts.suspect = None;
            }
            let requests = u32::from(ruling.was_sent());
            (FetchResult::Retry(entry, ruling), requests)
        }
    }
}
