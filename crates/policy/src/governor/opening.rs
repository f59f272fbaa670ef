//! Spreads out the first requests, so that a limiter refuses one of them and not a whole clump.

use std::time::Duration;

use crate::Time;

const FIRST_GAP: Duration = Duration::from_millis(25);
const WIDEST_GAP: Duration = Duration::from_millis(200);
/// Timers are too coarse for less.
const LAST_GAP: Duration = Duration::from_millis(2);
/// Each request raises the rate at which others may join by this many a second. The gaps then add
/// up to a second, and a site loses only the part of them in which it would have been answering.
const RATE_STEP: f64 = 2.5;

/// The gap that a request keeps to another that is in flight.
#[derive(Debug, Default)]
pub(super) struct Opening {
    gap: Duration,
}

impl Opening {
    /// Begins anew, with at least this gap.
    pub fn restart(&mut self, gap: Duration) {
        self.gap = gap.clamp(FIRST_GAP, WIDEST_GAP).max(self.gap);
    }

    /// When a request may join one that started at `last`.
    pub fn next(&self, last: Time) -> Time {
        last + self.gap
    }

    pub fn on_start(&mut self) {
        self.gap = if self.gap > LAST_GAP {
            Duration::from_secs_f64((self.gap.as_secs_f64().recip() + RATE_STEP).recip())
        } else {
            Duration::ZERO
        };
    }
}
