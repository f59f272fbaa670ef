use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::time::doubled;
use crate::{DAY, MINUTE, Rate, SECOND};

/// The kind of work that a run does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Crawl,
    /// Feed checks, which rest after a site has made them give up.
    Feeds,
    /// The pages of entries, for their full text. They give way to feed checks.
    Articles,
    /// Work for strangers, which goes last in a site's line.
    Validator,
}

/// What an operator chose for one site, or for one crawl.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct SiteSettings {
    pub connections: Option<u32>,
    pub max_rate: Option<Rate>,
}

/// The numbers by which one run is governed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RunLimits {
    pub work: Work,
    /// Used unless `own` or the site's settings name a number.
    pub connections: u32,
    pub first_wait: Duration,
    /// How many refusals end a URL.
    pub attempts: u32,
    /// How many failures in a row end the wait for a site that is down.
    pub failures_to_stop: u32,
    /// Whether its first requests keep a short gap to each other.
    pub opens_gently: bool,
    /// The longest wait, whatever the server asks.
    pub cap: Duration,
    /// The run's own choices, which win over the site's and bind no other run.
    pub own: SiteSettings,
    /// The least time between the run's requests, as robots.txt may ask.
    pub delay: Duration,
    /// A URL that would have to wait longer than this is left for a later run.
    pub patience: Duration,
    /// The part of a pause beyond this holds only for the host that refused.
    pub site_wide_pause: Duration,
}

impl Default for RunLimits {
    fn default() -> Self {
        Self::CRAWL
    }
}

impl RunLimits {
    pub const CRAWL: Self = Self {
        work: Work::Crawl,
        connections: 8,
        first_wait: SECOND,
        attempts: 7,
        failures_to_stop: 30,
        opens_gently: true,
        cap: MINUTE.saturating_mul(5),
        own: SiteSettings { connections: None, max_rate: None },
        delay: Duration::ZERO,
        patience: Duration::MAX,
        site_wide_pause: Duration::MAX,
    };

    pub const FEEDS: Self = Self {
        work: Work::Feeds,
        connections: 4,
        first_wait: SECOND.saturating_mul(30),
        attempts: 3,
        cap: DAY,
        patience: MINUTE.saturating_mul(5),
        site_wide_pause: MINUTE.saturating_mul(5),
        ..Self::CRAWL
    };

    /// The wait after so many refusals: the first wait, doubled for each further one.
    pub(super) fn backoff(&self, refusals: u32) -> Duration {
        // No wait follows a URL's last attempt, so the one before it is the longest.
        let doublings = refusals.min(self.attempts.saturating_sub(1)).saturating_sub(1);
        doubled(self.first_wait, doublings).min(self.cap)
    }

    /// The wait after a suspect result. Feeds are often just broken, so theirs is short.
    pub fn second_try_wait(&self) -> Duration {
        let wait = self.backoff(1);
        if self.work == Work::Crawl { wait } else { wait.min(SECOND) }
    }
}
