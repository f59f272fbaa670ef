//! A network in memory, for tests that run the real door on tokio's paused clock.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Version};
use parking_lot::Mutex;

use crate::error::host_of;
use crate::network::{IsRefusal, Network, Outgoing};
use crate::slots::SlotBudget;
use crate::{Body, Clock, Door, DoorOptions, Error, Head, Request, Response};

type Handler = dyn FnMut(&Request) -> Reply + Send;

/// Stands in for every server. There are no addresses here, and so no address guard.
#[derive(Clone)]
pub struct Simulated(Arc<Mutex<Handler>>);

/// What a simulated server does.
pub struct Reply {
    latency: Duration,
    result: Result<StatusCode, Error>,
    headers: HeaderMap,
    body: Bytes,
}

impl Simulated {
    /// `handler` is called as each request starts. [`Request::headers`] has all that is sent.
    pub fn new(handler: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(handler)))
    }

    /// A door that opens on this network.
    pub fn door(&self, options: DoorOptions, clock: Clock) -> Door {
        let sockets = SlotBudget::new(options.limits.socket_budget());
        Door::with_network(Arc::new(self.clone()), sockets, options, clock).expect("valid options")
    }
}

impl Network for Simulated {
    fn send<'a>(
        &'a self,
        outgoing: Outgoing<'a>,
        is_refusal: IsRefusal<'a>,
    ) -> BoxFuture<'a, Result<Response, Error>> {
        let request = Request { headers: outgoing.headers, ..outgoing.request.clone() };
        let Reply { latency, result, headers, body } = self.0.lock()(&request);
        Box::pin(async move {
            let limit = outgoing.limits.header_timeout;
            if !latency.is_zero() {
                tokio::time::sleep(latency.min(limit)).await;
            }
            if latency > limit {
                return Err(Error::Timeout { host: host_of(&request.url), limit });
            }
            let sent = request.record.then_some(request.headers);
            let (status, version) = (result?, Version::HTTP_11);
            let head = Head { status, version, headers, remote: None, sent, took: latency };
            let (limit, setting) = outgoing.limits.of_body(request.limit);
            let body = if is_refusal(&head) || !(request.wants_body)(&head) {
                Body::Skipped
            } else if body.len() > limit.bytes() {
                Body::Failed(Error::TooLarge { limit, setting })
            } else {
                Body::Read(body)
            };
            Ok(Response { head, body })
        })
    }
}

impl Reply {
    fn new(result: Result<StatusCode, Error>) -> Self {
        Self { latency: Duration::ZERO, result, headers: HeaderMap::new(), body: Bytes::new() }
    }

    pub fn status(status: u16) -> Self {
        Self::new(Ok(StatusCode::from_u16(status).expect("a test names a valid status")))
    }

    pub fn ok(content_type: &str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..Self::status(200).header("content-type", content_type) }
    }

    pub fn failure(error: Error) -> Self {
        Self::new(Err(error))
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        let name = HeaderName::try_from(name).expect("a test names a valid header");
        self.headers.append(name, HeaderValue::from_str(value).expect("and a valid value"));
        self
    }

    pub fn after(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }
}
