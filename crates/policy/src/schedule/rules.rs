use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{DAY, HOUR, MINUTE};

/// The numbers of the schedule: the `[schedule]` section of the configuration.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScheduleRules {
    /// A reader is active for this long after being seen.
    #[serde(with = "humantime_serde")]
    pub active_for: Duration,
    /// How far back posts are counted.
    #[serde(with = "humantime_serde")]
    pub post_window: Duration,
    /// The tier with the most posts that a feed reaches gives its interval. Past the highest, the
    /// interval shrinks in proportion to the posts.
    pub tiers: Vec<Tier>,
    /// Where that shrinking stops, and the interval of a feed that was never read.
    #[serde(with = "humantime_serde")]
    pub shortest_interval: Duration,
    /// For a feed that reaches no tier.
    #[serde(with = "humantime_serde")]
    pub quiet_interval: Duration,
    /// The age of the last post at which a quiet feed becomes dormant.
    #[serde(with = "humantime_serde")]
    pub dormant_after: Duration,
    #[serde(with = "humantime_serde")]
    pub dormant_interval: Duration,
    /// With fewer active readers the interval doubles, to at least `few_readers_interval`.
    pub few_readers: u32,
    #[serde(with = "humantime_serde")]
    pub few_readers_interval: Duration,
    #[serde(with = "humantime_serde")]
    pub boost_interval: Duration,
    /// How much longer the interval is while a hub pushes, within the next two bounds.
    pub fallback_factor: u32,
    #[serde(with = "humantime_serde")]
    pub shortest_fallback: Duration,
    #[serde(with = "humantime_serde")]
    pub longest_fallback: Duration,
    /// Where the doubling after failures stops, unless the feed is dormant.
    #[serde(with = "humantime_serde")]
    pub max_backoff: Duration,
    /// How far a check may move from its interval, either way; more than 50 counts as 50.
    pub spread_percent: u8,
}

/// The interval of feeds with at least so many recent posts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tier {
    pub posts: u32,
    #[serde(with = "humantime_serde")]
    pub interval: Duration,
}

impl Default for ScheduleRules {
    fn default() -> Self {
        let tier = |(posts, hours): (u32, u32)| Tier { posts, interval: hours * HOUR };
        Self {
            active_for: 30 * DAY,
            post_window: 30 * DAY,
            tiers: [(30, 2), (10, 2), (5, 3), (1, 4)].map(tier).into(),
            shortest_interval: 30 * MINUTE,
            quiet_interval: DAY,
            dormant_after: 365 * DAY,
            dormant_interval: 7 * DAY,
            few_readers: 3,
            few_readers_interval: HOUR,
            boost_interval: 10 * MINUTE,
            fallback_factor: 6,
            shortest_fallback: 3 * HOUR,
            longest_fallback: 18 * HOUR,
            max_backoff: DAY,
            spread_percent: 5,
        }
    }
}

impl ScheduleRules {
    /// The interval that so many recent posts give; `None` for a quiet feed.
    pub fn interval_for(&self, posts: u32) -> Option<Duration> {
        let reached = self.tiers.iter().filter(|tier| tier.posts <= posts);
        let tier = reached.max_by_key(|tier| tier.posts)?;
        if self.tiers.iter().any(|higher| higher.posts > tier.posts) {
            return Some(tier.interval);
        }
        let shrunk = tier.interval.saturating_mul(tier.posts.max(1)) / posts.max(1);
        Some(Duration::from_secs(shrunk.as_secs()).max(self.shortest_interval.min(tier.interval)))
    }

    /// Refuses an interval of zero, which would have feeds checked without a break.
    pub fn deserialize_checked<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let rules = Self::deserialize(from)?;
        let tiers = rules.tiers.iter().map(|tier| ("tiers", tier.interval));
        let others = [
            ("shortest_interval", rules.shortest_interval),
            ("quiet_interval", rules.quiet_interval),
            ("dormant_interval", rules.dormant_interval),
            ("boost_interval", rules.boost_interval),
            ("shortest_fallback", rules.shortest_fallback),
        ];
        if let Some((key, _)) = tiers.chain(others).find(|(_, interval)| interval.is_zero()) {
            return Err(de::Error::custom(format!("an interval of zero in `{key}`")));
        }
        Ok(rules)
    }

    pub(super) fn spread(&self) -> f64 {
        f64::from(self.spread_percent.min(50)) / 100.0
    }
}
