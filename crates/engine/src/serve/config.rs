use std::num::NonZeroUsize;
use std::time::Duration;

use mannerly_fetch::Size;
use mannerly_policy::crawl::recurrence::Resuming;
use mannerly_policy::{HOUR, SECOND};
use serde::Deserialize;

/// The `[serve]` section of the configuration.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServeConfig {
    /// Open connections, on each address.
    pub connections: NonZeroUsize,
    pub max_body: Size,
    /// For a request's headers, for each stretch of its body, and between requests.
    #[serde(deserialize_with = "mannerly_policy::timeout")]
    pub client_timeout: Duration,
    /// How many crawls run at once.
    pub crawls: NonZeroUsize,
    /// When a scheduled crawl that gave up or found the site down is resumed, and how often at most.
    #[serde(with = "humantime_serde")]
    pub resume_after: Duration,
    pub resumes: u32,
}

impl Default for ServeConfig {
    fn default() -> Self {
        Self {
            connections: const { NonZeroUsize::new(2048).unwrap() },
            max_body: Size::mib(32),
            client_timeout: 10 * SECOND,
            crawls: const { NonZeroUsize::new(64).unwrap() },
            resume_after: HOUR,
            resumes: 3,
        }
    }
}

impl ServeConfig {
    pub(crate) fn resuming(&self) -> Resuming {
        Resuming { after: self.resume_after, at_most: self.resumes }
    }
}
