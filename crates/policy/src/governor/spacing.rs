use std::time::Duration;

use super::RunLimits;
use crate::{Rate, Time};

/// Timers fire a little late. So much of that is made up, or every rate would fall short.
const TIMER_SLACK: Duration = Duration::from_millis(3);

/// Spaces requests evenly.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Spacer {
    pub last_due: Option<Time>,
}

impl Spacer {
    pub fn next(self, rate: Option<Rate>) -> Time {
        self.last_due.zip(rate).map_or(Time::MIN, |(last, rate)| last + rate.spacing())
    }

    pub fn on_start(&mut self, rate: Option<Rate>, now: Time) {
        let due = self.next(rate);
        self.last_due = Some(if now.since(due) <= TIMER_SLACK { due } else { now });
    }
}

/// What spaces one run's own requests: its maximum rate, and its delay, which is never cut short.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct RunSpacer {
    spacer: Spacer,
    last_start: Option<Time>,
}

impl RunSpacer {
    pub fn next(self, limits: &RunLimits) -> Time {
        let delayed = self.last_start.map_or(Time::MIN, |last| last + limits.delay);
        delayed.max(self.spacer.next(limits.own.max_rate))
    }

    pub fn on_start(&mut self, limits: &RunLimits, now: Time) {
        self.spacer.on_start(limits.own.max_rate, now);
        self.last_start = Some(now);
    }
}
