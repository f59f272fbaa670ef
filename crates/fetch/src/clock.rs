use std::time::{Duration, SystemTime};

use mannerly_policy::Time;
use tokio::time::Instant;

/// The time of day, read once and then carried forward by the monotonic clock.
///
/// A step of the system's clock therefore cuts no pause short, and a test that pauses tokio's
/// clock pauses this one.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    started_at: Time,
    started: Instant,
}

impl Clock {
    pub fn system() -> Self {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or(Duration::ZERO);
        Self::starting_at(Time::UNIX_EPOCH + since_epoch)
    }

    pub fn starting_at(now: Time) -> Self {
        Self { started_at: now, started: Instant::now() }
    }

    pub fn started_at(self) -> Time {
        self.started_at
    }

    pub fn now(self) -> Time {
        self.started_at + self.started.elapsed()
    }

    pub fn sleep_until(self, time: Time) -> tokio::time::Sleep {
        tokio::time::sleep_until(self.started + time.since(self.started_at))
    }
}
