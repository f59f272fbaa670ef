//! The time that a server takes over a request, without our own waits for a budget.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::error::Elapsed;
use tokio::time::{Instant, sleep, timeout};

/// Clones show the same time.
#[derive(Clone)]
pub(crate) struct Stopwatch(Arc<Mutex<StopwatchState>>);

struct StopwatchState {
    counted: Duration,
    running_since: Option<Instant>,
}

impl Stopwatch {
    pub(crate) fn start() -> Self {
        let state = StopwatchState { counted: Duration::ZERO, running_since: Some(Instant::now()) };
        Self(Arc::new(Mutex::new(state)))
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.0.lock().elapsed()
    }

    /// Stands still until the result is dropped.
    pub(crate) fn stop(&self) -> StoppedWatch<'_> {
        let mut state = self.0.lock();
        *state = StopwatchState { counted: state.elapsed(), running_since: None };
        StoppedWatch(self)
    }

    pub(crate) async fn reaches(&self, time: Duration) {
        while self.elapsed() < time {
            sleep(time.saturating_sub(self.elapsed())).await;
        }
    }

    /// Gives `work` up once the stopwatch shows `limit`.
    pub(crate) async fn timeout<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = T>,
    ) -> Result<T, Elapsed> {
        let mut work = pin!(work);
        loop {
            let result = timeout(limit.saturating_sub(self.elapsed()), &mut work).await;
            if result.is_ok() || self.elapsed() >= limit {
                return result;
            }
        }
    }
}

impl StopwatchState {
    fn elapsed(&self) -> Duration {
        self.counted + self.running_since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

pub(crate) struct StoppedWatch<'a>(&'a Stopwatch);

impl Drop for StoppedWatch<'_> {
    fn drop(&mut self) {
        self.0.0.lock().running_since = Some(Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use mannerly_policy::{MINUTE, SECOND};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_wait_of_our_own_counts_toward_no_timeout() {
        let (stopwatch, start) = (Stopwatch::start(), Instant::now());
        let work = async {
            sleep(SECOND).await;
            let stopped = stopwatch.stop();
            sleep(MINUTE).await;
            drop(stopped);
            sleep(MINUTE).await;
        };
        assert!(stopwatch.timeout(10 * SECOND, work).await.is_err());
        assert_eq!((stopwatch.elapsed(), start.elapsed()), (10 * SECOND, MINUTE + 10 * SECOND));
    }
}
