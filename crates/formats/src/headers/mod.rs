//! What a response's headers say.

mod content_type;
mod link;
mod quota;
mod retry_after;
mod syntax;

use http::header::RETRY_AFTER;
use http::{HeaderMap, StatusCode};
use mannerly_policy::Time;
use mannerly_policy::governor::Verdict;

pub use content_type::ContentType;
pub use link::{Link, links};
pub use retry_after::read as retry_after;

/// How the governor should take a response.
pub fn verdict(status: StatusCode, headers: &HeaderMap, now: Time) -> Verdict {
    let asks_to_wait = headers.contains_key(RETRY_AFTER);
    let refused = match status {
        // Vercel's bot check comes as a 429, and no amount of waiting passes it.
        StatusCode::TOO_MANY_REQUESTS => asks_to_wait || !is_challenge(headers),
        StatusCode::SERVICE_UNAVAILABLE => asks_to_wait,
        _ => false,
    };
    let quota = quota::read(headers, now);
    if refused {
        Verdict::Refusal { retry_after: retry_after::read(headers, now), quota }
    } else {
        Verdict::Answer { quota }
    }
}

/// Whether a bot check of Cloudflare, Vercel or AWS answered in the page's place.
pub fn is_challenge(headers: &HeaderMap) -> bool {
    ["cf-mitigated", "x-vercel-mitigated", "x-amzn-waf-action"]
        .into_iter()
        .flat_map(|name| syntax::values(headers, name))
        .any(|action| matches!(action.to_ascii_lowercase().as_str(), "challenge" | "captcha"))
}

#[cfg(test)]
mod tests;
