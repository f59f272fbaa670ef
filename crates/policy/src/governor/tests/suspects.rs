use std::ops::Range;

use super::*;

const BARE_503: Verdict = Verdict::Suspect(Symptom::Status(503));
const CACHED: Verdict = Verdict::Answer { quota: None, firsthand: false };

/// What a run did: each request's page, `None` for a control, with the second in which it went.
#[derive(Debug, Default)]
struct Log {
    requests: Vec<(Option<u32>, u64)>,
    failed: Vec<u32>,
    gave_up: Option<GiveUp>,
    refusals: u64,
}

/// Runs the pages one at a time. `site` is given the page and the second.
fn run(
    limits: RunLimits,
    pages: Range<u32>,
    mut site: impl FnMut(Option<u32>, u64) -> Verdict,
) -> Log {
    let (mut bench, mut log) = (Bench::new(limits), Log::default());
    let mut queue = RunQueue::new(bench.run);
    pages.for_each(|page| queue.push(page, RequestState::to(HOST)));
    loop {
        let (entry, permit) = match queue.poll(&mut bench.governor, bench.now) {
            QueueStep::Start(entry, permit) => (Some(entry), permit),
            QueueStep::Control(permit) => (None, permit),
            QueueStep::Wait(wait) => {
                bench.now = wait.until.unwrap();
                continue;
            }
            QueueStep::Failed(entry) => {
                log.failed.push(entry.item);
                continue;
            }
            QueueStep::GaveUp(why) => return Log { gave_up: Some(why), ..log },
            QueueStep::Empty => return Log { refusals: bench.governor.refusals(None), ..log },
            QueueStep::Postpone { .. } => panic!("no wait is that long"),
        };
        let (page, second) =
            (entry.as_ref().map(|entry| entry.item), bench.now.unix_seconds() as u64);
        log.requests.push((page, second));
        let verdict = site(page, second);
        match (bench.governor.on_response(permit, verdict, bench.now), entry) {
            (Some(requeue), Some(entry)) => assert!(queue.take_back(entry, requeue).is_none()),
            (None, _) => queue.set_control(Some(HOST.into())),
            (Some(_), None) => {}
        }
    }
}

fn failing(pages: &[u32]) -> impl FnMut(Option<u32>, u64) -> Verdict {
    |page, _| {
        if page.is_some_and(|page| pages.contains(&page)) { BARE_503 } else { Verdict::ANSWER }
    }
}

#[test]
fn three_failures_among_ten_results_pause_the_site_but_not_three_among_eleven() {
    for (third, pauses) in [(10, true), (11, false)] {
        let log = run(RunLimits::CRAWL, 0..20, failing(&[1, 5, third]));
        assert_eq!(log.requests[third as usize + 1].1 > 0, pauses);
        assert_eq!((log.failed.len(), log.refusals), (3, 0));
    }
}

#[test]
fn a_failed_url_that_works_alone_makes_the_earlier_failures_refusals() {
    let log = run(RunLimits::CRAWL, 0..6, |page, second| {
        if second == 0 && page >= Some(2) { BARE_503 } else { Verdict::ANSWER }
    });
    assert_eq!(log.requests[5], (Some(2), 1));
    assert_eq!((log.failed, log.refusals), (vec![], 3));
}

#[test]
fn urls_are_blamed_once_a_control_has_worked_after_each_of_two() {
    let log = run(RunLimits::CRAWL, 0..5, failing(&[1, 2, 3]));
    assert_eq!(log.requests[4..8], [(Some(1), 1), (None, 1), (Some(2), 1), (None, 1)]);
    assert_eq!(log.failed.len(), 3);
}

#[test]
fn a_last_page_is_blamed_only_after_a_control() {
    let log = run(RunLimits::CRAWL, 0..2, failing(&[1]));
    assert_eq!(log.requests, [(Some(0), 0), (Some(1), 0), (Some(1), 1), (None, 1)]);
    assert_eq!(log.failed, [1]);
}

