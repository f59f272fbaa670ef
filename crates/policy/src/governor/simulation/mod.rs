//! Runs the real governor against simulated limiters, on a simulated clock.

mod limiter;
mod recovery;
mod stock_servers;
mod table;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use self::limiter::{Decision, Limiter, Server};
use super::{
    GiveUp, Governor, Observations, QueueEntry, QueueStep, Quota, RequestState, RunLimits,
    RunQueue, SitePermit, Symptom, Verdict,
};
use crate::Time;

const HOST: &str = "example.com";
/// How many pages each page of a tree links to.
const CHILDREN: usize = 20;
/// How often a visitor comes by, in seconds.
const VISITS: f64 = 0.13;

#[derive(Debug, Clone)]
struct Scenario {
    limiter: Limiter,
    limits: RunLimits,
    pages: usize,
    /// Whether pages are found as their parents are answered, and not all known at once.
    is_tree: bool,
    always_refused: Range<usize>,
    /// Pages that really fail, and how.
    broken: (Vec<usize>, Symptom),
    /// How the limiter refuses, if not with a 429.
    refuses_with: Option<Symptom>,
    /// After so many refusals, every connection is reset for good.
    bans_after: usize,
    /// The mean time from request to answer, in seconds.
    latency: f64,
    /// The largest share of that which is spent on the way.
    distance: f64,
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
    failed: Vec<usize>,
    /// The refusals that the governor counted.
    counted: u64,
    /// What each visitor had to wait for a worker. `None` is an error.
    visits: Vec<Option<f64>>,
    gave_up: Option<GiveUp>,
    observations: Observations,
    ever_paced: bool,
    seconds: f64,
}

enum Event {
    /// With no entry, it is for the control.
    Arrival(Option<QueueEntry<usize>>, SitePermit),
    Response(Option<QueueEntry<usize>>, SitePermit, Verdict),
}

struct Simulation<'a> {
    scenario: &'a Scenario,
    governor: &'a mut Governor,
    queue: RunQueue<usize>,
    server: Server,
    random: fastrand::Rng,
    /// The part of the latency that is spent on the way, not in the server.
    network: f64,
    events: BTreeMap<(Time, u64), Event>,
    scheduled: u64,
    start: Time,
    now: Time,
    control: usize,
    outcome: Outcome,
}

impl Scenario {
    fn crawl(limiter: Limiter) -> Self {
        Self {
            limiter,
            limits: RunLimits::CRAWL,
            pages: 1000,
            is_tree: false,
            always_refused: 0..0,
            broken: (Vec::new(), Symptom::Status(503)),
            refuses_with: None,
            bans_after: usize::MAX,
            latency: 0.02,
            distance: 0.8,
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
        let mut queue = RunQueue::new(run).waiting_at_most(self.time_to_wait);
        let known = if self.is_tree { 1 } else { self.pages };
        (0..known).for_each(|page| queue.push(page, RequestState::to(HOST)));
        let mut random = fastrand::Rng::with_seed(self.seed);
        let simulation = Simulation {
            scenario: self,
            governor,
            queue,
            server: Server::new(self.limiter, random.f64()),
            network: self.latency * (0.02 + self.distance * random.f64()),
            random,
            events: BTreeMap::new(),
            scheduled: 0,
            start,
            now: start,
            control: 0,
            outcome: Outcome::default(),
        };
        let mut outcome = simulation.finish();
        outcome.counted = governor.refusals(Some(run));
        outcome.observations = governor.observations(start);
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
                assert!(
                    self.queue.is_empty() || self.outcome.gave_up.is_some(),
                    "the run is stuck"
                );
                return Outcome { seconds: self.elapsed(), ..self.outcome };
            }
        }
    }

    /// Starts what may start, and says when to try again.
    fn start_requests(&mut self) -> Option<Time> {
        loop {
            match self.queue.poll(self.governor, self.now) {
                QueueStep::Start(entry, permit) => {
                    let stalled =
                        self.scenario.stalls > 0.0 && self.random.f64() < self.scenario.stalls;
                    let delay = if stalled { 0.03 * self.random.f64() } else { 0.0 };
                    self.send(delay, Event::Arrival(Some(entry), permit));
                }
                QueueStep::Wait(wait) => return wait.until,
                QueueStep::Control(permit) => self.send(0.0, Event::Arrival(None, permit)),
                QueueStep::Failed(entry) => self.outcome.failed.push(entry.item),
                QueueStep::Postpone { .. } => {}
                QueueStep::Empty => return None,
                QueueStep::GaveUp(why) => {
                    self.outcome.gave_up = Some(why);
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

    fn arrive(&mut self, entry: Option<QueueEntry<usize>>, permit: SitePermit) {
        let (scenario, now) = (self.scenario, self.elapsed());
        if let Limiter::Workers { .. } = scenario.limiter {
            while self.outcome.visits.len() as f64 * VISITS < now {
                let at = self.outcome.visits.len() as f64 * VISITS;
                self.outcome.visits.push(self.server.wait_for_worker(at));
            }
        }
        if self.outcome.refusals.len() >= scenario.bans_after {
            return self
                .send(0.0, Event::Response(entry, permit, Verdict::Suspect(Symptom::Reset)));
        }
        let page = entry.as_ref().map_or(self.control, |entry| entry.item);
        let work = (scenario.latency - self.network) * (0.5 + self.random.f64());
        let decision = if scenario.always_refused.contains(&page) {
            Decision::Refuse { wait: 1.0 }
        } else {
            self.server.receive(now, work, self.random.f64())
        };
        // Headers hold whole seconds.
        let (delay, verdict) = match decision {
            Decision::Serve { delay, .. } if scenario.broken.0.contains(&page) => {
                (delay + work, Verdict::Suspect(scenario.broken.1))
            }
            Decision::Serve { delay, remaining, reset } => {
                let quota = Quota { remaining: remaining as u64, reset: seconds(reset.ceil()) };
                let quota = scenario.announces_quota.then_some(quota);
                (delay + work, Verdict::Answer { quota, firsthand: true })
            }
            Decision::Refuse { wait } => {
                self.outcome.refusals.push(now);
                let retry_after = scenario.retry_after.then(|| seconds(wait.ceil()));
                let spoken = Verdict::Refusal { retry_after, quota: None };
                (0.0, scenario.refuses_with.map_or(spoken, Verdict::Suspect))
            }
        };
        self.send(delay, Event::Response(entry, permit, verdict));
    }

    fn respond(&mut self, entry: Option<QueueEntry<usize>>, permit: SitePermit, verdict: Verdict) {
        let requeue = self.governor.on_response(permit, verdict, self.now);
        self.outcome.ever_paced |= self.governor.memory().pace().is_some();
        let Some(entry) = entry else { return };
        if let Some(requeue) = requeue {
            self.queue.take_back(entry, requeue);
            return;
        }
        self.outcome.answers.push(self.elapsed());
        self.control = entry.item;
        self.queue.set_control(Some(HOST.into()));
        if self.scenario.is_tree {
            // Page 0 stands for robots.txt, and page 1 for the start page.
            let first = (entry.item * CHILDREN + 2).saturating_sub(CHILDREN).max(1);
            let end = entry.item * CHILDREN + 2;
            for child in first..end.min(self.scenario.pages) {
                self.queue.push(child, RequestState::to(HOST));
            }
        }
    }

    fn elapsed(&self) -> f64 {
        self.now.since(self.start).as_secs_f64()
    }
}

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}
