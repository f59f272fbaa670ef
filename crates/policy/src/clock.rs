//! How far a clock is believed by those who delete things for their age.
//!
//! A clock that was set wrong looks just like a machine that was switched off. So a leap ahead
//! counts only once the clock has kept to it for a day.

use std::time::Duration;

use crate::{DAY, HOUR, Time};

/// A longer step between two processes is a leap. An hourly `poll` makes none.
const LONGEST_STEP: Duration = HOUR.saturating_mul(2);
const PROBATION: Duration = DAY;

/// One look at a process's clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ClockReading {
    /// Tells clocks apart. One clock is monotonic, so the time between its readings has passed.
    pub started_at: Time,
    pub now: Time,
}

/// What a database has seen of its users' clocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ClockRecord {
    pub latest: ClockReading,
    /// The sum of the leaps that are not believed yet.
    pub doubted: Duration,
    pub doubted_since: Time,
    /// A stopwatch of the time that was seen to pass. A long leap, once believed, adds only a day.
    pub stopwatch: Time,
}

impl ClockRecord {
    pub fn new(first: ClockReading) -> Self {
        let now = first.now;
        Self { latest: first, doubted: Duration::ZERO, doubted_since: now, stopwatch: now }
    }

    /// The time of the latest reading, less the leaps that are in doubt.
    pub fn trusted_time(self) -> Time {
        self.latest.now - self.doubted
    }

    #[must_use]
    pub fn after(mut self, reading: ClockReading) -> Self {
        let (last, now) = (std::mem::replace(&mut self.latest, reading), reading.now);
        let (ahead, back) = (now.since(last.now), last.now.since(now));
        if !self.doubted.is_zero() && now >= self.doubted_since + PROBATION {
            let stopwatch = self.stopwatch + self.doubted.min(PROBATION);
            self = Self { doubted: Duration::ZERO, stopwatch, ..self };
        }
        if reading.started_at == last.started_at || ahead.max(back) <= LONGEST_STEP {
            self.stopwatch = self.stopwatch + ahead - back;
            return self;
        }
        self.doubted_since = if self.doubted.is_zero() { now } else { self.doubted_since.min(now) };
        self.doubted = self.doubted.saturating_add(ahead).saturating_sub(back);
        if self.doubted <= LONGEST_STEP {
            self.doubted = Duration::ZERO;
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MINUTE;

    const YEAR: Duration = DAY.saturating_mul(365);

    /// A process that looks at its clock as it starts, so long after 1970.
    fn poll(at: Duration) -> ClockReading {
        ClockReading { started_at: Time::UNIX_EPOCH + at, now: Time::UNIX_EPOCH + at }
    }

    /// The trusted time and the stopwatch after a poll in 1970, and then these.
    fn after_polls(polls: impl IntoIterator<Item = Duration>) -> (Duration, Duration) {
        let first = ClockRecord::new(poll(Duration::ZERO));
        let record = polls.into_iter().map(poll).fold(first, ClockRecord::after);
        (record.trusted_time().since(Time::UNIX_EPOCH), record.stopwatch.since(Time::UNIX_EPOCH))
    }

    #[test]
    fn one_clock_is_believed_however_rarely_it_is_read() {
        let first = poll(DAY);
        let later = ClockReading { now: first.now + YEAR, ..first };
        assert_eq!(ClockRecord::new(first).after(later).trusted_time(), later.now);
    }

    #[test]
    fn a_clock_that_is_wrong_for_an_hour_counts_as_an_hour() {
        let wrong = || (0..=60).map(|minutes| YEAR + minutes * MINUTE);
        assert_eq!(after_polls(wrong()), (HOUR, HOUR));
        assert_eq!(after_polls(wrong().chain([HOUR + MINUTE])), (HOUR + MINUTE, HOUR));
    }

    #[test]
    fn two_months_of_rest_are_believed_after_a_day() {
        let hourly = |last| (0..=last).map(|hours| 60 * DAY + hours * HOUR);
        assert_eq!(after_polls(hourly(23)), (23 * HOUR, 23 * HOUR));
        assert_eq!(after_polls(hourly(24)), (61 * DAY, 2 * DAY));
    }

    #[test]
    fn rare_polls_believe_the_one_before() {
        assert_eq!(after_polls((1..=10).map(|days| days * DAY)), (9 * DAY, 9 * DAY));
        assert_eq!(after_polls((1..=10).map(|weeks| weeks * 7 * DAY)), (63 * DAY, 9 * DAY));
    }

    #[test]
    fn a_long_leap_does_not_share_the_probation_of_a_short_one() {
        let polls = [8 * HOUR, 31 * HOUR, YEAR, YEAR + 2 * HOUR];
        assert_eq!(after_polls(polls).0, 33 * HOUR);
    }

    #[test]
    fn clocks_that_disagree_do_not_wind_the_stopwatch_on() {
        for ahead in [HOUR, YEAR] {
            let in_turn = (0..100).flat_map(|_| [ahead, Duration::ZERO]);
            assert_eq!(after_polls(in_turn), (Duration::ZERO, Duration::ZERO));
        }
    }
}
