//! What the governor is told of a request, once its body is in.

use http::header::CONTENT_TYPE;
use mannerly_formats::headers::ContentType;
use mannerly_formats::{feed, notice, xml};
use mannerly_policy::governor::{Symptom, Verdict};

use crate::routes::is_challenge;
use crate::{Body, Error, Purpose, Request, Response};

/// `by_head` is what the response's status and headers said. `is_known` tells the symptoms with
/// which the site is known to refuse.
pub(super) fn of(
    request: &Request,
    result: &Result<Response, Error>,
    by_head: Verdict,
    is_known: impl Fn(Symptom) -> bool,
) -> Verdict {
    let response = match result {
        Ok(response) => response,
        Err(error) => return of_error(error).unwrap_or(Verdict::Inconclusive),
    };
    if !response.head.status.is_success() || !matches!(by_head, Verdict::Answer { .. }) {
        return by_head;
    }
    let found = match &response.body {
        Body::Read(body) => of_body(request, response, body, is_known).map(Verdict::Suspect),
        Body::Failed(error) => of_error(error),
        Body::Skipped => None,
    };
    found.unwrap_or(by_head)
}

fn of_error(error: &Error) -> Option<Verdict> {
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

fn of_body(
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
    // For a feed a lookalike is a failure anyway. A crawl finds out by asking one such page again.
    (symptom == Symptom::Notice || wants_feed || is_known(symptom)).then_some(symptom)
}

fn may_lead_to_feed(response: &Response, body: &[u8]) -> bool {
    let content_type = response.head.text(CONTENT_TYPE);
    ContentType::of(&response.head.headers).is_some_and(|kind| kind.media_type.ends_with("xml"))
        || notice::contains(body, "href")
        || feed::parse(body, content_type, None, xml::MAX_DEPTH).is_ok()
}
