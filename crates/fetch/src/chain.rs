//! Follows redirects. Each hop is a request like any other, and waits for its own site.

use std::sync::Arc;

use http::StatusCode;
use http::header::COOKIE;
use mannerly_policy::{Time, governor};
use url::Url;

use crate::gate::{Parent, Via};
use crate::{Cookies, Door, Error, Outcome, Permit, Request, Response, Route, Setback, Step};

/// A URL followed to its end.
#[derive(Debug)]
pub struct Fetched {
    pub redirects: Vec<Redirect>,
    /// Where it ended. Like a [`Redirect`]'s, it keeps the credentials given for its origin.
    pub url: Url,
    pub end: End,
    /// How many requests that took, and how many of them were refused.
    pub requests: u32,
    pub refusals: u32,
}

#[derive(Debug)]
pub struct Redirect {
    pub from: Url,
    pub status: StatusCode,
    pub to: Url,
    /// This hop or an earlier one set a cookie, so `to` may answer otherwise when it is asked alone.
    pub with_cookies: bool,
}

impl Redirect {
    pub fn is_permanent(&self) -> bool {
        matches!(self.status, StatusCode::MOVED_PERMANENTLY | StatusCode::PERMANENT_REDIRECT)
    }
}

#[derive(Debug)]
pub enum End {
    /// Neither a refusal nor a redirect that can be followed.
    Answered(Response),
    /// Refused to the end, or held by a pause longer than the run can wait.
    RateLimited {
        /// Of the last refusal; `None` if the URL was never requested.
        status: Option<StatusCode>,
        until: Option<Time>,
    },
    Failed(Error),
}

impl From<Result<Response, Error>> for End {
    fn from(result: Result<Response, Error>) -> Self {
        result.map_or_else(Self::Failed, Self::Answered)
    }
}

impl Fetched {
    /// A URL that gave this result to its one request.
    pub fn directly(url: Url, result: Result<Response, Error>) -> Self {
        Self { redirects: Vec::new(), url, end: result.into(), requests: 1, refusals: 0 }
    }
}

impl Door {
    /// Fetches one URL: waits for its site, tries again after refusals, and follows redirects.
    pub async fn fetch(&self, request: Request, limits: governor::Limits) -> Fetched {
        Chain::new(self.clone(), Parent::None(limits), request).run().await
    }
}

impl Permit {
    /// Sends `request` and follows its redirects.
    ///
    /// An `Err` is a setback of this first request, for the run to take back. A later hop that
    /// meets one is tried again here, by the same limits.
    pub fn fetch(self, request: Request) -> impl Future<Output = Result<Fetched, Box<Setback>>> {
        Chain::new(self.door().clone(), self.parent(), request).run_from(Some(self))
    }
}

impl<T> crate::Run<T> {
    /// Like [`Door::fetch`], but as a part of this run, and ahead of its queue.
    pub fn fetch(&self, request: Request) -> impl Future<Output = Fetched> + use<T> {
        Chain::new(self.door().clone(), self.parent(), request).run()
    }
}

pub(crate) struct Chain {
    door: Door,
    parent: Parent,
    route: Option<Arc<Route>>,
    is_for_browser: bool,
    /// The next hop.
    request: Request,
    redirects: Vec<Redirect>,
    cookies: Cookies,
    /// Those that were held when each of `redirects` was requested.
    earlier_cookies: Vec<Cookies>,
    requests: u32,
    refusals: u32,
}

impl Chain {
    pub(crate) fn new(door: Door, parent: Parent, request: Request) -> Self {
        Self {
            door,
            parent,
            route: None,
            is_for_browser: false,
            request,
            redirects: Vec::new(),
            cookies: Cookies::default(),
            earlier_cookies: Vec::new(),
            requests: 0,
            refusals: 0,
        }
    }

    pub(crate) fn by(self, route: Option<Arc<Route>>) -> Self {
        Self { route, ..self }
    }

    /// A redirect is then an answer like any other, for the browser to follow.
    pub(crate) fn for_browser(self) -> Self {
        Self { is_for_browser: true, ..self }
    }

