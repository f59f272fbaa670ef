use super::*;

fn queue_of(bench: &Bench, pages: u32) -> RunQueue<u32> {
    let mut queue = RunQueue::new(bench.run);
    (0..pages).for_each(|page| queue.push(page, RequestState::to(HOST)));
    queue
}

/// Waits for the queue's next request, ends it with the verdict, and says which page it was.
fn next(
    bench: &mut Bench,
    queue: &mut RunQueue<u32>,
    verdict: Verdict,
) -> Result<u32, Box<QueueStep<u32>>> {
    loop {
        match queue.poll(&mut bench.governor, bench.now) {
            QueueStep::Wait(wait) => bench.now = wait.until.unwrap(),
            QueueStep::Start(entry, permit) => {
                let page = entry.item;
                if let Some(requeue) = bench.governor.on_response(permit, verdict, bench.now) {
                    queue.take_back(entry, requeue);
                }
                return Ok(page);
            }
            other => return Err(Box::new(other)),
        }
    }
}

#[test]
fn the_refused_url_goes_first_and_then_others_from_across_the_queue() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    let mut queue = queue_of(&bench, 100);
    let refused = [(); 6].map(|()| next(&mut bench, &mut queue, Verdict::REFUSAL).unwrap());
    assert_eq!(refused[..2], [0, 0]);
    let mut quarters: Vec<_> = refused[2..].iter().map(|page| page / 25).collect();
    quarters.sort_unstable();
    assert_eq!(quarters, [0, 1, 2, 3]);

    let answered = [(); 7].map(|()| next(&mut bench, &mut queue, Verdict::ANSWER).unwrap());
    assert_eq!((answered[1], &answered[2..6], answered[6]), (0, &refused[2..], 1));
}

#[test]
fn a_window_on_a_longer_list_asks_for_a_sample_when_it_must_draw() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    let mut queue = queue_of(&bench, 10);
    for wanted in [false, true] {
        next(&mut bench, &mut queue, Verdict::REFUSAL).unwrap();
        assert_eq!(queue.wanted_sample().is_some(), wanted);
    }
    queue.push_sample(5000, RequestState::to(HOST));
    assert_eq!(queue.wanted_sample(), None);
    assert_eq!(next(&mut bench, &mut queue, Verdict::ANSWER).unwrap(), 5000);
}

#[test]
fn a_lone_url_outlasts_an_outage_of_a_minute_and_then_is_lost() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    let mut queue = queue_of(&bench, 1);
    let attempts = std::iter::from_fn(|| next(&mut bench, &mut queue, Verdict::REFUSAL).ok());
    assert_eq!(attempts.count(), 7);
    assert_eq!((bench.now, queue.len()), (Time::UNIX_EPOCH + 63 * SECOND, 0));
}

#[test]
fn giving_up_leaves_every_unfinished_url_in_the_queue() {
    let mut bench = Bench::new(RunLimits::CRAWL);
    let mut queue = queue_of(&bench, 100);
    while next(&mut bench, &mut queue, Verdict::REFUSAL).is_ok() {}
    assert!(matches!(
        queue.poll(&mut bench.governor, bench.now),
        QueueStep::GaveUp(GiveUp::Refused)
    ));
    let refusals: Vec<_> = queue.drain().map(|entry| entry.request.refusals).collect();
    assert_eq!((refusals.len(), refusals.iter().sum()), (100, 30));
}

#[test]
fn feeds_of_a_host_in_a_long_pause_are_postponed_and_other_hosts_go_on() {
    let mut bench = Bench::new(RunLimits::FEEDS);
    let mut queue = queue_of(&bench, 2);
    queue.push(2, RequestState::to("other.example.com"));
    next(&mut bench, &mut queue, asks(10 * MINUTE)).unwrap();
    let QueueStep::Postpone { entry, until } =
        *next(&mut bench, &mut queue, Verdict::ANSWER).unwrap_err()
    else {
        panic!("the host's other feed was not postponed");
    };
    assert_eq!((entry.item, until), (1, bench.now + 10 * MINUTE));
    assert_eq!(next(&mut bench, &mut queue, Verdict::ANSWER).unwrap(), 2);
    assert_eq!(bench.now, Time::UNIX_EPOCH + 5 * MINUTE);
}

#[test]
fn a_run_can_bound_its_waits_in_all_but_steady_work_is_no_wait() {
    for (gap, done) in [(60.0, 6), (6.0, 51), (4.0, 100)] {
        let mut bench = Bench::new(RunLimits::FEEDS);
        let max_rate = crate::Rate::per_second(1.0 / gap);
        bench.governor.set_settings(SiteSettings { max_rate, connections: None });
        let mut queue = queue_of(&bench, 100).waiting_at_most(5 * MINUTE);
        let checked = std::iter::from_fn(|| next(&mut bench, &mut queue, Verdict::ANSWER).ok());
        assert_eq!(checked.count(), done);
    }
}
