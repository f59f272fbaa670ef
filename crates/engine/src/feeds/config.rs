use std::num::NonZeroU32;
use std::time::Duration;

use mannerly_policy::governor::RunLimits;
use mannerly_policy::{DAY, SECOND};
use serde::Deserialize;

/// The `[feeds]` section: the governor's numbers for feed checks, and how long they wait.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FeedsConfig {
    pub connections: Option<NonZeroU32>,
    #[serde(with = "humantime_serde")]
    pub retry_wait: Option<Duration>,
    pub max_attempts: Option<NonZeroU32>,
    #[serde(with = "humantime_serde")]
    pub max_retry_after: Option<Duration>,
    /// The longest that one check waits, and that `poll` waits in all for one site.
    #[serde(with = "humantime_serde")]
    pub max_wait: Option<Duration>,
    /// How long a feed must have answered 404 before it counts as gone.
    #[serde(with = "humantime_serde")]
    pub gone_after: Option<Duration>,
    /// The least time from the start of one requested check of a feed to that of the next.
    #[serde(with = "humantime_serde")]
    pub refresh_gap: Option<Duration>,
}

impl FeedsConfig {
    pub fn gone_after(&self) -> Duration {
        self.gone_after.unwrap_or(3 * DAY)
    }

    pub fn refresh_gap(&self) -> Duration {
        self.refresh_gap.unwrap_or(SECOND)
    }

    pub fn limits(&self) -> RunLimits {
        let defaults = RunLimits::FEEDS;
        RunLimits {
            connections: self.connections.map_or(defaults.connections, NonZeroU32::get),
            first_wait: self.retry_wait.unwrap_or(defaults.first_wait),
            attempts: self.max_attempts.map_or(defaults.attempts, NonZeroU32::get),
            cap: self.max_retry_after.unwrap_or(defaults.cap),
            patience: self.max_wait.unwrap_or(defaults.patience),
            ..defaults
        }
    }
}

/// The `[retention]` section: how long things are kept after they were stored.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// For good, unless it is set.
    #[serde(with = "humantime_serde")]
    pub entries: Option<Duration>,
    #[serde(with = "humantime_serde")]
    pub checks: Duration,
    #[serde(with = "humantime_serde")]
    pub events: Duration,
    /// From when its last subscriber left.
    #[serde(with = "humantime_serde")]
    pub private_feeds: Duration,
    /// From when they ended. For good, unless it is set.
    #[serde(with = "humantime_serde")]
    pub crawls: Option<Duration>,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            entries: None,
            checks: 7 * DAY,
            events: 30 * DAY,
            private_feeds: 30 * DAY,
            crawls: None,
        }
    }
}
