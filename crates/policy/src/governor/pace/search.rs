//! The search for the fastest rate that a site accepts. Rates are requests per second.

use std::time::Duration;

use super::spell::Spell;
use super::sprints::Sprints;
use crate::Time;
use crate::governor::Limits;

/// In a ramp each answer adds this share, and this many requests per stop's length. So the ramp
/// costs about as much time as a stop does, however far off the limit is.
const RAMP_SHARE: f64 = 0.02;
const RAMP_STEP: f64 = 2.0;
/// Bounds this close are not worth another refusal.
const CLOSE_ENOUGH: f64 = 1.2;
/// The fewest answers that show a rate to be accepted.
const SHORTEST_TRIAL: u32 = 20;
/// A probe risks a stop, so it waits for this many answers and this many stops' lengths.
/// Both double with each probe that fails, three times at most.
const HOLD_ANSWERS: u32 = 100;
const HOLD_STOPS: u32 = 18;
/// A probe is 10% faster after this many answers, and gains with their square.
const PROBE_ANSWERS: u32 = 50;
/// A bucket hides a small error for hundreds of requests, so a rate that is kept is cut to this.
const MARGIN: f64 = 0.95;
/// So far above a rate that was refused, the limit has gone.
const GONE: f64 = 4.0;
/// What is left of the rate after each refusal in a row at a rate that was thought safe.
const CUTS: [f64; 5] = [0.97, 0.92, 0.85, 0.75, 0.5];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stage {
    /// Speeds up quickly, to be refused once more, this time at a known rate.
    Ramp,
    /// Tries the middle between the bounds.
    Bisect,
    /// Keeps to the lower bound.
    Hold,
    /// Keeps to so many requests in flight, at any rate.
    Narrow(u32),
    /// Speeds up, slowly at first, in case the limit has risen.
    Probe,
}

#[derive(Debug)]
pub struct Search {
    stage: Stage,
    rate: f64,
    /// When the stage began, its answers, and their latencies added up.
    since: Time,
    answers: u32,
    latencies: Duration,

    /// The site accepts `low`, and refuses `high`.
    low: f64,
    high: f64,
    /// `None` for a pace that was recalled.
    sprints: Option<Sprints>,
    counts_in_windows: bool,
    /// What the last refusal cost. `None` until there has been one.
    stop: Option<Duration>,
    misses: usize,
    failed_probes: u32,
}

impl Search {
    /// Keeps to a rate that [`Self::measured`] gave earlier.
    pub fn recalled(rate: f64, since: Time) -> Self {
        Self { rate, ..Self::holding(rate / MARGIN, since) }
    }

    fn holding(rate: f64, since: Time) -> Self {
        Self {
            stage: Stage::Hold,
            rate,
            since,
            answers: 0,
            latencies: Duration::ZERO,
            low: rate,
            high: rate,
            sprints: None,
            counts_in_windows: false,
            stop: None,
            misses: 0,
            failed_probes: 0,
        }
    }

    pub fn begin(sprints: Sprints, now: Time) -> Self {
        let refill = sprints.own_refill_rate();
        let mut search = Self::holding(refill.unwrap_or(sprints.second.sustained_rate()), now);
        if let Some(width) = sprints.width_limit() {
            search.enter(Stage::Narrow(width), now);
        } else if refill.is_none() {
            search.ramp_after(&sprints.second, now);
        }
        Self { stop: Some(sprints.second.stop), sprints: Some(sprints), ..search }
    }

    /// The rate to keep to now.
    pub fn rate(&self) -> Option<f64> {
        self.width().is_none().then_some(self.rate)
    }

    /// A rate that the site accepts for as long as one likes.
    pub fn measured(&self) -> Option<f64> {
        self.width().is_none().then_some(self.low * MARGIN)
    }

    pub fn width(&self) -> Option<u32> {
        if let Stage::Narrow(width) = self.stage { Some(width) } else { None }
    }

    pub fn limit_has_gone(&self) -> bool {
        self.rate > GONE * self.high
    }

    /// Whether refusals go on however slowly we ask, so that they are not about the rate.
    pub fn is_futile(&self) -> bool {
        self.misses > CUTS.len()
    }

    /// Tests a recalled rate at once, for work that loses little by a refusal.
    pub fn question_recalled(&mut self, stop: Duration, now: Time) {
        if self.stop.is_none() {
            self.stop = Some(stop);
            self.enter(Stage::Ramp, now);
        }
    }

