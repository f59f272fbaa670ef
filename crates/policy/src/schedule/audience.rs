use std::time::Duration;

use super::{Plan, ScheduleRules};
use crate::Time;

/// A reader, as one of their feeds sees them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Follower {
    pub plan: Plan,
    /// A reader with no such time is active for good.
    pub last_seen: Option<Time>,
    pub boosts: bool,
}

impl Follower {
    pub fn is_active(&self, rules: &ScheduleRules, now: Time) -> bool {
        self.lapses(rules).is_none_or(|lapses| now < lapses)
    }

    fn lapses(&self, rules: &ScheduleRules) -> Option<Time> {
        self.last_seen.map(|seen| seen + rules.active_for)
    }
}

/// The followers of a feed, summed up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Audience {
    pub subscribers: u32,
    pub active: u32,
    /// The shortest `max_interval` among the plans of the active readers.
    pub max_interval: Option<Duration>,
    pub boosted: bool,
    /// When the next active reader lapses, and the followers must be counted again.
    pub stale_at: Option<Time>,
}

impl Audience {
    /// Counts in `count` followers who are alike.
    pub fn add(&mut self, follower: Follower, count: u32, rules: &ScheduleRules, now: Time) {
        self.subscribers = self.subscribers.saturating_add(count);
        if follower.is_active(rules, now) {
            self.active = self.active.saturating_add(count);
            self.max_interval = least(self.max_interval, follower.plan.max_interval);
            self.boosted |= follower.boosts && follower.plan.boost;
            self.stale_at = least(self.stale_at, follower.lapses(rules));
        }
    }

    pub fn is_stale(&self, now: Time) -> bool {
        self.stale_at.is_some_and(|stale_at| stale_at <= now)
    }
}

fn least<T: Ord>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.into_iter().chain(b).min()
}
