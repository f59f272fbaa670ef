//! The pages, as plain HTTP and in a browser.

mod access;
mod bot;
mod browser;
mod crawl_walks;
mod feed;
mod feed_walks;
mod findings;
mod lists;
mod proxy;
mod reports;
mod service_walks;
mod validator;

use crate::service::{Answer, Call, Service};

/// Asks as a browser that has not signed in.
fn visit(service: &Service, path: &str) -> Answer {
    Call::new("GET", &service.url(path)).header("accept", "text/html").send("")
}

/// What a reader sees, on one line.
pub fn visible_text(page: &str) -> String {
    let pieces = page.split('<').filter_map(|piece| Some(piece.split_once('>')?.1));
    pieces.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in its place: {text}")).1
    });
}
