//! What the door sends through: real sockets, or a simulation in tests.

use futures_util::future::BoxFuture;
use http::HeaderMap;

use crate::guard::Guard;
use crate::lane::Lane;
use crate::stopwatch::Stopwatch;
use crate::{Error, Head, Limits, Request, Response, Route, SiteOwnership};

pub(crate) trait Network: Send + Sync {
    /// Reads the body if the request wants it, and else skips it.
    fn send<'a>(
        &'a self,
        outgoing: Outgoing<'a>,
        is_refusal: IsRefusal<'a>,
    ) -> BoxFuture<'a, Result<Response, Error>>;
}

pub(crate) struct Outgoing<'a> {
    pub request: &'a Request,
    /// All that is sent. The request's own headers are among them.
    pub headers: HeaderMap,
    pub guard: Guard<'a>,
    pub limits: &'a Limits,
    /// `None` for the direct one.
    pub route: Option<&'a Route>,
    pub lane: Lane,
    pub stopwatch: &'a Stopwatch,
    pub ownership: &'a SiteOwnership,
    pub may_send: MaySend<'a>,
    /// Whether the request is sent again at once if a kept connection closes on it.
    pub resends: bool,
}

/// Asked again once there is a connection, since a pause or an opt-out may have begun meanwhile.
pub(crate) type MaySend<'a> = &'a (dyn Fn() -> Result<(), Error> + Sync);

/// Asked as soon as the head has come. A refusal's body is skipped, and its connection is closed
/// with the idle ones like it: a site that refuses may be counting them.
pub(crate) type IsRefusal<'a> = &'a mut (dyn FnMut(&Head) -> bool + Send);
