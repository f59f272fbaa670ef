//! The writes that have been asked for, and have not ended.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// When each began, the oldest first.
#[derive(Default)]
pub(crate) struct PendingWrites(Mutex<BTreeMap<u64, Instant>>);

/// Counts as pending until it is dropped.
pub(crate) struct PendingWrite<'a> {
    all: &'a PendingWrites,
    number: u64,
}

impl PendingWrites {
    pub(crate) fn add(&self) -> PendingWrite<'_> {
        let mut all = self.0.lock();
        let number = all.last_key_value().map_or(0, |(last, _)| last + 1);
        all.insert(number, Instant::now());
        PendingWrite { all: self, number }
    }

    pub(crate) fn longest_wait(&self) -> Duration {
        self.0.lock().values().next().map(Instant::elapsed).unwrap_or_default()
    }
}

impl Drop for PendingWrite<'_> {
    fn drop(&mut self) {
        self.all.0.lock().remove(&self.number);
    }
}
