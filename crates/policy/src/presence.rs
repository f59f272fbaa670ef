//! Whether a publisher still has a feed.

use std::time::Duration;

use crate::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// No 404 or 410 has come since its last good check.
    Present,
    /// It answered 404, and no check was good since. That may be a slip.
    Missing { since: Time },
    /// It answered 410, or its 404 has lasted.
    Gone { since: Time },
}

impl Presence {
    /// After a failed check. A 404 has lasted if it comes again `patience` after the first.
    #[must_use]
    pub fn after_failure(self, status: Option<u16>, patience: Duration, now: Time) -> Self {
        let since = self.missing_since().unwrap_or(now);
        match status {
            _ if self.is_gone() => self,
            Some(410) => Self::Gone { since },
            Some(404) if now.since(since) >= patience => Self::Gone { since },
            Some(404) => Self::Missing { since },
            _ => self,
        }
    }

    pub fn missing_since(self) -> Option<Time> {
        match self {
            Self::Present => None,
            Self::Missing { since } | Self::Gone { since } => Some(since),
        }
    }

    pub fn is_gone(self) -> bool {
        matches!(self, Self::Gone { .. })
    }
}
