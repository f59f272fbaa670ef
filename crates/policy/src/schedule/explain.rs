use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ScheduleRules;
use crate::words::{count, duration};
use crate::{DAY, Note, Time};

/// How often a feed is checked, each rule that shaped the interval, and what did not or delays it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Schedule)]
pub struct Explanation {
    /// The wait in force, back-off included, before spreading; null when the feed is not checked.
    pub interval_seconds: Option<u64>,
    pub in_words: String,
    pub reasons: Vec<Note>,
    pub next_check: Option<Time>,
}

/// `every hour`, `every 2 hours`, `every 1 hour 20 minutes`.
pub(super) fn every(interval: Duration) -> String {
    let words = duration(interval);
    let single_unit = words.strip_prefix("1 ").filter(|unit| !unit.contains(' '));
    format!("every {}", single_unit.unwrap_or(&words))
}

/// `30 days`, where [`duration`] would count weeks.
fn days(span: Duration) -> String {
    match span.as_secs() / DAY.as_secs() {
        0 => duration(span),
        days => count(days, "day"),
    }
}

/// Something that shaped an interval, or failed to. Its name is the code of its note.
#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Factor {
    OptedOut,
    NoActiveReader,
    NotFetched,
    Undated(Duration),
    Posts(u32, Duration),
    Quiet,
    Dormant,
    FewReaders(u32),
    Plan(Duration),
    Boosted,
    #[strum(serialize = "websub")]
    Pushed,
    Failing {
        failures: u32,
        longest: Duration,
    },
    PlanNoEffect(Obstacle),
    BoostNoEffect(Obstacle),
    Paused {
        until: Time,
        whole_site: bool,
    },
    NetworkDown {
        since: Time,
    },
}

/// Why a feed is not checked as a plan or a boost says.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    Quiet,
    Pushed,
    AlreadyShorter,
    Failing,
    InactiveReader,
    PlanMayNotBoost,
}

impl Obstacle {
    fn in_words(self, rules: &ScheduleRules) -> String {
        match self {
            Self::Quiet => "the feed is quiet".into(),
            Self::Pushed => {
                "a WebSub hub pushes new posts sooner than checks would find them".into()
            }
            Self::AlreadyShorter => "the interval is already shorter".into(),
            Self::Failing => "failed checks lengthen the wait past it, until one is good".into(),
            Self::InactiveReader => {
                format!("that reader was not seen in the last {}", days(rules.active_for))
            }
            Self::PlanMayNotBoost => "that reader's plan may no longer boost".into(),
        }
    }
}

impl Factor {
    pub fn note(self, rules: &ScheduleRules) -> Note {
        let window = days(rules.post_window);
        let message = match self {
            Self::OptedOut => "Its domain is opted out: no request goes there.".into(),
            Self::NoActiveReader => format!(
                "No active reader, seen in the last {}, follows it: not checked.",
                days(rules.active_for)
            ),
            Self::NotFetched => {
                format!("It has not been read yet: {}.", every(rules.shortest_interval))
            }
            Self::Undated(interval) => format!(
                "No post has a date, so the day it was added counts as its one post: {}.",
                every(interval)
            ),
            Self::Posts(posts, interval) => format!(
                "{} in the last {window}: {}.",
                count(posts.into(), "post"),
                every(interval)
            ),
            Self::Quiet => format!(
                "It has been quiet for the last {window}: {}, until the next post.",
                every(rules.quiet_interval)
            ),
            Self::Dormant => format!(
                "It has been quiet for {} or more: {}, until the next post.",
                days(rules.dormant_after),
                every(rules.dormant_interval)
            ),
            Self::FewReaders(active) => format!(
                "{}, fewer than {}: twice the interval, and at least {}.",
                count(active.into(), "active reader"),
                rules.few_readers,
                duration(rules.few_readers_interval)
            ),
            Self::Plan(longest) => format!(
                "An active reader's plan limits the interval: at most {}.",
                duration(longest)
            ),
            Self::Boosted => {
                format!("An active reader boosted it: {}.", every(rules.boost_interval))
            }
            Self::Pushed => format!(
                "A WebSub hub pushes new posts, so checks are only a fallback: {} times the \
                 interval, from {} to {}.",
                rules.fallback_factor,
                duration(rules.shortest_fallback),
                duration(rules.longest_fallback)
            ),
            Self::Failing { failures, longest } => format!(
                "{} in a row: each doubles the wait, up to {}.",
                count(failures.into(), "failed check"),
                duration(longest)
            ),
            Self::PlanNoEffect(obstacle) => {
                format!("A reader's plan has no effect: {}.", obstacle.in_words(rules))
            }
            Self::BoostNoEffect(obstacle) => {
                format!("A reader's boost has no effect: {}.", obstacle.in_words(rules))
            }
            Self::Paused { until, whole_site } => {
                let paused = if whole_site { "site" } else { "host" };
                format!("Its {paused} is paused: no check starts before {until}.")
            }
            Self::NetworkDown { since } => format!(
                "Our own network went down at {since}: no failure counts, and it is checked \
                 within minutes once any site answers."
            ),
        };
        Note::new(self.into(), message)
    }
}
