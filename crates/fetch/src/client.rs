//! What all requests share, and the rules that hold for each: opt-outs, address guard, identity.

use std::collections::HashSet;
use std::sync::Arc;

use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, COOKIE, USER_AGENT};
use http::{HeaderMap, HeaderValue};
use ipnet::IpNet;
use mannerly_policy::governor::{Symptom, Verdict};
use parking_lot::RwLock;
use tokio::sync::Semaphore;
use url::Url;

use crate::guard::Guard;
use crate::lane::Requester;
use crate::network::{IsRefusal, MaySend, Network, Outgoing};
use crate::request::basic_authentication;
use crate::signing::Signer;
use crate::slots::SlotBudget;
use crate::transport::ACCEPTED_CODINGS;
use crate::{
    Bot, Clock, Error, FirstAttempt, Governors, Head, Limits, Purpose, Request, Response, Route,
    SiteOwnership, classify,
};

const ACCEPT_FEEDS: &str = "application/atom+xml, application/rss+xml, application/feed+json, \
    application/rdf+xml, application/xml;q=0.9, text/xml;q=0.9, */*;q=0.8";
const ACCEPT_PAGES: &str = "text/html, application/xhtml+xml, */*;q=0.8";

#[derive(Clone)]
pub(crate) struct Client {
    pub clock: Clock,
    pub bot: Bot,
    pub limits: Limits,
    pub governors: Arc<Governors>,
    pub ownership: Arc<SiteOwnership>,
    /// One for each request in flight. It is taken before the governor is asked, so that a
    /// request starts when its permit says.
    pub sockets: Arc<SlotBudget>,
    pub browsers: Arc<Semaphore>,
    pub routes: Vec<Arc<Route>>,
    pub signer: Arc<Signer>,
    pub network: Arc<dyn Network>,
    pub allow_network: Vec<IpNet>,
    pub webhook_network: Vec<IpNet>,
    pub trusted_host: Option<String>,
    pub optouts: Arc<RwLock<HashSet<String>>>,
}

impl Client {
    pub(crate) fn check(&self, url: &Url) -> Result<(), Error> {
        let ("http" | "https", Some(host)) = (url.scheme(), url.host_str()) else {
            return Err(Error::BadUrl("it is not http or https"));
        };
        if url.as_str().len() > self.limits.url.bytes() {
            return Err(Error::UrlTooLong(self.limits.url));
        }
        let optouts = self.optouts.read();
        let mut domain = host.trim_end_matches('.');
        while !optouts.contains(domain) {
            let Some((_, parent)) = domain.split_once('.') else { return Ok(()) };
            domain = parent;
        }
        Err(Error::OptedOut { domain: domain.to_owned() })
    }

    /// Sends one request, under our identity and the address guard.
    pub(crate) async fn send(
        &self,
        request: &Request,
        route: Option<&Route>,
        Requester { lane, stopwatch }: Requester<'_>,
        may_send: MaySend<'_>,
        resends: bool,
        is_refusal: IsRefusal<'_>,
    ) -> Result<Response, Error> {
        let Self { limits, ownership, .. } = self;
        let stopped = stopwatch.stop();
        ownership.wait_for_lease().await;
        drop(stopped);
        may_send()?;
        let jar = request.jar.as_ref().map(|jar| (jar, jar.generation()));
        let headers = self.headers(request);
        let guard = self.guard(request);
        let outgoing = Outgoing {
            request,
            headers,
            guard,
            limits,
            route,
            lane,
            stopwatch,
            ownership,
            may_send,
            resends,
        };
        let expects_forbidden = request.expects_forbidden.as_ref().is_some_and(FirstAttempt::take);
        let is_expected = |head: &Head| {
            expects_forbidden
                && matches!(
                    classify::head(head, self.clock.now()),
                    Verdict::Suspect(Symptom::Status(403))
                )
        };
        let is_refusal = &mut |head: &Head| {
            if let Some((jar, generation)) = jar {
                jar.store(&request.url, &head.headers, generation);
            }
            !is_expected(head) && is_refusal(head)
        };
        self.network.send(outgoing, is_refusal).await
    }

    fn guard(&self, request: &Request) -> Guard<'_> {
        match request.purpose {
            Purpose::Webhook => Guard::PublicAnd(&self.webhook_network),
            _ if self.trusted_host.as_deref() == request.url.host_str() => Guard::Open,
            _ => Guard::PublicAnd(&self.allow_network),
        }
    }

    fn headers(&self, request: &Request) -> HeaderMap {
        let accept = match request.purpose {
            Purpose::Feed { .. } | Purpose::Validator => ACCEPT_FEEDS,
            Purpose::Audit | Purpose::FullText => ACCEPT_PAGES,
            Purpose::WebSub | Purpose::Webhook => "*/*",
        };
        let mut headers = HeaderMap::with_capacity(6);
        headers.insert(ACCEPT, HeaderValue::from_static(accept));
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static(ACCEPTED_CODINGS));
        headers.extend(request.headers.clone());
        if let Some(jar) = request.jar.as_ref().filter(|jar| jar.covers(&request.url)) {
            // It knows all that a redirect chain has set.
            headers.remove(COOKIE);
            headers.extend(jar.header(&request.url).map(|cookies| (COOKIE, cookies)));
        }
        if let Some(conditions) = &request.conditions {
            headers.extend(conditions.for_url(&request.url).cloned().unwrap_or_default());
        }
        if let Some(login) = basic_authentication(&request.url) {
            headers.insert(AUTHORIZATION, login);
        }
        if let Some(given) = request.credentials.as_ref().and_then(|all| all.for_url(&request.url))
        {
            let set = headers.get(COOKIE).cloned();
            headers.extend(given.clone());
            if let (Some(given), Some(set)) = (given.get(COOKIE), set)
                && let Some(cookies) = joined(given, &set)
            {
                headers.insert(COOKIE, cookies);
            }
        }
        let agent = HeaderValue::try_from(self.bot.user_agent(request.purpose));
        headers.insert(USER_AGENT, agent.unwrap_or(HeaderValue::from_static("Mannerly/1.0")));
        if request.purpose != Purpose::Webhook {
            self.signer.sign(&request.url, &mut headers, self.clock.now());
        }
        headers
    }
}

/// A request has one Cookie header at most: <https://www.rfc-editor.org/rfc/rfc6265#section-5.4>
fn joined(given: &HeaderValue, set: &HeaderValue) -> Option<HeaderValue> {
    let mut cookies =
        HeaderValue::try_from([given.as_bytes(), b"; ", set.as_bytes()].concat()).ok()?;
    cookies.set_sensitive(true);
    Some(cookies)
}
