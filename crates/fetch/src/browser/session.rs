//! The browser route. The feed never enters the browser, and comes back as the bytes that the server
//! sent.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use http::Method;
use http::header::COOKIE;
use mannerly_formats::urls;
use mannerly_policy::routes::RouteOutcome;
use serde_json::json;
use tokio::time::{Instant, timeout};
use url::Url;

use super::devtools::{DevTools, Event, Events};
use super::interception::{BrowserResponse, PausedRequest, ResourceType};
use super::process::Chromium;
use crate::chain::RedirectChain;
use crate::client::Client;
use crate::governors::{Parent, Via};
use crate::routes::is_challenge;
use crate::{
    BodyLimit, Credentials, Error, FailedAttempt, FetchEnd, Fetched, Permit, Request, Response,
};

const MOST_REQUESTS: u32 = 40;
/// A page that asks for nothing for this long is taken to have finished.
const QUIET: Duration = Duration::from_secs(10);

/// One try of the browser route.
pub(crate) struct BrowserSession<'a> {
    client: &'a Arc<Client>,
    parent: &'a Parent,
    route: &'a str,
    /// The feed's request, with its credentials taken out of the URL.
    feed: Request,
    /// The frame that shows the feed's URL, once it has asked for it.
    main_frame: Option<String>,
    /// What is left of the time that the browser may take. Our own waits use none of it.
    time_left: Duration,
    requests: u32,
    refusals: u32,
}

impl<'a> BrowserSession<'a> {
    pub(crate) fn new(
        client: &'a Arc<Client>,
        parent: &'a Parent,
        route: &'a str,
        feed: &Request,
    ) -> Self {
        let login = || Credentials::of_feed(&feed.url, http::HeaderMap::new());
        let credentials = Some(feed.credentials.clone().unwrap_or_else(login));
        let mut url = urls::without_credentials(feed.url.clone());
        url.set_fragment(None);
        let feed = Request { url, credentials, wants_body: |_| true, ..feed.clone() };
        let time_left = client.limits.header_timeout;
        Self { client, parent, route, feed, main_frame: None, time_left, requests: 0, refusals: 0 }
    }

    /// The first request is made before the browser is started, which it may not need to be.
    ///
    /// No redirects are reported: one that a bot check leads through is no move of the feed.
    pub(crate) async fn run(
        mut self,
        program: &Path,
        permit: Option<Permit>,
    ) -> Result<Fetched, Box<FailedAttempt>> {
        let first = self.chain(self.feed.clone()).run_from(permit).await?;
        let mut page = self.counted(first);
        if needs_browser(&page).is_some() {
            page = self.browse(program, page).await.unwrap_or_else(|cause| {
                let cause = match cause.kind() {
                    io::ErrorKind::TimedOut => "its browser took too long".to_owned(),
                    io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe => {
                        format!(
                            "{} ended early; check that it runs as this user",
                            program.display()
                        )
                    }
                    _ => format!("{}: {cause}", program.display()),
                };
                let error = Error::Route { route: self.route.to_owned(), cause };
                Fetched::directly(self.feed.url.clone(), Err(error))
            });
        }
        Ok(Fetched { requests: self.requests, refusals: self.refusals, ..page })
    }

    async fn browse(&mut self, program: &Path, first: Fetched) -> io::Result<Fetched> {
        let _turn = self.client.browsers.acquire().await;
        let (chromium, devtools, events) =
            Chromium::start(program, &self.client.bot.user_agent(self.feed.purpose))?;
        let page = self.serve(&mut Browser { devtools, events }, first).await;
        chromium.stop().await;
        page
    }

