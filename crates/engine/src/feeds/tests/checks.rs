//! Validators, and responses that are no feed.

use std::sync::Arc;

use mannerly_fetch::{Error, Reply};
use mannerly_policy::governor::RECENT;
use mannerly_policy::{DAY, HOUR};
use mannerly_store::checks::CheckOutcome::{self, *};
use mannerly_store::events::EventKind;
use parking_lot::Mutex;

use super::world::{FEED, World, dated, feed, items, rss};
use crate::feeds::Which;

const FUTURE: &str = "Fri, 01 Jan 2044 00:00:00 GMT";

/// Checks the feed against one reply. Returns the outcome, and the two conditions that were sent.
async fn check(world: &World, reply: Reply) -> (CheckOutcome, String) {
    let sent = Arc::new(Mutex::new(String::new()));
    let (noted, mut reply) = (sent.clone(), Some(reply));
    // Soon after an answer, a failure would get a second try.
    tokio::time::sleep(RECENT).await;
    world.on(FEED, move |request, _| {
        let header = |name| request.headers.get(name).map_or("-", |value| value.to_str().unwrap());
        *noted.lock() = format!("{}|{}", header("if-none-match"), header("if-modified-since"));
        reply.take().unwrap()
    });
    let outcome = world.check(FEED).await.outcome;
    (outcome, sent.lock().clone())
}

#[tokio::test(start_paused = true)]
async fn odd_validators_go_back_byte_for_byte_and_move_no_time() {
    let world = World::following().await;
    let first = feed(&dated("a", world.now() - DAY));
    check(&world, first.header("etag", "v 12, final").header("last-modified", FUTURE)).await;
    let expected = (NotModified, format!("v 12, final|{FUTURE}"));
    assert_eq!(check(&world, Reply::status(304)).await, expected);

    let view = world.show(FEED).await;
    assert!(view.schedule.next_check.unwrap() < world.now() + 9 * HOUR);
    let checks = view.checks.unwrap();
    assert_eq!((checks[0].bytes, checks[0].saved_bytes), (0, checks[1].bytes));
}

#[tokio::test(start_paused = true)]
async fn validators_follow_each_good_response_and_no_other() {
    let world = World::following().await;
    let same = || feed(&items("a"));
    for (reply, outcome, sent) in [
        (Reply::status(304), Failed, "-|-"),
        (same().header("etag", "1").header("last-modified", "then"), Updated, "-|-"),
        (Reply::status(304).header("etag", "2"), NotModified, "1|then"),
        (same().header("etag", "3"), Unchanged, "2|then"),
        (Reply::ok("text/xml", "oops").header("etag", "4"), Failed, "3|-"),
        (Reply::status(500).header("etag", "5"), Failed, "3|-"),
        (same(), Unchanged, "3|-"),
        (Reply::status(304), Failed, "-|-"),
    ] {
        assert_eq!(check(&world, reply).await, (outcome, sent.to_owned()));
    }
}

#[tokio::test(start_paused = true)]
async fn what_comes_in_place_of_a_feed_is_named_and_changes_nothing() {
    let world = World::following().await;
    world.publish(FEED, &items("a"));
    world.check(FEED).await;
    world.publish("https://example.org/other", &items("x"));
    let login =
        "<html><title>Log in</title><link rel=alternate type=application/rss+xml href=/other>";
    let whole = rss(&items("c b a"));
    for (body, code) in [(login, "web_page"), ("", "empty_body"), (&whole[..120], "cut_short")] {
        let body = body.to_owned();
        world.on(FEED, move |_, _| Reply::ok("text/html", body.clone()));
        let check = world.check(FEED).await;
        assert_eq!((check.outcome, &*check.error.unwrap().code), (Failed, code));
    }
    let view = world.show(FEED).await;
    assert_eq!((view.url.as_str(), view.title.as_deref(), view.failures), (FEED, Some("Notes"), 3));
    assert_eq!(world.titles().await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn failures_double_the_wait_until_one_good_check() {
    let world = World::following().await;
    world.follow("b", [FEED]).await;
    world.follow("c", [FEED]).await;
    let good = || feed(&items("a"));
    let unreachable = Reply::failure(Error::NoSuchHost { host: "example.org".into() });
    for (reply, hours) in [
        (good(), 4),
        (Reply::status(410), 8),
        (unreachable, 16),
        (Reply::status(503), 24),
        (good(), 4),
    ] {
        check(&world, reply).await;
        assert_eq!(world.show(FEED).await.schedule.interval_seconds, Some(hours * 3600));
    }
    assert_eq!(world.events(EventKind::FeedFailing).await.len(), 3);
    assert_eq!(world.events(EventKind::FeedRecovered).await.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_publishers_wishes_do_not_change_the_schedule() {
    let world = World::following().await;
    let wishes = format!("<ttl>1</ttl><skipHours><hour>8</hour></skipHours>{}", items("a"));
    check(&world, feed(&wishes).header("cache-control", "max-age=604800")).await;
    assert_eq!(world.show(FEED).await.schedule.in_words, "every 8 hours");
    assert_eq!(world.log().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_opted_out_feed_says_why_and_comes_back_with_its_domain() {
    let world = World::following().await;
    world.publish(FEED, &items("a"));
    world.optouts.add("example.org").await.unwrap();
    assert_eq!(world.show(FEED).await.schedule.reasons[0].code, "opted_out");
    let polled = world.poll(Which::All).await;
    assert_eq!((polled.left, world.check(FEED).await.outcome), (0, Disallowed));
    assert_eq!((world.log().len(), world.show(FEED).await.failures), (0, 0));

    // Another process removes it, and this one polls before it has heard of that.
    world.engine.another().await.optouts.remove("example.org").await.unwrap();
    assert_eq!(world.show(FEED).await.last_error, None);
    assert_eq!(world.poll(Which::All).await.checks.updated, 1);
}
