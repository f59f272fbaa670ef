use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{MINUTE, Time};

const LONGEST: Duration = MINUTE.saturating_mul(5);
/// As a share of the longest.
const SHORTEST: f64 = 0.2;

/// A check that was put off because our own network was down.
///
/// The wait is short, and is renewed without a request while the outage lasts. So nobody has to
/// wake the feeds at its end, and they come back spread over a few minutes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NetworkWait {
    pub outage_since: Time,
    pub put_off_at: Time,
}

impl NetworkWait {
    /// `seed` tells feeds apart. No feed waits longer than its own `interval`.
    pub fn end(self, seed: u64, interval: Duration) -> Time {
        let hash = xxh3_64_with_seed(&self.put_off_at.unix_micros().to_le_bytes(), seed);
        let share = SHORTEST + (1.0 - SHORTEST) * (hash as f64 / u64::MAX as f64);
        self.put_off_at + LONGEST.min(interval).mul_f64(share)
    }
}
