use std::time::Duration;

use bytes::Bytes;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;
use tokio_util::io::StreamReader;

use super::body::{BodyError, ResponseBuffer, TimeLimit};
use super::budget::Share;
use super::coding::Coding;
use super::connection::BodyStream;
use super::pool::{HttpPool, PoolKey};
use super::rejection::Rejection;
use crate::error::{host_of, root_cause};
use crate::stopwatch::Stopwatch;
use crate::{BodyLimit, Error, Head, Limits, Request};

/// An unwanted body is read to its end, to keep the connection, if that is this cheap.
const LONGEST_DRAIN: u64 = 64 * 1024;
const SLOWEST_DRAIN: Duration = Duration::from_millis(250);

/// The body of a response whose head has come.
pub(super) struct Download<'a> {
    pub(super) pool: &'a HttpPool,
    pub(super) key: PoolKey,
    pub(super) stream: BodyStream,
}

impl Download<'_> {
    pub(super) async fn read(
        self,
        request: &Request,
        head: &Head,
        limits: &Limits,
        share: Share,
        stopwatch: Stopwatch,
    ) -> Result<Bytes, Error> {
        let Self { pool, key, stream } = self;
        let url = &request.url;
        let (size, setting) = limits.of_body(request.limit);
        let time = limits.total_timeout;
        let length = stream.length();
        let mut source = StreamReader::new(stream);
        let buffer = ResponseBuffer::new(share, size.bytes(), TimeLimit { stopwatch, total: time });
        // Feeds and sitemaps are also published as `.gz` files.
        let unpack_file = request.limit == BodyLimit::Feed;
        let codings = Coding::all_in(&head.headers);
        let body = buffer.read(&mut source, length, codings, unpack_file).await;
        let connection = source.into_inner().connection;
        if let Err(BodyError::Broken(error)) = &body
            && let Some(cause) = error.get_ref().and_then(|cause| cause.downcast_ref())
        {
            match connection.rejection(cause) {
                Some(Rejection::EnhanceYourCalm) => {
                    pool.close_all(&key);
                    return Err(Error::EnhanceYourCalm { host: host_of(url) });
                }
                // The head has been acted on, so it is too late for this request.
                Some(Rejection::Http1Required) => pool.downgrade(&key),
                Some(Rejection::Unprocessed) | None => {}
            }
        }
        pool.keep(&key, connection);
        body.map_err(|error| match error {
            BodyError::TooLarge => Error::TooLarge { limit: size, setting },
            BodyError::GaveWay => Error::GaveWay,
            BodyError::Timeout => Error::BodyTimeout { host: host_of(url), limit: time },
            BodyError::Broken(error) => {
                let is_cut = error.get_ref().is_some_and(|cause| cause.is::<hyper::Error>());
                let fault = if is_cut { "was cut short" } else { "cannot be decompressed" };
                let cause = format!("its body {fault}: {}", root_cause(&error));
                Error::BadResponse { host: host_of(url), cause }
            }
        })
    }

    pub(super) async fn skip(self) {
        let Self { pool, key, mut stream } = self;
        let length = stream.length();
        if stream.connection.is_shared() || length > Some(LONGEST_DRAIN) {
            return;
        }
        if length != Some(0) {
            let mut rest = StreamReader::new(&mut stream).take(LONGEST_DRAIN + 1);
            let mut sink = tokio::io::sink();
            let drain = tokio::io::copy_buf(&mut rest, &mut sink);
            // However this ends, the connection is kept only if the body was read to its end.
            let _ = timeout(SLOWEST_DRAIN, drain).await;
        }
        pool.keep(&key, stream.connection);
    }
}
