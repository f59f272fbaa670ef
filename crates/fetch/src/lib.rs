//! The only way out to the network.
//!
//! Every request passes the [`Door`]: the opt-outs, its site's governor, the address guard, our
//! identity and the limits. A job with many URLs of one site puts them in a [`Run`], and makes
//! each request with the [`Permit`] that the run hands out. A single URL goes to [`Door::fetch`].
//!
//! Start reading at `RedirectChain::run`, which shows a request's whole way. A crawl follows a
//! page's redirects by itself, and so uses only its middle step, `Permit::send_via`.
//!
//! This crate is internal and makes no promise of stability.

mod browser;
mod chain;
mod classify;
mod client;
mod clock;
mod cookies;
mod door;
mod error;
mod freeze;
mod governors;
mod guard;
mod identity;
mod lane;
mod limits;
mod network;
mod ownership;
pub mod random;
mod request;
mod response;
mod routes;
mod signing;
#[cfg(any(test, feature = "simulation"))]
mod simulated;
mod slots;
mod stopwatch;
mod transport;

pub use browser::{
    BrowserRequest, BrowserResponse, Loader, RenderError, RenderedPage, Renderer, ResourceType,
};
pub use chain::{AheadOfQueue, FetchEnd, Fetched, Redirect};
pub use clock::Clock;
pub use cookies::{CookieJar, Cookies};
pub use door::{Door, DoorOptions};
pub use error::{Error, SetupError};
pub use governors::{
    FailedAttempt, Governors, Permit, RetryDecision, Run, RunStep, SendOutcome, SiteActivity,
    Totals,
};
pub use identity::Bot;
pub use limits::{BodyLimit, Limits, Size};
pub use ownership::SiteOwnership;
pub use request::{Conditions, Credentials, FirstAttempt, Purpose, Request};
pub use response::{Body, Head, Response};
pub use routes::{Route, Routed};
pub use signing::{KeyDirectory, SigningKey};
#[cfg(any(test, feature = "simulation"))]
pub use simulated::{Reply, Simulated};

#[cfg(test)]
mod tests;
