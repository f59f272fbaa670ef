//! Notices a server whose workers are all busy with us, and leaves some to its visitors.
//!
//! Slow answers alone prove nothing, since pages differ. So they begin a trial with half the
//! connections. If answers then come sooner, they had stood in a queue.

use std::time::Duration;

use super::SitePermit;
use crate::time::doubled;
use crate::{MINUTE, SECOND, Time};

const FIRST_ANSWERS: usize = 5;
/// A round is longer where latencies vary, until they are clearly different or clearly not.
const SHORTEST_ROUND: u32 = 6;
const LONGEST_ROUND: u32 = 30;
/// A difference counts from so many standard errors.
const CONFIDENCE: f64 = 3.3;
/// In seconds. Nobody minds a wait this short.
const HARMLESS_LATENCY: f64 = 0.05;
/// Latencies differ if one is this many times the other.
const DISTINCT: f64 = 1.2;
/// The share of the server's workers that we keep busy.
const OUR_SHARE: f64 = 0.78;
/// A limit is lifted after this long, in case the server has room again. That doubles each time.
const FIRST_HOLD: Duration = SECOND.saturating_mul(15);
const LONGEST_HOLD: Duration = MINUTE.saturating_mul(10);

/// What a congested server was found to manage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Capacity {
    /// The connections that leave room for visitors.
    pub connections: u32,
    /// The most answers a second, if they were measured.
    pub per_second: Option<f64>,
}

#[derive(Debug, Default)]
pub(super) struct Congestion {
    /// In seconds, with no queue.
    usual_latency: Option<f64>,
    /// Until that is known: latencies, each with the requests that were in flight.
    first_answers: Vec<(f64, u32)>,
    /// Of the requests after the one with this number.
    round: Round,
    after_number: u64,
    was_slow: bool,
    trial: Option<Trial>,
    /// Trials that found no queue. Each doubles the number of answers before the next.
    trials_without_queue: u32,
    pub found: Option<Capacity>,
    /// Until when what was found limits the connections, and how often it has.
    held_until: Option<Time>,
    holds: u32,
}

#[derive(Debug, Clone, Copy)]
struct Trial {
    connections: u32,
    wider: Round,
    /// The most answers a second, once a still wider round has proved to be queued.
    peak: Option<f64>,
}

/// Sums over some answers in a row. Latencies are in seconds.
#[derive(Debug, Default, Clone, Copy)]
struct Round {
    answers: u32,
    concurrencies: f64,
    latencies: f64,
    squares: f64,
}

impl Congestion {
    pub fn connections(&self) -> Option<u32> {
        let held = self.held_until.and(self.found).map(|found| found.connections);
        self.trial.map(|trial| trial.connections).into_iter().chain(held).min()
    }

    /// The server had no worker for a request that made `concurrency` in flight.
    pub fn on_overload(&mut self, concurrency: u32, now: Time) {
        let connections = our_share(f64::from(concurrency.saturating_sub(1)));
        if concurrency > 1 && self.connections().is_none_or(|limit| connections < limit) {
            self.hold(Capacity { connections, per_second: None }, now);
        }
    }

    /// `started` is how many requests the site has been sent so far.
    pub fn on_answer(&mut self, permit: &SitePermit, started: u64, now: Time) {
        self.held_until.take_if(|until| now >= *until);
        if permit.start.number <= self.after_number {
            return;
        }
        let latency = now.since(permit.start.at).as_secs_f64();
        let Some(usual) = self.usual_latency else {
            self.first_answers.push((latency, permit.start.concurrency));
            if self.first_answers.len() == FIRST_ANSWERS {
                self.usual_latency = Some(usual_latency(&std::mem::take(&mut self.first_answers)));
            }
            return;
        };
        self.round.add(latency, permit.start.concurrency);
        if self.round.answers < SHORTEST_ROUND {
            return;
        }
        let connections_before = self.connections();
        let trials_before = self.trials_without_queue;
        let has_ended = match self.trial {
            Some(trial) => self.conclude(trial, usual, now),
            None => self.watch(usual),
        };
        if has_ended {
            self.round = Round::default();
        }
        if self.connections() != connections_before {
            self.after_number = started;
        }
        if self.trials_without_queue != trials_before {
            self.after_number = started + (u64::from(SHORTEST_ROUND) << trials_before.min(10));
        }
    }

