use std::time::Duration;

use serde::Deserialize;

use crate::time::doubled;
use crate::{DAY, MINUTE, SECOND};

/// The `[websub]` section of the configuration.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebSubRules {
    /// The lease that we ask for. A longer one is renewed as early as this one would be.
    #[serde(with = "humantime_serde")]
    pub lease: Duration,
    /// The first wait after a failed request. It doubles up to `max_retry_wait`.
    #[serde(with = "humantime_serde")]
    pub retry_wait: Duration,
    #[serde(with = "humantime_serde")]
    pub max_retry_wait: Duration,
    /// How long a hub that accepted a request has to verify it.
    #[serde(with = "humantime_serde")]
    pub verify_wait: Duration,
    /// When a hub that denied the subscription is asked again.
    #[serde(with = "humantime_serde")]
    pub denied_wait: Duration,
    /// The age of a post at which the hub should have pushed it.
    #[serde(with = "humantime_serde")]
    pub missed_after: Duration,
    /// The least time from one check to another that a push causes.
    #[serde(with = "humantime_serde")]
    pub check_gap: Duration,
    pub unsubscribe_attempts: u32,
}

impl Default for WebSubRules {
    fn default() -> Self {
        Self {
            lease: 10 * DAY,
            retry_wait: 30 * SECOND,
            max_retry_wait: DAY,
            verify_wait: 5 * MINUTE,
            denied_wait: 7 * DAY,
            missed_after: 15 * MINUTE,
            check_gap: 2 * SECOND,
            unsubscribe_attempts: 5,
        }
    }
}

impl WebSubRules {
    /// The wait after so many requests in a row that led nowhere.
    pub(super) fn back_off(&self, attempts: u32) -> Duration {
        doubled(self.retry_wait, attempts.saturating_sub(1)).min(self.max_retry_wait)
    }

    /// The last quarter of a lease is left for a renewal that takes several tries.
    pub(super) fn renew_after(&self, lease: Duration) -> Duration {
        lease.min(self.lease) / 4 * 3
    }
}