    /// Answers the browser's requests until the main frame gets something other than a bot check.
    async fn serve(&mut self, browser: &mut Browser, mut page: Fetched) -> io::Result<Fetched> {
        let deadline = Instant::now() + self.client.limits.total_timeout;
        let opening = self.open(browser).await?;
        browser.answer(&opening, needs_browser(&page));

        let mut reopened = false;
        while self.requests < MOST_REQUESTS && Instant::now() < deadline {
            let next = async { timeout(QUIET, browser.next_paused()).await? };
            let paused = match self.timed(next).await {
                Ok(paused) => paused,
                Err(error) if error.kind() != io::ErrorKind::TimedOut => return Err(error),
                Err(_) if reopened || self.time_left.is_zero() => break,
                // Some checks set their cookie and leave the reloading to a person.
                Err(_) => {
                    reopened = true;
                    let again = self.open(browser).await?;
                    if !again.request.headers.contains_key(COOKIE) {
                        break;
                    }
                    again
                }
            };
            let Some(request) = self.request_for(&paused, &page.url) else {
                browser.answer(&paused, None);
                continue;
            };
            let fetched = self.chain(request).run().await;
            let fetched = self.counted(fetched);
            if self.is_for_page(&paused) {
                page = fetched;
                let Some(response) = needs_browser(&page) else { break };
                browser.answer(&paused, Some(response));
            } else {
                let response = match &fetched.end {
                    FetchEnd::Answered(response) => Some(response),
                    FetchEnd::Failed(_) => None,
                    FetchEnd::RateLimited { .. } => {
                        return Ok(Fetched { url: page.url, ..fetched });
                    }
                };
                browser.answer(&paused, response);
            }
        }
        match &page.end {
            FetchEnd::Answered(last) if last.head.redirect(&page.url).is_some() => {
                Err(io::ErrorKind::TimedOut.into())
            }
            _ => Ok(page),
        }
    }

    /// Opens the feed's URL in a new tab, and returns the request for it.
    async fn open(&mut self, browser: &mut Browser) -> io::Result<PausedRequest> {
        browser.devtools.send("Target.createTarget", json!({"url": self.feed.url}));
        loop {
            let paused = self.timed(browser.next_paused()).await?;
            if paused.request.resource_type == ResourceType::Document {
                self.main_frame = Some(paused.frame_id.clone());
                return Ok(paused);
            }
            browser.answer(&paused, None);
        }
    }

    fn is_for_page(&self, paused: &PausedRequest) -> bool {
        paused.request.resource_type == ResourceType::Document
            && self.main_frame.as_ref() == Some(&paused.frame_id)
    }

    /// `None` for what a script can do without: images, icons, styles, fonts and beacons.
    fn request_for(&self, paused: &PausedRequest, page: &Url) -> Option<Request> {
        let asked = &paused.request;
        let needed = matches!(
            asked.resource_type,
            ResourceType::Document | ResourceType::Script | ResourceType::Data
        );
        if !needed || !matches!(asked.method, Method::GET | Method::POST) {
            return None;
        }
        let mut request =
            Request { url: asked.url.clone(), body: asked.body.clone(), ..self.feed.clone() };
        let is_page = self.is_for_page(paused) && request.body.is_none();
        if !is_page {
            request.headers.clear();
            request.conditions = None;
            request.limit = BodyLimit::Page;
            // Another origin's script does not get to act under the feed's login.
            if page.origin() != self.feed.url.origin() {
                request.credentials = None;
            }
        }
        // What would pass for a person's browser is left out.
        for (name, value) in &asked.headers {
            let text = name.as_str();
            if matches!(text, "cookie" | "content-type" | "origin") || text.starts_with("x-") {
                request.headers.insert(name, value.clone());
            }
        }
        Some(request)
    }

    fn chain(&self, request: Request) -> RedirectChain {
        RedirectChain::new(self.client.clone(), self.parent.clone(), Via::Browser, request)
    }

    fn counted(&mut self, fetched: Fetched) -> Fetched {
        self.requests += fetched.requests;
        self.refusals += fetched.refusals;
        fetched
    }

    /// Charges the time that `work` takes to the browser.
    async fn timed<T>(&mut self, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        if self.time_left.is_zero() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        let started = Instant::now();
        let result = timeout(self.time_left, work).await;
        self.time_left = self.time_left.saturating_sub(started.elapsed());
        result?
    }
}

struct Browser {
    devtools: DevTools,
    events: Events,
}

impl Browser {
    async fn next_paused(&mut self) -> io::Result<PausedRequest> {
        while let Some((_, event)) = self.events.recv().await {
            if let Event::RequestPaused(paused) = event {
                return Ok(*paused);
            }
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }

    fn answer(&self, paused: &PausedRequest, response: Option<&Response>) {
        self.devtools.answer(&paused.id, response.and_then(BrowserResponse::of).as_ref());
    }
}

/// The response, if it is a redirect or a bot check: one for the browser to continue from.
fn needs_browser(page: &Fetched) -> Option<&Response> {
    let FetchEnd::Answered(response) = &page.end else { return None };
    let status = response.head.status.as_u16();
    let passable = RouteOutcome::Response { status, challenge: true }.calls_for_another_route();
    let is_redirect = response.head.redirect(&page.url).is_some_and(|to| to.is_ok());
    (is_redirect || (passable && is_challenge(response, &page.url))).then_some(response)
}
