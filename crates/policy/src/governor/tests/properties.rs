//! What holds whatever a server does, with a crawl and a feed run on one site.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const PAGES: usize = 40;

fn verdict() -> impl Strategy<Value = Verdict> + Clone {
    let time = prop_oneof![0..5_000_u64, 0..1_000_000_u64].prop_map(Duration::from_millis);
    let quota = (0..4_u64, time.clone()).prop_map(|(remaining, reset)| Quota { remaining, reset });
    let quota = prop::option::weighted(0.2, quota);
    prop_oneof![
        5 => quota.clone().prop_map(|quota| Verdict::Answer { quota, firsthand: true }),
        3 => (prop::option::of(time), quota).prop_map(|(retry_after, quota)| Verdict::Refusal { retry_after, quota }),
        1 => Just(Verdict::Inconclusive),
        1 => Just(Verdict::Answer { quota: None, firsthand: false }),
        3 => prop::sample::select(&[Symptom::Status(503), Symptom::Reset][..]).prop_map(Verdict::Suspect),
    ]
}

/// One run, as seen from outside.
struct Watched {
    limits: RunLimits,
    queue: RunQueue<usize>,
    paused_until: Time,
    in_flight: u32,
    ended: usize,
}

/// When a request ends, its run, its entry unless it is a control, and how it ends.
type Flight = (Time, usize, Option<QueueEntry<usize>>, SitePermit, Verdict);

struct World {
    governor: Governor,
    runs: [Watched; 2],
    flights: Vec<Flight>,
    now: Time,
}

impl World {
    fn new(limits: [RunLimits; 2]) -> Self {
        let mut governor = Governor::default();
        let runs = limits.map(|limits| {
            let mut queue = RunQueue::new(governor.join(limits));
            (0..PAGES).for_each(|page| queue.push(page, RequestState::to(HOST)));
            Watched { limits, queue, paused_until: Time::MIN, in_flight: 0, ended: 0 }
        });
        Self { governor, runs, flights: Vec::new(), now: Time::UNIX_EPOCH }
    }

    /// Starts what one run may start, and says when it wants to try again.
    fn start(
        &mut self,
        index: usize,
        script: &mut impl Iterator<Item = (Verdict, u64)>,
    ) -> Option<Time> {
        let widest = self.runs[0].limits.connections.max(self.runs[1].limits.connections);
        let run = &mut self.runs[index];
        loop {
            let (entry, permit) = match run.queue.poll(&mut self.governor, self.now) {
                QueueStep::Start(entry, permit) => (Some(entry), permit),
                QueueStep::Control(permit) => (None, permit),
                QueueStep::Postpone { .. } | QueueStep::Failed(_) => {
                    run.ended += 1;
                    continue;
                }
                QueueStep::Wait(wait) => return wait.until,
                QueueStep::GaveUp(_) | QueueStep::Empty => {
                    run.ended += run.queue.drain().count();
                    return None;
                }
            };
            assert!(self.now >= run.paused_until, "a request started in a pause");
            assert!(permit.request().refusals < run.limits.attempts);
            let (verdict, latency) = script.next().unwrap();
            let end = self.now + Duration::from_millis(latency);
            self.flights.push((end, index, entry, permit, verdict));
            run.in_flight += 1;
            assert!(
                run.in_flight <= run.limits.connections && self.flights.len() <= widest as usize
            );
        }
    }

    fn land_one(&mut self) {
        let Some(due) = self.flights.iter().position(|flight| flight.0 <= self.now) else { return };
        let (_, index, entry, permit, verdict) = self.flights.swap_remove(due);
        if let Verdict::Refusal { retry_after, .. } = verdict {
            let pause = retry_after
                .filter(|asked| !asked.is_zero())
                .unwrap_or(self.runs[index].limits.first_wait);
            for run in &mut self.runs {
                run.paused_until = run.paused_until.max(self.now + pause.min(run.limits.cap));
            }
        }
        let run = &mut self.runs[index];
        let requeue = self.governor.on_response(permit, verdict, self.now);
        run.in_flight -= 1;
        let Some(entry) = entry else { return };
        match requeue {
            Some(requeue) => run.ended += run.queue.take_back(entry, requeue).iter().count(),
            None => run.ended += 1,
        }
        if let Verdict::Answer { .. } = verdict {
            run.queue.set_control(Some(HOST.into()));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_request_starts_in_a_pause_connections_keep_to_the_setting_and_every_run_ends(
        script in prop::collection::vec((verdict(), 0..3000_u64), 1..40),
        connections in 1..16_u32,
        attempts in 1..8_u32,
    ) {
        let mut world = World::new([RunLimits { connections, attempts, ..RunLimits::CRAWL }, RunLimits::FEEDS]);
        let mut script = script.into_iter().cycle();
        for _ in 0..10_000 {
            let timers = [0, 1].map(|index| world.start(index, &mut script));
            let landings = world.flights.iter().map(|flight| flight.0);
            let Some(next) = timers.into_iter().flatten().chain(landings).min() else { break };
            world.now = next;
            world.land_one();
        }
        prop_assert_eq!(world.runs.map(|run| run.ended), [PAGES; 2]);
    }
}
