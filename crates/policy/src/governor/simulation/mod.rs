//! Runs the real governor against simulated limiters, on a simulated clock.

mod limiter;
mod recovery;
mod table;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use self::limiter::{Decision, Limiter, Server};
use super::{Entry, Governor, Limits, Permit, Queue, Quota, Step, Verdict};
use crate::Time;

#[derive(Debug, Clone)]
struct Scenario {
    limiter: Limiter,
    limits: Limits,
    pages: usize,
    always_refused: Range<usize>,
    /// The mean time from request to answer, in seconds.
    latency: f64,
    /// The share of requests that a busy machine holds up, for as much as 30 ms.
    stalls: f64,
    retry_after: bool,
    announces_quota: bool,
    time_to_wait: Duration,
    seed: u64,
}

#[derive(Debug, Default)]
struct Outcome {
    /// When each answer arrived, in seconds.
    answers: Vec<f64>,
    refusals: Vec<f64>,
    gave_up: bool,
    ever_paced: bool,
    seconds: f64,
}

enum Event {
    Arrival(Entry<usize>, Permit),
    Response(Entry<usize>, Permit, Verdict),
}

struct Simulation<'a> {
    scenario: &'a Scenario,
    governor: &'a mut Governor,
    queue: Queue<usize>,
    server: Server,
    random: fastrand::Rng,
    /// The part of the latency that is spent on the way, not in the server.
    network: f64,
    events: BTreeMap<(Time, u64), Event>,
    scheduled: u64,
    start: Time,
    now: Time,
    outcome: Outcome,
}

impl Scenario {
    fn crawl(limiter: Limiter) -> Self {
        Self {
            limiter,
            limits: Limits::CRAWL,
            pages: 1000,
            always_refused: 0..0,
            latency: 0.02,
            stalls: 0.0,
            retry_after: false,
            announces_quota: false,
            time_to_wait: Duration::MAX,
            seed: 0,
        }
    }

    /// The time that a client would need who knew the limit, with the same connections.
    fn floor(&self) -> f64 {
        let unlimited = self.pages as f64 * self.latency / f64::from(self.limits.connections);
        self.limiter.floor(self.pages, self.latency).max(unlimited) + self.latency
    }

    fn run(&self) -> Outcome {
        self.run_on(&mut Governor::default(), Time::UNIX_EPOCH)
    }

    fn run_on(&self, governor: &mut Governor, start: Time) -> Outcome {
        let run = governor.join(self.limits);
        let mut queue = Queue::new(run).waiting_at_most(self.time_to_wait);
        (0..self.pages).for_each(|page| queue.push(page, "example.com"));
        let mut random = fastrand::Rng::with_seed(self.seed);
        let simulation = Simulation {
            scenario: self,
            governor,
            queue,
            server: Server::new(self.limiter, random.f64()),
            network: self.latency * (0.02 + 0.8 * random.f64()),
            random,
            events: BTreeMap::new(),
            scheduled: 0,
            start,
            now: start,
            outcome: Outcome::default(),
        };
        let outcome = simulation.finish();
        governor.leave(run);
        outcome
    }
}

impl Simulation<'_> {
    fn finish(mut self) -> Outcome {
        loop {
            // Real timers fire up to a millisecond or so late.
            let timer =
                self.start_requests().map(|time| time + seconds(0.0012 * self.random.f64()));
            let next = self.events.first_entry();
            if let Some(next) = next.filter(|next| timer.is_none_or(|timer| next.key().0 <= timer))
            {
                self.now = next.key().0;
                match next.remove() {
                    Event::Arrival(entry, permit) => self.arrive(entry, permit),
                    Event::Response(entry, permit, verdict) => self.respond(entry, permit, verdict),
                }
            } else if let Some(timer) = timer {
                self.now = timer;
            } else {
                assert!(self.queue.is_empty() || self.outcome.gave_up, "the run is stuck");
                return Outcome { seconds: self.elapsed(), ..self.outcome };
            }
        }
    }

    /// Starts what may start, and says when to try again.
    fn start_requests(&mut self) -> Option<Time> {
        loop {
            match self.queue.poll(self.governor, self.now) {
                Step::Start(entry, permit) => {
                    let stalled =
                        self.scenario.stalls > 0.0 && self.random.f64() < self.scenario.stalls;
                    let delay = if stalled { 0.03 * self.random.f64() } else { 0.0 };
                    self.send(delay, Event::Arrival(entry, permit));
                }
                Step::Wait(wait) => return wait.until,
                Step::Postpone { .. } => {}
                Step::Empty => return None,
                Step::GaveUp => {
                    self.outcome.gave_up = true;
                    return None;
                }
            }
        }
    }

    /// One way across the network takes its share of the latency, give or take a tenth.
    fn send(&mut self, delay: f64, event: Event) {
        let way = self.network / 2.0 * (0.9 + 0.2 * self.random.f64());
        self.scheduled += 1;
        self.events.insert((self.now + seconds(delay + way), self.scheduled), event);
    }

    fn arrive(&mut self, entry: Entry<usize>, permit: Permit) {
        let scenario = self.scenario;
        let work = (scenario.latency - self.network) * (0.5 + self.random.f64());
        let decision = if scenario.always_refused.contains(&entry.item) {
            Decision::Refuse { wait: 1.0 }
        } else {
            self.server.receive(self.elapsed(), work, self.random.f64())
        };
        // Headers hold whole seconds.
        let (delay, verdict) = match decision {
            Decision::Serve { delay, remaining, reset } => {
                let quota = Quota { remaining: remaining as u64, reset: seconds(reset.ceil()) };
                (delay + work, Verdict::Answer { quota: scenario.announces_quota.then_some(quota) })
            }
            Decision::Refuse { wait } => {
                let retry_after = scenario.retry_after.then(|| seconds(wait.ceil()));
                (0.0, Verdict::Refusal { retry_after, quota: None })
            }
        };
        self.send(delay, Event::Response(entry, permit, verdict));
    }

    fn respond(&mut self, entry: Entry<usize>, permit: Permit, verdict: Verdict) {
        let elapsed = self.elapsed();
        match self.governor.on_response(permit, verdict, self.now) {
            Some(retry) => {
                self.outcome.refusals.push(elapsed);
                self.queue.on_refusal(entry, retry);
            }
            None => self.outcome.answers.push(elapsed),
        }
        self.outcome.ever_paced |= self.governor.memory().pace().is_some();
    }

    fn elapsed(&self) -> f64 {
        self.now.since(self.start).as_secs_f64()
    }
}

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}
