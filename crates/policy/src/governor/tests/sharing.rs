use super::*;
use crate::{DAY, HOUR, Rate};

const VALIDATOR: RunLimits = RunLimits { work: Work::Validator, ..RunLimits::FEEDS };
const ARTICLES: RunLimits = RunLimits { work: Work::Articles, ..RunLimits::FEEDS };

fn at_most(per_second: f64) -> SiteSettings {
    SiteSettings { max_rate: Rate::per_second(per_second), connections: None }
}

#[test]
fn each_kind_of_work_waits_for_the_asked_time_up_to_its_own_cap() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    let feeds = bench.join(RunLimits::FEEDS);
    bench.exchange(0, asks(2 * DAY));
    assert_eq!(bench.wait(), 5 * MINUTE);
    assert_eq!(bench.wait_for(feeds, HOST).0, DAY);
    assert_eq!(bench.status().asked_until, Some(bench.now + 2 * DAY));

    bench.exchange(1, asks(SECOND));
    assert_eq!(bench.wait(), SECOND);
    assert_eq!(bench.wait_for(feeds, HOST).0, DAY - 5 * MINUTE);
}

#[test]
fn for_feeds_a_pause_beyond_five_minutes_holds_only_for_the_host_that_refused() {
    for (asked, reason) in
        [(5 * MINUTE, WaitReason::Refused), (5 * MINUTE + TICK, WaitReason::HostRefused)]
    {
        let mut bench = Bench::new(RunLimits::FEEDS);
        let patient_crawl = bench.join(RunLimits { cap: HOUR, ..RunLimits::CRAWL });
        bench.exchange(0, asks(asked));
        assert_eq!(bench.wait_for(bench.run, HOST), (asked, reason));
        assert_eq!(bench.wait_for(bench.run, "other.example.com").0, 5 * MINUTE);
        assert_eq!(bench.wait_for(patient_crawl, "other.example.com").0, asked);
    }
}

#[test]
fn merging_another_memory_shortens_no_pause() {
    let [mut long, mut short] = [60, 10].map(|seconds| {
        let mut bench = Bench::new(RunLimits::CRAWL);
        bench.exchange(0, asks(seconds * SECOND));
        bench
    });
    long.governor.merge(short.governor.memory(), long.now);
    short.governor.merge(long.governor.memory(), short.now);
    assert_eq!((long.wait(), short.wait()), (MINUTE, MINUTE));
}

#[test]
fn runs_together_use_no_more_connections_than_the_largest_setting() {
    let mut bench = Bench::new(RunLimits::FEEDS);
    let crawl = bench.join(RunLimits::CRAWL);
    assert_eq!(bench.start_all().len(), 4);
    bench.run = crawl;
    assert_eq!(bench.start_all().len(), 4);
}

#[test]
fn a_crawls_own_settings_win_over_the_sites_and_those_over_the_defaults() {
    for (site, own, expected) in [(Some(2), None, 2), (Some(12), None, 12), (Some(2), Some(5), 5)] {
        let own = SiteSettings { connections: own, max_rate: None };
        let mut bench = Bench::new(RunLimits { own, ..RunLimits::CRAWL });
        bench.governor.set_settings(SiteSettings { connections: site, max_rate: None });
        assert_eq!(bench.start_all().len(), expected);
    }
    let mut bench = Bench::new(RunLimits { own: at_most(10.0), ..RunLimits::CRAWL });
    let feeds = bench.join(RunLimits::FEEDS);
    bench.governor.set_settings(at_most(1.0));
    bench.answer(1);
    assert_eq!((bench.wait(), bench.wait_for(feeds, HOST).0), (SECOND / 10, SECOND));
}

#[test]
fn a_delay_and_a_maximum_rate_bind_only_their_crawl() {
    let mut bench = Bench::new(RunLimits { own: at_most(2.0), ..RunLimits::CRAWL });
    let feeds = bench.join(RunLimits::FEEDS);
    bench.answer(1);
    assert_eq!(bench.wait(), SECOND / 2);
    bench.governor.set_delay(bench.run, 3 * SECOND);
    assert_eq!(bench.wait(), 3 * SECOND);
    bench.run = feeds;
    assert_eq!(bench.start_all().len(), 4);
}

