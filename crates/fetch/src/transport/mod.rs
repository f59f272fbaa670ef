//! HTTP over real sockets: one request and its response, with no rule but the guard and the limits.

mod body;
mod budget;
mod coding;
mod connection;
mod dial;
mod dns;
mod download;
mod pool;
mod proxy;
mod rejection;
#[cfg(test)]
mod tests;
mod tls;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use http::header::PROXY_AUTHORIZATION;
use http::{HeaderValue, StatusCode, Uri};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use tokio::time::sleep;
use url::{Position, Url};

use self::budget::BufferBudget;
pub(crate) use self::coding::ACCEPTED_CODINGS;
use self::connection::{BodyStream, Connection, HEADERS_LIMIT};
use self::dial::Dialler;
use self::download::Download;
use self::pool::{HttpPool, PoolKey};
use self::rejection::Rejection;
use crate::error::{host_of, root_cause};
use crate::lane::Requester;
use crate::network::{IsRefusal, Network, Outgoing};
use crate::routes::RouteKind;
use crate::slots::SlotBudget;
use crate::{Body, Error, Head, Limits, Request, Response, Route};

/// The wait before each further try of a request that the server left unprocessed.
const RESEND_WAITS: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(200), Duration::from_millis(400)];

pub(crate) struct Transport {
    dialler: Dialler,
    pool: HttpPool,
    /// Each request in flight holds one of these. Idle connections may use those that are free.
    sockets: Arc<SlotBudget>,
    budget: Arc<BufferBudget>,
}

impl Network for Transport {
    fn send<'a>(
        &'a self,
        outgoing: Outgoing<'a>,
        is_refusal: IsRefusal<'a>,
    ) -> BoxFuture<'a, Result<Response, Error>> {
        Box::pin(self.request(outgoing, is_refusal))
    }
}

impl Transport {
    pub(crate) fn new(limits: &Limits, sockets: Arc<SlotBudget>) -> Self {
        Self {
            dialler: Dialler::new(sockets.free()),
            pool: HttpPool::default(),
            budget: BufferBudget::new(limits.buffered.bytes()),
            sockets,
        }
    }

    async fn request(
        &self,
        outgoing: Outgoing<'_>,
        is_refusal: IsRefusal<'_>,
    ) -> Result<Response, Error> {
        let Outgoing { request, limits, lane, stopwatch, .. } = outgoing;
        let url = &request.url;
        let (uri, key) = target(url, outgoing.route)?;
        let limit = limits.header_timeout.min(limits.total_timeout);
        let result = stopwatch.timeout(limit, pin!(self.exchange(&outgoing, &uri, &key))).await;
        let (connection, response) = result
            .unwrap_or_else(|_| Err(Error::Timeout { host: host_of(url), limit }))
            .inspect_err(|_| self.pool.close_all(&key))?;

        // hyper only bounds how much it waits for, so headers that arrive at once may be larger.
        let lines =
            response.headers().iter().map(|(name, value)| name.as_str().len() + value.len());
        if lines.sum::<usize>() > HEADERS_LIMIT.bytes() {
            return Err(Error::HeadersTooLarge(HEADERS_LIMIT));
        }
        let remote = Some(connection.remote);
        let (parts, body) = response.into_parts();
        let stream = BodyStream::new(connection, &parts, body);
        let http::response::Parts { status, version, headers, .. } = parts;
        let sent = request.record.then_some(outgoing.headers);
        let mut head = Head { status, version, headers, remote, sent, took: stopwatch.elapsed() };

        let download = Download { pool: &self.pool, key, stream };
        let body = if is_refusal(&head) {
            self.pool.close_all(&download.key);
            Body::Skipped
        } else if (request.wants_body)(&head) {
            let share = self.budget.share(lane);
            let read = download.read(request, &head, limits, share, stopwatch.clone()).await;
            head.took = stopwatch.elapsed();
            match read {
                Ok(bytes) => Body::Read(bytes),
                Err(Error::GaveWay) => return Err(Error::GaveWay),
                Err(error) => Body::Failed(error),
            }
        } else {
            download.skip().await;
            Body::Skipped
        };
        Ok(Response { head, body })
    }

