//! Servers as they come: limiters that do not say 429, outages, bans and few workers.

use super::{Limiter, Outcome, RunLimits, Scenario};
use crate::governor::{GiveUp, Symptom};

const BARE_503: Symptom = Symptom::Status(503);

/// A site of 300 pages on the same network as the crawler.
fn site(limiter: Limiter, refuses_with: Option<Symptom>) -> Scenario {
    let latency = match limiter {
        Limiter::Connections(_) | Limiter::Workers { .. } => 0.1,
        _ => 0.02,
    };
    Scenario {
        pages: 300,
        is_tree: true,
        latency,
        distance: 0.05,
        refuses_with,
        ..Scenario::crawl(limiter)
    }
}

fn nginx(rate: f64, burst: f64) -> Limiter {
    Limiter::Nginx { rate, burst, nodelay: true }
}

fn stick_table(requests: usize) -> Limiter {
    Limiter::StickTable { requests, seconds: 10.0 }
}

/// Runs it with several seeds, and checks that exactly the broken pages failed.
fn outcomes(scenario: &Scenario) -> Vec<Outcome> {
    let run = |seed| {
        let scenario = Scenario { seed, ..scenario.clone() };
        let mut outcome = scenario.run();
        outcome.failed.sort_unstable();
        assert_eq!(outcome.failed, scenario.broken.0, "{scenario:?}");
        assert_eq!(outcome.answers.len() + outcome.failed.len(), scenario.pages, "{scenario:?}");
        outcome
    };
    (0..10).map(run).collect()
}

#[test]
fn limiters_that_do_not_say_429_cost_no_page_and_few_refusals() {
    let delaying = Limiter::Nginx { rate: 10.0, burst: 5.0, nodelay: false };
    for (limiter, slowest) in [
        (nginx(10.0, 20.0), 1.3),
        (nginx(20.0, 10.0), 1.3),
        (nginx(10.0, 0.0), 1.6),
        (delaying, 1.3),
        (Limiter::Connections(2), 1.3),
        (Limiter::Connections(3), 1.3),
        (stick_table(100), 1.3),
        (stick_table(20), 1.3),
    ] {
        for symptom in [BARE_503, Symptom::Status(403), Symptom::Reset, Symptom::BotCheck] {
            let scenario = site(limiter, Some(symptom));
            for Outcome { refusals, counted, seconds, observations, .. } in outcomes(&scenario) {
                let time = seconds / scenario.floor();
                assert!(refusals.len() <= 12 && time <= slowest, "{refusals:?} {time} {limiter:?}");
                assert_eq!(counted, refusals.len() as u64, "{limiter:?}");
                assert_eq!(observations.refuses_with, [symptom]);
                assert!(observations.rate.is_some() || observations.connections.is_some());
                if let (Limiter::Nginx { rate, .. }, Some(advised)) = (limiter, observations.rate) {
                    assert!(advised.as_per_second() <= rate, "{advised} {limiter:?}");
                }
            }
        }
    }
}

#[test]
fn a_limit_on_connections_is_still_named_after_a_probe_has_run_into_it() {
    let named = |pages| {
        let site = site(Limiter::Connections(2), Some(BARE_503));
        let outcomes = outcomes(&Scenario { pages, distance: 0.5, ..site });
        outcomes.iter().filter(|outcome| outcome.observations.connections == Some(2)).count()
    };
    let (before_probes, after_probes) = (named(100), named(600));
    assert!(before_probes >= 5 && after_probes >= before_probes, "{before_probes} {after_probes}");
}

#[test]
fn mod_evasive_blocks_a_crawl_only_once() {
    let scenario = site(Limiter::Evasive, Some(Symptom::Status(403)));
    for outcome in outcomes(&scenario) {
        assert!(outcome.seconds < scenario.floor() + 45.0, "{}", outcome.seconds);
    }
}

#[test]
fn behind_such_limiters_exactly_the_broken_pages_fail() {
    let limiters = [
        nginx(10.0, 20.0),
        nginx(10.0, 0.0),
        Limiter::Connections(2),
        stick_table(100),
        Limiter::Evasive,
    ];
    for limiter in limiters {
        for broken in [vec![50, 150, 299], vec![17, 18, 19], (100..130).collect()] {
            outcomes(&Scenario { broken: (broken, BARE_503), ..site(limiter, Some(BARE_503)) });
        }
    }
}

