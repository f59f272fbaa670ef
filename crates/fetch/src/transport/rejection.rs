//! What an HTTP/2 server means when it ends a request with an error code:
//! <https://www.rfc-editor.org/rfc/rfc9113#section-7>

use std::error::Error;

use h2::Reason;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rejection {
    EnhanceYourCalm,
    Http1Required,
    /// The server did nothing with the request, so even a POST may be sent again.
    Unprocessed,
}

impl Rejection {
    /// `goaway` is the error code of the connection's GOAWAY, if it had one.
    pub(super) fn of(error: &hyper::Error, goaway: Option<Reason>) -> Option<Self> {
        let cause = error.source().and_then(|cause| cause.downcast_ref::<h2::Error>());
        // Our own side raises the same codes against a server that misbehaves.
        let received = cause.filter(|cause| cause.is_remote());
        let codes = [received.and_then(h2::Error::reason), goaway];
        let never_taken_up = error.is_canceled() || received.is_some_and(h2::Error::is_go_away);

        if codes.contains(&Some(Reason::ENHANCE_YOUR_CALM)) {
            Some(Self::EnhanceYourCalm)
        } else if codes.contains(&Some(Reason::HTTP_1_1_REQUIRED)) {
            Some(Self::Http1Required)
        } else if received.and_then(h2::Error::reason) == Some(Reason::REFUSED_STREAM)
            || (never_taken_up && goaway == Some(Reason::NO_ERROR))
        {
            Some(Self::Unprocessed)
        } else {
            None
        }
    }
}