    /// Returns whether the round has ended.
    fn watch(&mut self, usual: f64) -> bool {
        let round = self.round;
        let margin = round.variance().sqrt();
        if round.is_slow(usual * DISTINCT + margin) {
            // The first was picked for being slow, so only the second is fit for comparing.
            if self.was_slow {
                self.try_half(round, None);
            }
            self.was_slow = !self.was_slow;
            return true;
        }
        let has_ended = round.answers >= LONGEST_ROUND || round.latency() <= usual;
        if has_ended {
            self.was_slow = false;
            self.usual_latency = Some(usual.min(round.latency() + CONFIDENCE * margin));
        }
        has_ended
    }

    fn try_half(&mut self, wider: Round, peak: Option<f64>) {
        let connections = (wider.concurrency() / 2.0).round().max(1.0) as u32;
        self.trial = Some(Trial { connections, wider, peak });
    }

    /// Returns whether the round has ended.
    fn conclude(&mut self, Trial { wider, peak, .. }: Trial, usual: f64, now: Time) -> bool {
        let round = self.round;
        let margin = CONFIDENCE * (2.0 * round.variance().max(wider.variance())).sqrt();
        let is_sooner = wider.latency() > round.latency() * DISTINCT;
        let was_queued = is_sooner && wider.latency() > round.latency() + margin;
        // The workers are counted from this latency, so it must be known well.
        let is_precise = round.variance().sqrt() < 0.07 * round.latency();
        if is_sooner && !(was_queued && is_precise) && round.answers < LONGEST_ROUND {
            return false;
        }
        self.trial = None;
        if !was_queued && peak.is_none() {
            self.usual_latency = Some(round.latency());
            self.trials_without_queue += 1;
            return true;
        }
        let peak = peak.unwrap_or(0.0).max(wider.per_second());
        if was_queued && round.is_slow(usual * DISTINCT) {
            self.try_half(round, Some(peak));
            return true;
        }
        self.usual_latency = Some(round.latency());
        let harmless = (peak * HARMLESS_LATENCY) as u32;
        let connections = our_share(peak * round.latency()).max(harmless);
        self.hold(Capacity { connections, per_second: Some(peak) }, now);
        true
    }

    fn hold(&mut self, capacity: Capacity, now: Time) {
        let length = doubled(FIRST_HOLD, self.holds).min(LONGEST_HOLD);
        self.holds = self.holds.saturating_add(1);
        self.found = Some(capacity);
        self.held_until = Some(now + length);
    }
}

/// Leaves out answers that may have been queued, and those that were far quicker than others, as
/// robots.txt often is.
fn usual_latency(answers: &[(f64, u32)]) -> f64 {
    let narrowest = answers.iter().map(|&(_, concurrency)| concurrency).min().unwrap_or(1);
    let unqueued = || answers.iter().filter(|&&(_, concurrency)| concurrency <= narrowest + 1);
    let slowest = unqueued().map(|&(latency, _)| latency).fold(0.0, f64::max);
    let mut usual = Round::default();
    for &(latency, concurrency) in unqueued().filter(|&&(latency, _)| latency >= slowest / 3.0) {
        usual.add(latency, concurrency);
    }
    usual.latency()
}

fn our_share(workers: f64) -> u32 {
    (workers * OUR_SHARE).round().max(1.0) as u32
}

impl Round {
    fn add(&mut self, latency: f64, concurrency: u32) {
        self.answers += 1;
        self.concurrencies += f64::from(concurrency);
        self.latencies += latency;
        self.squares += latency * latency;
    }

    fn concurrency(&self) -> f64 {
        self.concurrencies / f64::from(self.answers)
    }

    fn latency(&self) -> f64 {
        self.latencies / f64::from(self.answers)
    }

    /// Of the mean latency.
    fn variance(&self) -> f64 {
        let count = f64::from(self.answers);
        (self.squares / count - self.latency().powi(2)).max(0.0) / (count - 1.0)
    }

    /// With one connection there is nothing to give up.
    fn is_slow(&self, above: f64) -> bool {
        self.concurrency() > 1.5 && self.latency() > above.max(HARMLESS_LATENCY)
    }

    /// By Little's law.
    fn per_second(&self) -> f64 {
        self.concurrency() / self.latency().max(1e-4)
    }
}