    async fn exchange(
        &self,
        outgoing: &Outgoing<'_>,
        uri: &Uri,
        key: &PoolKey,
    ) -> Result<(Connection, http::Response<hyper::body::Incoming>), Error> {
        let Outgoing { request, headers, guard, route, ownership, may_send, resends, .. } =
            outgoing;
        let Request { url, body, .. } = request;
        // A kept connection may have been opened for a request that was allowed more.
        let mut kept = self.pool.take(key).filter(|kept| guard.allows(kept.remote.ip()));
        let mut resend_waits = RESEND_WAITS.into_iter();
        loop {
            let is_fresh = kept.is_none();
            let mut connection = match kept.take() {
                Some(connection) => connection,
                // Boxed, so that its large state is not carried by every request.
                None => Box::pin(self.dial(outgoing, key)).await?,
            };
            let mut headers = headers.clone();
            let via = if connection.forwarded { *route } else { None };
            if let Some(Route { kind: RouteKind::Proxy(proxy), .. }) = via {
                headers.extend(proxy.login.clone().map(|login| (PROXY_AUTHORIZATION, login)));
            }
            ownership.wait_for_lease().await;
            may_send()?;
            let error = match connection.send(uri, &key.authority, headers, body.clone()).await {
                Ok(response)
                    if let Some(route) = via
                        && response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED =>
                {
                    return Err(route.failure("its proxy wants another user name or password"));
                }
                Ok(response) => return Ok((connection, response)),
                Err(error) => error,
            };
            match connection.rejection(&error) {
                Some(Rejection::EnhanceYourCalm) => {
                    return Err(Error::EnhanceYourCalm { host: host_of(url) });
                }
                Some(Rejection::Http1Required) => self.pool.downgrade(key),
                Some(Rejection::Unprocessed) => {
                    let Some(wait) = resend_waits.next() else { return Err(failure(url, &error)) };
                    self.pool.close_all(key);
                    sleep(wait).await;
                }
                None if is_fresh && connection.lacks_certificate && !error.is_parse() => {
                    return Err(tls::certificate_required(host_of(url)));
                }
                None if is_fresh || !resends || error.is_parse() => {
                    return Err(failure(url, &error));
                }
                // The server closed it while it was kept.
                None => self.pool.close_all(key),
            }
        }
    }

    async fn dial(&self, outgoing: &Outgoing<'_>, key: &PoolKey) -> Result<Connection, Error> {
        self.pool.trim(self.sockets.free());
        let Outgoing { request, guard, route, lane, stopwatch, .. } = *outgoing;
        let offers_http2 = key.tls && !self.pool.is_downgraded(key);
        let requester = Requester { lane, stopwatch };
        let connection =
            self.dialler.dial(&request.url, guard, route, offers_http2, requester).await?;
        // Another request may have been told to use HTTP/1.1 meanwhile.
        if let Some(shared) = connection.share()
            && !self.pool.is_downgraded(key)
        {
            self.pool.put(key, shared);
        }
        Ok(connection)
    }
}

/// The URL without credentials and fragment, and the connections that can carry it.
fn target(url: &Url, route: Option<&Route>) -> Result<(Uri, PoolKey), Error> {
    /// What a URL may hold as it is, but a request line may not.
    const UNSENDABLE: &AsciiSet = &CONTROLS.add(b'`');
    const INVALID: Error = Error::BadUrl("it has characters that HTTP does not allow");

    let authority = &url[Position::BeforeHost..Position::AfterPort];
    let mut text = String::with_capacity(url.as_str().len());
    text.extend([url.scheme(), "://", authority]);
    text.extend(utf8_percent_encode(&url[Position::BeforePath..Position::AfterQuery], UNSENDABLE));
    let authority = HeaderValue::from_str(authority).map_err(|_| INVALID)?;
    let key = PoolKey {
        route: route.map(|route| route.name.clone()),
        tls: url.scheme() == "https",
        authority,
    };
    Ok((Uri::try_from(text).map_err(|_| INVALID)?, key))
}

fn failure(url: &Url, error: &hyper::Error) -> Error {
    let host = host_of(url);
    let cause = root_cause(error);
    if error.is_parse_too_large() {
        Error::HeadersTooLarge(HEADERS_LIMIT)
    } else if error.is_parse() {
        Error::BadResponse { host, cause }
    } else {
        Error::Connection { host, cause }
    }
}
