//! Works out a token bucket's rate from what it accepted and what it refused.
//!
//! For any rate, the requests can be replayed into a leaky bucket. The rate fits if every request
//! that was refused found the bucket fuller than every one that was accepted.

use std::time::Duration;

use super::accepted_run::{AcceptedRun, OngoingRun};
use crate::Time;

/// The rates that are tried lie this factor apart.
const STEP: f64 = 1.01;
/// Levels this close, in requests, are equal. So are times this close, in seconds.
const LEVEL_TOLERANCE: f64 = 0.02;
const TIME_TOLERANCE: f64 = 0.001;
/// A bucket that contradicts the requests by more than this is not what the site has.
const WORST_FIT: f64 = 0.75;

/// The rates that fit, in requests per second.
#[derive(Debug, Clone, Copy)]
pub struct Fit {
    pub low: f64,
    pub high: f64,
    /// How many requests the bucket holds beyond one.
    pub burst: f64,
}

/// `ongoing` follows the runs, and has not been refused. Without a `burst`, the first run must be
/// one that found the bucket empty.
pub fn fit(runs: &[&AcceptedRun], ongoing: &OngoingRun, burst: Option<f64>) -> Option<Fit> {
    let slowest = runs.iter().map(|run| run.sustained_rate()).fold(f64::INFINITY, f64::min) / 2.0;
    let rates = std::iter::successors(Some(slowest), |rate| Some(rate * STEP));
    let replays: Vec<Replay> = rates
        .map(|rate| Replay::of(runs, ongoing, burst, rate))
        .take_while(|replay| replay.lowest_refused > 0.0 && replay.rate < 1e6)
        .collect();
    let best = replays.iter().map(Replay::contradiction).fold(f64::INFINITY, f64::min);
    if best > WORST_FIT {
        return None;
    }
    let mut fitting = replays.iter().filter(|replay| {
        replay.contradiction() <= best.max(0.0) + LEVEL_TOLERANCE + replay.rate * TIME_TOLERANCE
    });
    let lowest = fitting.next()?;
    let highest = fitting.next_back().unwrap_or(lowest);
    let burst = f64::midpoint(lowest.highest_accepted, highest.highest_accepted);
    Some(Fit { low: lowest.rate, high: highest.rate, burst })
}

/// The levels that requests found in a bucket which drains at `rate`.
struct Replay {
    rate: f64,
    level: f64,
    highest_accepted: f64,
    lowest_refused: f64,
}

impl Replay {
    fn of(runs: &[&AcceptedRun], ongoing: &OngoingRun, burst: Option<f64>, rate: f64) -> Self {
        let mut replay = match burst {
            None => Self { rate, level: 0.0, highest_accepted: 0.0, lowest_refused: f64::INFINITY },
            Some(burst) => Self {
                rate,
                level: burst,
                highest_accepted: burst - 0.5,
                lowest_refused: burst + 0.5,
            },
        };
        for run in runs {
            let starts = run.starts.iter().map(|start| start.at);
            let last = replay.accept(run.stop_before, starts.filter(|&at| at <= run.refusals.last));
            replay.drain(run.refusals.last.since(last.unwrap_or(run.refusals.last)));
            replay.lowest_refused = replay.lowest_refused.min(replay.level);
        }
        replay.accept(ongoing.stop_before, ongoing.starts());
        replay
    }

    /// Returns the last start.
    fn accept(&mut self, stop: Duration, starts: impl Iterator<Item = Time>) -> Option<Time> {
        let mut previous = None;
        for start in starts {
            self.drain(previous.map_or(stop, |previous| start.since(previous)));
            self.highest_accepted = self.highest_accepted.max(self.level);
            self.level += 1.0;
            previous = Some(start);
        }
        previous
    }

    fn drain(&mut self, time: Duration) {
        self.level = (self.level - time.as_secs_f64() * self.rate).max(0.0);
    }

    fn contradiction(&self) -> f64 {
        self.highest_accepted - self.lowest_refused
    }
}
