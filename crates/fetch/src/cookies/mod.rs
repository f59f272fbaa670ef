//! Cookies: those of one redirect chain, and the jar of a crawl that has signed in.

mod chain;
mod headers;
mod jar;

pub use chain::Cookies;
pub use jar::CookieJar;
