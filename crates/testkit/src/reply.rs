use std::io;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http::{HeaderName, HeaderValue, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;

pub(crate) type Body = UnsyncBoxBody<Bytes, io::Error>;

/// What a [`Server`](crate::Server) answers.
pub struct Reply {
    pub(crate) response: Response<Body>,
    pub(crate) delay: Duration,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        let response = Response::builder().status(status).body(Body::default()).unwrap();
        Self { response, delay: Duration::ZERO }
    }

    pub fn ok(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self::status(200).header("content-type", content_type).body(body)
    }

    pub fn html(body: impl Into<Vec<u8>>) -> Self {
        Self::ok("text/html; charset=utf-8", body)
    }

    pub fn xml(body: impl Into<Vec<u8>>) -> Self {
        Self::ok("application/xml", body)
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::status(status).header("location", location)
    }

    pub fn header(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        let value = HeaderValue::from_bytes(value.as_ref()).unwrap();
        self.response.headers_mut().append(name.parse::<HeaderName>().unwrap(), value);
        self
    }

    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        let body = Full::new(Bytes::from(body.into()));
        *self.response.body_mut() = body.map_err(|never| match never {}).boxed_unsync();
        self
    }

    /// A body that comes in pieces. An error breaks the connection.
    pub fn stream(
        mut self,
        pieces: impl Stream<Item = io::Result<Bytes>> + Send + 'static,
    ) -> Self {
        let frames = pieces.map(|piece| piece.map(Frame::data));
        *self.response.body_mut() = StreamBody::new(frames).boxed_unsync();
        self
    }

    /// A body that repeats `piece` for ever, with `gap` after each.
    pub fn endless(self, piece: impl Into<Bytes>, gap: Duration) -> Self {
        self.stream(stream::repeat(piece.into()).then(move |piece| async move {
            tokio::time::sleep(gap).await;
            Ok(piece)
        }))
    }

    /// Holds the response's headers back.
    pub fn after(mut self, delay: Duration) -> Self {
        self.delay = delay;
        self
    }
}
