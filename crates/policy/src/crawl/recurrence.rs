//! When a scheduled crawl starts, and when one that was cut short is resumed.

use std::time::Duration;

use crate::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Recurrence {
    /// Not zero.
    pub every: Duration,
    pub next: Time,
    /// How often the latest crawl has been resumed.
    pub resumes: u32,
}

/// How a schedule's latest crawl stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Latest {
    UnderWay,
    /// It gave up, or failed in an [outage](super::outage), at this time.
    CutShort(Time),
    /// Ended in any other way, removed, or not yet started.
    Over,
}

#[derive(Debug, Clone, Copy)]
pub struct Resuming {
    pub after: Duration,
    pub at_most: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Start,
    Resume,
}

impl Recurrence {
    /// What is to be done now, and the schedule after it. Crawls never overlap, and missed turns
    /// are made up by one crawl, which leaves the later ones at their times.
    pub fn turn(self, latest: Latest, resuming: Resuming, now: Time) -> Option<(Turn, Self)> {
        match latest {
            Latest::UnderWay => None,
            _ if self.next <= now => {
                let into_turn = now.since(self.next).as_nanos() % self.every.as_nanos();
                let next = now + (self.every - Duration::from_nanos_u128(into_turn));
                Some((Turn::Start, Self { next, resumes: 0, ..self }))
            }
            Latest::CutShort(at)
                if self.resumes < resuming.at_most && at + resuming.after <= now =>
            {
                Some((Turn::Resume, Self { resumes: self.resumes + 1, ..self }))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DAY, HOUR, MINUTE};

    const START: Time = Time::UNIX_EPOCH;
    const DAILY: Recurrence = Recurrence { every: DAY, next: START, resumes: 0 };
    const USUAL: Resuming = Resuming { after: HOUR, at_most: 3 };

    #[test]
    fn missed_turns_make_one_crawl_and_move_no_later_one() {
        let turn = DAILY.turn(Latest::Over, USUAL, START + 3 * DAY + HOUR);
        assert_eq!(turn, Some((Turn::Start, Recurrence { next: START + 4 * DAY, ..DAILY })));
        assert_eq!(DAILY.turn(Latest::UnderWay, USUAL, START + 3 * DAY), None);
    }

    #[test]
    fn a_crawl_that_keeps_giving_up_is_resumed_hourly_three_times() {
        let (mut schedule, mut latest, mut turns) = (DAILY, Latest::Over, Vec::new());
        for minute in 0..26 * 60 {
            let now = START + minute * MINUTE;
            if let Some((turn, after)) = schedule.turn(latest, USUAL, now) {
                (schedule, latest) = (after, Latest::CutShort(now));
                turns.push((minute / 60, turn));
            }
        }
        let (start, resume) = (Turn::Start, Turn::Resume);
        assert_eq!(
            turns,
            [(0, start), (1, resume), (2, resume), (3, resume), (24, start), (25, resume)]
        );
    }
}
