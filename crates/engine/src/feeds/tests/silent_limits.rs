//! Hosts whose limiters do not say 429, and hosts that are down.

use std::time::Duration;

use mannerly_fetch::{Error, Reply};
use mannerly_policy::{DAY, HOUR, MINUTE, SECOND, Time};
use mannerly_store::events::EventKind;
use tokio::time::sleep;

use super::world::{World, feed, numbered, refusal};
use crate::feeds::Which;
use crate::validate::Asker;

const LATENCY: Duration = Duration::from_millis(20);

/// Takes so many requests in each ten seconds.
fn window(
    most: usize,
    refusal: fn() -> Reply,
) -> impl FnMut(&mannerly_fetch::Request, Time) -> Reply {
    let mut taken: Vec<Time> = Vec::new();
    move |_, now| {
        taken.retain(|&at| now.since(at) < 10 * SECOND);
        if taken.len() >= most {
            return refusal();
        }
        taken.push(now);
        feed("").after(LATENCY)
    }
}

#[tokio::test(start_paused = true)]
async fn no_feed_fails_behind_a_limiter_however_few_it_refuses() {
    let refusals: [fn() -> Reply; 5] = [
        || Reply::status(503),
        || Reply::status(403),
        || Reply::failure(Error::Connection { host: "example.org".into(), cause: "reset".into() }),
        || Reply::ok("text/html", "<h1>Too many requests</h1>"),
        || Reply::ok("text/plain", "Bitte warten"),
    ];
    for (refusal, feeds) in refusals.into_iter().flat_map(|each| [(each, 21), (each, 60)]) {
        let world = World::new().await;
        world.follow("me", numbered("example.org", feeds)).await;
        world.on("example.org", window(20, refusal));
        let polled = world.poll(Which::Due).await;
        assert_eq!((polled.checks.updated, polled.checks.checks()), (feeds as u64, feeds as u64));
        assert!(world.events(EventKind::FeedFailing).await.is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_check_soon_after_another_of_its_site_gets_a_second_try() {
    let world = World::new().await;
    world.follow("me", numbered("example.org", 2)).await;
    world.on("example.org", window(1, || Reply::status(503)));
    world.check("https://example.org/0").await;
    sleep(Duration::from_millis(9500)).await;
    // The second call drops the site's idle governor.
    world.door().governors().take_activity();
    world.door().governors().take_activity();
    assert_eq!(world.check("https://example.org/1").await.http_status, Some(200));
}

#[tokio::test(start_paused = true)]
async fn feeds_that_are_broken_among_healthy_ones_fail_within_seconds() {
    let world = World::new().await;
    world.follow("me", numbered("example.org", 40)).await;
    world.on("example.org", |_, _| feed("").after(LATENCY));
    for number in 10..20 {
        world.on(&format!("https://example.org/{number}"), |_, _| Reply::status(500));
    }
    let (start, polled) = (world.now(), world.poll(Which::Due).await);
    assert_eq!((polled.checks.updated, polled.checks.failed), (30, 10));
    assert!(world.now() < start + 4 * SECOND);
}

#[tokio::test(start_paused = true)]
async fn the_feeds_of_a_host_that_stays_down_fail_and_are_not_waited_for_again() {
    let world = World::new().await;
    world.follow("me", numbered("example.org", 4)).await;
    world.on("example.org", |_, _| Reply::status(503));
    assert_eq!(world.poll(Which::Due).await.checks.failed, 4);

    sleep(DAY).await;
    let (start, asked) = (world.now(), world.log().len());
    assert_eq!(world.poll(Which::Due).await.checks.failed, 4);
    assert!(world.now() < start + SECOND && world.log().len() == asked + 4);
}

#[tokio::test(start_paused = true)]
async fn a_spent_quota_shows_as_a_pause_and_holds_other_hosts_for_five_minutes() {
    let world = World::new().await;
    world.follow("me", ["https://api.example.org/feed", "https://blog.example.org/feed"]).await;
    world.on("api.example.org", |_, _| feed("").header("ratelimit", "day;r=0;t=72000"));
    world.publish("blog.example.org", "");
    let (start, serving) = (world.now(), world.serve());
    sleep(3 * HOUR).await;
    serving.stop().await;

    let waited = world.requests("https://blog.")[0].since(start);
    assert!(waited < 5 * MINUTE + SECOND && world.requests("https://api.").len() == 1);
    let site = world.sites.get(&"example.org".parse().unwrap()).await.unwrap();
    assert_eq!(site.paused_until.unwrap().since(start).as_secs(), 72_000);
}

#[tokio::test(start_paused = true)]
async fn a_pause_that_the_validator_draws_holds_feeds_for_five_minutes() {
    let world = World::following().await;
    world.publish("example.org", "");
    world.on("https://example.org/trap", |_, _| refusal(86_400));
    world
        .validator
        .validate("https://example.org/trap".parse().unwrap(), Asker::Public)
        .await
        .unwrap();
    let start = world.now();
    assert_eq!(world.poll(Which::Due).await.checks.updated, 1);
    assert_eq!(world.now().since(start).as_secs().div_ceil(10), 30);
}

#[tokio::test(start_paused = true)]
async fn a_pause_is_shown_no_longer_than_the_cap() {
    let world = World::with_config("[feeds]\nmax_retry_after = '4s'\nmax_attempts = 1").await;
    world.follow("me", ["https://example.org/feed"]).await;
    world.on("example.org", |_, _| refusal(365 * 86_400));
    let start = world.now();
    world.poll(Which::Due).await;
    let site = world.sites.get(&"example.org".parse().unwrap()).await.unwrap();
    assert_eq!(site.paused_until.unwrap().since(start).as_secs(), 4);
}
