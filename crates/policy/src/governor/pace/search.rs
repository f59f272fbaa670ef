//! The search for the fastest rate that a site accepts. Rates are requests per second.

use std::time::Duration;

use super::accepted_run::AcceptedRun;
use super::history::{Cycle, RunHistory};
use crate::Time;
use crate::governor::RunLimits;

/// A ramp starts this far above what is known to be accepted.
const RAMP_START: f64 = 1.2;
/// Each answer then adds this share, times the root of a stop's seconds: a costly stop is worth a
/// coarser measurement.
const RAMP_SHARE: f64 = 0.007;
/// It also adds this many requests per stop's length, or else this share. Those are divided among
/// the site's allowance, which would otherwise hide the limit until it is far exceeded.
const RAMP_STEP: f64 = 2.0;
const RAMP_STEP_SHARE: f64 = 0.12;
/// A bucket's rate is not believed if it lies under this share of one that was accepted.
const CREDIBLE: f64 = 0.95;
/// Bounds this close are not worth another refusal.
const CLOSE_ENOUGH: f64 = 1.2;
/// The fewest answers that show a rate to be accepted.
const SHORTEST_TRIAL: u32 = 20;
/// A probe risks a stop, so it waits for this many answers and this many stops' lengths.
/// Both double with each probe that fails, three times at most.
const HOLD_ANSWERS: u32 = 150;
const HOLD_STOPS: u32 = 14;
/// A probe is 10% faster after this many answers, and gains with their square.
const PROBE_ANSWERS: u32 = 50;
/// A bucket hides a small error for hundreds of requests, so a rate that is kept is cut to this.
const MARGIN: f64 = 0.95;
/// With no burst to absorb them, requests stay apart by so many more seconds of jitter.
const JITTER: f64 = 0.001;
/// So far above a rate that was refused, the limit has gone.
const GONE: f64 = 4.0;
/// What is left of the rate after each refusal in a row at a rate that was thought safe.
const CUTS: [f64; 5] = [0.97, 0.92, 0.85, 0.75, 0.5];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Phase {
    /// Before the search has begun.
    Unpaced,
    /// Speeds up from the lower bound, to be refused once more, this time at a known rate.
    Ramp,
    /// Tries the middle between the bounds.
    Bisect,
    /// Keeps to a rate that is thought safe.
    Hold,
    /// Keeps to so many requests in flight, at any rate.
    Narrow(u32),
    /// Speeds up, slowly at first, in case the limit has risen.
    Probe,
}

/// Where the bounds come from.
#[derive(Debug, Clone, Copy, PartialEq)]
enum BoundsSource {
    /// A token bucket that holds so many requests beyond one explains every result.
    Bucket { burst: f64 },
    /// Only which rates were accepted for a while, and which were refused.
    Trials,
    /// An earlier run measured the rate. A crawl tests it at once, unless that caused a ban.
    Recalled { banned: bool },
}

#[derive(Debug)]
pub struct RateSearch {
    phase: Phase,
    rate: f64,
    /// When the phase began, its answers, and their latencies added up.
    since: Time,
    answers: u32,
    latencies: Duration,

    /// The site accepts `low`, and refuses `high`.
    low: f64,
    high: f64,
    source: BoundsSource,
    /// The rate at which the site last refused.
    refused: f64,
    /// How many requests the site takes before its limit bites.
    allowance: u32,
    /// A long closure's cycle, until a faster rate has lasted longer than it.
    cycle: Option<Cycle>,
    /// What the last refusal cost.
    stop: Duration,
    wants_ramp: bool,
    counts_in_windows: bool,
    misses: usize,
    failed_probes: u32,
}

impl RateSearch {
    /// Keeps to a rate that [`Self::measured`] gave earlier.
    pub fn recalled(rate: f64, since: Time, banned: bool) -> Self {
        let source = BoundsSource::Recalled { banned };
        Self { rate, source, ..Self::between(rate / MARGIN, rate / MARGIN, since) }
    }

    fn between(low: f64, high: f64, since: Time) -> Self {
        Self {
            phase: Phase::Hold,
            rate: low,
            since,
            answers: 0,
            latencies: Duration::ZERO,
            low,
            high,
            source: BoundsSource::Trials,
            refused: high,
            allowance: 1,
            cycle: None,
            stop: RunLimits::FEEDS.first_wait,
            wants_ramp: true,
            counts_in_windows: false,
            misses: 0,
            failed_probes: 0,
        }
    }

