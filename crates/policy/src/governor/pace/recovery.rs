//! Going on after a site has shut us out without a word. It may have been an outage, a window or a
//! ban, and only the last would be brought on again by speed. So the speed comes back slowly.

use std::time::Duration;

use super::accepted_run::AcceptedRun;
use crate::SECOND;

/// A shorter closure costs less than caution would.
const COSTLY_CLOSURE: Duration = SECOND.saturating_mul(5);
/// What the site took before it closed is now spread over this many seconds. Limiters that ban
/// count by the second, and took up to two or three times their limit across its edges.
const SPREAD_OVER: f64 = 4.0;
/// The rate has grown e-fold after so many times those requests, and gains with their square.
const GROWTH: u32 = 6;
const SLOWEST_GROWTH: u32 = 600;

#[derive(Debug)]
pub struct Recovery {
    first_rate: f64,
    /// The speed at which the site closed. At twice that, it was not our speed.
    closed_at_rate: f64,
    scale: u32,
    answers: u32,
}

impl Recovery {
    pub fn after(run: &AcceptedRun) -> Option<Self> {
        if run.refusals.announced || run.closure() < COSTLY_CLOSURE {
            return None;
        }
        let closed_at_rate = run.final_rate(20);
        Some(Self {
            first_rate: (f64::from(run.answers()) / SPREAD_OVER).min(closed_at_rate / 2.0),
            closed_at_rate,
            scale: (GROWTH * run.answers()).min(SLOWEST_GROWTH),
            answers: 0,
        })
    }

    /// In requests per second.
    pub fn rate(&self) -> f64 {
        let progress = f64::from(self.answers) / f64::from(self.scale);
        self.first_rate * (progress * progress).exp()
    }

    pub fn on_answer(&mut self) {
        self.answers += 1;
    }

    pub fn is_over(&self) -> bool {
        self.rate() > 2.0 * self.closed_at_rate
    }
}
