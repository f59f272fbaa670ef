use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Limits, Reason};
use crate::Time;

/// Bounds the memory of a site with countless hosts that each ask for a year.
const MOST_KEPT: usize = 512;

/// A pause at its full length. Each run keeps it up to its own cap.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Pause {
    #[serde(with = "super::memory::exact_time")]
    pub since: Time,
    #[serde(with = "super::memory::exact_time")]
    pub until: Time,
    pub host: Arc<str>,
    /// Whether the server chose the length.
    pub asked: bool,
    #[serde(default)]
    pub cause: Cause,
    /// The cap of the work that drew it.
    #[serde(default = "longest_default_cap")]
    pub cap: Duration,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cause {
    #[default]
    Refusal,
    Quota,
    Failures,
}

fn longest_default_cap() -> Duration {
    Limits::FEEDS.cap
}

impl Pause {
    fn end(&self, cap: Duration) -> Time {
        self.until.min(self.since + cap)
    }

    fn reason(&self) -> Reason {
        match self.cause {
            Cause::Refusal => Reason::Refused,
            Cause::Quota => Reason::Quota,
            Cause::Failures => Reason::Failures,
        }
    }

    fn covers(&self, other: &Self) -> bool {
        (self.since >= other.since && self.until >= other.until)
            && (self.host == other.host && self.asked >= other.asked)
            && self.end(self.cap) >= other.end(other.cap)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct PauseList(Vec<Pause>);

impl PauseList {
    pub fn add(&mut self, pause: Pause, now: Time) {
        if pause.until <= now || self.0.iter().any(|kept| kept.covers(&pause)) {
            return;
        }
        self.0.retain(|kept| kept.until > now && !pause.covers(kept));
        self.0.insert(self.0.partition_point(|kept| kept.since <= pause.since), pause);
        if self.0.len() > MOST_KEPT {
            self.0.remove(0);
        }
    }

    pub fn merge(&mut self, other: &Self, now: Time) {
        other.0.iter().for_each(|pause| self.add(pause.clone(), now));
    }

    pub fn rewind(&mut self, horizon: Time, now: Time) {
        for pause in self.0.iter_mut().filter(|pause| pause.since > horizon) {
            (pause.since, pause.until) = (now, now + pause.until.since(pause.since));
        }
    }

    /// When a run may next ask any host of the site, and why not sooner.
    pub fn site_end(&self, limits: &Limits) -> (Time, Reason) {
        let cap = limits.cap.min(limits.site_wide_pause);
        let longest = self.0.iter().max_by_key(|pause| pause.end(cap));
        longest.map_or((Time::MIN, Reason::Refused), |pause| (pause.end(cap), pause.reason()))
    }

    /// When a run may next ask this host, and why not sooner.
    pub fn end(&self, host: &str, limits: &Limits) -> (Time, Reason) {
        let (site_end, reason) = self.site_end(limits);
        let own = self.0.iter().filter(|pause| *pause.host == *host);
        match own.map(|pause| pause.end(limits.cap)).max() {
            Some(end) if end > site_end => (end, Reason::HostRefused),
            _ => (site_end, reason),
        }
    }

    /// When the last pause ends for the work that drew it.
    pub fn last_capped_end(&self) -> Option<Time> {
        self.0.iter().map(|pause| pause.end(pause.cap)).max()
    }

    pub fn last_end(&self) -> Option<Time> {
        self.0.iter().map(|pause| pause.until).max()
    }

    /// The latest time that the server itself named.
    pub fn asked_until(&self) -> Option<Time> {
        self.0.iter().filter(|pause| pause.asked).map(|pause| pause.until).max()
    }
}
