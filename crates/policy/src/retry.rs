//! When a webhook that failed is tried again.

use std::time::Duration;

use crate::identity::StableHash;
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
    /// `delivery` tells apart those that failed together, so that they do not come back together.
    pub fn next(
        self,
        delivery: StableHash,
        failures: Failures,
        asked: Option<Duration>,
        now: Time,
    ) -> Option<Time> {
        let end = failures.first.unwrap_or(now) + self.period;
        let backoff = doubled(self.first_wait, failures.count.saturating_sub(1));
        let backoff = with_jitter(backoff, delivery.and(failures.count.to_le_bytes()));
        let wait = backoff.max(asked.unwrap_or_default());
        if now < end {
            return Some(end.min(now + wait));
        }
        // The last try is made at `end`. If this one is far later, we were stopped or the clock
        // was set, and the receiver is still owed the tries that it has missed.
        (now > end + HOUR && wait < self.period).then(|| now + wait)
    }
}

/// Up to a quarter longer.
fn with_jitter(wait: Duration, chance: StableHash) -> Duration {
    let [low, high, ..] = chance.0.to_le_bytes();
    let share = f64::from(u16::from_le_bytes([low, high])) / f64::from(u16::MAX);
    wait.saturating_add((wait / 4).mul_f64(share))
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
        while let Some(next) = USUAL.next(StableHash(1), failures, None, now) {
            waits.push(next.since(now));
            (now, failures) = (next, failures.and_one(next));
        }
        assert_eq!((now, waits.len()), (Time::UNIX_EPOCH + 3 * DAY, 16));
        for (times, wait) in (0..15).zip(waits) {
            let least = doubled(5 * SECOND, times);
            assert!((least..=least + least / 4).contains(&wait), "{wait:?}");
        }
    }

    #[test]
    fn a_leap_of_the_clock_costs_no_try() {
        let mut failures = Failures::default().and_one(Time::UNIX_EPOCH);
        let mut next = Some(Time::UNIX_EPOCH + 365 * DAY);
        while let Some(now) = next {
            failures = failures.and_one(now);
            next = USUAL.next(StableHash(1), failures, None, now);
        }
        assert_eq!(failures.count, 17);
    }

    #[test]
    fn deliveries_that_failed_together_come_back_apart() {
        let now = Time::UNIX_EPOCH;
        let failures = Failures::default().and_one(now);
        let mut in_each_quarter_second = [0; 6];
        for delivery in (0..1000).map(StableHash) {
            let late = USUAL.next(delivery, failures, None, now).unwrap().since(now + 5 * SECOND);
            in_each_quarter_second[late.as_millis() as usize / 250] += 1;
        }
        assert!(in_each_quarter_second[..5].iter().all(|count| (150..250).contains(count)));
    }

    #[test]
    fn a_receiver_can_lengthen_the_wait_within_the_period() {
        let now = Time::UNIX_EPOCH;
        let failures = Failures::default().and_one(now);
        let next = |asked| USUAL.next(StableHash(1), failures, Some(asked), now);
        assert_eq!(next(SECOND), next(Duration::ZERO));
        assert_eq!(next(HOUR), Some(now + HOUR));
        assert_eq!(next(Duration::MAX), Some(now + 3 * DAY));
    }
}