#[test]
fn late_timers_do_not_lower_a_rate_but_lost_time_is_not_made_up() {
    let mut bench = Bench::new(RunLimits { own: at_most(100.0), ..RunLimits::CRAWL });
    bench.answer(1);
    for (gap, next_gap) in [(11, 9), (50, 10)] {
        bench.now += Duration::from_millis(gap);
        bench.answer(1);
        assert_eq!(bench.wait().as_millis(), next_gap);
    }
}

#[test]
fn runs_take_turns_and_the_validator_goes_last() {
    let mut bench = Bench::new(VALIDATOR);
    bench.governor.set_settings(SiteSettings { connections: Some(1), max_rate: None });
    let runs = [bench.run, bench.join(RunLimits::CRAWL), bench.join(RunLimits::FEEDS)];
    let mut permit = bench.poll_for(runs[1], HOST).unwrap();
    for expected in [runs[2], runs[1], runs[2], runs[1]] {
        assert!(runs.iter().all(|&run| bench.poll_for(run, HOST).is_err()));
        bench.end(permit, Verdict::ANSWER);
        permit = runs.iter().find_map(|&run| bench.poll_for(run, HOST).ok()).unwrap();
        assert_eq!(permit.run, expected);
    }
}

#[test]
fn articles_give_way_to_feeds_and_take_turns_with_a_crawl() {
    for (other, articles_turns) in [(RunLimits::FEEDS, 0), (RunLimits::CRAWL, 3)] {
        let mut bench = Bench::new(ARTICLES);
        bench.governor.set_settings(SiteSettings { connections: Some(1), max_rate: None });
        let runs = [bench.run, bench.join(other)];
        let mut permit = bench.poll_for(runs[1], HOST).unwrap();
        let mut turns = 0;
        for _ in 0..6 {
            assert!(runs.iter().all(|&run| bench.poll_for(run, HOST).is_err()));
            bench.end(permit, Verdict::ANSWER);
            permit = runs.iter().find_map(|&run| bench.poll_for(run, HOST).ok()).unwrap();
            turns += u32::from(permit.run == bench.run);
        }
        assert_eq!(turns, articles_turns);
    }
}

#[test]
fn a_pause_that_an_article_draws_holds_only_articles_for_its_whole_length() {
    let mut bench = Bench::new(ARTICLES);
    let feeds = bench.join(RunLimits::FEEDS);
    bench.exchange(0, asks(HOUR));
    assert_eq!((bench.wait(), bench.wait_for(feeds, HOST).0), (HOUR, 5 * MINUTE));
    assert_eq!(bench.governor.memory().paused_until(bench.now), Some(bench.now + 5 * MINUTE));
}

#[test]
fn a_run_that_does_not_take_its_turn_soon_loses_it() {
    let mut bench = Bench::new(RunLimits { connections: 1, ..RunLimits::CRAWL });
    let absent = bench.join(RunLimits { connections: 1, ..RunLimits::FEEDS });
    let permit = bench.start(0);
    assert!(bench.poll_for(absent, HOST).is_err());
    bench.governor.give_back(permit);
    assert_eq!(bench.wait_for(bench.run, HOST), (SECOND / 4, WaitReason::Turn));
    bench.answer(3);
    assert_eq!(bench.now, Time::UNIX_EPOCH + SECOND / 4);
}

#[test]
fn a_governor_may_be_dropped_only_once_its_spacing_has_passed() {
    let mut bench = Bench::new(RunLimits::FEEDS);
    bench.governor.set_settings(at_most(1.0));
    bench.answer(1);
    assert_eq!(bench.governor.idle_from(), None);
    bench.governor.leave(bench.run);
    assert_eq!(bench.governor.idle_from(), Some(bench.now + SECOND));
}

#[test]
fn a_permit_that_was_not_used_costs_no_slot() {
    let mut bench = Bench::new(RunLimits { delay: 2 * SECOND, ..RunLimits::CRAWL });
    bench.governor.set_settings(at_most(1.0));
    let unused = bench.start(0);
    bench.governor.give_back(unused);
    bench.answer(1);
    assert_eq!((bench.now, bench.wait()), (Time::UNIX_EPOCH, 2 * SECOND));
}
