use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::Duration;

use derive_more::{Debug, Display};
use jiff::Timestamp;
use serde::Deserializer;
use utoipa::ToSchema;

use crate::text_serde::text_serde;

pub const SECOND: Duration = Duration::from_secs(1);
pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(60 * 60);
pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

const MICROS_PER_SECOND: i64 = 1_000_000;

/// A moment, written as RFC 3339 in UTC.
// Held as microseconds since 1970. Arithmetic saturates, since servers choose many of the operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema, Display)]
#[debug("{}", Timestamp::from(*self))]
#[display("{:.0}", Timestamp::from(*self))] // Whole seconds: `2026-03-03T08:15:00Z`.
#[schema(value_type = String, format = DateTime)]
pub struct Time(i64);

impl Time {
    /// The start of the year 0 and the last days of 9999: what RFC 3339 can write.
    pub const MIN: Self = Self(-62_167_219_200 * MICROS_PER_SECOND);
    pub const MAX: Self = Self(253_402_128_000 * MICROS_PER_SECOND);
    pub const UNIX_EPOCH: Self = Self(0);

    pub fn from_unix_micros(micros: i64) -> Self {
        Self(micros.clamp(Self::MIN.0, Self::MAX.0))
    }

    pub fn from_unix_seconds(seconds: i64) -> Self {
        Self::from_unix_micros(seconds.saturating_mul(MICROS_PER_SECOND))
    }

    pub const fn unix_micros(self) -> i64 {
        self.0
    }

    pub const fn unix_seconds(self) -> i64 {
        self.0.div_euclid(MICROS_PER_SECOND)
    }

    /// The start of the `span` that this moment is in, counting spans from 1970.
    pub fn floor(self, span: Duration) -> Self {
        Self::from_unix_micros(self.0 - self.0.rem_euclid(micros(span).max(1)))
    }

    /// The time from `earlier` to this moment, or zero if it is not earlier.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(u64::try_from(self.0 - earlier.0).unwrap_or(0))
    }
}

/// Reads a configured timeout. One of centuries is as good as a longer one, which could overflow
/// the monotonic clock.
pub fn timeout<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    humantime_serde::deserialize(from).map(|written: Duration| written.min(100_000 * DAY))
}

pub(crate) fn doubled(duration: Duration, times: u32) -> Duration {
    duration.saturating_mul(2_u32.saturating_pow(times))
}

fn micros(duration: Duration) -> i64 {
    i64::try_from(duration.as_micros()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self::from_unix_micros(self.0.saturating_add(micros(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self::from_unix_micros(self.0.saturating_sub(micros(duration)))
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self::from_unix_micros(timestamp.as_microsecond())
    }
}

impl From<Time> for Timestamp {
    fn from(time: Time) -> Self {
        Self::from_microsecond(time.0).expect("the range of Time lies within that of Timestamp")
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a time; write it like 2026-03-03T08:15:00Z")]
pub struct TimeError(String);

impl FromStr for Time {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let timestamp: Timestamp = text.trim().parse().map_err(|_| TimeError(text.to_owned()))?;
        Ok(timestamp.into())
    }
}

text_serde!(Time);

#[cfg(test)]
mod tests {
    use super::*;

    impl std::ops::AddAssign<Duration> for Time {
        fn add_assign(&mut self, duration: Duration) {
            *self = *self + duration;
        }
    }

    #[test]
    fn prints_whole_seconds_in_utc() {
        let time: Time = "2026-03-03T09:15:00.7+01:00".parse().unwrap();
        assert_eq!(time.to_string(), "2026-03-03T08:15:00Z");
    }

    #[test]
    fn arithmetic_stops_at_the_printable_range() {
        assert_eq!((Time::UNIX_EPOCH + Duration::MAX).to_string(), "9999-12-30T00:00:00Z");
        assert_eq!((Time::UNIX_EPOCH - Duration::MAX).to_string(), "0000-01-01T00:00:00Z");
        assert_eq!(Time::MIN.since(Time::MAX), Duration::ZERO);
    }
}
