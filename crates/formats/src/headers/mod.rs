//! What a response's headers say.

mod content_type;
mod link;
mod quota;
mod syntax;
mod timing;

use http::header::RETRY_AFTER;
use http::{HeaderMap, StatusCode};
use mannerly_policy::Time;
use mannerly_policy::governor::{Symptom, Verdict};

pub use content_type::ContentType;
pub(crate) use content_type::content_type_text;
pub(crate) use link::{alternate_targets, link_targets, translation_targets};
pub(crate) use syntax::values;
pub use timing::retry_after;

/// How the governor should take a response, as far as its head tells.
pub fn verdict(status: StatusCode, headers: &HeaderMap, now: Time) -> Verdict {
    let quota = quota::read(headers, now);
    let asks_to_wait = headers.contains_key(RETRY_AFTER);
    let refused = match status.as_u16() {
        // Vercel's bot check comes as a 429, and no amount of waiting passes it.
        429 => asks_to_wait || !is_challenge(headers),
        503 => asks_to_wait,
        // As GitHub and Shopify refuse.
        403 | 430 => asks_to_wait || quota.is_some_and(|quota| quota.remaining == 0),
        _ => false,
    };
    if refused {
        Verdict::Refusal { retry_after: retry_after(headers, now), quota }
    } else if is_challenge(headers) {
        Verdict::Suspect(Symptom::BotCheck)
    } else if is_suspect(status) {
        Verdict::Suspect(Symptom::Status(status.as_u16()))
    } else {
        Verdict::Answer { quota, firsthand: !is_from_cache(headers) }
    }
}

/// Whether it has an age, or a CDN or proxy reports a hit.
fn is_from_cache(headers: &HeaderMap) -> bool {
    let is_hit = |status: &str| {
        let status = status.to_ascii_lowercase();
        ["hit", "stale", "updating"].iter().any(|word| status.contains(word))
    };
    timing::has_age(headers)
        || ["cache-status", "cf-cache-status", "x-cache", "x-cache-status"]
            .into_iter()
            .flat_map(|name| syntax::values(headers, name))
            .any(|status| is_hit(&status))
}

/// Whether limiters and outages give this status, as well as pages that are broken.
pub fn is_suspect(status: StatusCode) -> bool {
    let is_unassigned = status.is_client_error() && status.canonical_reason().is_none();
    status == StatusCode::FORBIDDEN || status.as_u16() >= 500 || is_unassigned
}

/// Whether a bot check of Cloudflare, Vercel, AWS or SiteGround answered in the page's place.
pub fn is_challenge(headers: &HeaderMap) -> bool {
    ["cf-mitigated", "x-vercel-mitigated", "x-amzn-waf-action", "sg-captcha"]
        .into_iter()
        .flat_map(|name| syntax::values(headers, name))
        .any(|action| matches!(action.to_ascii_lowercase().as_str(), "challenge" | "captcha"))
}

#[cfg(test)]
pub(crate) mod tests;
