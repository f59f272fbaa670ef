//! HTTP/2's error codes: <https://www.rfc-editor.org/rfc/rfc9113#section-7>
//!
//! The `h2` crate gives a GOAWAY frame's code only to requests that the server never took up. Those
//! under way just see the connection close, which would hide that the server asked us to slow down.
//! So the frame is noticed here, as its bytes pass.

use std::error::Error;
use std::sync::Arc;

use h2::Reason;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::io::InspectReader;

/// <https://www.rfc-editor.org/rfc/rfc9113#section-4.1>
const HEADER_LENGTH: usize = 9;
/// <https://www.rfc-editor.org/rfc/rfc9113#section-6.8>
const GOAWAY_TYPE: u8 = 0x7;
/// The header, the last stream's id and the error code.
const GOAWAY_LENGTH: usize = HEADER_LENGTH + 8;

/// What a server means when it ends a request with an error code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rejection {
    EnhanceYourCalm,
    Http1Required,
    /// The server did nothing with the request, so even a POST may be sent again.
    Unprocessed,
}

/// The error code of a connection's latest GOAWAY.
#[derive(Clone, Default)]
pub(super) struct GoAway(Arc<Mutex<Option<Reason>>>);

impl GoAway {
    pub(super) fn reason(&self) -> Option<Reason> {
        *self.0.lock()
    }

    pub(super) fn rejection(&self, error: &hyper::Error) -> Option<Rejection> {
        let goaway = self.reason();
        let cause = error.source().and_then(|cause| cause.downcast_ref::<h2::Error>());
        // Our own side raises the same codes against a server that misbehaves.
        let received = cause.filter(|cause| cause.is_remote());
        let codes = [received.and_then(h2::Error::reason), goaway];
        let never_taken_up = error.is_canceled() || received.is_some_and(h2::Error::is_go_away);

        if codes.contains(&Some(Reason::ENHANCE_YOUR_CALM)) {
            Some(Rejection::EnhanceYourCalm)
        } else if codes.contains(&Some(Reason::HTTP_1_1_REQUIRED)) {
            Some(Rejection::Http1Required)
        } else if received.and_then(h2::Error::reason) == Some(Reason::REFUSED_STREAM)
            || (never_taken_up && goaway == Some(Reason::NO_ERROR))
        {
            Some(Rejection::Unprocessed)
        } else {
            None
        }
    }

    pub(super) fn watch(self, socket: impl AsyncRead + AsyncWrite) -> impl AsyncRead + AsyncWrite {
        let mut frames = Frames::default();
        InspectReader::new(socket, move |bytes| {
            if let Some(reason) = frames.scan(bytes) {
                *self.0.lock() = Some(reason);
            }
        })
    }
}

#[derive(Default)]
struct Frames {
    /// The first bytes of the frame that is arriving.
    start: Vec<u8>,
    /// What is left of a frame whose start has been read.
    to_skip: usize,
}

impl Frames {
    /// Returns the error code of the last GOAWAY that these bytes complete.
    fn scan(&mut self, mut bytes: &[u8]) -> Option<Reason> {
        let mut reason = None;
        loop {
            let skipped = self.to_skip.min(bytes.len());
            self.to_skip -= skipped;
            let Some((&byte, rest)) = bytes[skipped..].split_first() else { return reason };
            bytes = rest;
            self.start.push(byte);
            if self.start.len() < HEADER_LENGTH {
                continue;
            }
            let payload = u32::from_be_bytes([0, self.start[0], self.start[1], self.start[2]]);
            let length = HEADER_LENGTH + payload as usize;
            if self.start[3] == GOAWAY_TYPE && length >= GOAWAY_LENGTH {
                if self.start.len() < GOAWAY_LENGTH {
                    continue;
                }
                reason = self.start.last_chunk().map(|code| u32::from_be_bytes(*code).into());
            }
            self.to_skip = length - self.start.len();
            self.start.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(kind: u8, payload: &[u8]) -> Vec<u8> {
        let length = u32::try_from(payload.len()).unwrap().to_be_bytes();
        [&length[1..], &[kind, 0, 0, 0, 0, 0], payload].concat()
    }

    #[test]
    fn a_goaway_is_found_however_the_bytes_are_cut_and_not_inside_a_body() {
        let lookalike = frame(GOAWAY_TYPE, &[0, 0, 0, 1, 0, 0, 0, 0xd]);
        let bytes = [
            frame(0x4, &[]),
            frame(0x0, &lookalike.repeat(20)),
            frame(GOAWAY_TYPE, b"cut"),
            frame(GOAWAY_TYPE, b"\0\0\0\x01\0\0\0\x0btoo many"),
            frame(0x0, &lookalike),
        ]
        .concat();
        for size in 1..=bytes.len() {
            let mut frames = Frames::default();
            let found: Vec<_> = bytes.chunks(size).filter_map(|part| frames.scan(part)).collect();
            assert_eq!(found, [Reason::ENHANCE_YOUR_CALM], "in parts of {size}");
        }
    }
}
