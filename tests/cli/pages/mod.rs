//! The pages, as plain HTTP and in a browser.

mod access;
mod bot;
mod browser;
mod findings;
mod lists;
mod validator;

use crate::service::{Answer, Call, Service};

/// Asks as a browser that has not signed in.
fn visit(service: &Service, path: &str) -> Answer {
    Call::new("GET", &service.url(path)).header("accept", "text/html").send("")
}
