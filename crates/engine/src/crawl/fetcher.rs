//! How one crawl makes its requests.

use std::sync::Arc;

use http::header::COOKIE;
use mannerly_fetch::{BodyLimit, Clock, Credentials, Door, Purpose, Request, SendOutcome};
use mannerly_policy::{Time, governor};
use url::Url;

use super::archive::Archive;
use super::page_result::{is_worth_reading, response_of};
use super::pending_page::{PendingPage, requested_url};
use crate::marker::Markers;

/// What all requests of one crawl share.
pub(super) struct CrawlFetcher {
    pub door: Door,
    pub clock: Clock,
    pub limits: governor::RunLimits,
    pub credentials: Credentials,
    pub ignore_robots: bool,
    pub archive: Option<Arc<Archive>>,
    pub markers: Markers,
}

impl CrawlFetcher {
    pub fn request(&self, url: Url) -> Request {
        Request { credentials: Some(self.credentials.clone()), ..Request::get(url, Purpose::Audit) }
    }

    pub fn page_request(&self, page: &PendingPage) -> Request {
        let mut request = self.request(requested_url(page).clone());
        let cookies =
            page.redirects.as_ref().and_then(|history| history.cookies.header(&history.url));
        request.headers.extend(cookies.map(|cookies| (COOKIE, cookies)));
        request.record = self.archive.is_some();
        request.wants_body = if request.record { |_| true } else { is_worth_reading };
        request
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
