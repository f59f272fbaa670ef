//! Whether to parse a large document, if a process has ended while it parsed one from that URL.
//!
//! A document that kills its process looks just like one that was being read when the process was
//! killed. So the first crash costs one check, and only further ones cost a wait.

use std::time::Duration;

use crate::{DAY, HOUR, Time};

/// After the first, second and later crashes in a row.
const WAITS: [Duration; 5] =
    [Duration::ZERO, HOUR, HOUR.saturating_mul(6), DAY, DAY.saturating_mul(7)];

/// What is left of the last attempt to parse. One that came to its end leaves nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LastParse {
    Running,
    Crashed,
    /// Its crash was noticed at this time.
    Held(Time),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParseDecision {
    Parse { crashes: u32 },
    Hold { crashes: u32, since: Time, until: Time },
}

/// `crashes` counts those that have been noticed.
pub fn decide(last: LastParse, crashes: u32, now: Time) -> ParseDecision {
    let hold =
        |crashes, since| ParseDecision::Hold { crashes, since, until: since + wait(crashes) };
    match last {
        LastParse::Crashed => hold(crashes.saturating_add(1), now),
        // A time in the future came from a wrong clock.
        LastParse::Held(since) if (since..since + wait(crashes)).contains(&now) => {
            hold(crashes, since)
        }
        LastParse::Held(_) | LastParse::Running => ParseDecision::Parse { crashes },
    }
}

fn wait(crashes: u32) -> Duration {
    WAITS[(crashes as usize).clamp(1, WAITS.len()) - 1]
}

#[cfg(test)]
mod tests {
    use super::LastParse::{Crashed, Held};
    use super::ParseDecision::{Hold, Parse};
    use super::*;

    const START: Time = Time::UNIX_EPOCH;

    #[test]
    fn one_crash_costs_one_check() {
        assert_eq!(decide(Crashed, 0, START), Hold { crashes: 1, since: START, until: START });
        assert_eq!(decide(Held(START), 1, START), Parse { crashes: 1 });
    }

    #[test]
    fn further_crashes_cost_a_wait_of_at_most_a_week() {
        for (crashes, wait) in [(2, HOUR), (3, 6 * HOUR), (99, 7 * DAY)] {
            let held = Hold { crashes, since: START, until: START + wait };
            assert_eq!(decide(Crashed, crashes - 1, START), held);
            assert_eq!(decide(Held(START), crashes, START + wait / 2), held);
            assert_eq!(decide(Held(START), crashes, START + wait), Parse { crashes });
        }
    }

    #[test]
    fn a_clock_that_was_ahead_holds_nothing() {
        assert_eq!(decide(Held(START + 365 * DAY), 2, START), Parse { crashes: 2 });
    }
}
