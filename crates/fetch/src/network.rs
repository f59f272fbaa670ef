//! What the door sends through: real sockets, or a simulation in tests.

use futures_util::future::BoxFuture;
use http::HeaderMap;

use crate::guard::Guard;
use crate::{Body, Error, Head, Request, Route, Tenancy};

pub(crate) trait Network: Send + Sync {
    /// Ends as soon as the head has come, so that a refusal is acted on at once.
    fn send<'a>(&'a self, outgoing: Outgoing<'a>) -> BoxFuture<'a, Result<Incoming<'a>, Error>>;
}

pub(crate) struct Outgoing<'a> {
    pub request: &'a Request,
    /// All that is sent. The request's own headers are among them.
    pub headers: HeaderMap,
    pub guard: Guard<'a>,
    /// `None` for the direct one.
    pub route: Option<&'a Route>,
    pub ownership: &'a Tenancy,
    pub may_send: MaySend<'a>,
    /// Whether the request is sent again at once if a kept connection closes on it.
    pub resends: bool,
}

/// Asked again once there is a connection, since a pause or an opt-out may have begun meanwhile.
pub(crate) type MaySend<'a> = &'a (dyn Fn() -> Result<(), Error> + Sync);

pub(crate) type Incoming<'a> = (Head, Box<dyn UnreadBody<'a> + 'a>);

pub(crate) trait UnreadBody<'a>: Send {
    /// Reads the body if the request wants it, and else skips it.
    fn receive(self: Box<Self>, head: &Head) -> BoxFuture<'a, Body>;

    /// Closes this connection and the idle ones like it: a site that refuses may be counting them.
    fn hang_up(self: Box<Self>) {}
}
