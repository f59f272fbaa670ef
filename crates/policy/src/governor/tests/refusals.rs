use super::*;

/// The pause, and the URL's own wait, after each of one URL's refusals, in seconds.
fn waits(limits: RunLimits, verdict: Verdict) -> Vec<(u64, Option<u64>)> {
    let mut bench = Bench::new(limits);
    let refuse = |refusals| {
        let wait = match bench.exchange(refusals, verdict).unwrap() {
            Retry::At(time) => Some(time.since(bench.now).as_secs()),
            Retry::Never | Retry::Undecided => None,
        };
        (bench.wait().as_secs(), wait)
    };
    (0..limits.attempts).map(refuse).collect()
}

fn both(seconds: &[u64], last_pause: u64) -> Vec<(u64, Option<u64>)> {
    seconds.iter().map(|&wait| (wait, Some(wait))).chain([(last_pause, None)]).collect()
}

#[test]
fn waits_and_pauses_double_until_the_attempts_are_used() {
    assert_eq!(waits(RunLimits::CRAWL, Verdict::REFUSAL), both(&[1, 2, 4, 8, 16, 32], 32));
    assert_eq!(waits(RunLimits::FEEDS, Verdict::REFUSAL), both(&[30, 60], 60));
    assert_eq!(
        waits(RunLimits { attempts: 1, ..RunLimits::CRAWL }, Verdict::REFUSAL),
        both(&[], 1)
    );
    let capped = RunLimits { cap: 5 * SECOND, ..RunLimits::CRAWL };
    assert_eq!(waits(capped, Verdict::REFUSAL), both(&[1, 2, 4, 5, 5, 5], 5));
}

#[test]
fn retry_after_is_kept_to_exactly_twice_and_then_is_the_least_wait() {
    assert_eq!(waits(RunLimits::FEEDS, asks(SECOND)), both(&[1, 1], 60));
    assert_eq!(waits(RunLimits::CRAWL, asks(SECOND)), both(&[1, 1, 4, 8, 16, 32], 32));
    assert_eq!(waits(RunLimits::CRAWL, asks(10 * SECOND)), both(&[10, 10, 10, 10, 16, 32], 32));
    assert_eq!(waits(RunLimits::CRAWL, asks(Duration::MAX)), both(&[300; 6], 300));
    assert_eq!(
        waits(RunLimits::CRAWL, asks(Duration::ZERO)),
        waits(RunLimits::CRAWL, Verdict::REFUSAL)
    );
}

#[test]
fn a_pause_ends_on_time_and_an_answer_resets_its_length() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    bench.exchange(0, Verdict::REFUSAL);
    bench.exchange(1, Verdict::REFUSAL);
    bench.now += 2 * SECOND - TICK;
    assert_eq!(bench.wait(), TICK);
    bench.answer(1);
    bench.exchange(0, Verdict::REFUSAL);
    assert_eq!(bench.status().pause, Some((Time::UNIX_EPOCH + 4 * SECOND, WaitReason::Refused)));
}

#[test]
fn refusals_in_flight_are_one_burst_and_can_only_lengthen_the_pause() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    let mut permits = bench.start_all();
    assert_eq!(permits.len(), 8);
    for (verdict, pause) in
        [(Verdict::REFUSAL, 1), (Verdict::REFUSAL, 1), (asks(9 * SECOND), 9), (asks(2 * SECOND), 9)]
    {
        bench.end(permits.pop().unwrap(), verdict);
        assert_eq!((bench.wait(), bench.status().connections), (pause * SECOND, 4));
    }
}

#[test]
fn requests_go_alone_until_one_that_followed_the_pause_is_answered() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    let (refused, earlier) = (bench.start(0), bench.start(0));
    bench.end(refused, Verdict::REFUSAL);
    bench.end(earlier, Verdict::ANSWER);
    for verdict in [Verdict::Inconclusive, Verdict::ANSWER] {
        let lone = bench.start(1);
        assert!(bench.poll().is_err());
        bench.end(lone, verdict);
    }
    assert_eq!(bench.start_all().len(), 4);
}

#[test]
fn each_burst_halves_the_connections_but_one_url_only_once() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    for (refusals, connections) in [(0, 4), (1, 4), (2, 4), (0, 2), (0, 1), (0, 1)] {
        bench.exchange(refusals, Verdict::REFUSAL);
        assert_eq!(bench.status().connections, connections);
    }
}