    pub fn begin(history: &RunHistory, now: Time) -> Self {
        let mut search = Self::between(0.0, f64::INFINITY, now);
        search.phase = Phase::Unpaced;
        search.on_stop(history, now);
        search
    }

    /// The rate to keep to now.
    pub fn rate(&self) -> Option<f64> {
        self.concurrency().is_none().then_some(self.rate)
    }

    /// A rate that the site accepts for as long as one likes.
    pub fn measured(&self) -> Option<f64> {
        let cycle = self.cycle.map_or(f64::INFINITY, |cycle| cycle.safe);
        self.concurrency().is_none().then_some(self.low.min(cycle) * MARGIN)
    }

    pub fn concurrency(&self) -> Option<u32> {
        if let Phase::Narrow(concurrency) = self.phase { Some(concurrency) } else { None }
    }

    pub fn limit_has_gone(&self) -> bool {
        self.concurrency().is_none() && self.rate > GONE * self.refused
    }

    /// Whether refusals go on however slowly we ask, so that they are not about the rate.
    pub fn is_futile(&self) -> bool {
        self.misses > CUTS.len()
    }

    /// Tests a recalled rate at once, for work that loses little by a refusal.
    pub fn retest_recalled(&mut self, stop: Duration, now: Time) {
        if self.source == (BoundsSource::Recalled { banned: false }) && self.phase == Phase::Hold {
            self.stop = stop;
            self.enter(Phase::Ramp, now);
        }
    }

    pub fn on_answer(&mut self, latency: Duration, history: &RunHistory, now: Time) {
        self.answers = self.answers.saturating_add(1);
        self.latencies = self.latencies.saturating_add(latency);
        let answers = self.answers;
        let lasted = now.since(self.since);
        if self.phase == Phase::Hold {
            self.cycle.take_if(|cycle| answers > 2 * cycle.answers && lasted > cycle.length);
        }
        let trial = SHORTEST_TRIAL.max(2 * self.allowance);
        match self.phase {
            Phase::Ramp => {
                self.rate += self.ramp_step();
                if answers.is_multiple_of(SHORTEST_TRIAL) {
                    self.refit(history);
                }
            }
            Phase::Bisect if answers >= trial => {
                if !self.refit(history) {
                    self.low = self.rate;
                }
                self.settle(now);
            }
            Phase::Hold | Phase::Narrow(_) if self.has_held(now) => self.probe(now),
            Phase::Probe => {
                let progress = f64::from(answers) / f64::from(PROBE_ANSWERS.max(self.allowance));
                self.rate = self.low * 1.1_f64.powf(progress * progress);
            }
            Phase::Unpaced | Phase::Bisect | Phase::Hold | Phase::Narrow(_) => {}
        }
    }

    fn ramp_step(&self) -> f64 {
        let stop = self.stop.as_secs_f64().max(0.001);
        let step = (RAMP_STEP / stop).max(self.rate * RAMP_STEP_SHARE);
        self.rate * RAMP_SHARE * stop.sqrt().min(6.0) + step / f64::from(self.allowance).powf(0.85)
    }

    /// Takes in the latest run of the history, which the site has ended.
    pub fn on_stop(&mut self, history: &RunHistory, now: Time) {
        let Some(run) = history.latest() else { return };
        self.stop = run.stop();
        self.allowance = history.allowance();
        self.wants_ramp &= !matches!(self.phase, Phase::Ramp | Phase::Hold);
        self.failed_probes += u32::from(self.phase == Phase::Probe);
        if let Some(limit) = history.concurrency_limit()
            && self.concurrency() != Some(limit)
        {
            self.enter(Phase::Narrow(limit), now);
            return;
        }
        if matches!(self.source, BoundsSource::Recalled { .. }) && self.phase != Phase::Hold {
            self.source = BoundsSource::Trials;
            self.enter(Phase::Hold, now);
            return;
        }
        self.note_refused_rate(run);
        let (low, high) = self.measure(run, history);
        self.low = low.min(self.refused);
        self.high = high.clamp(self.low, self.refused);
        if self.wants_ramp {
            self.enter(Phase::Ramp, now);
            self.rate = self.low.max(run.sustained_rate()) * RAMP_START;
        } else {
            self.settle(now);
        }
    }

