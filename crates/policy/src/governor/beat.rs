use std::time::Duration;

use super::Limits;
use crate::{Rate, Time};

/// Timers fire a little late. So much of that is made up, or every rate would fall short.
const MADE_UP: Duration = Duration::from_millis(3);

/// Spaces requests evenly. It holds when the last one was due.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Beat(Option<Time>);

impl Beat {
    pub fn last(self) -> Option<Time> {
        self.0
    }

    /// Takes in when another process's last request was due.
    pub fn follow(&mut self, last: Option<Time>) {
        self.0 = self.0.max(last);
    }

    pub fn next(self, rate: Option<Rate>) -> Time {
        self.0.zip(rate).map_or(Time::MIN, |(last, rate)| last + rate.spacing())
    }

    pub fn strike(&mut self, rate: Option<Rate>, now: Time) {
        let due = self.next(rate);
        self.0 = Some(if now.since(due) <= MADE_UP { due } else { now });
    }
}

/// What spaces one run's own requests: its maximum rate, and its delay, which is never cut short.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Spacing {
    beat: Beat,
    last_start: Option<Time>,
}

impl Spacing {
    pub fn next(self, limits: &Limits) -> Time {
        let delayed = self.last_start.map_or(Time::MIN, |last| last + limits.delay);
        delayed.max(self.beat.next(limits.own.max_rate))
    }

    pub fn strike(&mut self, limits: &Limits, now: Time) {
        self.beat.strike(limits.own.max_rate, now);
        self.last_start = Some(now);
    }
}
