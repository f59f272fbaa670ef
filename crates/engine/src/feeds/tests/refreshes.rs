//! Checks that somebody asks for.

use std::time::Duration;

use futures_util::future::join_all;
use mannerly_policy::{MINUTE, SECOND};
use tokio::time::sleep;

use super::world::*;
use crate::Engine;
use crate::feeds::{ReaderRefresh, Which};

const LATENCY: Duration = Duration::from_millis(100);

/// Its feed takes a moment to answer, and has been checked a minute ago.
async fn slow_world() -> World {
    let world = World::following().await;
    world.on(FEED, |_, _| feed(&items("a")).after(LATENCY));
    world.poll(Which::Due).await;
    sleep(MINUTE).await;
    world
}

/// 30 refreshes within 0.7 seconds each get a check that starts after them, and there are two.
async fn assert_crowd_shares_checks(world: &World, refresh: impl AsyncFn(u32) -> bool) {
    let before = world.requests(FEED).len();
    let refreshes = (0..30).map(async |number| {
        sleep(Duration::from_millis(23) * number).await;
        let asked = world.now();
        assert!(refresh(number).await);
        assert!(world.requests(FEED).last().unwrap() >= &asked);
    });
    let began = world.now();
    join_all(refreshes).await;
    sleep(MINUTE).await;
    let [first, second] = world.requests(FEED)[before..] else { panic!("{:?}", world.log()) };
    assert!(first.since(began) < LATENCY);
    assert_eq!(second.since(first).as_secs(), 1);
}

async fn await_check(engine: &Engine) -> bool {
    engine.scheduler.await_check(FEED.parse().unwrap(), MINUTE).await.unwrap().1
}

#[tokio::test(start_paused = true)]
async fn refreshes_that_arrive_together_share_a_check() {
    let world = slow_world().await;
    let serving = world.serve();
    assert_crowd_shares_checks(&world, async |_| await_check(&world).await).await;
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn commands_in_several_processes_share_a_check() {
    let world = slow_world().await;
    let engines = [world.engine.another().await, world.engine.another().await];
    let refresh = async |number: u32| {
        let (progress, stop) = Default::default();
        let scheduler = &engines[number as usize % 2].scheduler;
        scheduler.refresh(FEED.parse().unwrap(), progress, stop).await.unwrap().1
    };
    assert_crowd_shares_checks(&world, refresh).await;
}

#[tokio::test(start_paused = true)]
async fn a_refresh_that_waited_for_its_turn_still_goes_ahead_of_a_busy_site() {
    let world = slow_world().await;
    world.on("example.org", |_, _| feed("").after(SECOND));
    world.follow("other", numbered("example.org", 200)).await;
    let serving = world.serve();
    assert!(await_check(&world).await);
    let asked = world.now();
    assert!(await_check(&world).await);
    assert!(world.now().since(asked) < 10 * SECOND, "{}", world.now());
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_readers_refresh_checks_their_own_feeds_that_are_not_fresh() {
    let world = World::new().await;
    world.publish("example.org", &items("a"));
    world.follow("me", numbered("example.org", 300)).await;
    world.poll(Which::Due).await;
    sleep(4 * MINUTE).await;
    world.check("https://example.org/7").await;
    sleep(MINUTE).await;
    world.follow("other", ["https://example.org/due"]).await;

    let refresh = async || {
        let (progress, stop) = Default::default();
        let (counts, polled) = world.scheduler.refresh_reader("me", progress, stop).await.unwrap();
        (counts, polled.checks.checks(), polled.left)
    };
    assert_eq!(refresh().await, (ReaderRefresh { requested: 299, fresh: 1 }, 299, 0));
    assert_eq!(refresh().await, (ReaderRefresh { requested: 0, fresh: 300 }, 0, 0));
    assert_eq!(world.log().len(), 600);
}

#[tokio::test(start_paused = true)]
async fn readers_who_refresh_during_a_check_cause_no_other() {
    let world = slow_world().await;
    sleep(5 * MINUTE).await;
    let serving = world.serve();
    for _ in 0..30 {
        world.scheduler.request_for_reader("me").await.unwrap();
        sleep(LATENCY / 5).await;
    }
    sleep(MINUTE).await;
    assert_eq!(world.requests(FEED).len(), 2);
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_readers_feeds_behind_a_pause_are_left_due() {
    let world = World::new().await;
    world.on("example.org", |_, _| refusal(3600));
    world.follow("me", numbered("example.org", 40)).await;
    let (progress, stop) = Default::default();
    let (_, polled) = world.scheduler.refresh_reader("me", progress, stop).await.unwrap();
    assert!(polled.left > 30);
    assert_eq!(polled.left + polled.checks.rate_limited, 40);
}