#[test]
fn a_site_that_is_down_is_asked_ever_more_rarely_until_thirty_failures() {
    let log =
        run(
            RunLimits::CRAWL,
            0..100,
            |page, _| if page == Some(0) { Verdict::ANSWER } else { BARE_503 },
        );
    let seconds: Vec<_> = log.requests[4..12].iter().map(|&(_, second)| second).collect();
    assert_eq!(seconds, [1, 1, 3, 7, 15, 31, 63, 95]);
    assert_eq!((log.requests.len(), log.failed), (31, vec![]));
    assert_eq!(log.gave_up, Some(GiveUp::Down(Symptom::Status(503))));
}

#[test]
fn a_cached_control_blames_urls_only_in_the_end_and_not_while_a_gateways_error_spreads() {
    for (status, pages, blamed) in [(403, 4, 3), (502, 4, 3), (502, 9, 0)] {
        let log = run(RunLimits::CRAWL, 0..pages, |page, _| match page {
            Some(1..) => Verdict::Suspect(Symptom::Status(status)),
            _ => CACHED,
        });
        assert_eq!((log.failed.len(), log.gave_up.is_some()), (blamed, blamed == 0));
        assert!(log.requests.last().unwrap().1 > 30);
    }
}

#[test]
fn behind_a_limiter_a_url_that_fails_two_solo_retries_needs_no_more_attempts() {
    let log = run(RunLimits::CRAWL, 0..10, |page, second| match page {
        Some(8) => BARE_503,
        Some(1..) if second == 0 => BARE_503,
        _ => Verdict::ANSWER,
    });
    assert_eq!(log.failed, [8]);
    assert_eq!(log.requests.iter().filter(|(page, _)| *page == Some(8)).count(), 4);
}

#[test]
fn a_feed_gets_a_second_try_only_if_its_site_has_answered() {
    assert_eq!(run(RunLimits::FEEDS, 0..1, failing(&[0])).requests, [(Some(0), 0)]);
    let log = run(RunLimits::FEEDS, 0..2, failing(&[0]));
    assert_eq!(log.requests, [(Some(0), 0), (Some(1), 0), (Some(0), 1)]);
}

#[test]
fn a_test_goes_on_when_the_run_that_began_it_has_left() {
    let (mut governor, mut now) = (Governor::default(), Time::UNIX_EPOCH);
    let mut staying = queue_with_failure(&mut governor, now);
    let leaving = governor.join(RunLimits::CRAWL);
    for verdict in [[Verdict::ANSWER; 10].as_slice(), &[BARE_503; 3]].concat() {
        let permit = governor.poll_permit(leaving, &RequestState::to(HOST), now).unwrap();
        governor.on_response(permit, verdict, now);
    }
    governor.leave(leaving);
    now += crate::SECOND;
    assert!(matches!(staying.poll(&mut governor, now), QueueStep::Start(..)));
}

/// A new run, whose one page has just failed.
fn queue_with_failure(governor: &mut Governor, now: Time) -> RunQueue<()> {
    let mut queue = RunQueue::new(governor.join(RunLimits::CRAWL));
    queue.push((), RequestState::to(HOST));
    let QueueStep::Start(entry, permit) = queue.poll(governor, now) else { panic!("it waits") };
    let requeue = governor.on_response(permit, BARE_503, now).unwrap();
    queue.take_back(entry, requeue);
    queue
}

#[test]
fn what_a_site_refuses_with_is_remembered_for_a_week() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    bench.governor.learn_limit(bench.run, Symptom::Reset, 0, bench.now);
    let stored = serde_json::to_string(&bench.governor.take_changed_memory().unwrap()).unwrap();
    let mut restarted = Governor::default();
    restarted.merge(&serde_json::from_str(&stored).unwrap(), bench.now);
    let week_later = bench.now + 7 * crate::DAY;
    assert!(restarted.refuses_with(Symptom::Reset, week_later - TICK));
    assert!(!restarted.refuses_with(Symptom::Reset, week_later));
}
