//! Which routes a feed check takes, and in what order.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{DAY, Time};

/// The name of the route that needs no configuration.
pub const DIRECT: &str = "direct";
/// However well another route works, the direct one goes first this often.
const DIRECT_FIRST_EVERY: Duration = DAY;

/// What a feed remembers of its routes: nothing while the direct one serves.
pub type Preference = Option<PreferredRoute>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PreferredRoute {
    pub route: String,
    pub direct_tried: Time,
}

/// How the try of one route ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RouteOutcome {
    /// `challenge`: a bot check answered in the feed's place.
    Response { status: u16, challenge: bool },
    /// No whole response came.
    NetworkError,
    /// A refusal, an opt-out or a limit of ours, which no route changes.
    Other,
}

impl RouteOutcome {
    /// A publisher's "no" is final. Only what looks like an accident or a blanket block is not.
    pub fn calls_for_another_route(self) -> bool {
        match self {
            Self::Response { status: 401 | 404 | 410 | 429 | 451, .. } | Self::Other => false,
            Self::Response { status: 403 | 500..=599, .. } | Self::NetworkError => true,
            Self::Response { challenge, .. } => challenge,
        }
    }
}

/// The route that a check starts with, if it is still configured.
pub fn first(preference: &Preference, now: Time) -> &str {
    let kept = preference.as_ref().filter(|kept| now.since(kept.direct_tried) < DIRECT_FIRST_EVERY);
    kept.map_or(DIRECT, |kept| &kept.route)
}

/// Each route once, the direct one too, in the order in which they are tried.
pub fn order<'a>(
    configured: impl IntoIterator<Item = &'a str>,
    preference: &Preference,
    now: Time,
) -> Vec<&'a str> {
    let preferred = |name: &str| preference.as_ref().is_some_and(|kept| kept.route == name);
    let first = first(preference, now);
    let mut routes: Vec<_> = [DIRECT].into_iter().chain(configured).collect();
    routes.sort_by_key(|&name| (name != first, !preferred(name)));
    routes
}

/// What to remember after a check. `served` is the route whose response was used, if any was.
pub fn remember(
    before: Preference,
    failed: &[&str],
    served: Option<&str>,
    now: Time,
) -> Preference {
    let direct_tried = match &before {
        Some(kept) if !failed.contains(&DIRECT) => kept.direct_tried,
        _ => now,
    };
    let route = served.map(str::to_owned).or(before.map(|kept| kept.route))?;
    (route != DIRECT).then_some(PreferredRoute { route, direct_tried })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{HOUR, SECOND};

    const START: Time = Time::UNIX_EPOCH;

    fn prefers(route: &str, direct_tried: Time) -> Preference {
        Some(PreferredRoute { route: route.to_owned(), direct_tried })
    }

    #[test]
    fn a_publishers_no_is_final_even_from_a_bot_check() {
        let retried = |challenge| -> Vec<u16> {
            let statuses = [200, 202, 304, 400, 401, 403, 404, 410, 429, 451, 500, 503];
            let calls = |&status: &u16| {
                RouteOutcome::Response { status, challenge }.calls_for_another_route()
            };
            statuses.into_iter().filter(calls).collect()
        };
        assert_eq!(retried(false), [403, 500, 503]);
        assert_eq!(retried(true), [200, 202, 304, 400, 403, 500, 503]);
    }

    #[test]
    fn the_route_that_worked_goes_first_but_once_a_day_the_direct_one_does() {
        let at = |preference, now| order(["a", "b"], &preference, now);
        assert_eq!(at(None, START), [DIRECT, "a", "b"]);
        assert_eq!(at(prefers("b", START), START + DAY - SECOND), ["b", DIRECT, "a"]);
        assert_eq!(at(prefers("b", START), START + DAY), [DIRECT, "b", "a"]);
        assert_eq!(at(prefers("no longer there", START), START), [DIRECT, "a", "b"]);
    }

    #[test]
    fn the_day_counts_from_the_last_direct_try() {
        let (before, now) = (|| prefers("b", START), START + HOUR);
        assert_eq!(remember(None, &[DIRECT], Some("a"), now), prefers("a", now));
        assert_eq!(remember(before(), &[], Some("b"), now), before());
        assert_eq!(remember(before(), &["b", DIRECT, "a"], None, now), prefers("b", now));
        assert_eq!(remember(before(), &["b"], Some(DIRECT), now), None);
        assert_eq!(remember(None, &[DIRECT, "a"], None, now), None);
    }
}
