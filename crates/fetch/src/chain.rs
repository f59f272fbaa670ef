//! Follows redirects. Each hop is a request like any other, and waits for its own site.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use http::header::COOKIE;
use mannerly_policy::Time;
use mannerly_policy::audit::is_sign_out_url;
use url::Url;

use crate::client::Client;
use crate::governors::{Parent, Via};
use crate::lane::is_prompt;
use crate::{Cookies, Error, FailedAttempt, Permit, Request, Response, Run, RunStep, SendOutcome};

/// A URL followed to its end.
#[derive(Debug)]
pub struct Fetched {
    pub redirects: Vec<Redirect>,
    /// Where it ended. Like a [`Redirect`]'s, it keeps the credentials given for its origin.
    pub url: Url,
    pub end: FetchEnd,
    /// How many requests that took, and how many of them were refused.
    pub requests: u32,
    pub refusals: u32,
    /// It was answered, and each hop's response was soon complete. Keep this for
    /// [`Run::expect_prompt`].
    pub was_prompt: bool,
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
    /// A 301 or a 308: what may move a feed.
    pub fn is_permanent(&self) -> bool {
        matches!(self.status, StatusCode::MOVED_PERMANENTLY | StatusCode::PERMANENT_REDIRECT)
    }
}

#[derive(Debug)]
pub enum FetchEnd {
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

impl From<Result<Response, Error>> for FetchEnd {
    fn from(result: Result<Response, Error>) -> Self {
        result.map_or_else(Self::Failed, Self::Answered)
    }
}

impl Fetched {
    /// A URL that gave this result to its one request.
    pub fn directly(url: Url, result: Result<Response, Error>) -> Self {
        let (was_prompt, end) = (result.as_ref().is_ok_and(is_prompt), result.into());
        Self { redirects: Vec::new(), url, end, requests: 1, refusals: 0, was_prompt }
    }
}

impl Permit {
    /// Sends `request` and follows its redirects.
    ///
    /// An `Err` is a failed attempt at this first request, for the run to queue again. Later hops
    /// are tried again here, by the same limits.
    pub fn fetch(
        self,
        request: Request,
    ) -> impl Future<Output = Result<Fetched, Box<FailedAttempt>>> {
        RedirectChain::new(self.client.clone(), self.parent(), Via::Direct, request)
            .run_from(Some(self))
    }

    pub fn ahead_of_queue(&self) -> AheadOfQueue {
        AheadOfQueue { client: self.client.clone(), parent: self.parent() }
    }
}

impl<T> Run<T> {
    /// As [`Door::fetch`](crate::Door::fetch), as a request of this run. No hop waits longer than
    /// `patience` in all.
    pub fn fetch_within(
        &self,
        request: Request,
        patience: Duration,
    ) -> impl Future<Output = Fetched> + use<T> {
        let chain = RedirectChain::new(self.client.clone(), self.parent(), Via::Direct, request);
        RedirectChain { patience: Some(patience), ..chain }.run()
    }
}

/// Makes requests that count as a run's own and keep its pace, but go before the URLs in its queue.
pub struct AheadOfQueue {
    client: Arc<Client>,
    parent: Parent,
}

impl AheadOfQueue {
    /// Waits out refusals, and repeats nothing else: the request raises no suspicion, and is never
    /// kept as a control. A redirect is an answer.
    pub async fn send(&self, request: Request) -> Fetched {
        self.chain(Via::Browser, request).run().await
    }

    /// Follows redirects.
    pub async fn fetch(&self, request: Request) -> Fetched {
        self.chain(Via::Direct, request).run().await
    }

    fn chain(&self, via: Via, request: Request) -> RedirectChain {
        RedirectChain::new(self.client.clone(), self.parent.clone(), via, request)
    }
}

pub(crate) struct RedirectChain {
    client: Arc<Client>,
    parent: Parent,
    via: Via,
    /// In place of the parent's.
    patience: Option<Duration>,
    /// The next hop.
    request: Request,
    redirects: Vec<Redirect>,
    cookies: Cookies,
    /// Those that were held when each of `redirects` was requested.
    earlier_cookies: Vec<Cookies>,
    requests: u32,
    refusals: u32,
    had_slow_hop: bool,
}

impl RedirectChain {
    pub(crate) fn new(client: Arc<Client>, parent: Parent, via: Via, request: Request) -> Self {
        Self {
            client,
            parent,
            via,
            patience: None,
            request,
            redirects: Vec::new(),
            cookies: Cookies::default(),
            earlier_cookies: Vec::new(),
            requests: 0,
            refusals: 0,
            had_slow_hop: false,
        }
    }