    pub fn on_answer(&mut self, latency: Duration, now: Time) {
        self.answers = self.answers.saturating_add(1);
        self.latencies = self.latencies.saturating_add(latency);
        match self.stage {
            Stage::Ramp => {
                self.rate += self.rate * RAMP_SHARE + RAMP_STEP / self.stop().as_secs_f64();
            }
            Stage::Bisect if self.answers >= SHORTEST_TRIAL.max(2 * self.allowance()) => {
                self.low = self.rate;
                self.bisect(now);
            }
            Stage::Hold | Stage::Narrow(_) if self.has_held(now) => self.probe(now),
            Stage::Probe => {
                let progress =
                    f64::from(self.answers) / f64::from(PROBE_ANSWERS.max(self.allowance()));
                self.rate = self.low * 1.1_f64.powf(progress * progress);
            }
            Stage::Bisect | Stage::Hold | Stage::Narrow(_) => {}
        }
    }

    /// Takes in a spell that the site has ended, and the one before it.
    pub fn on_stop(&mut self, previous: Option<&Spell>, spell: &Spell, now: Time) {
        self.stop = Some(spell.stop);
        self.failed_probes += u32::from(self.stage == Stage::Probe);
        let width = spell
            .width_limit
            .filter(|_| previous.is_some_and(|previous| previous.width_limit == spell.width_limit));
        match width {
            Some(width) if self.width() != Some(width) => self.enter(Stage::Narrow(width), now),
            _ if self.width().is_some() => self.ramp_after(spell, now),
            _ => {
                self.move_bounds(spell);
                self.bisect(now);
            }
        }
    }

    fn move_bounds(&mut self, spell: &Spell) {
        let sprints = self.sprints.as_ref();
        let refill = sprints.and_then(|sprints| sprints.refill_rate(spell, self.rate));
        let shown = refill.unwrap_or(spell.sustained_rate());
        let same_count = sprints.is_some_and(|sprints| sprints.took_as_many(spell));
        // A bucket that holds one request is a window that holds one.
        self.counts_in_windows |=
            same_count || sprints.is_some_and(|sprints| sprints.first.answers() == 1);

        let missed = self.stage == Stage::Hold;
        if missed {
            self.high = self.rate * CUTS.get(self.misses).unwrap_or(&1.0);
            self.low = shown.clamp(self.high / 2.0, self.high);
            self.misses += 1;
        } else {
            self.high = self.rate.min(spell.final_rate(self.allowance()));
            self.low = self.low.max(shown);
        }
        if same_count {
            self.high = self.high.min(spell.window_rate());
        }
        // A bucket's rate has been worked out, and leaves nothing to search for.
        let settled = !self.counts_in_windows && (missed || refill.is_some());
        self.high = if settled { self.low } else { self.high.max(self.low) };
    }

    fn ramp_after(&mut self, sprint: &Spell, now: Time) {
        self.low = sprint.sustained_rate();
        self.high = sprint.final_rate(1).max(sprint.final_rate(sprint.answers()));
        self.enter(Stage::Ramp, now);
    }

    fn bisect(&mut self, now: Time) {
        let is_open = self.high > self.low * CLOSE_ENOUGH;
        self.enter(if is_open { Stage::Bisect } else { Stage::Hold }, now);
    }

    fn probe(&mut self, now: Time) {
        if let Some(width) = self.width() {
            let latency = self.latencies.as_secs_f64() / f64::from(self.answers);
            self.low = f64::from(width) / latency.max(1e-4);
            self.high = self.low;
        }
        self.misses = 0;
        self.enter(Stage::Probe, now);
    }

    fn enter(&mut self, stage: Stage, now: Time) {
        self.rate = match stage {
            Stage::Ramp => 2.0 * self.low,
            Stage::Bisect => (self.low * self.high).sqrt(),
            Stage::Hold | Stage::Narrow(_) | Stage::Probe => self.low,
        };
        (self.stage, self.since, self.answers, self.latencies) = (stage, now, 0, Duration::ZERO);
    }

    /// How many requests the site takes before its limit bites.
    fn allowance(&self) -> u32 {
        self.sprints.as_ref().map_or(1, Sprints::answers)
    }

    fn stop(&self) -> Duration {
        self.stop.unwrap_or(Limits::FEEDS.first_wait).max(Duration::from_millis(1))
    }

    fn has_held(&self, now: Time) -> bool {
        let factor = 1 << self.failed_probes.min(3);
        self.answers >= HOLD_ANSWERS * factor
            && now.since(self.since) >= self.stop().saturating_mul(HOLD_STOPS * factor)
    }
}
