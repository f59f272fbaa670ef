//! The process's memory for documents, from when they are parsed until they are stored.

use std::sync::Arc;

use mannerly_formats::feed::FeedLimits;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::marker::Marker;

const KIB: usize = 1 << 10;
/// Small documents have this much to themselves, so that they never wait for a large one.
const FOR_SMALL: usize = 48 << 20;
const LARGEST_SMALL: usize = FOR_SMALL / 4;
const FOR_KEPT: usize = 128 << 20;

pub(super) struct ParseBudget {
    limits: FeedLimits,
    /// A permit is a KiB.
    small: Arc<Semaphore>,
    large: Arc<Semaphore>,
    /// For documents that are kept while others are parsed.
    kept: Arc<Semaphore>,
}

/// One document's part of the budget, given back when dropped.
pub(crate) struct Reservation {
    pub(super) limits: FeedLimits,
    pub(super) marker: Option<Arc<Marker>>,
    permits: Mutex<Option<OwnedSemaphorePermit>>,
}

impl ParseBudget {
    pub fn new(limits: FeedLimits) -> Self {
        let semaphore = |bytes| Arc::new(Semaphore::new(permits(bytes) as usize));
        let (small, large) = (semaphore(FOR_SMALL), semaphore(limits.memory));
        Self { limits, small, large, kept: semaphore(FOR_KEPT) }
    }

    /// What to reserve for a body: nearly always enough.
    pub fn estimate(&self, body_bytes: usize) -> usize {
        body_bytes.saturating_mul(16).saturating_add(256 * KIB).min(self.limits.memory)
    }

    /// What to reserve if `bytes` were too few. `None` if there are no more.
    pub fn more_than(&self, bytes: usize) -> Option<usize> {
        (bytes < self.limits.memory).then(|| bytes.saturating_mul(4).min(self.limits.memory))
    }

    /// Whoever has a reservation must give it back before waiting for another.
    pub async fn reserve(&self, bytes: usize) -> Reservation {
        let lane = if bytes <= LARGEST_SMALL { &self.small } else { &self.large };
        let permits = lane.clone().acquire_many_owned(permits(bytes)).await.ok();
        // A document that only just fits would leave its HTML no room to grow. It had better ask
        // for more, while there is more.
        let spare_memory = if bytes < self.limits.memory { bytes / 2 } else { 0 };
        let limits = FeedLimits { memory: bytes - spare_memory, spare_memory, ..self.limits };
        Reservation { limits, marker: None, permits: Mutex::new(permits) }
    }

    /// A reservation that may be held while waiting for another. `None` if there is no room now.
    pub fn reserve_to_keep(&self, bytes: usize) -> Option<Reservation> {
        let permits = self.kept.clone().try_acquire_many_owned(permits(bytes)).ok()?;
        Some(Reservation { limits: self.limits, marker: None, permits: Mutex::new(Some(permits)) })
    }
}

impl Reservation {
    /// Gives back what it has beyond `bytes`.
    pub(super) fn shrink_to(&self, bytes: usize) {
        if let Some(held) = &mut *self.permits.lock() {
            drop(held.split(held.num_permits().saturating_sub(permits(bytes) as usize)));
        }
    }

    /// The document has been parsed and sanitised, and can crash nothing any more.
    pub(super) fn remove_marker(&self) {
        if let Some(marker) = &self.marker {
            marker.remove();
        }
    }
}

fn permits(bytes: usize) -> u32 {
    u32::try_from(bytes.div_ceil(KIB)).unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn the_largest_document_holds_back_large_ones_only() {
        let budget = ParseBudget::new(FeedLimits::default());
        let reserve = |body_bytes| budget.reserve(budget.estimate(body_bytes)).now_or_never();
        let largest = reserve(64 << 20).unwrap();
        assert!(reserve(1 << 20).is_none() && reserve(500 * KIB).is_some());
        drop(largest);
        assert!(reserve(1 << 20).is_some());
    }
}
