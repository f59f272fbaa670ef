//! Requests that fail while the process stands still, or is only slow.

use std::time::Duration;

use mannerly_policy::{HOUR, MINUTE, SECOND};
use tokio::task::yield_now;
use tokio::time::advance;

use super::*;
use crate::{Reply, RunStep, Simulated};

const HANGING: fn() -> Reply = || Reply::status(200).after(HOUR);
const RESET: fn() -> Reply = || {
    Reply::failure(Error::Connection { host: "any".into(), cause: "reset".into() }).after(SECOND)
};

/// Sends one request in a process that runs only once in each `gap`.
async fn is_excused(reply: fn() -> Reply, gap: Duration) -> bool {
    let door = Simulated::new(move |_| reply()).door(DoorOptions::default(), Clock::system());
    let mut run = door.run(&"example.org".parse().unwrap(), governor::RunLimits::FEEDS);
    run.push((), governor::RequestState::to("example.org"));
    let RunStep::Start(_, permit) = run.next().await else { panic!() };
    let sending = tokio::spawn(async { permit.send(&request("https://example.org/")).await });
    while !sending.is_finished() {
        yield_now().await;
        advance(gap).await;
    }
    assert_eq!(door.governors().totals().requests, 1);
    !sending.await.unwrap().was_requested()
}

#[tokio::test(start_paused = true)]
async fn only_a_freeze_that_can_explain_a_failure_excuses_it() {
    for reply in [HANGING, RESET] {
        assert!(!is_excused(reply, 2 * SECOND).await);
        assert!(is_excused(reply, 10 * SECOND).await);
        assert!(is_excused(reply, MINUTE).await);
    }
}
