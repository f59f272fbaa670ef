use std::num::NonZeroU32;
use std::time::Duration;

use ipnet::IpNet;
use mannerly_policy::MINUTE;
use serde::Deserialize;

/// The `[validator]` section of the configuration.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ValidatorConfig {
    /// For each client.
    pub per_minute: NonZeroU32,
    /// How long a URL's report is given again without a new fetch.
    #[serde(with = "humantime_serde")]
    pub reuse_for: Duration,
    /// Reverse proxies, whose X-Forwarded-For names the client.
    pub proxies: Vec<IpNet>,
}

impl Default for ValidatorConfig {
    fn default() -> Self {
        let per_minute = const { NonZeroU32::new(15).unwrap() };
        Self { per_minute, reuse_for: MINUTE, proxies: Vec::new() }
    }
}
