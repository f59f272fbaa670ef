//! One request that has leave to start: its headers, and the reading of its response.

use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, COOKIE, USER_AGENT};
use http::{HeaderMap, HeaderValue};

use crate::request::basic_authentication;
use crate::transport::{ACCEPTED_CODINGS, MaySend, Outgoing};
use crate::{Body, Door, Error, Head, Purpose, Request, Response, Route};

const ACCEPT_FEEDS: &str = "application/atom+xml, application/rss+xml, application/feed+json, \
    application/rdf+xml, application/xml;q=0.9, text/xml;q=0.9, */*;q=0.8";
const ACCEPT_PAGES: &str = "text/html, application/xhtml+xml, */*;q=0.8";

pub(crate) struct Exchange<'a> {
    pub request: &'a Request,
    pub route: Option<&'a Route>,
    pub may_send: MaySend<'a>,
    /// See [`Outgoing::resends`].
    pub resends: bool,
}

impl Door {
    /// `goes_on` sees the head as soon as it has come. If it says no, the connection is closed.
    pub(crate) async fn exchange(
        &self,
        Exchange { request, route, may_send, resends }: Exchange<'_>,
        goes_on: impl FnOnce(&Head) -> bool,
    ) -> Result<Response, Error> {
        let tenancy = self.tenancy();
        tenancy.in_force().await;
        may_send()?;
        let headers = self.headers(request);
        if let Some(network) = &self.shared.simulated {
            let request = Request { headers, ..request.clone() };
            let response = Box::pin(network.send(&request, self.limits())).await?;
            goes_on(&response.head);
            return Ok(response);
        }

        let sent = request.record.then(|| headers.clone());
        let (url, body, guard) = (&request.url, request.body.clone(), self.guard(request));
        let (head, download) = self
            .shared
            .transport
            .send(Outgoing { url, headers, body, guard, route, tenancy, may_send, resends })
            .await?;
        let head = Head { sent, ..head };
        let body = if !goes_on(&head) {
            download.hang_up();
            Body::Skipped
        } else if (request.wants_body)(&head) {
            download.read(&head, request.limit).await.map_or_else(Body::Failed, Body::Read)
        } else {
            download.skip().await;
            Body::Skipped
        };
        Ok(Response { head, body })
    }

    fn headers(&self, request: &Request) -> HeaderMap {
        let accept = match request.purpose {
            Purpose::Feed { .. } | Purpose::Validator => ACCEPT_FEEDS,
            Purpose::Audit => ACCEPT_PAGES,
            Purpose::WebSub | Purpose::Webhook => "*/*",
        };
        let mut headers = HeaderMap::with_capacity(6);
        headers.insert(ACCEPT, HeaderValue::from_static(accept));
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static(ACCEPTED_CODINGS));
        headers.extend(request.headers.clone());
        if let Some(conditions) = &request.conditions {
            headers.extend(conditions.for_url(&request.url).cloned().unwrap_or_default());
        }
        if let Some(login) = basic_authentication(&request.url) {
            headers.insert(AUTHORIZATION, login);
        }
        if let Some(given) = request.credentials.as_ref().and_then(|all| all.for_url(&request.url))
        {
            headers.extend(given.clone());
            if let (Some(given), Some(set)) = (given.get(COOKIE), request.headers.get(COOKIE))
                && let Some(cookies) = joined(given, set)
            {
                headers.insert(COOKIE, cookies);
            }
        }
        headers.insert(USER_AGENT, self.bot().user_agent_header(request.purpose));
        if request.purpose != Purpose::Webhook {
            self.shared.signer.sign(&request.url, &mut headers, self.shared.clock.now());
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
