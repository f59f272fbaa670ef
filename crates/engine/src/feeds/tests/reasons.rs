//! What a feed's schedule says of pauses, and of boosts and plans that do not count.

use mannerly_policy::schedule::Explanation;
use mannerly_policy::{DAY, HOUR, MINUTE};
use mannerly_store::feeds::FeedId;
use tokio::time::sleep;

use super::world::{FEED, World, items, numbered, refusal};
use crate::feeds::FeedFilter;

fn messages(schedule: &Explanation, code: &str) -> Vec<String> {
    let notes = schedule.reasons.iter().filter(|note| note.code == code);
    notes.map(|note| note.message.clone()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_pause_is_a_reason_and_puts_the_next_check_off_also_in_a_new_process() {
    let (refusing, beside) = ("https://api.example.org/feed", "https://blog.example.org/feed");
    let mut world = World::new().await;
    world.follow("me", [refusing, beside, "https://example.net/"]).await;
    world.on(refusing, |_, _| refusal(36_000));
    let start = world.now();
    world.check(refusing).await;

    for _ in 0..2 {
        for (url, what, until) in
            [(refusing, "host", start + 10 * HOUR), (beside, "site", start + 5 * MINUTE)]
        {
            let schedule = world.show(url).await.schedule;
            let expected = format!("Its {what} is paused: no check starts before {until}.");
            assert_eq!(messages(&schedule, "paused"), [expected]);
            assert_eq!(schedule.next_check, Some(until));
        }
        world.engine.restart().await;
    }

    sleep(5 * MINUTE).await;
    let listed = world.feeds.list(FeedFilter::All, FeedId(0), 9).await.unwrap();
    let paused = listed.iter().map(|feed| messages(&feed.schedule, "paused").len());
    assert_eq!(paused.collect::<Vec<_>>(), [1, 0, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_pause_does_not_bring_a_later_check_forward() {
    let world = World::following().await;
    world.on(FEED, |_, _| refusal(600));
    world.check(FEED).await;
    let schedule = world.show(FEED).await.schedule;
    assert_eq!(messages(&schedule, "paused").len(), 1);
    assert!(schedule.next_check > Some(world.now() + HOUR));
}

#[tokio::test(start_paused = true)]
async fn a_boost_says_when_its_reader_lapses_or_may_no_longer_boost() {
    let world = World::new().await;
    world.follow("me", numbered("example.org", 70)).await;
    world.set("ann", "pro", Some(world.now() - 30 * DAY + HOUR)).await;
    world.follow("ann", [FEED]).await;
    world.follow("me", [FEED]).await;
    world.publish(FEED, &items("a"));
    world.subscriptions.set_boost("ann", FEED.parse().unwrap(), true).await.unwrap();
    let why = async |code| {
        let listed = world.feeds.list(FeedFilter::All, FeedId(0), 99).await.unwrap();
        let all: Vec<_> = listed.iter().flat_map(|feed| messages(&feed.schedule, code)).collect();
        assert_eq!(all, messages(&world.show(FEED).await.schedule, code));
        all.concat()
    };
    assert_eq!(why("boost_no_effect").await, "");

    sleep(HOUR).await;
    assert!(why("boost_no_effect").await.ends_with("not seen in the last 30 days."));
    assert!(why("plan_no_effect").await.ends_with("not seen in the last 30 days."));

    world.set("ann", "free", Some(world.now())).await;
    assert!(why("boost_no_effect").await.ends_with("may no longer boost."));
    assert_eq!(why("plan_no_effect").await, "");
}
