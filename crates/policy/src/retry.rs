//! When a webhook that failed is tried again.

use std::time::Duration;

use crate::time::doubled;
use crate::{HOUR, SECOND, Time};

/// After so many failures in a row a receiver counts as down, and gets a rest between batches.
const FAILURES_WHEN_DOWN: u32 = 500;

/// The waits double, and the last try comes at the very end of the period.
#[derive(Debug, Clone, Copy)]
pub struct Retries {
    pub first_wait: Duration,
    /// Counted from the first failure, so that time in a backlog does not use it up.
    pub period: Duration,
}

/// What one delivery has been through.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Failures {
    pub count: u32,
    pub first: Option<Time>,
}

impl Failures {
    pub fn and_one(self, now: Time) -> Self {
        Self { count: self.count.saturating_add(1), first: self.first.or(Some(now)) }
    }
}

impl Retries {
    /// `None` gives up. The wait that the receiver `asked` for counts if it is the longer.
    pub fn next(self, failures: Failures, asked: Option<Duration>, now: Time) -> Option<Time> {
        let end = failures.first.unwrap_or(now) + self.period;
        let backoff = doubled(self.first_wait, failures.count.saturating_sub(1));
        let wait = backoff.max(asked.unwrap_or_default());
        (now < end).then(|| end.min(now + wait))
    }
}

/// The wait between batches, so that a backlog does not flood a receiver that is down.
pub fn rest_after(failures_in_a_row: u32) -> Duration {
    if failures_in_a_row < FAILURES_WHEN_DOWN { Duration::ZERO } else { SECOND }
}

/// How long a receiver gets no request at all, if `status` says that it is overloaded.
/// <https://github.com/standard-webhooks/standard-webhooks/blob/main/spec/standard-webhooks.md>
pub fn pause_for(status: u16, asked: Option<Duration>) -> Duration {
    match (status, asked) {
        (429 | 502..=504, Some(asked)) => asked.min(HOUR),
        (429 | 502 | 504, None) => SECOND,
        _ => Duration::ZERO,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DAY;

    const USUAL: Retries =
        Retries { first_wait: Duration::from_secs(5), period: DAY.saturating_mul(3) };

    #[test]
    fn tries_come_ever_more_rarely_and_the_last_ends_the_period() {
        let (mut now, mut waits) = (Time::UNIX_EPOCH, Vec::new());
        let mut failures = Failures::default().and_one(now);
        while let Some(next) = USUAL.next(failures, None, now) {
            waits.push(next.since(now));
            (now, failures) = (next, failures.and_one(next));
        }
        assert_eq!(waits[..3], [5 * SECOND, 10 * SECOND, 20 * SECOND]);
        assert!(waits.is_sorted_by(|earlier, later| earlier < later));
        assert_eq!((now, waits.len()), (Time::UNIX_EPOCH + 3 * DAY, 16));
    }

    #[test]
    fn a_receiver_can_lengthen_the_wait_within_the_period() {
        let now = Time::UNIX_EPOCH;
        let next = |asked| USUAL.next(Failures::default().and_one(now), Some(asked), now);
        assert_eq!(next(SECOND), Some(now + 5 * SECOND));
        assert_eq!(next(HOUR), Some(now + HOUR));
        assert_eq!(next(Duration::MAX), Some(now + 3 * DAY));
    }
}
