//! One HTTP connection.
//!
//! An HTTP/1 connection has no task of its own: whoever waits for its response drives it. That
//! saves a hand-over between threads for each message, and dropping it closes its socket at once.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker, ready};

use bytes::Bytes;
use futures_util::Stream;
use http::header::{CONTENT_LENGTH, HOST, TRANSFER_ENCODING};
use http::uri::Uri;
use http::{HeaderMap, HeaderValue, Method, Version};
use http_body_util::Full;
use hyper::body::{Body as _, Incoming};
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpStream;
use tokio_util::either::Either;

use super::rejection::{GoAway, Rejection};
use super::tls::TlsSocket;
use crate::limits::Size;

pub(super) const HEADERS_LIMIT: Size = Size::kib(128);
const MOST_HEADERS: usize = 256;

pub(super) type Socket = Either<TcpStream, Box<TlsSocket>>;
type Http1Driver = Box<http1::Connection<TokioIo<Socket>, Full<Bytes>>>;

pub(super) struct Connection {
    protocol: Protocol,
    /// The server's address, also behind a proxy.
    pub(super) remote: SocketAddr,
    /// Whether it leads to a proxy that forwards requests, rather than through a tunnel.
    pub(super) forwarded: bool,
    /// The server asked for a client certificate, and got none.
    pub(super) lacks_certificate: bool,
}

enum Protocol {
    /// The driver is gone once the connection has closed.
    Http1(http1::SendRequest<Full<Bytes>>, Option<Http1Driver>),
    Http2(http2::SendRequest<Full<Bytes>>, GoAway),
}

impl Connection {
    pub(super) async fn http1(socket: Socket, remote: SocketAddr) -> hyper::Result<Self> {
        let (sender, driver) = http1::Builder::new()
            .title_case_headers(true)
            .ignore_invalid_headers_in_responses(true)
            .allow_spaces_after_header_name_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .max_headers(MOST_HEADERS)
            .max_buf_size(HEADERS_LIMIT.bytes())
            .handshake(TokioIo::new(socket))
            .await?;
        let protocol = Protocol::Http1(sender, Some(Box::new(driver)));
        Ok(Self { protocol, remote, forwarded: false, lacks_certificate: false })
    }

    pub(super) async fn http2(socket: Socket, remote: SocketAddr) -> hyper::Result<Self> {
        let goaway = GoAway::default();
        // The connection's window is far above a stream's, so that a download which waits for the
        // budget of bytes holds up no other.
        let (sender, driver) = http2::Builder::new(TokioExecutor::new())
            .initial_stream_window_size(256 << 10)
            .initial_connection_window_size(1 << 30)
            .max_header_list_size(HEADERS_LIMIT.bytes() as u32)
            .handshake(TokioIo::new(goaway.clone().watch(socket)))
            .await?;
        tokio::spawn(driver);
        Ok(Self {
            protocol: Protocol::Http2(sender, goaway),
            remote,
            forwarded: false,
            lacks_certificate: false,
        })
    }

    /// Another handle on the same connection, if it carries many requests at once.
    pub(super) fn share(&self) -> Option<Self> {
        let Protocol::Http2(sender, goaway) = &self.protocol else { return None };
        Some(Self { protocol: Protocol::Http2(sender.clone(), goaway.clone()), ..*self })
    }

    pub(super) fn is_shared(&self) -> bool {
        matches!(self.protocol, Protocol::Http2(..))
    }

    /// Whether it is open and has no HTTP/1 exchange under way.
    pub(super) fn is_usable(&mut self) -> bool {
        self.drive(&mut Context::from_waker(Waker::noop()));
        match &self.protocol {
            Protocol::Http1(sender, driver) => driver.is_some() && sender.is_ready(),
            Protocol::Http2(sender, goaway) => !sender.is_closed() && goaway.reason().is_none(),
        }
    }

    pub(super) async fn send(
        &mut self,
        uri: &Uri,
        host: &HeaderValue,
        headers: HeaderMap,
        body: Option<Bytes>,
    ) -> hyper::Result<http::Response<Incoming>> {
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let mut request = http::Request::new(Full::new(body.unwrap_or_default()));
        *request.method_mut() = method;
        *request.uri_mut() = uri.clone();
        match &mut self.protocol {
            Protocol::Http2(sender, _) => {
                *request.headers_mut() = headers;
                sender.send_request(request).await
            }
            Protocol::Http1(sender, _) => {
                if !self.forwarded
                    && let Some(path) = uri.path_and_query()
                {
                    *request.uri_mut() = path.clone().into();
                }
                // Host goes first: https://www.rfc-editor.org/rfc/rfc9110#section-7.2
                request.headers_mut().reserve(headers.len() + 1);
                request.headers_mut().insert(HOST, host.clone());
                request.headers_mut().extend(headers);
                let mut response = pin!(sender.send_request(request));
                poll_fn(|cx| {
                    self.drive(cx);
                    response.as_mut().poll(cx)
                })
                .await
            }
        }
    }

    /// What the server meant, if it ended a request or its body with one of HTTP/2's error codes.
    pub(super) fn rejection(&self, error: &hyper::Error) -> Option<Rejection> {
        let Protocol::Http2(_, goaway) = &self.protocol else { return None };
        goaway.rejection(error)
    }

    /// A failure of the connection reaches the response or the body that waits on it.
    fn drive(&mut self, cx: &mut Context<'_>) {
        if let Protocol::Http1(_, slot) = &mut self.protocol
            && let Some(driver) = slot
            && Pin::new(&mut **driver).poll(cx).is_ready()
        {
            *slot = None;
        }
    }
}

/// A body's bytes as they arrive.
pub(super) struct BodyStream {
    pub(super) connection: Connection,
    body: Incoming,
    ends_by_closing: bool,
}

impl BodyStream {
    pub(super) fn new(
        connection: Connection,
        head: &http::response::Parts,
        body: Incoming,
    ) -> Self {
        let ends_by_closing = head.version < Version::HTTP_2
            && !head.headers.contains_key(CONTENT_LENGTH)
            && !head.headers.contains_key(TRANSFER_ENCODING);
        Self { connection, body, ends_by_closing }
    }

    pub(super) fn length(&self) -> Option<u64> {
        self.body.size_hint().exact()
    }
}

impl Stream for BodyStream {
    type Item = io::Result<Bytes>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.body.is_end_stream() {
            return Poll::Ready(None);
        }
        self.connection.drive(cx);
        Poll::Ready(match ready!(Pin::new(&mut self.body).poll_frame(cx)) {
            None => None,
            // Trailers come last.
            Some(Ok(frame)) => frame.into_data().ok().map(Ok),
            // Many servers close a connection without saying so in TLS first.
            Some(Err(error)) if self.ends_by_closing && is_unexpected_end(&error) => None,
            Some(Err(error)) => Some(Err(io::Error::other(error))),
        })
    }
}

fn is_unexpected_end(error: &hyper::Error) -> bool {
    let cause = std::error::Error::source(error).and_then(|cause| cause.downcast_ref());
    cause.map(io::Error::kind) == Some(io::ErrorKind::UnexpectedEof)
}
