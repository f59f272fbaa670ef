//! How one crawl makes its requests.

use std::sync::Arc;

use http::header::COOKIE;
use mannerly_fetch::{
    BodyLimit, BrowserResponse, Clock, Credentials, Door, Permit, Purpose, Request, SendOutcome,
};
use mannerly_policy::crawl::TargetKind;
use mannerly_policy::{Time, audit, governor};
use url::Url;

use super::archive::Archive;
use super::content::Content;
use super::folder::FolderReader;
use super::page_result::{PageResult, bytes_to_parse, response_of};
use super::parse_guard::guarded;
use super::pending_page::{PendingPage, requested_url};
use super::session::Session;
use crate::marker::Markers;

/// What the requests of one crawl share: those to its own sites, or those to all others.
pub(super) struct CrawlFetcher {
    pub door: Door,
    pub clock: Clock,
    pub limits: governor::RunLimits,
    pub is_for_outside: bool,
    pub credentials: Option<Credentials>,
    /// If the crawl signs in.
    pub session: Option<Session>,
    pub ignore_robots: bool,
    pub renders: bool,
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
            session: None,
            ignore_robots: false,
            renders: false,
            archive: None,
            folder: None,
            markers: self.markers.clone(),
        }
    }

    pub fn request(&self, url: Url) -> Request {
        let jar = self.session.as_ref().map(|session| session.jar.clone());
        Request { credentials: self.credentials.clone(), jar, ..Request::get(url, Purpose::Audit) }
    }

    /// The session, if its cookies go to `url`.
    pub fn session_for(&self, url: &Url) -> Option<&Session> {
        self.session.as_ref().filter(|session| session.jar.covers(url))
    }

    /// `None` if the page is still pending, because the crawl was not signed in or no tab waits for it.
    pub async fn send_page(
        &self,
        page: &PendingPage,
        request: &Request,
        permit: Permit,
    ) -> Option<SendOutcome> {
        let send = async {
            match self.session_for(&request.url) {
                // Boxed, so that its large state is not carried by the pages of other crawls.
                Some(session) => Box::pin(session.send_page(page, request, permit)).await,
                None => Some(permit.send(request).await),
            }
        };
        match &page.load {
            Some(load) => Box::pin(load.abandoned.run_until_cancelled(send)).await.flatten(),
            None => send.await,
        }
    }

    /// The requests that it took to sign in and to stay so, since the last call.
    pub fn take_session_requests(&self) -> u32 {
        self.session.as_ref().map_or(0, Session::take_request_count)
    }

    /// The URL that the user typed is requested, whatever it is called.
    pub fn would_sign_out(&self, page: &PendingPage) -> bool {
        let url = requested_url(page);
        let is_typed = page.depth == 0 && page.redirects.is_none();
        let has_credentials = self.session_for(url).is_some()
            || self.credentials.as_ref().is_some_and(|credentials| credentials.go_to(url));
        !is_typed && has_credentials && audit::is_sign_out_url(url)
    }

    pub fn page_request(&self, page: &PendingPage) -> Request {
        let mut request = self.request(requested_url(page).clone());
        let cookies =
            page.redirects.as_ref().and_then(|history| history.cookies.header(&history.url));
        request.headers.extend(cookies.map(|cookies| (COOKIE, cookies)));
        if let Some(load) = &page.load {
            request.headers.extend(load.headers.clone());
            request.body = load.body.clone();
        }
        request.record = self.archive.is_some() && request.body.is_none();
        let wants_all = request.record || page.load.is_some();
        request.wants_body = if wants_all { |_| true } else { Content::is_wanted_of(page.kind) };
        request
    }

    pub async fn read(&self, page: &PendingPage, outcome: &SendOutcome) -> Box<PageResult> {
        let read = async { PageResult::read(page, outcome) };
        let result = guarded(&self.markers, &page.url, bytes_to_parse(page, outcome), read).await;
        let mut result = result.unwrap_or_else(PageResult::failed);
        if let (Some(session), Some(history)) = (&self.session, &mut result.redirect) {
            session.jar.conceal(&mut history.cookies);
        }
        let is_to_draw = self.renders && page.kind == TargetKind::Page && result.page().is_some();
        if is_to_draw || page.load.is_some() {
            result.response = response_of(outcome).ok().and_then(BrowserResponse::of).map(Box::new);
        }
        if is_to_draw && let (Some(session), Some(response)) = (&self.session, &mut result.response)
        {
            session.jar.show_to_scripts(requested_url(page), &mut response.headers);
        }
        result
    }

    /// For a robots.txt or a sitemap.
    pub fn file_request(&self, url: Url) -> Request {
        Request { cookies: true, limit: BodyLimit::Feed, ..self.request(url) }
    }

    /// Refusals are left out. A suspect response goes in, since it may be the page's result.
    pub async fn add_to_archive(&self, url: Url, sent_at: Time, outcome: &SendOutcome) {
        if let Some(archive) = &self.archive
            && let Ok(response) = response_of(outcome)
            && response.head.sent.is_some()
            && !matches!(outcome, SendOutcome::AttemptFailed(attempt) if !attempt.decision.is_suspect())
        {
            archive.clone().add(url, sent_at, response).await;
        }
    }
}
