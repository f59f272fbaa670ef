//! When a check that somebody has asked for takes place.
//!
//! Whoever asks gets a check that starts afterwards, and so sees what the publisher has now. Such
//! checks of one feed start a gap apart, and all who ask meanwhile share the next.

use std::time::Duration;

use crate::{MINUTE, Time};

/// A reader's refresh passes over the feeds that were checked within this time.
pub const FRESH_FOR: Duration = MINUTE.saturating_mul(5);

/// The checks of one feed that are made out of turn.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ExtraChecks {
    /// When the next is due. A check that starts then or later counts as that one.
    pub due: Option<Time>,
    /// When the last one started.
    pub last_start: Option<Time>,
}

impl ExtraChecks {
    pub fn ask(&mut self, gap: Duration, now: Time) {
        // A start that lies further ahead was stored by a wrong clock.
        self.last_start.take_if(|start| *start > now + gap);
        self.due = self.next_start(gap).max(Some(now));
    }

    /// The end of the gap after the last one.
    pub fn next_start(&self, gap: Duration) -> Option<Time> {
        self.last_start.map(|start| start + gap)
    }

    /// `was_asked_for` says whether one was pending when the check started.
    pub fn end_check(&mut self, started: Time, was_asked_for: bool, gap: Duration) {
        let is_served = self.due.take_if(|due| *due <= started).is_some();
        if is_served || was_asked_for {
            self.last_start = Some(started);
            self.due = self.due.map(|due| due.max(started + gap));
        }
    }

    /// Whether a check has ended that started after somebody `asked`.
    pub fn have_served(&self, asked: Time, last_check: Option<Time>) -> bool {
        match self.due {
            None => last_check.is_some_and(|ended| ended >= asked),
            Some(_) => self.last_start.is_some_and(|start| start > asked),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DAY, SECOND};

    fn at(milliseconds: u64) -> Time {
        Time::UNIX_EPOCH + Duration::from_millis(milliseconds)
    }

    #[test]
    fn those_who_ask_during_a_check_or_soon_after_share_the_next() {
        let mut checks = ExtraChecks::default();
        checks.ask(SECOND, at(0));
        assert_eq!(checks.due, Some(at(0)));
        checks.ask(SECOND, at(20));
        checks.end_check(at(10), true, SECOND);
        assert!(checks.have_served(at(0), Some(at(30))));
        assert!(!checks.have_served(at(20), Some(at(30))));

        checks.ask(SECOND, at(900));
        assert_eq!(checks.due, Some(at(1010)));
        checks.end_check(at(1010), true, SECOND);
        assert_eq!(checks.due, None);
        assert!(checks.have_served(at(20), Some(at(1030))));
        checks.ask(SECOND, at(2500));
        assert_eq!(checks.due, Some(at(2500)));
    }

    #[test]
    fn a_scheduled_check_or_a_wrong_clock_delays_nobody() {
        let mut checks = ExtraChecks { due: None, last_start: Some(at(0) + DAY) };
        checks.ask(SECOND, at(20));
        checks.end_check(at(10), false, SECOND);
        assert_eq!(checks.due, Some(at(20)));
        assert!(!checks.have_served(at(20), Some(at(30))));
    }
}
