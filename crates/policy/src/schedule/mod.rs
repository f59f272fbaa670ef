//! How often a feed is checked, and why.
//!
//! The passing of time alone never brings a check forward: readers lapse and posts age, which only
//! lengthens an interval, and the end of a hub's lease is allowed for in [`Schedule::next_check`].
//! So nothing needs to look at a feed before it is due.

mod audience;
mod explain;
mod plans;
mod posts;
mod rules;
#[cfg(test)]
mod tests;

use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use audience::{Audience, Follower};
pub use explain::Explanation;
use explain::{Factor, Obstacle, every};
pub use plans::{Plan, Plans};
pub use posts::{Posts, post_time};
pub use rules::{ScheduleRules, Tier};

use crate::Time;
use crate::connectivity::NetworkWait;
use crate::governor::{Memory, RunLimits};
use crate::time::doubled;

/// All that a feed's schedule depends on. What the publisher asks for (`ttl`, `skipHours`,
/// Cache-Control, robots.txt) is left out on purpose.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ScheduleFacts {
    pub audience: Audience,
    pub posts: Posts,
    pub added: Time,
    /// Whether the feed was ever read.
    pub fetched: bool,
    pub last_check: Option<Time>,
    /// Failed checks in a row.
    pub failures: u32,
    /// The end of the lease of a WebSub subscription that works.
    pub pushed_until: Option<Time>,
    pub opted_out: bool,
    pub network_wait: Option<NetworkWait>,
}

impl ScheduleFacts {
    /// A feed that nobody follows yet.
    pub fn new(added: Time) -> Self {
        Self {
            audience: Audience::default(),
            posts: Posts::default(),
            added,
            fetched: false,
            last_check: None,
            failures: 0,
            pushed_until: None,
            opted_out: false,
            network_wait: None,
        }
    }
}

/// When a feed is checked.
#[derive(Debug, Clone, PartialEq)]
pub struct Schedule {
    /// The wait in force, back-off included, before spreading. `None` if the feed is not checked.
    pub interval: Option<Duration>,
    pub next_check: Option<Time>,
    factors: Vec<Factor>,
}

impl Schedule {
    /// `seed` tells feeds apart, so that those checked together drift apart.
    pub fn of(facts: &ScheduleFacts, seed: u64, rules: &ScheduleRules, now: Time) -> Self {
        if facts.opted_out {
            return Self::never(Factor::OptedOut);
        }
        if facts.audience.active == 0 {
            return Self::never(Factor::NoActiveReader);
        }
        let lease_end = facts.pushed_until.filter(|&end| end > now);
        let mut wait = Interval::of(facts, lease_end.is_some(), rules, now);
        let next_check = facts.last_check.map_or(facts.added, |last| {
            let share = spread(seed, last) * rules.spread();
            let next = last + wait.spread_by(share);
            match lease_end {
                Some(end) if end < next => {
                    end.max(last + Interval::of(facts, false, rules, now).spread_by(share))
                }
                _ => next,
            }
        });
        let next_check = facts.network_wait.map_or(next_check, |for_network| {
            wait.factors.push(Factor::NetworkDown { since: for_network.outage_since });
            for_network.end(seed, wait.length)
        });
        Self { interval: Some(wait.length), next_check: Some(next_check), factors: wait.factors }
    }

    /// Puts the next check off while the feed's host may not be asked, and says so. The stored due
    /// time stays as it is: it decides which feeds go first afterwards.
    pub fn note_pause(&mut self, site: &Memory, host: &str, limits: &RunLimits, now: Time) {
        let Some(next_check) = self.next_check else { return };
        let Some(until) = site.closed_until(Some(host), limits, now) else { return };
        self.next_check = Some(next_check.max(until));
        let whole_site = site.closed_until(None, limits, now) == Some(until);
        self.factors.push(Factor::Paused { until, whole_site });
    }

    /// Names the boosts and plans that `audience` leaves out, because of who has them.
    pub fn note_uncounted(
        &mut self,
        followers: &[Follower],
        audience: &Audience,
        rules: &ScheduleRules,
        now: Time,
    ) {
        for follower in followers {
            let is_active = follower.is_active(rules, now);
            if follower.boosts && !audience.boosted {
                if !follower.plan.boost {
                    self.add_once(Factor::BoostNoEffect(Obstacle::PlanMayNotBoost));
                } else if !is_active {
                    self.add_once(Factor::BoostNoEffect(Obstacle::InactiveReader));
                }
            }
            if !is_active
                && let Some(longest) = follower.plan.max_interval
                && audience.max_interval.is_none_or(|counted| longest < counted)
            {
                self.add_once(Factor::PlanNoEffect(Obstacle::InactiveReader));
            }
        }
    }

    pub fn explain(&self, rules: &ScheduleRules) -> Explanation {
        Explanation {
            interval_seconds: self.interval.map(|interval| interval.as_secs()),
            in_words: self.interval.map_or_else(|| "not checked".to_owned(), every),
            reasons: self.factors.iter().map(|factor| factor.note(rules)).collect(),
            next_check: self.next_check,
        }
    }

    fn add_once(&mut self, factor: Factor) {
        if !self.factors.contains(&factor) {
            self.factors.push(factor);
        }
    }

    fn never(factor: Factor) -> Self {
        Self { interval: None, next_check: None, factors: vec![factor] }
    }
}

/// A number from -1 to 1 that is the same each time it is worked out for one check.
fn spread(seed: u64, last_check: Time) -> f64 {
    let hash = xxh3_64_with_seed(&last_check.unix_micros().to_le_bytes(), seed);
    hash as f64 / u64::MAX as f64 * 2.0 - 1.0
}

