//! Spaces out the small writes that take the position lock, which all nodes share.
//!
//! Each holds it for a round trip and a commit, however little it brings. Without a rest between
//! them, a few nodes would keep it busy with a handful of entries.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

/// A write of so many rows makes good use of the lock, and waits for nothing.
const WORTH_THE_LOCK: usize = 256;
const LONGEST_REST: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct WriteSpacing {
    rest_until: Mutex<Option<Instant>>,
}

impl WriteSpacing {
    /// After each write comes a rest that is twice as long, in which checks gather for the next.
    pub async fn run<T>(&self, rows: usize, write: impl Future<Output = T>) -> T {
        let rest_until = *self.rest_until.lock();
        if let Some(end) = rest_until.filter(|&end| rows < WORTH_THE_LOCK && end > Instant::now()) {
            sleep_until(end).await;
        }
        let began = Instant::now();
        let written = write.await;
        *self.rest_until.lock() = Some(Instant::now() + LONGEST_REST.min(2 * began.elapsed()));
        written
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_small_write_waits_for_a_short_rest_and_a_large_one_does_not() {
        let spacing = WriteSpacing::default();
        for (rows, takes, waits) in [(1, 10, 0), (1, 5000, 20), (1, 10, 200), (256, 10, 0)] {
            let asked = Instant::now();
            spacing.run(rows, async { sleep(Duration::from_millis(takes)).await }).await;
            assert_eq!(asked.elapsed(), Duration::from_millis(waits + takes));
        }
    }
}
