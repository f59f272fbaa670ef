//! Keeps within a quota that the server announces.

use std::cmp::Reverse;
use std::time::Duration;

use super::{Quota, SitePermit};
use crate::{SECOND, Time};

#[derive(Debug, Default)]
pub(super) struct QuotaTracker {
    reading: Option<QuotaReading>,
    /// Added to each reset, once the server has shown that it rounds them down.
    margin: Duration,
}

#[derive(Debug, Clone, Copy)]
struct QuotaReading {
    remaining: u64,
    received: Time,
    reset: Time,
    /// Counted among all of the site's requests, the last one that this quota can cover.
    last_covered: u64,
}

impl QuotaTracker {
    /// `started` is how many requests the site has been sent so far.
    pub fn on_response(
        &mut self,
        quota: Option<Quota>,
        permit: &SitePermit,
        started: u64,
        now: Time,
    ) {
        let Some(Quota { remaining, reset }) = quota else {
            self.reading = self.reading.filter(|known| permit.start.at < known.reset);
            return;
        };
        let last_covered = started.saturating_add(remaining);
        let mut new = QuotaReading { remaining, received: now, reset: now + reset, last_covered };
        if let Some(known) = self.reading {
            // Responses overtake each other. Of two that overlapped, the lower count is the later.
            // With equal counts either may be, and the later reset is the safe one.
            if permit.start.at < known.received
                && (remaining, Reverse(new.reset)) >= (known.remaining, Reverse(known.reset))
            {
                return;
            }
            // Resets are rounded up, so while nothing is refilled the earliest is the best.
            let first_covered = (permit.start.number - u64::from(permit.start.concurrency))
                .saturating_add(remaining);
            if first_covered < known.last_covered
                && remaining < known.remaining
                && now < known.reset
                && new.reset < known.reset + SECOND
            {
                new.reset = new.reset.min(known.reset);
                new.last_covered = last_covered.min(known.last_covered);
            }
        }
        self.reading = Some(new);
    }

    /// Forgets the quota, which did not prevent a refusal.
    pub fn on_refusal(&mut self) {
        if self.reading.take().is_some_and(|known| known.remaining == 0) {
            self.margin = SECOND;
        }
    }

    /// When the quota is renewed, if the response that came just now said that none is left.
    pub fn spent_until(&self, now: Time) -> Option<Time> {
        let known = self.reading.filter(|known| known.remaining == 0 && known.received == now)?;
        Some(known.reset + self.margin)
    }

    /// How many requests may be in flight. After a reset one goes ahead to read the new quota.
    pub fn connections(&self) -> u64 {
        self.reading.map_or(u64::MAX, |known| known.remaining.max(1))
    }
}
