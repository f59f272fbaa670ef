//! Refusals that are not a rate limit, limits that go away, and what is remembered.

use super::{Governor, Limiter, Outcome, RunLimits, Scenario, seconds};
use crate::governor::{GiveUp, Memory};
use crate::{DAY, HOUR, Time};

const BUCKET: Limiter = Limiter::Bucket { rate: 20.0, burst: 10.0 };

fn variants(base: Scenario) -> impl Iterator<Item = Scenario> {
    let latency = |seed| [0.002, 0.02, 0.2][seed as usize % 3];
    (0..6).map(move |seed| Scenario {
        seed,
        latency: latency(seed),
        retry_after: seed >= 3,
        ..base.clone()
    })
}

/// The speed over the last 200 answers, as a share of what the connections allow.
fn final_speed(scenario: &Scenario, outcome: &Outcome) -> f64 {
    let last = &outcome.answers[outcome.answers.len() - 201..];
    200.0 / (last[200] - last[0]) * scenario.latency / f64::from(scenario.limits.connections)
}

#[test]
fn a_site_that_never_refuses_is_slowed_only_at_the_start() {
    for scenario in variants(Scenario::crawl(Limiter::None)) {
        let outcome = scenario.run();
        assert!(
            !outcome.ever_paced && outcome.seconds < 1.05 * scenario.floor() + 1.0,
            "{scenario:?}"
        );
    }
}

#[test]
fn an_outage_of_a_minute_costs_no_page_and_measures_no_rate() {
    for after in [0, 1, 5, 300] {
        let limiter = Limiter::Outage { after, seconds: 60.0 };
        for scenario in variants(Scenario { pages: 2500, ..Scenario::crawl(limiter) }) {
            let outcome = scenario.run();
            assert_eq!((outcome.answers.len(), outcome.ever_paced), (2500, false), "{scenario:?}");
            assert!(final_speed(&scenario, &outcome) > 0.9, "{scenario:?}");
        }
    }
}

#[test]
fn pages_that_are_always_refused_cost_no_others_and_measure_no_rate() {
    for always_refused in [0..1, 0..40, 100..103, 300..400] {
        for scenario in variants(Scenario {
            always_refused: always_refused.clone(),
            ..Scenario::crawl(Limiter::None)
        }) {
            let outcome = scenario.run();
            assert_eq!(outcome.answers.len(), 1000 - always_refused.len(), "{scenario:?}");
            assert!(!outcome.ever_paced, "{scenario:?}");
        }
    }
}

#[test]
fn after_pages_that_are_always_refused_the_crawl_returns_to_full_speed() {
    let base = Scenario {
        always_refused: 50..53,
        pages: 5000,
        latency: 0.2,
        ..Scenario::crawl(Limiter::None)
    };
    assert!(final_speed(&base, &base.run()) > 0.9);
}

#[test]
fn the_rate_that_is_reported_lies_just_under_the_limit() {
    for scenario in variants(Scenario { pages: 300, ..Scenario::crawl(BUCKET) }) {
        let mut governor = Governor::default();
        scenario.run_on(&mut governor, Time::UNIX_EPOCH);
        let pace = governor.status(None, Time::MAX).pace.unwrap().as_per_second();
        assert!((17.0..20.0).contains(&pace), "{pace}: {scenario:?}");
    }
}

#[test]
fn the_pace_is_dropped_when_the_limit_has_gone() {
    let limiter =
        Limiter::Changing { rate: 20.0, burst: 10.0, every: 200, factors: [1.0, 1e6, 1e6] };
    for scenario in variants(Scenario { pages: 1500, ..Scenario::crawl(limiter) }) {
        let mut governor = Governor::default();
        let outcome = scenario.run_on(&mut governor, Time::UNIX_EPOCH);
        assert!(outcome.ever_paced && governor.memory().pace().is_none(), "{scenario:?}");
        assert!(final_speed(&scenario, &outcome) > 0.9, "{scenario:?}");
    }
}

#[test]
fn refusals_at_random_do_not_slow_a_crawl_without_end() {
    for scenario in variants(Scenario { pages: 3000, ..Scenario::crawl(Limiter::Random(0.05)) }) {
        let outcome = scenario.run();
        let unavoidable = outcome.refusals.len() as f64 + 3000.0 * scenario.latency;
        assert_eq!(outcome.answers.len(), 3000);
        assert!(outcome.seconds < 4.0 * unavoidable, "{} s: {scenario:?}", outcome.seconds);
    }
}

#[test]
fn a_host_that_refuses_every_feed_gets_one_request_before_the_first_pause() {
    let limiter = Limiter::Outage { after: 0, seconds: 1e6 };
    let outcome = Scenario { limits: RunLimits::FEEDS, ..Scenario::crawl(limiter) }.run();
    assert_eq!(outcome.refusals.iter().filter(|&&time| time < 30.0).count(), 1);
    assert_eq!((outcome.refusals.len(), outcome.gave_up), (30, Some(GiveUp::Refused)));
}

/// A new governor, with what one stored that had checked 500 feeds behind the bucket.
fn restarted(feeds: &Scenario, now: Time) -> Governor {
    let mut before = Governor::default();
    feeds.run_on(&mut before, Time::UNIX_EPOCH);
    let stored = serde_json::to_string(&before.take_changed_memory().unwrap()).unwrap();
    let mut after = Governor::default();
    after.merge(&serde_json::from_str::<Memory>(&stored).unwrap(), now);
    after
}

fn feeds() -> Scenario {
    Scenario { limits: RunLimits::FEEDS, pages: 500, ..Scenario::crawl(BUCKET) }
}

#[test]
fn feed_checks_remember_the_pace_across_a_restart_for_a_week() {
    let soon = Time::UNIX_EPOCH + seconds(300.0);
    let outcome = feeds().run_on(&mut restarted(&feeds(), soon), soon);
    assert!(
        outcome.refusals.is_empty() && outcome.seconds < 1.2 * feeds().floor(),
        "{:?}",
        outcome.refusals
    );

    for (age, remembered) in [(7 * DAY, true), (7 * DAY + HOUR, false)] {
        let now = Time::UNIX_EPOCH + age;
        assert_eq!(restarted(&feeds(), now).status(None, now).pace.is_some(), remembered);
    }
}

#[test]
fn a_crawl_tests_a_remembered_pace_at_once() {
    let now = Time::UNIX_EPOCH + HOUR;
    let lifted = Scenario::crawl(Limiter::None);
    assert!(lifted.run_on(&mut restarted(&feeds(), now), now).seconds < lifted.floor() + 2.0);

    let limited = Scenario::crawl(BUCKET);
    let outcome = limited.run_on(&mut restarted(&feeds(), now), now);
    assert!(
        outcome.refusals.len() <= 25 && outcome.seconds < 1.2 * limited.floor(),
        "{:?}",
        outcome.refusals
    );
}
