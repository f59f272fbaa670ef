//! The runs that a limit has ended, and the rates that they show. Rates are requests per second.

use std::collections::VecDeque;
use std::time::Duration;

use super::accepted_run::{AcceptedRun, OngoingRun, rate};
use super::bucket::{self, Fit};

const MOST_KEPT: usize = 6;
/// A second stop within so many answers is no coincidence.
const SOON: u32 = 200;

#[derive(Debug, Default)]
pub struct RunHistory {
    /// The first run, which went fastest and so shows how much the site takes at once.
    calibration: Option<AcceptedRun>,
    /// The latest runs, oldest first. The calibration is among them until it is pushed out.
    runs: VecDeque<AcceptedRun>,
    pub ongoing: OngoingRun,
}

/// What a site that stays closed for long took from one reopening to the next.
#[derive(Debug, Clone, Copy)]
pub struct Cycle {
    pub answers: u32,
    pub length: Duration,
    /// If the site counts in windows, its rate lies between these.
    pub low: f64,
    pub high: f64,
    /// A rate that holds wherever in its windows the requests fell.
    pub safe: f64,
}

impl RunHistory {
    pub fn push(&mut self, run: AcceptedRun) {
        self.calibration.get_or_insert_with(|| run.clone());
        if self.runs.len() == MOST_KEPT {
            self.runs.pop_front();
        }
        self.runs.push_back(run);
    }

    pub fn latest(&self) -> Option<&AcceptedRun> {
        self.runs.back()
    }

    pub fn forget_stops(&mut self) {
        self.calibration = None;
        self.runs.clear();
    }

    /// Whether one limit could have ended this run and the last one.
    pub fn is_related(&self, run: &AcceptedRun) -> bool {
        self.latest().is_some_and(|last| {
            run.answers() < SOON.max(4 * last.answers()) || is_long_closure(last)
        })
    }

    /// Whether this run and the last are as alike as a steady limit makes them.
    pub fn agrees(&self, run: &AcceptedRun) -> bool {
        self.latest()
            .is_some_and(|last| last.answers().abs_diff(run.answers()) <= 1 + last.answers() / 8)
    }

    /// About how many requests the site takes before its limit bites.
    pub fn allowance(&self) -> u32 {
        let runs = self.runs.iter().chain(&self.calibration);
        runs.map(AcceptedRun::answers).min().unwrap_or(1)
    }

    /// A limit on connections that the last two runs ran into, or three requests of the last.
    pub fn concurrency_limit(&self) -> Option<u32> {
        let latest = self.latest()?;
        let limit = latest.concurrency_limit()?;
        match self.runs.iter().nth_back(1) {
            None => (latest.refusals.count >= 3 && latest.closure().is_zero()).then_some(limit),
            Some(previous) => (previous.concurrency_limit() == Some(limit)).then_some(limit),
        }
    }

    /// The bucket that explains all recent runs. Limits change, so failing that, one with the
    /// `known_burst` that explains the latest.
    pub fn fit_bucket(&self, known_burst: Option<f64>) -> Option<Fit> {
        let calibration = self.calibration.as_ref()?;
        let latest = self.latest()?;
        let later = self.runs.iter().filter(|run| run.refusals.last != calibration.refusals.last);
        let all: Vec<_> = [calibration].into_iter().chain(later).collect();
        bucket::fit(&all, &self.ongoing, None).or_else(|| {
            let burst = known_burst?;
            Some(Fit { burst, ..bucket::fit(&[latest], &self.ongoing, Some(burst))? })
        })
    }

    /// The runs since the closure before the last one, if there was a long closure.
    pub fn cycle(&self) -> Option<Cycle> {
        let closed = self.runs.iter().rposition(is_long_closure)?;
        let earlier = self.runs.range(..closed).rposition(is_long_closure);
        let first = earlier.map_or(0, |index| index + 1);
        let began = self.runs[first].began();
        let answers_to =
            |last| self.runs.range(first..=last).map(AcceptedRun::answers).sum::<u32>();
        let answers = answers_to(self.runs.len() - 1);
        let length = self.latest()?.reopened.since(began);
        let run = &self.runs[closed];
        // Some limiters count the requests that they refuse, and stay closed the longer for it.
        let counted = answers_to(closed) + run.refusals.count + run.refusals.lone_count;
        let high = rate(counted, run.refusals.closed_until.since(began));
        let low = rate(answers, length);
        Some(Cycle { answers, length, low, high, safe: self.safe_rate(closed).min(low) })
    }

    /// For a site that counts in windows, from the run with this index, which a closure ended.
    fn safe_rate(&self, closed: usize) -> f64 {
        let earlier = self.runs.range(..closed).rposition(|run| !run.closure().is_zero());
        let first = earlier.map_or(0, |index| index + 1);
        let began = self.runs[first].began();
        let run = &self.runs[closed];
        let answers = self.runs.range(first..=closed).map(AcceptedRun::answers).sum();
        match earlier {
            // The window may have begun as soon as the closure before it was last seen.
            Some(index) => {
                rate(answers, run.reopened.since(self.runs[index].refusals.closed_until))
            }
            // The requests may well lie on both sides of a window's edge.
            None if run.refusals.last.since(began) > run.stop() / 8 => {
                rate(answers, run.reopened.since(began)) / 2.0
            }
            None => rate(answers, run.reopened.since(began)),
        }
    }
}

/// Whether the site stayed closed while a bucket would have let a few requests through.
fn is_long_closure(run: &AcceptedRun) -> bool {
    run.closure().as_secs_f64() * run.sustained_rate() > 3.0
}
