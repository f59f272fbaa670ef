//! The operator gives a feed another URL, or another mirror.

use mannerly_store::feeds::FeedId;

use super::client::{Client, mirrored, try_mirror};
use super::world::{FEED, World, backup_holds, error_code, items};
use crate::Result;
use crate::feeds::{FeedChange, FeedView};

const B: &str = "https://example.net/b";

async fn set_url(world: &World, id: i64, url: &str) -> Result<FeedView> {
    let change = FeedChange { url: Some(url.to_owned()), new_mirror: false };
    world.feeds.edit(FeedId(id).into(), change).await
}

#[tokio::test(start_paused = true)]
async fn a_new_url_is_a_move_and_undoes_one() {
    let world = World::following().await;
    world.check_with(&items("a")).await;
    world.redirect(FEED, 301, B);
    world.publish(B, &items("b"));
    world.check(FEED).await;

    assert_eq!(set_url(&world, 1, FEED).await.unwrap().url, FEED);
    world.check_with(&items("c a")).await;
    world.follow("later", [FEED]).await;
    assert_eq!(Client::of("me").titles(&world).await, ["a", "b", "c"]);
    assert_eq!(Client::of("later").titles(&world).await, ["a", "c"]);
}

#[tokio::test(start_paused = true)]
async fn the_url_of_another_feed_merges_the_two() {
    let world = World::following().await;
    world.check_with(&items("a")).await;
    world.follow("other", [B]).await;
    world.publish(B, &items("b a"));
    world.check(B).await;
    assert_eq!(set_url(&world, 1, B).await.unwrap().id, FeedId(2));
    assert_eq!(Client::of("me").titles(&world).await, ["a", "b"]);
    assert_eq!(error_code(set_url(&world, 1, FEED).await), "feed_merged");
}

#[tokio::test(start_paused = true)]
async fn credentials_stay_with_their_origin_and_a_replaced_password_is_forgotten() {
    let world = World::new().await;
    world.follow("me", ["https://name:old-word@example.org/feed"]).await;
    world.follow_privately("me", FEED, false, &[("X-Key", "1")]).await;
    for (id, url) in [(1, "https://name:***@example.net/b"), (2, B)] {
        assert_eq!(error_code(set_url(&world, id, url).await), "other_origin");
    }
    let first_url = async || world.subscriptions.export("me").await.unwrap().remove(0).url;
    set_url(&world, 1, "https://name:***@example.org/b").await.unwrap();
    assert_eq!(first_url().await.as_str(), "https://name:old-word@example.org/b");

    set_url(&world, 1, "https://name:new-word@example.org/b").await.unwrap();
    assert_eq!(first_url().await.password(), Some("new-word"));
    assert!(!backup_holds(&world, "old-word").await);
}

#[tokio::test(start_paused = true)]
async fn a_new_mirror_ends_the_old_one() {
    let world = World::following().await;
    world.check_with(&items("a")).await;
    let old = world.show(FEED).await.mirror_url;
    let change = FeedChange { url: None, new_mirror: true };
    let new = world.feeds.edit(FeedId(1).into(), change).await.unwrap().mirror_url;
    assert_eq!(mirrored(&world, &new).await.unwrap(), ["a"]);
    assert_eq!(error_code(try_mirror(&world, &old).await), "no_such_mirror");
}

#[tokio::test(start_paused = true)]
async fn a_password_is_forgotten_also_if_its_replacement_merges_the_feed() {
    let world = World::new().await;
    let [old, new] =
        ["old-word", "new-word"].map(|word| format!("https://name:{word}@example.org/feed"));
    world.follow("me", [&old, &new]).await;
    assert_eq!(set_url(&world, 1, &new).await.unwrap().id, FeedId(2));
    assert!(!backup_holds(&world, "old-word").await);
}

#[tokio::test(start_paused = true)]
async fn a_merged_feed_can_get_a_new_mirror_of_its_own() {
    let world = World::following().await;
    world.check_with(&items("a")).await;
    world.follow("other", [B]).await;
    let old = world.show(FEED).await.mirror_url;
    let target = set_url(&world, 1, B).await.unwrap().mirror_url;
    let change = FeedChange { url: None, new_mirror: true };
    let new = world.feeds.edit(FeedId(1).into(), change).await.unwrap().mirror_url;
    assert_eq!(error_code(try_mirror(&world, &old).await), "no_such_mirror");
    assert_eq!(mirrored(&world, &new).await.unwrap(), ["a"]);
    assert_eq!(mirrored(&world, &target).await.unwrap(), [""; 0]);
}
