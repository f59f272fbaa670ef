//! Taking turns with other processes. SQLite's write lock has no queue: a process that waits for
//! it tries again and again, and must happen on a moment when it is free.

use std::cell::Cell;
use std::thread;
use std::time::{Duration, Instant};

pub(super) const LOCK_RETRY: Duration = Duration::from_millis(2);
const LOCK_RETRIES: i32 = 10_000;
/// Every process that waits tries at least once in this time.
const GAP: Duration = LOCK_RETRY.saturating_mul(2);
const LONGEST_TURN: Duration = Duration::from_millis(100);

/// SQLite's busy handler.
pub(super) fn wait_for_lock(tries: i32) -> bool {
    thread::sleep(LOCK_RETRY);
    tries < LOCK_RETRIES
}

/// A run of writes with no gap between them.
pub(super) struct WriteTurn {
    began: Cell<Instant>,
    last_commit: Cell<Instant>,
}

impl WriteTurn {
    pub(super) fn new() -> Self {
        Self { began: Cell::new(Instant::now()), last_commit: Cell::new(Instant::now()) }
    }

    /// Leaves a gap before the next write, if there has been none for long.
    pub(super) fn let_others_in(&self) {
        let rest_of_gap = GAP.saturating_sub(self.last_commit.get().elapsed());
        if rest_of_gap.is_zero() || self.began.get().elapsed() > LONGEST_TURN {
            thread::sleep(rest_of_gap);
            self.began.set(Instant::now());
        }
    }

    pub(super) fn note_commit(&self) {
        self.last_commit.set(Instant::now());
    }
}