/// The wait between two checks, and the rules that shaped it.
struct Interval {
    length: Duration,
    /// Promised bounds, which spreading does not cross.
    at_least: Option<Duration>,
    at_most: Option<Duration>,
    factors: Vec<Factor>,
}

impl Interval {
    fn of(facts: &ScheduleFacts, pushed: bool, rules: &ScheduleRules, now: Time) -> Self {
        // A feed without a dated post takes the day it was added as its one post.
        let dormant = now.since(facts.posts.last.unwrap_or(facts.added)) >= rules.dormant_after;
        let mut wait = match Self::by_posts(facts, rules, now) {
            Some(mut wait) => {
                wait.lengthen_for_few_readers(facts, rules);
                if pushed {
                    wait.lengthen_for_websub(facts, rules);
                } else {
                    wait.shorten_for_plans(facts, rules);
                }
                wait
            }
            None => Self::for_quiet_feed(facts, dormant, rules),
        };
        if facts.failures > 0 {
            let longest = if dormant { rules.dormant_interval } else { rules.max_backoff };
            wait.length = wait.length.max(doubled(wait.length, facts.failures).min(longest));
            wait.factors.push(Factor::Failing { failures: facts.failures, longest });
            wait.note_backed_off(rules);
        }
        wait
    }

    fn new(length: Duration, factor: Factor) -> Self {
        Self { length, at_least: None, at_most: None, factors: vec![factor] }
    }

    /// `None` for a quiet feed.
    fn by_posts(facts: &ScheduleFacts, rules: &ScheduleRules, now: Time) -> Option<Self> {
        if !facts.fetched {
            return Some(Self::new(rules.shortest_interval, Factor::NotFetched));
        }
        if facts.posts.last.is_none() {
            let posts = u32::from(now < facts.added + rules.post_window);
            return rules.interval_for(posts).map(|wait| Self::new(wait, Factor::Undated(wait)));
        }
        let posts = facts.posts.recent;
        rules.interval_for(posts).map(|wait| Self::new(wait, Factor::Posts(posts, wait)))
    }

    fn for_quiet_feed(facts: &ScheduleFacts, dormant: bool, rules: &ScheduleRules) -> Self {
        let mut wait = if dormant {
            Self::new(rules.dormant_interval, Factor::Dormant)
        } else {
            Self::new(rules.quiet_interval, Factor::Quiet)
        };
        wait.note_plans_ignored(facts, Obstacle::Quiet);
        wait
    }

    fn lengthen_for_few_readers(&mut self, facts: &ScheduleFacts, rules: &ScheduleRules) {
        if facts.audience.active < rules.few_readers {
            self.length = self.length.saturating_mul(2).max(rules.few_readers_interval);
            self.at_least = Some(rules.few_readers_interval);
            self.factors.push(Factor::FewReaders(facts.audience.active));
        }
    }

    fn shorten_for_plans(&mut self, facts: &ScheduleFacts, rules: &ScheduleRules) {
        if let Some(longest) = facts.audience.max_interval {
            self.at_most = Some(longest);
            if longest <= self.length {
                self.length = longest;
                self.factors.push(Factor::Plan(longest));
            } else {
                self.factors.push(Factor::PlanNoEffect(Obstacle::AlreadyShorter));
            }
        }
        if facts.audience.boosted {
            if rules.boost_interval <= self.length {
                self.length = rules.boost_interval;
                self.factors.push(Factor::Boosted);
            } else {
                self.factors.push(Factor::BoostNoEffect(Obstacle::AlreadyShorter));
            }
        }
    }

    fn note_plans_ignored(&mut self, facts: &ScheduleFacts, obstacle: Obstacle) {
        if facts.audience.max_interval.is_some() {
            self.factors.push(Factor::PlanNoEffect(obstacle));
        }
        if facts.audience.boosted {
            self.factors.push(Factor::BoostNoEffect(obstacle));
        }
    }

    /// Names the promises that the back-off has taken the wait past.
    fn note_backed_off(&mut self, rules: &ScheduleRules) {
        let boosted = self.factors.contains(&Factor::Boosted)
            || self.factors.contains(&Factor::BoostNoEffect(Obstacle::AlreadyShorter));
        if self.at_most.is_some_and(|longest| longest < self.length) {
            self.factors.retain(|&factor| factor != Factor::PlanNoEffect(Obstacle::AlreadyShorter));
            self.factors.push(Factor::PlanNoEffect(Obstacle::Failing));
        }
        if boosted && rules.boost_interval < self.length {
            self.factors
                .retain(|&factor| factor != Factor::BoostNoEffect(Obstacle::AlreadyShorter));
            self.factors.push(Factor::BoostNoEffect(Obstacle::Failing));
        }
    }

    fn lengthen_for_websub(&mut self, facts: &ScheduleFacts, rules: &ScheduleRules) {
        let stretched = self.length.saturating_mul(rules.fallback_factor);
        self.length = stretched.min(rules.longest_fallback).max(rules.shortest_fallback);
        self.factors.push(Factor::Pushed);
        self.note_plans_ignored(facts, Obstacle::Pushed);
    }

    /// A bound that a later rule overrode no longer holds.
    fn spread_by(&self, share: f64) -> Duration {
        let at_least = self.at_least.filter(|&bound| bound <= self.length);
        let at_most = self.at_most.filter(|&bound| bound >= self.length);
        Duration::try_from_secs_f64(self.length.as_secs_f64() * (1.0 + share))
            .unwrap_or(self.length)
            .clamp(at_least.unwrap_or(Duration::ZERO), at_most.unwrap_or(Duration::MAX))
    }
}
