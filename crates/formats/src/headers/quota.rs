//! Quotas, in each form of draft-ietf-httpapi-ratelimit-headers and of what came before it.

use std::cmp::Reverse;
use std::time::Duration;

use http::HeaderMap;
use mannerly_policy::Time;
use mannerly_policy::governor::Quota;

use super::syntax::{parameter, seconds, split, values};
use super::timing::{date, has_age, server_time};

/// A reset above this is a Unix time, and above a thousand times this one in milliseconds.
const MAX_RELATIVE_RESET: Duration = Duration::from_secs(1_000_000_000);

const PAIRS: [(&str, &str); 3] = [
    ("ratelimit-remaining", "ratelimit-reset"),
    ("x-ratelimit-remaining", "x-ratelimit-reset"),
    ("x-rate-limit-remaining", "x-rate-limit-reset"),
];

/// The tightest quota that the response announces.
pub fn read(headers: &HeaderMap, now: Time) -> Option<Quota> {
    // A cache repeats what was left for someone else, some time ago.
    if has_age(headers) {
        return None;
    }
    let quota = |remaining: &str, reset: &str| {
        let remaining = remaining.trim().parse::<f64>().ok().filter(|count| count.is_finite())?;
        let reset = time_left(reset.trim(), headers, now)?;
        Some(Quota { remaining: remaining as u64, reset })
    };
    let named = |text: &str, separator| {
        let remaining = parameter(text, separator, &["r", "a", "remaining"])?;
        quota(remaining, parameter(text, separator, &["t", "w", "reset"])?)
    };

    let mut quotas = Vec::new();
    for line in values(headers, "ratelimit") {
        quotas.extend(split(&line, ',').filter_map(|policy| named(policy, ';')));
        quotas.extend(named(&line, ','));
    }
    for (remaining, reset) in PAIRS {
        for (remaining, reset) in values(headers, remaining).zip(values(headers, reset)) {
            // A date has a comma of its own.
            quotas.extend(quota(&remaining, &reset));
            let policies = remaining.split(',').zip(reset.split(','));
            quotas.extend(policies.filter_map(|(remaining, reset)| quota(remaining, reset)));
        }
    }
    quotas.into_iter().min_by_key(|quota| (quota.remaining, Reverse(quota.reset)))
}

fn time_left(reset: &str, headers: &HeaderMap, now: Time) -> Option<Duration> {
    let at = match seconds(reset) {
        Some(relative) if relative <= MAX_RELATIVE_RESET => return Some(relative),
        Some(millis) if millis > MAX_RELATIVE_RESET * 1000 => Time::UNIX_EPOCH + millis / 1000,
        Some(since_1970) => Time::UNIX_EPOCH + since_1970,
        None => date(reset)?,
    };
    Some(at.since(server_time(headers, now)))
}