    fn note_refused_rate(&mut self, run: &AcceptedRun) {
        match self.phase {
            Phase::Unpaced | Phase::Narrow(_) => {
                self.low = 0.0;
                self.refused = run.final_rate(1).max(run.final_rate(run.answers()));
            }
            Phase::Hold => {
                self.refused = self.rate * CUTS.get(self.misses).unwrap_or(&1.0);
                self.misses += 1;
            }
            Phase::Ramp | Phase::Bisect | Phase::Probe => self.refused = self.rate,
        }
    }

    /// The bounds that the history shows, now that `run` has ended.
    fn measure(&mut self, run: &AcceptedRun, history: &RunHistory) -> (f64, f64) {
        let missed = self.phase == Phase::Hold;
        // Until the search has settled, its estimate of the burst is too rough to use.
        let has_settled = self.misses > 0 || self.phase == Phase::Probe;
        let fit = history.fit_bucket(if has_settled { self.burst() } else { None });
        // Asking slowly gets no more out of a window, so it looks like an ever slower bucket.
        self.counts_in_windows |= !missed && fit.is_some_and(|fit| fit.high < self.low * CREDIBLE);
        let fit = if self.counts_in_windows { None } else { fit };

        self.cycle = history.cycle();
        self.source = BoundsSource::Trials;
        match (fit, self.cycle) {
            (Some(fit), None) => {
                self.source = BoundsSource::Bucket { burst: fit.burst };
                (fit.low, fit.high)
            }
            // A bucket that bans.
            (Some(fit), Some(cycle)) if fit.high > cycle.high => (fit.low.max(cycle.low), fit.high),
            (_, Some(cycle)) => {
                self.wants_ramp = false;
                (cycle.low, cycle.high)
            }
            (None, None) => {
                let accepted = if missed { self.refused / 2.0 } else { self.low };
                (accepted.max(run.sustained_rate()), run.final_rate(self.allowance))
            }
        }
    }

    /// Narrows the bounds by what has been accepted since the last stop, if a bucket explains it.
    fn refit(&mut self, history: &RunHistory) -> bool {
        if self.burst().is_none() {
            return false;
        }
        let Some(fit) = history.fit_bucket(self.burst()) else {
            self.source = BoundsSource::Trials;
            return false;
        };
        self.low = fit.low.clamp(self.low, self.high.max(self.low));
        true
    }

    fn burst(&self) -> Option<f64> {
        if let BoundsSource::Bucket { burst } = self.source { Some(burst) } else { None }
    }

    fn settle(&mut self, now: Time) {
        let is_open = self.high > self.low * CLOSE_ENOUGH;
        self.enter(if is_open { Phase::Bisect } else { Phase::Hold }, now);
    }

    fn probe(&mut self, now: Time) {
        if let Some(concurrency) = self.concurrency() {
            let latency = self.latencies.as_secs_f64() / f64::from(self.answers);
            self.low = f64::from(concurrency) / latency.max(1e-4);
            self.high = self.low;
        }
        self.refused = self.high;
        self.misses = 0;
        self.enter(Phase::Probe, now);
    }

    fn enter(&mut self, phase: Phase, now: Time) {
        let middle = (self.low * self.high).sqrt();
        self.rate = match (phase, self.source) {
            (Phase::Bisect, _) => middle,
            (Phase::Hold, BoundsSource::Bucket { burst }) if burst < 1.0 => {
                (self.low.recip() + JITTER).recip()
            }
            // The burst absorbs a small excess for long, and the refusal then gives the exact rate.
            (Phase::Hold, BoundsSource::Bucket { .. }) if self.misses == 0 => middle,
            _ => self.low,
        };
        self.phase = phase;
        self.since = now;
        self.answers = 0;
        self.latencies = Duration::ZERO;
    }

    fn has_held(&self, now: Time) -> bool {
        let factor = 1 << self.failed_probes.min(3);
        self.answers >= HOLD_ANSWERS * factor
            && now.since(self.since) >= self.stop.saturating_mul(HOLD_STOPS * factor)
    }
}
