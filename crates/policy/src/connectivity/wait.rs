use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{MINUTE, Time};

const SHORTEST: Duration = MINUTE;
const SPREAD_OVER: Duration = MINUTE.saturating_mul(4);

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
    /// `seed` tells feeds apart.
    pub fn end(self, seed: u64) -> Time {
        let hash = xxh3_64_with_seed(&self.put_off_at.unix_micros().to_le_bytes(), seed);
        self.put_off_at + SHORTEST + SPREAD_OVER.mul_f64(hash as f64 / u64::MAX as f64)
    }
}
