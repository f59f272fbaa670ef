//! Sites that hang, which must hold up no other, and stalls of our own, which must show.

use std::time::Duration;

use mannerly_policy::{HOUR, MINUTE, SECOND};
use tokio::time::{sleep, timeout};

use super::world::{FEED, World, feed, items, refusal, rss};
use crate::feeds::Which;

/// More than there are workers, and far more than sockets.
const HANGING_SITES: usize = 3000;

#[tokio::test(start_paused = true)]
async fn a_site_that_was_prompt_goes_ahead_of_thousands_that_hang_also_after_a_restart() {
    let config = "[limits]\nsockets = 40";
    let mut world = World::with_config(config).await;
    world.follow("me", [FEED]).await;
    world.publish(FEED, &items("a"));
    world.poll(Which::Due).await;
    world.engine.restart_with(config).await;

    let hosts = (0..HANGING_SITES).map(|number| format!("hang{number}.example"));
    hosts.clone().for_each(|host| world.on(&host, |_, _| feed("").after(HOUR)));
    let due = world.show(FEED).await.schedule.next_check.unwrap();
    sleep(due.since(world.now()) - SECOND / 2).await;
    world.follow("me", hosts.map(|host| format!("https://{host}/feed"))).await;
    let serving = world.serve();
    sleep(SECOND).await;
    assert_eq!(world.requests("https://hang").len(), 30);
    assert_eq!(world.requests(FEED).len(), 2);
    serving.kill().await;
}

#[tokio::test(start_paused = true)]
async fn a_prompt_site_is_not_the_last_after_thousands_that_have_begun_to_hang() {
    let world = World::with_config("[limits]\nsockets = 2000").await;
    let hosts = (0..HANGING_SITES).map(|number| format!("hang{number}.example"));
    hosts.clone().for_each(|host| world.publish(&host, ""));
    world.follow("me", hosts.clone().map(|host| format!("https://{host}/feed"))).await;
    world.poll(Which::Due).await;
    hosts.for_each(|host| world.on(&host, |_, _| feed("").after(HOUR)));
    sleep(6 * HOUR).await;
    world.follow("me", [FEED]).await;
    world.check_with("").await;

    let due = world.show(FEED).await.schedule.next_check.unwrap();
    sleep(due.since(world.now()) - SECOND / 2).await;
    let serving = world.serve();
    sleep(2 * SECOND + SECOND / 4).await;
    assert_eq!(world.requests(FEED).len(), 2);
    serving.kill().await;
}

#[tokio::test(start_paused = true)]
async fn waiting_for_sites_is_no_stall() {
    let world = World::new().await;
    world.on("hangs.example", |_, _| feed("").after(HOUR));
    world.on("pauses.example", |_, _| refusal(200));
    world.follow("me", ["https://hangs.example/feed", "https://pauses.example/feed"]).await;
    let serving = world.serve();
    for _ in 0..30 {
        sleep(7 * SECOND).await;
        assert_eq!(world.scheduler.stalled_for(), Duration::ZERO);
    }
    assert!(world.log().len() >= 3);
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_response_that_waits_for_us_is_a_stall_until_it_moves() {
    let world = World::following().await;
    world.publish(FEED, &items("a"));
    let intake = &world.scheduler.checker.intake;
    let parse = || intake.parse(rss("").into(), None, FEED.parse().unwrap(), None);
    let mut all_the_memory = Vec::new();
    while let Ok(parsed) = timeout(SECOND, parse()).await {
        all_the_memory.push(parsed);
    }

    let serving = world.serve();
    sleep(MINUTE + SECOND).await;
    assert!(world.scheduler.stalled_for() >= MINUTE);
    drop(all_the_memory);
    sleep(SECOND).await;
    assert_eq!(world.scheduler.stalled_for(), Duration::ZERO);
    assert_eq!(world.titles().await, ["a"]);
    serving.stop().await;
}
