//! Follows redirects. Each hop is a request like any other, and waits for its own site.

use std::sync::Arc;

use http::StatusCode;
use http::header::COOKIE;
use mannerly_policy::{Time, governor};
use url::Url;

use crate::gate::Parent;
use crate::{Cookies, Door, Error, Outcome, Permit, Refusal, Request, Response, Route, Step};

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

impl Door {
    /// Fetches one URL: waits for its site, tries again after refusals, and follows redirects.
    pub async fn fetch(&self, request: Request, limits: governor::Limits) -> Fetched {
        Chain::new(self.clone(), Parent::None(limits), request).run().await
    }
}

impl Permit {
    /// Sends `request` and follows its redirects.
    ///
    /// An `Err` is a refusal of this first request, for [`Run::refused`](crate::Run::refused).
    /// A later hop that is refused is tried again here, by the same limits.
    pub fn fetch(self, request: Request) -> impl Future<Output = Result<Fetched, Refusal>> {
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
    follows: bool,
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
            follows: true,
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

    /// A redirect is an answer like any other.
    pub(crate) fn of_one_hop(self) -> Self {
        Self { follows: false, ..self }
    }

    /// With a permit for the first hop, a refusal of that hop is the caller's to try again.
    pub(crate) async fn run_from(mut self, permit: Option<Permit>) -> Result<Fetched, Refusal> {
        if let Some(permit) = permit {
            let outcome = permit.send_by(self.route.as_deref(), &self.request).await;
            self.count(&outcome);
            let end = match outcome {
                Outcome::Refused(refusal) => return Err(refusal),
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
        let mut status = None;
        loop {
            let (entry, permit) = match run.next().await {
                Step::Start(entry, permit) => (entry, permit),
                Step::Postpone { until, .. } => {
                    return End::RateLimited { status, until: Some(until) };
                }
                Step::GaveUp | Step::Empty => {
                    let until = run.status().pause.map(|(until, _)| until);
                    return End::RateLimited { status, until };
                }
            };
            let outcome = permit.send_by(self.route.as_deref(), &self.request).await;
            self.count(&outcome);
            match outcome {
                Outcome::Answered(response) => return End::Answered(response),
                Outcome::Failed(error) => return End::Failed(error),
                Outcome::Refused(refusal) => {
                    status = refusal.status().or(status);
                    run.refused(entry, &refusal);
                }
            }
        }
    }

    fn count(&mut self, outcome: &Outcome) {
        self.requests += u32::from(outcome.was_requested());
        self.refusals += u32::from(matches!(outcome, Outcome::Refused(Refusal::Own { .. })));
    }

    /// Makes ready the next hop, or returns the end if there is none.
    fn follow(&mut self, end: End) -> Option<End> {
        let End::Answered(Response { head, .. }) = &end else { return Some(end) };
        // A POST stays one, since a GET would not do what it asked. A 303 says that it is done.
        if !self.follows || self.request.body.is_some() && head.status == StatusCode::SEE_OTHER {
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
        self.redirects.push(Redirect { from, status: head.status, to });
        self.overrun().map(End::Failed)
    }

    /// `to` without its fragment, and with the login that an earlier URL gave for its origin.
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
