use std::time::Duration;

use bytes::Bytes;
use tokio::io::AsyncReadExt;
use tokio::time::{Instant, timeout};
use tokio_util::io::StreamReader;
use url::Url;

use super::body::{BodyError, Buffer};
use super::coding::Coding;
use super::connection::Wire;
use super::pool::Key;
use super::rejection::Rejection;
use super::{Transport, host_of};
use crate::error::root_cause;
use crate::{BodyLimit, Error, Head};

/// An unwanted body is read to its end, to keep the connection, if that is this cheap.
const LONGEST_DRAIN: u64 = 64 * 1024;
const SLOWEST_DRAIN: Duration = Duration::from_millis(250);

/// The body of a response whose head has come.
pub(crate) struct Download<'a> {
    pub(super) transport: &'a Transport,
    pub(super) url: &'a Url,
    pub(super) key: Key,
    pub(super) wire: Wire,
    pub(super) started: Instant,
}

impl Download<'_> {
    pub(crate) async fn read(self, head: &Head, limit: BodyLimit) -> Result<Bytes, Error> {
        let Self { transport, url, key, wire, started } = self;
        let (size, setting) = transport.limits.of_body(limit);
        let time = transport.limits.total_timeout;
        let length = wire.length();
        let mut source = StreamReader::new(wire);
        let buffer = Buffer::new(&transport.bytes, size.bytes(), started + time);
        // Feeds and sitemaps are also published as `.gz` files.
        let unpack_file = limit == BodyLimit::Feed;
        let body =
            buffer.read(&mut source, length, Coding::all_in(&head.headers), unpack_file).await;
        let connection = source.into_inner().connection;
        if let Err(BodyError::Broken(error)) = &body
            && let Some(cause) = error.get_ref().and_then(|cause| cause.downcast_ref())
        {
            match connection.rejection(cause) {
                Some(Rejection::EnhanceYourCalm) => {
                    transport.pool.close_all(&key);
                    return Err(Error::EnhanceYourCalm { host: host_of(url) });
                }
                // The head has been acted on, so it is too late for this request.
                Some(Rejection::Http1Required) => transport.downgrade(&key),
                Some(Rejection::Unprocessed) | None => {}
            }
        }
        transport.keep(&key, connection);
        body.map_err(|error| match error {
            BodyError::TooLarge => Error::TooLarge { limit: size, setting },
            BodyError::Timeout => Error::BodyTimeout { host: host_of(url), limit: time },
            BodyError::Broken(error) => {
                let fault = match error.get_ref().is_some_and(|cause| cause.is::<hyper::Error>()) {
                    true => "its body was cut short",
                    false => "its body cannot be decompressed",
                };
                let cause = format!("{fault}: {}", root_cause(&error));
                Error::BadResponse { host: host_of(url), cause }
            }
        })
    }

    pub(crate) async fn skip(self) {
        let Self { transport, key, mut wire, .. } = self;
        let length = wire.length();
        if wire.connection.is_shared() || length > Some(LONGEST_DRAIN) {
            return;
        }
        if length != Some(0) {
            let mut rest = StreamReader::new(&mut wire).take(LONGEST_DRAIN + 1);
            let mut sink = tokio::io::sink();
            let drain = tokio::io::copy_buf(&mut rest, &mut sink);
            // However this ends, the connection is kept only if it came to rest.
            let _ = timeout(SLOWEST_DRAIN, drain).await;
        }
        transport.keep(&key, wire.connection);
    }

    /// Closes this connection and the idle ones like it: a site that refuses may be counting them.
    pub(crate) fn hang_up(self) {
        self.transport.pool.close_all(&self.key);
    }
}
