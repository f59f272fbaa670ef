//! The failures of a crawl that may pass by themselves, so that it is worth resuming.

use crate::Note;

/// The error code of a crawl that stopped because the site stayed down.
pub const SITE_DOWN: &str = "site_down";
/// The error code of a crawl that stopped because the site has probably banned our address.
pub const BANNED: &str = "banned";
/// The error code of a crawl whose robots.txt gave a 5xx.
pub const ROBOTS_UNREADABLE: &str = "robots_unreadable";

/// A start URL or robots.txt that gave no response hands its error code on to the crawl.
const NETWORK_ERRORS: [&str; 10] = [
    "no_such_host",
    "dns",
    "connection_refused",
    "connection",
    "bad_certificate",
    "tls",
    "timeout",
    "body_timeout",
    "bad_response",
    "route",
];

/// For a crawl that failed with `error`. `start_status` is the HTTP status of a failed start page.
pub fn is_outage(error: &Note, start_status: Option<u16>) -> bool {
    let code = &*error.code;
    [SITE_DOWN, BANNED, ROBOTS_UNREADABLE].contains(&code)
        || NETWORK_ERRORS.contains(&code)
        || matches!(start_status, Some(500..=599))
}
