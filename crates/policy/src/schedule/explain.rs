use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Rules;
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

/// Something that shaped an interval, or failed to.
#[derive(Debug, Clone, Copy, PartialEq)]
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
    Pushed,
    Failing { failures: u32, longest: Duration },
    PlanIneffective(Obstacle),
    BoostIneffective(Obstacle),
    Paused { until: Time, whole_site: bool },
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
    fn in_words(self, rules: &Rules) -> String {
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
    pub fn note(self, rules: &Rules) -> Note {
        let window = days(rules.post_window);
        let (code, cause, effect) = match self {
            Self::OptedOut => {
                ("opted_out", "Its domain is opted out".into(), "no request goes there".into())
            }
            Self::NoActiveReader => (
                "no_active_reader",
                format!(
                    "No active reader, seen in the last {}, follows it",
                    days(rules.active_for)
                ),
                "not checked".into(),
            ),
            Self::NotFetched => {
                ("not_fetched", "It has not been read yet".into(), every(rules.shortest_interval))
            }
            Self::Undated(interval) => (
                "undated",
                "No post has a date, so the day it was added counts as its one post".into(),
                every(interval),
            ),
            Self::Posts(posts, interval) => (
                "posts",
                format!("{} in the last {window}", count(posts.into(), "post")),
                every(interval),
            ),
            Self::Quiet => (
                "quiet",
                format!("It has been quiet for the last {window}"),
                format!("{}, until the next post", every(rules.quiet_interval)),
            ),
            Self::Dormant => (
                "dormant",
                format!("It has been quiet for {} or more", days(rules.dormant_after)),
                format!("{}, until the next post", every(rules.dormant_interval)),
            ),
            Self::FewReaders(active) => (
                "few_readers",
                format!(
                    "{}, fewer than {}",
                    count(active.into(), "active reader"),
                    rules.few_readers
                ),
                format!(
                    "twice the interval, and at least {}",
                    duration(rules.few_readers_interval)
                ),
            ),
            Self::Plan(longest) => (
                "plan",
                "An active reader's plan limits the interval".into(),
                format!("at most {}", duration(longest)),
            ),
            Self::Boosted => {
                ("boosted", "An active reader boosted it".into(), every(rules.boost_interval))
            }
            Self::Pushed => (
                "websub",
                "A WebSub hub pushes new posts, so checks are only a fallback".into(),
                format!(
                    "{} times the interval, from {} to {}",
                    rules.fallback_factor,
                    duration(rules.shortest_fallback),
                    duration(rules.longest_fallback)
                ),
            ),
            Self::Failing { failures, longest } => (
                "failing",
                format!("{} in a row", count(failures.into(), "failed check")),
                format!("each doubles the wait, up to {}", duration(longest)),
            ),
            Self::PlanIneffective(obstacle) => {
                ("plan_no_effect", "A reader's plan has no effect".into(), obstacle.in_words(rules))
            }
            Self::BoostIneffective(obstacle) => (
                "boost_no_effect",
                "A reader's boost has no effect".into(),
                obstacle.in_words(rules),
            ),
            Self::Paused { until, whole_site } => (
                "paused",
                format!("Its {} is paused", if whole_site { "site" } else { "host" }),
                format!("no check starts before {until}"),
            ),
        };
        Note::new(code, format!("{cause}: {effect}."))
    }
}