#[test]
fn twenty_answers_in_a_row_add_a_connection_up_to_the_setting() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    bench.answer(19);
    bench.exchange(0, Verdict::REFUSAL);
    for (answers, connections) in [(19, 4), (1, 5), (19, 5), (1, 6), (200, 8)] {
        bench.answer(answers);
        bench.exchange(0, Verdict::Inconclusive);
        assert_eq!(bench.status().connections, connections);
    }
}

#[test]
fn the_next_crawl_has_all_its_connections_and_the_pause_that_was_stored() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    bench.exchange(0, asks(Duration::from_millis(4500)));
    let stored = serde_json::to_string(&bench.governor.take_changed_memory().unwrap()).unwrap();
    assert_eq!(bench.governor.take_changed_memory(), None);

    let mut restarted = Bench::new(RunLimits::CRAWL);
    restarted.governor.merge(&serde_json::from_str(&stored).unwrap(), restarted.now);
    bench.rejoin(RunLimits::CRAWL);
    for mut bench in [bench, restarted] {
        assert_eq!((bench.wait().as_millis(), bench.status().connections), (4500, 8));
        let _lone = bench.start(0);
        assert!(bench.poll().is_err());
    }
}

#[test]
fn a_feed_check_ends_at_once_if_it_would_wait_more_than_five_minutes() {
    let retry = |wait| Bench::new(RunLimits::FEEDS).exchange(0, asks(wait)).unwrap();
    assert_eq!(retry(5 * MINUTE), Retry::At(Time::UNIX_EPOCH + 5 * MINUTE));
    assert_eq!(retry(5 * MINUTE + TICK), Retry::Never);
}

#[test]
fn a_run_gives_up_after_thirty_refusals_with_no_answer_between() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    for _ in 0..2 {
        bench.answer(1);
        for _ in 0..29 {
            bench.exchange(0, Verdict::REFUSAL);
        }
        assert!(!bench.has_given_up());
    }
    bench.exchange(0, Verdict::REFUSAL);
    assert!(bench.has_given_up());
}

#[test]
fn at_most_eight_refusals_of_a_burst_count() {
    let mut bench = Bench::new(RunLimits { connections: 64, ..RunLimits::CRAWL });
    for permit in bench.start_all() {
        bench.end(permit, Verdict::REFUSAL);
    }
    for lone in 1..=22 {
        bench.exchange(0, Verdict::REFUSAL);
        assert_eq!(bench.has_given_up(), lone == 22);
    }
}

#[test]
fn a_run_gives_up_after_three_lost_urls_with_no_answer_between() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    for lost in 1..=5 {
        assert_eq!(bench.exchange(6, Verdict::REFUSAL), Some(Retry::Never));
        assert_eq!(bench.has_given_up(), lost == 5);
        bench.answer(u32::from(lost == 2));
    }
}

#[test]
fn feeds_that_gave_up_rest_ever_longer_until_the_site_answers() {
    let mut bench = Bench::new(RunLimits::FEEDS);
    for (answers, minutes) in
        [(0, 15), (0, 30), (0, 60), (0, 120), (0, 240), (0, 360), (0, 360), (1, 15)]
    {
        bench.answer(answers);
        for _ in 0..3 {
            bench.exchange(2, Verdict::REFUSAL);
        }
        bench.rejoin(RunLimits::CRAWL);
        assert_eq!(bench.wait(), MINUTE);
        bench.rejoin(RunLimits::FEEDS);
        assert_eq!(bench.wait_for(bench.run, HOST), (minutes * MINUTE, WaitReason::Resting));
    }
}

#[test]
fn a_stored_memory_keeps_its_names() {
    let pause = |cause| {
        let cap = serde_json::json!({ "secs": 300, "nanos": 0 });
        serde_json::json!({
            "since": 1, "until": 2, "host": HOST, "asked": true, "cause": cause, "cap": cap,
        })
    };
    let stored = serde_json::json!({
        "pauses": [pause("refusal"), pause("quota"), pause("failures")],
        "pace": { "at": 3, "value": 2.5 },
        "symptoms": { "at": 4, "value": ["reset", { "lookalike": { "hash": 5, "length": 6 } }] },
        "ban": { "at": 7, "value": null },
        "rests": { "at": 8, "value": 1 },
        "last_request": { "at": 9, "value": null },
    });
    let memory: Memory = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(serde_json::to_value(memory).unwrap(), stored);
}
