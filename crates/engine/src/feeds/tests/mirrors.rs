//! When a mirror is gone. Readers that see a 410 unsubscribe.

use mannerly_fetch::Reply;
use mannerly_policy::{DAY, SECOND};
use mannerly_store::feeds::FeedId;
use tokio::time::sleep;

use super::client::mirrored;
use super::world::{FEED, World, items};

async fn is_gone(world: &World) -> bool {
    mirrored(world, &world.show(FEED).await.mirror_url).await.is_none()
}

async fn is_gone_after(world: &World, status: u16) -> bool {
    world.on(FEED, move |_, _| Reply::status(status));
    world.check(FEED).await;
    is_gone(world).await
}

#[tokio::test(start_paused = true)]
async fn a_404_counts_once_it_has_lasted_3_days_and_a_410_at_once() {
    let world = World::following().await;
    for _ in 0..2 {
        world.check_with(&items("a")).await;
        assert!(!is_gone(&world).await && !is_gone_after(&world, 404).await);
        sleep(3 * DAY - SECOND).await;
        assert!(!is_gone_after(&world, 404).await);
        sleep(SECOND).await;
        assert!(!is_gone(&world).await, "no check has shown that it lasted");
        assert!(is_gone_after(&world, 404).await);
    }
    world.check_with(&items("a")).await;
    assert!(is_gone_after(&world, 410).await);
}

#[tokio::test(start_paused = true)]
async fn a_mirror_is_gone_while_its_feed_has_no_subscriber() {
    let world = World::following().await;
    world.check_with(&items("a")).await;
    world.subscriptions.remove("me", FeedId(1).into()).await.unwrap();
    assert!(is_gone(&world).await);
    world.follow("other", [FEED]).await;
    assert!(!is_gone(&world).await);
}

#[tokio::test(start_paused = true)]
async fn the_mirror_of_a_merged_feed_lasts_as_long_as_its_own_readers() {
    let old = "https://example.org/old";
    let world = World::following().await;
    world.follow("member", [old]).await;
    let mirror = world.show(old).await.mirror_url;
    world.publish(FEED, &items("a"));
    world.redirect(old, 301, FEED);
    world.check(old).await;
    assert_eq!(mirrored(&world, &mirror).await.unwrap(), ["a"]);
    world.readers.remove("member").await.unwrap();
    assert_eq!((mirrored(&world, &mirror).await, is_gone(&world).await), (None, false));
}
