//! What to do when a validation finds no feed.

use super::Asker;
use crate::probe::Failure;

pub const ALLOW_US: &str =
    "A firewall or CDN probably keeps bots out. Allow our user agent or our addresses there.";

pub(super) fn of(failure: &Failure, asker: Asker) -> &'static str {
    match (&*failure.cause.code, failure.status.map(|status| status.as_u16())) {
        ("challenged", _) | (_, Some(403 | 406 | 430)) => ALLOW_US,
        (_, Some(401)) => "If the feed is meant to be public, let it be read without a login.",
        (_, Some(451)) => "The server withholds the feed for legal reasons. Ask its owner.",
        (_, Some(404 | 410)) => "Check the address. If the feed has moved, answer 301 from here.",
        (_, Some(408 | 500..)) => {
            "The fault is the server's. Look in its error log, and try again."
        }
        (_, Some(_)) => "Check the address, and that the server takes a plain GET there.",
        ("rate_limited", _) => {
            "Try again later. The site's owner can exempt our addresses from the limit."
        }
        ("timeout" | "body_timeout", _) => {
            "Serve the feed faster, such as from a cache, and check that no firewall drops our \
             requests."
        }
        ("no_such_host" | "dns", _) => "Check the host's name and its DNS records.",
        ("connection_refused" | "connection" | "bad_response", _) => {
            "Check that the server runs, and that no firewall shuts us out."
        }
        ("bad_certificate", _) => "Serve a valid certificate with its whole chain.",
        ("tls", _) => "Check that this port speaks TLS, in version 1.2 or later.",
        ("too_many_redirects" | "redirect_loop" | "bad_redirect", _) => {
            "Make the redirects end at the feed, in a few steps."
        }
        ("address_not_allowed", _) => "Give an address that the public internet can reach.",
        ("opted_out", _) if asker == Asker::Operator => {
            "If the publisher agrees, `mannerly optout remove` ends the opt-out."
        }
        ("opted_out", _) => "The domain's owner can ask us to end the opt-out.",
        ("web_page", _) => {
            "Give the address of the feed, or name it in the page with <link rel=\"alternate\">."
        }
        ("bad_encoding", _) => "Save the feed as UTF-8.",
        ("cut_short" | "empty_body", _) => "Look for an error in the program that writes the feed.",
        ("internal_error", _) => "Report it to Mannerly's maintainers.",
        ("too_many_entries", _) => "List only the latest posts.",
        ("too_deep" | "too_large" | "unsafe_entities", _) => "Make the feed smaller or simpler.",
        _ => "Check that the address leads to RSS, Atom or JSON Feed.",
    }
}
