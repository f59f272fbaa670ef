use std::num::NonZeroU32;
use std::time::Duration;

use mannerly_policy::crawl::Bounds;
use serde::Deserialize;

/// The `[crawl]` section of the configuration. A crawl's own options win over it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CrawlConfig {
    pub connections: Option<NonZeroU32>,
    #[serde(with = "humantime_serde")]
    pub retry_wait: Option<Duration>,
    pub max_attempts: Option<NonZeroU32>,
    #[serde(with = "humantime_serde")]
    pub max_retry_after: Option<Duration>,
    pub limits: Bounds,
}