    fn via(&self) -> Via<'_> {
        match &self.route {
            Some(route) => Via::Route(route),
            None if self.is_for_browser => Via::Browser,
            None => Via::Direct,
        }
    }

    /// With a permit for the first hop, a setback of that hop is the caller's to take back.
    pub(crate) async fn run_from(
        mut self,
        permit: Option<Permit>,
    ) -> Result<Fetched, Box<Setback>> {
        if let Some(permit) = permit {
            let outcome = permit.send_via(self.via(), &self.request).await;
            self.count(&outcome);
            let end = match outcome {
                Outcome::SetBack(setback) => return Err(setback),
                Outcome::Answered(response) => End::Answered(response),
                Outcome::Failed(error) => End::Failed(error),
            };
            if let Some(end) = self.follow(end) {
                return Ok(self.finish(end));
            }
        }
        // Boxed, since most fetches never come here.
        Ok(Box::pin(self.run()).await)
    }

    pub(crate) async fn run(mut self) -> Fetched {
        loop {
            let end = self.hop().await;
            if let Some(end) = self.follow(end) {
                return self.finish(end);
            }
        }
    }

    async fn hop(&mut self) -> End {
        let mut run = match self.parent.run_for(&self.door, &self.request.url).await {
            Ok(run) => run,
            Err(error) => return End::Failed(error),
        };
        let (mut status, mut last_result) = (None, None);
        loop {
            let (entry, permit) = match run.next().await {
                Step::Start(entry, permit) => (entry, permit),
                Step::Postpone { until, .. } => {
                    return End::RateLimited { status, until: Some(until) };
                }
                Step::Failed(_) if let Some(result) = last_result => return End::from(result),
                Step::Failed(_) | Step::GaveUp(_) | Step::Empty => {
                    let until = run.status().pause.map(|(until, _)| until);
                    return End::RateLimited { status, until };
                }
            };
            let outcome = permit.send_via(self.via(), &self.request).await;
            self.count(&outcome);
            match outcome {
                Outcome::Answered(response) => return End::Answered(response),
                Outcome::Failed(error) => return End::Failed(error),
                Outcome::SetBack(setback) => {
                    status = setback.status().or(status);
                    if setback.ruling.was_sent() {
                        last_result = Some(setback.result);
                    }
                    run.take_back(entry, setback.ruling);
                }
            }
        }
    }

    fn count(&mut self, outcome: &Outcome) {
        self.requests += u32::from(outcome.was_requested());
        if let Outcome::SetBack(setback) = outcome {
            self.refusals += u32::from(setback.ruling.is_refusal());
        }
    }

    /// Makes ready the next hop, or returns the end if there is none.
    fn follow(&mut self, end: End) -> Option<End> {
        let End::Answered(Response { head, .. }) = &end else { return Some(end) };
        // A POST stays one, since a GET would not do what it asked. A 303 says that it is done.
        if self.is_for_browser
            || self.request.body.is_some() && head.status == StatusCode::SEE_OTHER
        {
            return Some(end);
        }
        let to = match head.redirect(&self.request.url) {
            None => return Some(end),
            Some(Err(error)) => return Some(End::Failed(error)),
            Some(Ok(to)) if self.request.tls_only && to.scheme() != "https" => return Some(end),
            Some(Ok(to)) => self.prepared(to),
        };
        self.earlier_cookies.push(self.cookies.clone());
        if self.request.cookies {
            self.cookies.store(&self.request.url, &head.headers);
            self.request.headers.remove(COOKIE);
            self.request.headers.extend(self.cookies.header(&to).map(|value| (COOKIE, value)));
        }
        let from = std::mem::replace(&mut self.request.url, to.clone());
        let with_cookies = !self.cookies.is_empty();
        self.redirects.push(Redirect { from, status: head.status, to, with_cookies });
        self.overrun().map(End::Failed)
    }

    /// `to` without its fragment, and with the first URL's login if that may go there.
    fn prepared(&self, mut to: Url) -> Url {
        to.set_fragment(None);
        let first = self.redirects.first().map_or(&self.request.url, |redirect| &redirect.from);
        mannerly_formats::urls::with_login_of(first, to)
    }

    fn overrun(&self) -> Option<Error> {
        let mut earlier = self.redirects.iter().zip(&self.earlier_cookies);
        if earlier.any(|(hop, cookies)| hop.from == self.request.url && *cookies == self.cookies) {
            return Some(Error::RedirectLoop);
        }
        let limit = self.door.limits().redirects;
        (self.redirects.len() > limit).then_some(Error::TooManyRedirects(limit))
    }

    fn finish(self, end: End) -> Fetched {
        let Self { redirects, request, requests, refusals, .. } = self;
        Fetched { redirects, url: request.url, end, requests, refusals }
    }
}
