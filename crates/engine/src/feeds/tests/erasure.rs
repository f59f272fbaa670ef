//! What is left of a feed that nobody follows, or that the operator erased.

use mannerly_policy::{DAY, SECOND};
use mannerly_store::feeds::FeedId;
use tokio::time::sleep;

use super::client::{Client, mirrored};
use super::world::{FEED, World, backup_holds, error_code, items};
use crate::feeds::Which;

const WITH_LOGIN: &str = "https://name:open-sesame@example.org/feed";

/// Also gives the URL of the feed's mirror.
async fn with_a_paid_post() -> (World, String) {
    let world = World::new().await;
    world.follow("member", [WITH_LOGIN]).await;
    world.publish(FEED, &items("for-members"));
    world.check("1").await;
    assert!(backup_holds(&world, "open-sesame").await && backup_holds(&world, "for-members").await);
    let mirror = world.show("1").await.mirror_url;
    (world, mirror)
}

async fn assert_erased(world: &World, mirror: &str) {
    assert_eq!(error_code(world.feeds.get(FeedId(1).into()).await), "no_such_feed");
    assert!(!backup_holds(world, "open-sesame").await && !backup_holds(world, "for-members").await);
    assert_eq!(mirrored(world, mirror).await, None);
}

#[tokio::test(start_paused = true)]
async fn a_private_feed_is_erased_with_its_last_reader() {
    let (world, mirror) = with_a_paid_post().await;
    world.follow("partner", [WITH_LOGIN]).await;
    world.readers.remove("member").await.unwrap();
    assert_eq!(mirrored(&world, &mirror).await.unwrap(), ["for-members"]);
    world.readers.remove("partner").await.unwrap();
    assert_erased(&world, &mirror).await;
}

#[tokio::test(start_paused = true)]
async fn a_private_feed_that_its_reader_had_left_is_erased_with_them() {
    let (world, mirror) = with_a_paid_post().await;
    world.subscriptions.remove("member", FeedId(1).into()).await.unwrap();
    world.readers.remove("member").await.unwrap();
    assert_erased(&world, &mirror).await;
}

#[tokio::test(start_paused = true)]
async fn a_private_feed_is_erased_30_days_after_its_last_subscription_ended() {
    let (world, mirror) = with_a_paid_post().await;
    world.follow("member", [FEED]).await;
    world.subscriptions.remove("member", FeedId(1).into()).await.unwrap();
    sleep(20 * DAY).await;
    world.follow("member", [WITH_LOGIN]).await;
    for id in [1, 2] {
        world.subscriptions.remove("member", FeedId(id).into()).await.unwrap();
    }
    sleep(30 * DAY - SECOND).await;
    world.feeds.apply_retention().await.unwrap();
    assert_eq!(world.titles().await, ["for-members"]);

    sleep(SECOND).await;
    world.feeds.apply_retention().await.unwrap();
    assert_erased(&world, &mirror).await;
    assert_eq!(world.show("2").await.url, FEED);
}

#[tokio::test(start_paused = true)]
async fn a_feed_with_no_subscriber_is_not_even_refreshed() {
    let (world, _) = with_a_paid_post().await;
    world.subscriptions.remove("member", FeedId(1).into()).await.unwrap();
    let (progress, stop) = Default::default();
    assert_eq!(
        error_code(world.scheduler.refresh(FeedId(1).into(), progress, stop).await),
        "no_subscriber"
    );
    world.poll(Which::All).await;
    assert_eq!(world.log().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_operator_erases_a_feed_for_all_its_readers() {
    let (world, mirror) = with_a_paid_post().await;
    let erased = world.feeds.erase(WITH_LOGIN.parse().unwrap()).await.unwrap();
    assert_eq!(erased.url, "https://name:***@example.org/feed");
    assert_erased(&world, &mirror).await;
    assert_eq!(Client::of("member").titles(&world).await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn erasing_a_merged_feed_spares_the_one_that_it_became() {
    let keyed = "https://example.org/open-sesame/feed";
    let world = World::new().await;
    world.follow("member", [keyed, FEED]).await;
    world.publish(keyed, &items("for-members"));
    world.publish(FEED, &items("free"));
    world.poll(Which::All).await;
    let mirror = world.show(keyed).await.mirror_url;
    world.redirect(keyed, 301, FEED);
    world.check(keyed).await;

    world.feeds.erase(keyed.parse().unwrap()).await.unwrap();
    assert_erased(&world, &mirror).await;
    assert_eq!(Client::of("member").titles(&world).await, ["free"]);
}

#[tokio::test(start_paused = true)]
async fn erasing_the_url_that_a_feed_has_left_spares_those_who_came_later() {
    let keyed = "https://example.org/open-sesame/feed";
    let world = World::new().await;
    world.follow("member", [keyed]).await;
    world.publish(keyed, &items("free for-members"));
    world.check(keyed).await;
    world.redirect(keyed, 301, FEED);
    world.publish(FEED, &items("free"));
    world.check(keyed).await;
    world.follow("stranger", [FEED]).await;

    assert_eq!(world.feeds.erase(keyed.parse().unwrap()).await.unwrap().spared, Some(FeedId(1)));
    assert!(
        !backup_holds(&world, "open-sesame").await && !backup_holds(&world, "for-members").await
    );
    assert_eq!(Client::of("stranger").titles(&world).await, ["free"]);
}

#[tokio::test(start_paused = true)]
async fn a_check_that_is_under_way_stores_nothing_of_an_erased_feed() {
    let (world, mirror) = with_a_paid_post().await;
    world.on(FEED, |_, _| super::world::feed(&items("for-members-too")).after(5 * SECOND));
    let erase = async {
        sleep(SECOND).await;
        world.feeds.erase(FeedId(1).into()).await.unwrap();
    };
    tokio::join!(world.poll(Which::All), erase);
    assert_eq!(world.log().len(), 2);
    assert_erased(&world, &mirror).await;
}

#[tokio::test(start_paused = true)]
async fn a_key_is_erased_from_the_middle_of_a_chain_of_merges_or_of_moves() {
    let chain = ["a?key=open-sesame", "b?key=open-sesame", "feed"];
    let [first, second, last] = chain.map(|path| format!("https://example.org/{path}"));
    let other = "https://example.org/other".to_owned();
    for (start, erased) in [(&first, &first), (&other, &second)] {
        let world = World::new().await;
        world.follow("member", [start]).await;
        if start == &other {
            world.follow("member", [&second, &last]).await;
        }
        world.publish(&second, &items("free for-members"));
        world.publish(&last, &items("free"));
        for (from, to) in [(start, &second), (&second, &last)] {
            world.redirect(from, 301, to);
            world.check(from).await;
        }
        world.follow("stranger", [&last]).await;

        world.feeds.erase(erased.parse().unwrap()).await.unwrap();
        assert!(
            !backup_holds(&world, "open-sesame").await
                && !backup_holds(&world, "for-members").await
        );
        assert_eq!(Client::of("stranger").titles(&world).await, ["free"]);
    }
}
