//! Names what came back, for the governor: an answer, a refusal or a symptom.

use http::header::CONTENT_TYPE;
use mannerly_formats::headers::{self, ContentType};
use mannerly_formats::{feed, notice};
use mannerly_policy::Time;
use mannerly_policy::governor::{Symptom, Verdict};

use crate::routes::is_challenge;
use crate::{Body, Error, Head, Purpose, Request, Response};

/// [`headers::verdict`] knows the statuses and headers that refuse, such as 429.
pub(crate) fn head(head: &Head, now: Time) -> Verdict {
    headers::verdict(head.status, &head.headers, now)
}

/// A 2xx may still hold a bot check or a limiter's notice, or break off. `is_known` tells the
/// symptoms with which the site is known to refuse.
pub(crate) fn response(
    request: &Request,
    response: &Response,
    by_head: Verdict,
    is_known: impl Fn(Symptom) -> bool,
) -> Verdict {
    if !response.head.status.is_success() || !matches!(by_head, Verdict::Answer { .. }) {
        return by_head;
    }
    let found = match &response.body {
        Body::Read(body) => body_symptom(request, response, body, is_known).map(Verdict::Suspect),
        Body::Failed(failure) => error(failure),
        Body::Skipped => None,
    };
    found.unwrap_or(by_head)
}

/// `None` for an error that says nothing about the site.
pub(crate) fn error(error: &Error) -> Option<Verdict> {
    let symptom = match error {
        Error::EnhanceYourCalm { .. } => return Some(Verdict::REFUSAL),
        Error::Timeout { .. } | Error::BodyTimeout { .. } => Symptom::Timeout,
        Error::NoSuchHost { .. }
        | Error::Dns { .. }
        | Error::BadCertificate { .. }
        | Error::AuthorityAsServer { .. } => Symptom::Unreachable,
        _ if error.is_network() => Symptom::Reset,
        _ => return None,
    };
    Some(Verdict::Suspect(symptom))
}

fn body_symptom(
    request: &Request,
    response: &Response,
    body: &[u8],
    is_known: impl Fn(Symptom) -> bool,
) -> Option<Symptom> {
    let wants_feed = matches!(request.purpose, Purpose::Feed { .. });
    if wants_feed && is_challenge(response, &request.url) {
        return Some(Symptom::BotCheck);
    }
    let symptom = notice::symptom(body)?;
    if wants_feed && may_lead_to_feed(response, body) {
        return None;
    }
    // For a feed a page that several URLs return is a failure anyway. A crawl finds out by asking one such page again.
    (symptom == Symptom::Notice || wants_feed || is_known(symptom)).then_some(symptom)
}

fn may_lead_to_feed(response: &Response, body: &[u8]) -> bool {
    let content_type = response.head.text(CONTENT_TYPE);
    ContentType::of(&response.head.headers).is_some_and(|kind| kind.media_type.ends_with("xml"))
        || notice::contains(body, "href")
        || feed::parse(body, content_type, None, feed::FeedLimits::default()).is_ok()
}
