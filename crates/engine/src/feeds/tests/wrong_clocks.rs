//! Retention and due times under a clock that is set wrong.

use std::time::Duration;

use mannerly_policy::{DAY, HOUR, MINUTE, SECOND, Time};
use mannerly_store::checks::{self, Check, CheckOutcome};
use mannerly_store::events::EventKind::EntryCreated;
use mannerly_store::feeds::{FeedId, due};
use tokio::time::sleep;

use super::world::{FEED, World, items, numbered};
use crate::feeds::Which;

const YEAR: Duration = DAY.saturating_mul(365);

async fn with_one_post() -> World {
    let world = World::with_config("retention.entries = '30d'").await;
    world.follow("me", [FEED]).await;
    world.check_with(&items("a")).await;
    world
}

/// The entries and events that are left after retention.
async fn kept(world: &World) -> (usize, usize) {
    world.feeds.apply_retention().await.unwrap();
    (world.stored().await.len(), world.events(EntryCreated).await.len())
}

async fn kept_checks(world: &World) -> usize {
    world.feeds.apply_retention().await.unwrap();
    let read = world.store().read(|tx| checks::since(tx, FeedId(1), Time::MIN));
    read.await.unwrap().len()
}

#[tokio::test(start_paused = true)]
async fn a_clock_that_is_a_year_ahead_for_an_hour_costs_no_entry_event_or_private_feed() {
    let mut world = with_one_post().await;
    let private = world.follow_privately("member", FEED, true, &[]).await.id;
    world.subscriptions.remove("member", private.into()).await.unwrap();
    let start = world.now();

    world.engine.restart_at(start + YEAR).await;
    world.poll(Which::Due).await;
    sleep(HOUR).await;
    assert_eq!(kept(&world).await, (1, 1));
    world.engine.restart_at(start + HOUR).await;
    assert_eq!(kept(&world).await, (1, 1));
    assert!(world.feeds.get(private.into()).await.is_ok());

    sleep(30 * DAY).await;
    assert_eq!(kept(&world).await, (0, 0));
    assert!(world.feeds.get(private.into()).await.is_err());
}

#[tokio::test(start_paused = true)]
async fn a_clock_that_stays_a_year_ahead_leaves_clients_the_usual_time_but_for_a_day() {
    let mut world = with_one_post().await;
    world.engine.restart_at(world.now() + YEAR).await;
    for (wait, left) in [(Duration::ZERO, (1, 1)), (28 * DAY, (1, 1)), (DAY + SECOND, (0, 0))] {
        sleep(wait).await;
        assert_eq!(kept(&world).await, left);
    }
}

#[tokio::test(start_paused = true)]
async fn one_leap_after_another_costs_no_entry_or_event() {
    let mut world = with_one_post().await;
    for _ in 0..5 {
        world.engine.restart_at(world.now() + YEAR).await;
        assert_eq!(kept(&world).await, (1, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_clock_that_is_far_behind_for_days_costs_nothing() {
    let mut world = with_one_post().await;
    let start = world.now();
    world.engine.restart_at(Time::UNIX_EPOCH).await;
    world.check_with(&items("b a")).await;
    for now in [Time::UNIX_EPOCH + 2 * DAY, start + 2 * DAY, start + 4 * DAY] {
        world.engine.restart_at(now).await;
        assert_eq!(kept(&world).await, (2, 2));
    }
}

#[tokio::test(start_paused = true)]
async fn entries_and_events_from_the_future_hide_none_and_last_the_usual_time() {
    let mut world = World::with_config("retention.entries = '30d'").await;
    let start = world.now();
    world.follow("me", [FEED]).await;
    world.engine.restart_at(start + YEAR).await;
    let many: String = (0..2100).map(|number| format!("p{number} ")).collect();
    world.check_with(&items(&many)).await;

    world.engine.restart_at(start).await;
    world.check_with(&items("a p0")).await;
    sleep(MINUTE).await;
    assert_eq!(kept(&world).await, (2101, 2101));
    sleep(30 * DAY - SECOND).await;
    assert_eq!(kept(&world).await, (2100, 2100));
    sleep(MINUTE).await;
    assert_eq!(kept(&world).await, (0, 0));
}

#[tokio::test(start_paused = true)]
async fn checks_from_the_future_hide_none_and_last_the_usual_time() {
    let world = World::following().await;
    let now = world.now();
    let log = world.store().write(move |tx| {
        let times = [now + YEAR; 4500].into_iter().chain([now - 8 * DAY; 2500]).chain([now]);
        let made: Vec<_> = times.map(|at| Check::new(at, CheckOutcome::Failed)).collect();
        checks::insert_all(tx, made.iter().map(|check| (FeedId(1), check)))
    });
    log.await.unwrap();
    assert_eq!(kept_checks(&world).await, 4501);
    sleep(7 * DAY + SECOND).await;
    assert_eq!(kept_checks(&world).await, 0);
}

#[tokio::test(start_paused = true)]
async fn feeds_from_the_future_fall_due_however_many_they_are() {
    let mut world = World::new().await;
    let start = world.now();
    world.engine.restart_at(start + YEAR).await;
    world.follow("me", numbered("example.org", 2100)).await;
    world.check("1").await;

    crate::clock::undo_future(world.store(), mannerly_fetch::Clock::starting_at(start))
        .await
        .unwrap();
    assert_eq!(world.store().read(move |tx| due::all(tx, start)).await.unwrap().0, 2100);
}
