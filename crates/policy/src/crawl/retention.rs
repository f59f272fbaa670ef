//! The time by which the age of crawls is judged.

use std::time::Duration;

use crate::{DAY, Time};

/// A clock that has moved further since it was last read may be wrong.
const LEAP: Duration = DAY.saturating_mul(180);
/// It is believed once it has kept to its new time for this long.
const PROBATION: Duration = DAY.saturating_mul(7);

/// Follows the system's clock, but not at once across a leap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RetentionClock {
    pub trusted: Time,
    /// What the system's clock said when it was first seen to have leapt.
    pub doubted_since: Option<Time>,
}

impl RetentionClock {
    pub fn at(trusted: Time) -> Self {
        Self { trusted, doubted_since: None }
    }

    #[must_use]
    pub fn after_reading(self, now: Time) -> Self {
        let is_near = |time: Time| now.since(time).max(time.since(now)) <= LEAP;
        let since = self.doubted_since.filter(|&since| is_near(since)).unwrap_or(now);
        if is_near(self.trusted) || now.since(since) >= PROBATION {
            Self::at(now)
        } else {
            Self { doubted_since: Some(since), ..self }
        }
    }

    /// A time that has surely come.
    pub fn at_least(self, now: Time) -> Time {
        self.trusted.min(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The day that has surely come, after the system's clock has said each of these days.
    fn believed<const N: usize>(days: [u32; N]) -> [u64; N] {
        let mut clock = RetentionClock::at(Time::UNIX_EPOCH);
        days.map(|day| {
            let now = Time::UNIX_EPOCH + DAY * day;
            clock = clock.after_reading(now);
            clock.at_least(now).since(Time::UNIX_EPOCH).as_secs() / DAY.as_secs()
        })
    }

    #[test]
    fn a_leap_that_is_taken_back_never_counts() {
        assert_eq!(believed([40, 405, 406, 41, 420, 800]), [40, 40, 40, 41, 41, 41]);
    }

    #[test]
    fn a_leap_counts_once_it_has_held_for_a_week() {
        assert_eq!(believed([365, 371, 372, 1, 8, 365]), [0, 0, 372, 1, 8, 8]);
    }
}
