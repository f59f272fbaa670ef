use super::*;

fn quota(remaining: u64, seconds: u32) -> Option<Quota> {
    Some(Quota { remaining, reset: seconds * SECOND })
}

fn announces(remaining: u64, seconds: u32) -> Verdict {
    Verdict::Answer { quota: quota(remaining, seconds), firsthand: true }
}

#[test]
fn no_more_requests_start_than_remain_in_whatever_order_the_answers_come() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    bench.exchange(0, announces(3, 30));
    let permits = bench.start_all();
    assert_eq!(permits.len(), 3);
    bench.now += SECOND;
    for (permit, remaining) in permits.into_iter().zip([1, 0, 2]) {
        bench.end(permit, announces(remaining, 29));
        assert!(bench.poll().is_err());
    }
    assert_eq!(bench.wait_for(bench.run, HOST), (29 * SECOND, WaitReason::Quota));
}

#[test]
fn after_a_reset_one_request_goes_ahead_to_read_the_new_quota() {
    for (verdict, then) in [(announces(5, 30), 5), (Verdict::ANSWER, 8)] {
        let mut bench = Bench::new(RunLimits::CRAWL);
        bench.exchange(0, announces(0, 30));
        let ahead = bench.start(0);
        assert!(bench.poll().is_err());
        bench.end(ahead, verdict);
        assert_eq!(bench.start_all().len(), then);
    }
}

#[test]
fn the_cap_applies_and_retry_after_wins() {
    let wait_after = |verdict| {
        let mut bench = Bench::new(RunLimits::CRAWL);
        bench.exchange(0, verdict);
        bench.wait().as_secs()
    };
    assert_eq!(wait_after(announces(0, 3600)), 300);
    assert_eq!(wait_after(Verdict::Refusal { retry_after: None, quota: quota(0, 50) }), 50);
    assert_eq!(
        wait_after(Verdict::Refusal { retry_after: Some(2 * SECOND), quota: quota(0, 50) }),
        2
    );
}

#[test]
fn a_server_that_rounds_its_resets_down_gets_a_second_more_from_then_on() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    bench.exchange(0, announces(0, 10));
    bench.exchange(0, Verdict::REFUSAL);
    bench.exchange(1, announces(0, 10));
    assert_eq!(bench.wait(), 11 * SECOND);
}
