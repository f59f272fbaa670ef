//! Notices when checks wait on this process, and none of them gets any further.
//!
//! Waiting for a site is no such wait: for its answer, a socket, or the end of its pause.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// One for each process. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Momentum(Arc<Mutex<Waits>>);

#[derive(Default)]
struct Waits {
    count: usize,
    /// `None` while nothing waits.
    still_since: Option<Instant>,
}

/// Ends its wait when dropped.
pub(super) struct Waiting(Momentum);

impl Momentum {
    /// Work that is due begins to wait: for its turn, a core, memory or the database.
    pub(super) fn wait(&self) -> Waiting {
        let mut waits = self.0.lock();
        waits.count += 1;
        waits.still_since.get_or_insert_with(Instant::now);
        Waiting(self.clone())
    }

    /// A site was taken up, or a check or a part of one was stored.
    pub(super) fn moved(&self) {
        if let Some(since) = &mut self.0.lock().still_since {
            *since = Instant::now();
        }
    }

    pub(super) fn stalled_for(&self) -> Duration {
        self.0.lock().still_since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let mut waits = self.0.0.lock();
        waits.count -= 1;
        if waits.count == 0 {
            waits.still_since = None;
        }
    }
}
