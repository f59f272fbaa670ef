use http::HeaderMap;

use super::syntax::{seconds, values};

/// Whether it has an age, or a CDN or proxy reports a hit.
pub fn is_from_cache(headers: &HeaderMap) -> bool {
    let is_hit = |status: &str| {
        let status = status.to_ascii_lowercase();
        ["hit", "stale", "updating"].iter().any(|word| status.contains(word))
    };
    has_age(headers)
        || ["cache-status", "cf-cache-status", "x-cache", "x-cache-status"]
            .into_iter()
            .flat_map(|name| values(headers, name))
            .any(|status| is_hit(&status))
}

pub fn has_age(headers: &HeaderMap) -> bool {
    values(headers, "age").any(|age| seconds(&age).is_some_and(|age| !age.is_zero()))
}
