//! How one crawl makes its requests.

use std::sync::Arc;

use http::header::COOKIE;
use mannerly_fetch::{BodyLimit, Clock, Credentials, Door, Purpose, Request, SendOutcome};
use mannerly_policy::{Time, audit, governor};
use url::Url;

use super::archive::Archive;
use super::content::Content;
use super::folder::FolderReader;
use super::page_result::{PageResult, bytes_to_parse, response_of};
use super::parse_guard::guarded;
use super::pending_page::{PendingPage, requested_url};
use crate::marker::Markers;

/// What the requests of one crawl share: those to its own sites, or those to all others.
pub(super) struct CrawlFetcher {
    pub door: Door,
    pub clock: Clock,
    pub limits: governor::RunLimits,
    pub is_for_outside: bool,
    pub credentials: Option<Credentials>,
    pub ignore_robots: bool,
    pub archive: Option<Arc<Archive>>,
    /// It stands in for the site, if a folder is audited.
    pub folder: Option<Arc<FolderReader>>,
    pub markers: Markers,
}

impl CrawlFetcher {
    /// The audited site's credentials, and its leave to ignore robots.txt, hold for no other.
    pub fn for_outside(&self, limits: governor::RunLimits) -> Self {
        Self {
            door: self.door.clone(),
            clock: self.clock,
            limits,
            is_for_outside: true,
            credentials: None,
            ignore_robots: false,
            archive: None,
            folder: None,
            markers: self.markers.clone(),
        }
    }

    pub fn request(&self, url: Url) -> Request {
        Request { credentials: self.credentials.clone(), ..Request::get(url, Purpose::Audit) }
    }

    /// The URL that the user typed is requested, whatever it is called.
    pub fn would_sign_out(&self, page: &PendingPage) -> bool {
        let url = requested_url(page);
        let is_typed = page.depth == 0 && page.redirects.is_none();
        !is_typed
            && self.credentials.as_ref().is_some_and(|credentials| credentials.go_to(url))
            && audit::is_sign_out_url(url)
    }

    pub fn page_request(&self, page: &PendingPage) -> Request {
        let mut request = self.request(requested_url(page).clone());
        let cookies =
            page.redirects.as_ref().and_then(|history| history.cookies.header(&history.url));
        request.headers.extend(cookies.map(|cookies| (COOKIE, cookies)));
        request.record = self.archive.is_some();
        request.wants_body =
            if request.record { |_| true } else { Content::is_wanted_of(page.kind) };
        request
    }

    pub async fn read(&self, page: &PendingPage, outcome: &SendOutcome) -> Box<PageResult> {
        let read = async { PageResult::read(page, outcome) };
        let result = guarded(&self.markers, &page.url, bytes_to_parse(page, outcome), read).await;
        result.unwrap_or_else(PageResult::failed)
    }

    /// For a robots.txt or a sitemap.
    pub fn file_request(&self, url: Url) -> Request {
        Request { cookies: true, limit: BodyLimit::Feed, ..self.request(url) }
    }

    /// Refusals are left out. A suspect response goes in, since it may be the page's result.
    pub async fn add_to_archive(&self, url: Url, sent_at: Time, outcome: &SendOutcome) {
        if let Some(archive) = &self.archive
            && let Ok(response) = response_of(outcome)
            && !matches!(outcome, SendOutcome::AttemptFailed(attempt) if !attempt.decision.is_suspect())
        {
            archive.clone().add(url, sent_at, response).await;
        }
    }
}