    /// A request's way through the door, from its URL to the end of its redirects.
    pub(crate) async fn run(mut self) -> Fetched {
        loop {
            // A URL that has opted out does not even wait.
            if let Err(error) = self.client.check(&self.request.url) {
                return self.finish(FetchEnd::Failed(error));
            }
            let mut run = match Run::for_url(&self.client, &self.parent, &self.request.url).await {
                Ok(run) => run,
                Err(error) => return self.finish(FetchEnd::Failed(error)),
            };
            if let Some(patience) = self.patience {
                run = run.waiting_at_most(patience);
            }
            let mut status = None;
            let mut last_result = None;
            let end = loop {
                // The site's governor says when the request may start, and when to stop trying.
                let (entry, permit) = match run.next().await {
                    RunStep::Start(entry, permit) => (entry, permit),
                    RunStep::Postpone { until, .. } => {
                        break FetchEnd::RateLimited { status, until: Some(until) };
                    }
                    RunStep::Failed(_) if let Some(result) = last_result => {
                        break FetchEnd::from(result);
                    }
                    RunStep::Failed(_) | RunStep::GaveUp(_) | RunStep::Empty => {
                        let until = run.status().pause.map(|(until, _)| until);
                        break FetchEnd::RateLimited { status, until };
                    }
                };
                // The permit sends it, under the address guard and our identity. It classifies
                // what comes back, and tells the governor.
                let attempt = match self.send(permit).await {
                    Ok(end) => break end,
                    Err(attempt) => attempt,
                };
                // After a refusal or a symptom, the URL waits for another turn.
                status = attempt.status().or(status);
                if attempt.decision.was_sent() {
                    last_result = Some(attempt.result);
                }
                run.requeue(entry, attempt.decision);
            };
            if let Break(end) = self.follow_redirect(end) {
                return self.finish(end);
            }
        }
    }

    /// With a permit for the first hop, a failed attempt at that hop goes back to the caller.
    pub(crate) async fn run_from(
        mut self,
        permit: Option<Permit>,
    ) -> Result<Fetched, Box<FailedAttempt>> {
        if let Some(permit) = permit {
            let end = self.send(permit).await?;
            if let Break(end) = self.follow_redirect(end) {
                return Ok(self.finish(end));
            }
        }
        // Boxed, since most fetches never come here.
        Ok(Box::pin(self.run()).await)
    }

    /// Sends the next hop, and counts it.
    async fn send(&mut self, permit: Permit) -> Result<FetchEnd, Box<FailedAttempt>> {
        let outcome = permit.send_via(&self.via, &self.request).await;
        self.requests += u32::from(outcome.was_requested());
        match outcome {
            SendOutcome::Answered(response) => {
                self.had_slow_hop |= !is_prompt(&response);
                Ok(FetchEnd::Answered(response))
            }
            SendOutcome::Failed(error) => Ok(FetchEnd::Failed(error)),
            SendOutcome::AttemptFailed(attempt) => {
                self.refusals += u32::from(attempt.decision.is_refusal());
                Err(attempt)
            }
        }
    }

    /// Points the request at the next hop, or breaks with how the chain ends.
    fn follow_redirect(&mut self, end: FetchEnd) -> ControlFlow<FetchEnd> {
        let FetchEnd::Answered(Response { head, .. }) = &end else { return Break(end) };
        // A POST stays one, since a GET would not do what it asked. A 303 says that it is done.
        let is_post_done = self.request.body.is_some() && head.status == StatusCode::SEE_OTHER;
        if matches!(self.via, Via::Browser) || !self.request.follows_redirects || is_post_done {
            return Break(end);
        }
        let to = match head.redirect(&self.request.url) {
            None => return Break(end),
            Some(Err(error)) => return Break(FetchEnd::Failed(error)),
            Some(Ok(to)) if self.request.tls_only && to.scheme() != "https" => return Break(end),
            Some(Ok(to)) if self.request.jar.is_some() && is_sign_out_url(&to) => {
                return Break(end);
            }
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

        let limit = self.client.limits.redirects;
        if self.is_loop() {
            Break(FetchEnd::Failed(Error::RedirectLoop))
        } else if self.redirects.len() > limit {
            Break(FetchEnd::Failed(Error::TooManyRedirects(limit)))
        } else {
            Continue(())
        }
    }

    /// `to` without its fragment, and with the first URL's login if that may go there.
    fn prepared(&self, mut to: Url) -> Url {
        to.set_fragment(None);
        let first = self.redirects.first().map_or(&self.request.url, |redirect| &redirect.from);
        mannerly_formats::urls::with_login_of(first, to)
    }

    /// Coming back to a URL with other cookies is no loop.
    fn is_loop(&self) -> bool {
        let mut earlier = self.redirects.iter().zip(&self.earlier_cookies);
        earlier.any(|(hop, cookies)| hop.from == self.request.url && *cookies == self.cookies)
    }

    fn finish(self, end: FetchEnd) -> Fetched {
        let Self { redirects, request, requests, refusals, had_slow_hop, .. } = self;
        let was_prompt =
            !had_slow_hop && matches!(&end, FetchEnd::Answered(last) if is_prompt(last));
        Fetched { redirects, url: request.url, end, requests, refusals, was_prompt }
    }
}
