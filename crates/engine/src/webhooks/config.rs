use std::num::NonZeroUsize;
use std::time::Duration;

use ipnet::IpNet;
use mannerly_policy::retry::Retries;
use mannerly_policy::{DAY, SECOND};
use serde::Deserialize;

/// The `[webhooks]` section of the configuration.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebhooksConfig {
    /// On top of `--allow-network`, for webhooks only.
    pub allow_network: Vec<IpNet>,
    /// Requests in flight to each receiver.
    pub connections: NonZeroUsize,
    #[serde(with = "humantime_serde")]
    pub retry_wait: Duration,
    #[serde(with = "humantime_serde")]
    pub retry_for: Duration,
}

impl Default for WebhooksConfig {
    fn default() -> Self {
        Self {
            allow_network: Vec::new(),
            connections: const { NonZeroUsize::new(8).unwrap() },
            retry_wait: 5 * SECOND,
            retry_for: 3 * DAY,
        }
    }
}

impl WebhooksConfig {
    pub(super) fn retries(&self) -> Retries {
        // With no first wait, no doubling would ever make one.
        Retries { first_wait: self.retry_wait.max(SECOND / 100), period: self.retry_for }
    }
}
