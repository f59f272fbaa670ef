//! Sites that answer promptly, among many that do not. Of 40 sockets, each lane's share is 10.

use std::num::NonZeroUsize;
use std::time::Duration;

use mannerly_policy::{HOUR, MINUTE, SECOND};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::*;
use crate::lane::PROMPT;
use crate::{Reply, Run, RunStep, Simulated};

const LATENCY: Duration = Duration::from_millis(100);

/// A site does what its name starts with.
fn crowded_door() -> Door {
    let network = Simulated::new(|request| match request.url.host_str().unwrap() {
        host if host.starts_with("hang") => Reply::status(200).after(HOUR),
        host if host.starts_with("drip") => Reply::status(200).after(20 * SECOND),
        host if let Some(to) = host.strip_prefix("to-") => {
            Reply::status(302).header("location", &format!("https://{to}/"))
        }
        _ => Reply::status(200).after(LATENCY),
    });
    let limits = Limits { sockets: NonZeroUsize::new(40), ..Limits::default() };
    network.door(DoorOptions { limits, ..DoorOptions::default() }, Clock::system())
}

fn new_site(door: &Door, host: &str) -> Run<Request> {
    let mut run = door.run(&host.parse().unwrap(), governor::RunLimits::FEEDS);
    run.push(request(&format!("https://{host}/")), governor::RequestState::to(host));
    run
}

fn prompt_site(door: &Door, host: &str) -> Run<Request> {
    let run = new_site(door, host);
    run.expect_prompt();
    run
}

struct Visit {
    took: Duration,
    gave_way: u32,
    was_prompt: bool,
}

/// Ends with the first attempt that counts.
async fn visit(mut run: Run<Request>) -> Visit {
    let (start, mut gave_way) = (Instant::now(), 0);
    loop {
        let RunStep::Start(entry, permit) = run.next().await else { panic!() };
        let was_prompt = match permit.fetch(entry.item.clone()).await {
            Ok(fetched) => fetched.was_prompt,
            Err(attempt) if attempt.decision.was_sent() => false,
            Err(attempt) => {
                gave_way += 1;
                assert!(run.requeue(entry, attempt.decision).is_none());
                continue;
            }
        };
        return Visit { took: start.elapsed(), gave_way, was_prompt };
    }
}

fn crowd(count: usize, site: impl Fn(usize) -> Run<Request>) -> JoinSet<Visit> {
    (0..count).map(|number| visit(site(number))).collect()
}

#[tokio::test(start_paused = true)]
async fn only_a_fetch_whose_every_hop_is_soon_complete_was_prompt() {
    let door = crowded_door();
    for (host, was_prompt) in
        [("fast.org", true), ("to-fast.org", true), ("drip.org", false), ("to-drip.org", false)]
    {
        assert_eq!(visit(new_site(&door, host)).await.was_prompt, was_prompt, "{host}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_prompt_site_does_not_wait_behind_sites_that_hang_even_through_a_redirect() {
    let door = crowded_door();
    let _hanging = crowd(500, |number| new_site(&door, &format!("hang{number}.org")));
    sleep(SECOND).await;
    for host in ["fast.org", "to-fast.org"] {
        assert_eq!(visit(prompt_site(&door, host)).await.took, LATENCY);
    }
    let newcomer = visit(new_site(&door, "new.org")).await;
    assert!(newcomer.took > MINUTE && newcomer.was_prompt);
}

#[tokio::test(start_paused = true)]
async fn prompt_sites_that_all_begin_to_drip_give_way_once_and_are_still_fetched() {
    let door = crowded_door();
    let dripping = crowd(1000, |number| prompt_site(&door, &format!("drip{number}.org")));
    for number in 0..30 {
        sleep(Duration::from_millis(370)).await;
        let healthy = visit(prompt_site(&door, &format!("fast{number}.org"))).await;
        assert!(healthy.took <= PROMPT + LATENCY, "{number}: {:?}", healthy.took);
    }
    let visits = dripping.join_all().await;
    assert!(visits.iter().all(|visit| visit.gave_way <= 1 && !visit.was_prompt));
}

#[tokio::test(start_paused = true)]
async fn a_slow_request_goes_on_while_nobody_waits_or_the_ordinary_share_has_room() {
    for (dripping, healthy) in [(40, 0), (10, 2000)] {
        let door = crowded_door();
        let dripping = crowd(dripping, |number| prompt_site(&door, &format!("drip{number}.org")));
        let _busy = crowd(healthy, |number| prompt_site(&door, &format!("fast{number}.org")));
        assert!(dripping.join_all().await.iter().all(|visit| visit.took == 20 * SECOND));
    }
}

#[tokio::test(start_paused = true)]
async fn prompt_sites_starve_neither_a_new_site_nor_the_first_of_their_own_to_wait() {
    let door = crowded_door();
    let _holding = crowd(40, |number| prompt_site(&door, &format!("early{number}.org")));
    let first = tokio::spawn(visit(prompt_site(&door, "first.org")));
    let _waiting = crowd(2000, |number| prompt_site(&door, &format!("fast{number}.org")));
    sleep(LATENCY / 2).await;
    assert!(visit(new_site(&door, "new.org")).await.took <= 2 * LATENCY);
    assert_eq!(first.await.unwrap().took, 2 * LATENCY);
}

#[tokio::test(start_paused = true)]
async fn a_new_site_is_prompt_from_its_first_prompt_answer_on() {
    let door = crowded_door();
    let mut run = new_site(&door, "fast.org");
    let RunStep::Start(entry, permit) = run.next().await else { panic!() };
    permit.fetch(entry.item.clone()).await.unwrap();

    let _hanging = crowd(500, |number| new_site(&door, &format!("hang{number}.org")));
    sleep(SECOND).await;
    run.push(entry.item, entry.request);
    assert_eq!(visit(run).await.took, LATENCY);
}
