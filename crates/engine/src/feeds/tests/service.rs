//! The scheduler that runs for good: changes, restarts and other processes.

use std::time::Duration;

use mannerly_policy::{DAY, HOUR, MINUTE, SECOND};
use mannerly_store::feeds::FeedId;
use mannerly_store::feeds::settings::{self, SharedSetting};
use mannerly_store::processes;
use tokio::time::sleep;

use super::world::{FEED, Serving, World, dated, feed, items, numbered, poll};
use crate::feeds::Which;

const MOMENT: Duration = Duration::from_millis(10);

impl World {
    /// How many requests there were by the end of this wait.
    async fn requests_after(&self, wait: Duration) -> usize {
        sleep(wait).await;
        self.log().len()
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_feed_a_plan_and_a_boost_take_effect_at_once() {
    let world = World::new().await;
    world.publish(FEED, &items("a"));
    let serving = world.serve();
    sleep(MINUTE).await;
    world.follow("me", [FEED]).await;
    assert_eq!(world.requests_after(MOMENT).await, 1);

    assert_eq!(world.requests_after(2 * HOUR).await, 1);
    world.set("me", "pro", None).await;
    assert_eq!(world.requests_after(MOMENT).await, 2);

    assert_eq!(world.requests_after(20 * MINUTE).await, 2);
    world.subscriptions.set_boost("me", FeedId(1).into(), true).await.unwrap();
    assert_eq!(world.requests_after(MOMENT).await, 3);

    world.set("me", "free", None).await;
    assert_eq!(world.requests_after(7 * HOUR).await, 3);
    world.subscriptions.remove("me", FeedId(1).into()).await.unwrap();
    assert_eq!(world.requests_after(30 * DAY).await, 3);
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_reader_who_lapses_stops_the_checks_and_restarts_them_when_seen() {
    let world = World::following().await;
    world.publish(FEED, &items("a"));
    world.set("me", "free", Some(world.now() - 30 * DAY + HOUR)).await;
    let serving = world.serve();
    assert_eq!(world.requests_after(3 * DAY).await, 1);
    assert_eq!(world.show(FEED).await.active_readers, 0);
    world.set("me", "free", Some(world.now())).await;
    assert_eq!(world.requests_after(MOMENT).await, 2);
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_feed_that_turns_quiet_between_checks_waits_its_whole_day() {
    let world = World::following().await;
    world.publish(FEED, &dated("a", world.now() - 30 * DAY + HOUR));
    let serving = world.serve();
    assert_eq!(world.requests_after(22 * HOUR).await, 1);
    assert_eq!(world.requests_after(4 * HOUR).await, 2);
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn the_latest_relative_to_their_interval_go_first_and_before_them_a_refresh() {
    let world = World::with_config("[feeds]\nconnections = 1").await;
    world.on("example.org", |_, _| feed(&items("a")).after(SECOND));
    world.follow("me", numbered("example.org", 3)).await;
    world.poll(Which::Due).await;
    sleep(DAY).await;
    world.set("pro", "pro", None).await;
    world.follow("pro", ["https://example.org/1"]).await;
    world.check("https://example.org/1").await;
    sleep(10 * HOUR).await;
    world.scheduler.await_check(FeedId(3).into(), Duration::ZERO).await.unwrap();

    world.poll(Which::Due).await;
    let order: Vec<_> =
        world.log()[4..].iter().map(|(_, url)| url.chars().last().unwrap()).collect();
    assert_eq!(order, ['2', '1', '0']);
}

#[tokio::test(start_paused = true)]
async fn a_hanging_feed_does_not_keep_its_sites_others_waiting() {
    let world = World::following().await;
    world.on(FEED, |_, _| feed("").after(HOUR));
    let serving = world.serve();
    sleep(SECOND).await;
    world.follow("me", numbered("example.org", 1)).await;
    assert_eq!(world.requests_after(MOMENT).await, 2);
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_stop_finishes_what_is_in_flight_and_a_restart_does_the_rest() {
    let mut world = World::new().await;
    world.on("example.org", |_, _| feed("").after(10 * SECOND));
    world.follow("me", numbered("example.org", 10)).await;
    let serving = world.serve();
    sleep(SECOND).await;
    serving.stop().await;
    assert_eq!((world.scheduler.totals().updated, world.log().len()), (4, 4));

    world.engine.restart().await;
    let serving = world.serve();
    assert_eq!(world.requests_after(HOUR).await, 10);
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_poll_beside_the_service_checks_no_feed_twice() {
    let world = World::new().await;
    for site in 0..5 {
        let host = format!("site{site}.example");
        world.on(&host, |_, _| feed("").after(SECOND));
        world.follow("me", numbered(&host, 20)).await;
    }
    let (other, serving) = (world.engine.another().await, Serving::start(&world, SECOND));
    for (which, requests) in [(Which::Due, 100), (Which::All, 200)] {
        assert_eq!(poll(&other, which).await.left, 0);
        assert_eq!(world.requests_after(5 * SECOND).await, requests);
    }

    other.subscriptions.add("me", FEED.parse().unwrap(), Default::default()).await.unwrap();
    assert_eq!(world.requests_after(SECOND + MOMENT).await, 201);
    assert!(other.scheduler.await_check(FeedId(1).into(), 30 * SECOND).await.unwrap().1);
    assert_eq!(world.log().len(), 202);
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn the_sites_of_a_dead_process_are_taken_over() {
    let world = World::following().await;
    world.on(FEED, |_, _| feed("").after(10 * SECOND));
    let dying = world.engine.another().await;
    let doomed = Serving::start(&dying, SECOND);
    assert_eq!(world.requests_after(SECOND).await, 1);
    doomed.kill().await;

    let serving = Serving::start(&world, SECOND);
    assert_eq!(world.requests_after(5 * SECOND).await, 1);
    let process = dying.scheduler.process.id().await.unwrap();
    world.store().write(move |tx| processes::remove(tx, process)).await.unwrap();
    assert_eq!(world.requests_after(SECOND + MOMENT).await, 2);
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn the_stored_hash_of_a_configuration_depends_on_its_values_alone() {
    let stored_hash = async |config| {
        let world = World::with_config(config).await;
        world.follow("me", [FEED]).await;
        world.store().read(|tx| settings::get(tx, SharedSetting::Planning)).await.unwrap().unwrap()
    };
    // Another value would make an upgrade go through every feed.
    let default = "7700042038860229608";
    assert_eq!(stored_hash("").await, default);
    assert_eq!(stored_hash("[schedule]\nquiet_interval = '24h'").await, default);
    for config in [
        "[schedule]\nquiet_interval = '23h'",
        "[plans.pro]\nboost = false",
        "[sites.'a.example']\ndomains = ['b.example']",
    ] {
        assert_ne!(stored_hash(config).await, default, "{config}");
    }
}
