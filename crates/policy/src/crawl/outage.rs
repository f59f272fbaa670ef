//! The failures of a crawl that may pass by themselves, so that it is worth resuming.

use crate::governor::Symptom;
use crate::{Note, Site};

/// The error code of a crawl that stopped because the site stayed down.
pub const SITE_DOWN: &str = "site_down";
/// The error code of a crawl that stopped because the site has probably banned our address.
pub const BANNED: &str = "banned";
/// The error code of a crawl whose robots.txt gave a 5xx.
pub const ROBOTS_UNREADABLE: &str = "robots_unreadable";
/// The error code of a page that robots.txt disallows.
pub const ROBOTS_DISALLOW: &str = "robots";
/// The error code of a page, or a crawl, that an opt-out kept from being requested.
pub const OPTED_OUT: &str = "opted_out";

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

pub fn site_down(site: &Site, symptom: Symptom) -> Note {
    let message = format!(
        "{site} is down, or has shut this crawler out: every request that no cache answers \
         meets {symptom}. No page is blamed; resume the crawl once the site is back"
    );
    Note::new(SITE_DOWN, message)
}

pub fn banned(site: &Site, symptom: Symptom) -> Note {
    let message = format!(
        "{site} has probably banned this address: since it refused requests, every one meets \
         {symptom}. No page is blamed. Wait for the ban to end, or ask the site's owner to lift \
         it, and resume the crawl; it will keep below the rate that drew the ban"
    );
    Note::new(BANNED, message)
}

/// For a crawl that failed with `error`. `start_status` is the HTTP status of a failed start page.
pub fn is_outage(error: &Note, start_status: Option<u16>) -> bool {
    let code = &*error.code;
    [SITE_DOWN, BANNED, ROBOTS_UNREADABLE].contains(&code)
        || NETWORK_ERRORS.contains(&code)
        || matches!(start_status, Some(500..=599))
}
