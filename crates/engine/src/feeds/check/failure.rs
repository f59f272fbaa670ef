//! What a failed request says. Checks and the validator word it alike.

use http::StatusCode;
use mannerly_fetch::{Body, Error, FetchEnd, Head};
use mannerly_formats::headers;
use mannerly_policy::{Note, Time};

/// Whether a failure may pass, and so says nothing of what the URL is.
pub(crate) fn is_transient(end: &FetchEnd) -> bool {
    let is_transient_error =
        |error: &Error| error.is_network() && !matches!(error, Error::NoSuchHost { .. });
    match end {
        FetchEnd::RateLimited { .. } => true,
        FetchEnd::Failed(error) => is_transient_error(error),
        FetchEnd::Answered(response) => {
            let head = &response.head;
            head.status.is_server_error()
                || matches!(head.status, StatusCode::FORBIDDEN | StatusCode::REQUEST_TIMEOUT)
                || headers::is_challenge(&head.headers)
                || matches!(&response.body, Body::Failed(error) if is_transient_error(error))
        }
    }
}

/// Without a status, it was not this request that was refused.
pub(crate) fn rate_limited(status: Option<StatusCode>, until: Option<Time>) -> Note {
    let cause = match status {
        Some(status) => format!("the site limits requests, and refused this one ({status})"),
        None => "the feed leads to a site that has asked for a pause".to_owned(),
    };
    let until = until.map(|until| format!("; it is left alone until {until}"));
    Note::new("rate_limited", cause + &until.unwrap_or_default())
}

pub(crate) fn bad_status(head: &Head) -> Note {
    let status = head.status;
    let (code, hint) = match status.as_u16() {
        _ if headers::is_challenge(&head.headers) => {
            ("challenged", " with a bot check; the site's owner can exempt our addresses")
        }
        401 => ("unauthorized", "; a login goes in the URL, as https://name:password@host/path"),
        403 => ("http_error", "; if a firewall keeps bots out, its owner can exempt our addresses"),
        404 | 410 => ("not_found", "; the feed is gone, or its publisher has opted out"),
        _ => ("http_error", ""),
    };
    Note::new(code, format!("the server answered {status}{hint}"))
}

pub(crate) fn panicked() -> Note {
    let message = "a fault in Mannerly stopped the check; please report it, with the feed";
    Note::new("internal_error", message)
}