#[test]
fn without_a_limiter_broken_pages_count_no_refusal_and_cost_at_most_three_seconds() {
    let healthy = site(Limiter::None, None);
    let usual = healthy.run().seconds;
    for broken in [(29..300).step_by(30).collect(), (100..130).collect(), (270..300).collect()] {
        for outcome in outcomes(&Scenario { broken: (broken, BARE_503), ..healthy.clone() }) {
            assert!(outcome.counted == 0 && outcome.seconds < usual + 3.0, "{}", outcome.seconds);
        }
    }
}

#[test]
fn an_outage_costs_no_page_and_is_not_taken_for_a_limit() {
    for symptom in [BARE_503, Symptom::Reset] {
        for after in [1, 10, 98, 299] {
            for outcome in outcomes(&site(Limiter::Outage { after, seconds: 20.0 }, Some(symptom)))
            {
                assert_eq!((outcome.counted, outcome.ever_paced), (0, false));
                assert_eq!(outcome.observations.outage.map(|(symptom, _)| symptom), Some(symptom));
            }
        }
    }
}

#[test]
fn a_token_bucket_refuses_too_seldom_for_a_firewall_to_ban() {
    for (rate, burst) in [(2.0, 5.0), (5.0, 40.0), (10.0, 20.0), (10.0, 5.0), (20.0, 10.0)] {
        let scenario = site(nginx(rate, burst), None);
        let outcomes = outcomes(&scenario);
        let mut refusals: Vec<_> = outcomes.iter().map(|outcome| outcome.refusals.len()).collect();
        refusals.sort_unstable();
        assert!(refusals[refusals.len() / 2] <= 4, "{refusals:?} at {rate}/s");
        assert!(outcomes.iter().all(|outcome| outcome.seconds <= 1.2 * scenario.floor()));
    }
}

#[test]
fn a_ban_ends_the_run_within_about_a_minute_and_blames_no_page() {
    for bans_after in [1, 3] {
        let outcome = Scenario { bans_after, ..site(nginx(10.0, 20.0), None) }.run();
        assert_eq!(
            (outcome.gave_up, outcome.failed),
            (Some(GiveUp::Banned(Symptom::Reset)), vec![])
        );
        assert!(outcome.seconds < outcome.refusals[bans_after - 1] + 70.0);
    }
}

#[test]
fn a_server_with_four_workers_keeps_room_for_its_visitors() {
    for queue in [0, 4, 64] {
        let scenario = site(Limiter::Workers { workers: 4, queue }, Some(Symptom::Status(502)));
        for Outcome { visits, seconds, .. } in outcomes(&scenario) {
            let waits: Vec<f64> = visits.iter().flatten().copied().collect();
            let mean_wait = waits.iter().sum::<f64>() / waits.len() as f64;
            assert!(waits.len() * 10 >= visits.len() * 9, "errors, with a queue of {queue}");
            assert!(mean_wait <= 0.5 * scenario.latency && seconds <= 2.0 * scenario.floor());
        }
    }
}

#[test]
fn a_site_that_is_just_as_slow_with_one_connection_keeps_them_all() {
    let scenario = Scenario { latency: 0.5, ..site(Limiter::None, None) };
    for outcome in outcomes(&scenario) {
        assert_eq!(outcome.observations.capacity, None);
        assert!(outcome.seconds < 1.15 * scenario.floor(), "{}", outcome.seconds);
    }
}

#[test]
fn feeds_behind_such_limiters_do_not_fail() {
    for limiter in [nginx(10.0, 20.0), nginx(10.0, 0.0), stick_table(20)] {
        let host = site(limiter, Some(BARE_503));
        outcomes(&Scenario { limits: RunLimits::FEEDS, pages: 60, is_tree: false, ..host });
    }
}

#[test]
fn under_two_limits_the_rate_that_is_advised_keeps_both() {
    const BUCKET: Limiter = Limiter::Bucket { rate: 10.0, burst: 10.0 };
    for limiter in [
        Limiter::Both(&BUCKET, &Limiter::Bucket { rate: 2.0, burst: 120.0 }),
        Limiter::Both(&BUCKET, &Limiter::FixedWindow { requests: 120, seconds: 60.0 }),
        Limiter::Both(
            &Limiter::FixedWindow { requests: 10, seconds: 1.0 },
            &Limiter::SlidingWindow { requests: 120, seconds: 60.0, counts_refused: false },
        ),
    ] {
        for outcome in outcomes(&site(limiter, None)) {
            let rate = outcome.observations.rate.unwrap().as_per_second();
            assert!((0.5..=2.0).contains(&rate), "{rate}: {limiter:?}");
        }
    }
}
