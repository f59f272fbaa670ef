//! A cursor brings all that came after it, or an error.

use mannerly_policy::DAY;
use mannerly_testkit::Database;
use tokio::time::sleep;

use super::client::Client;
use super::world::{FEED, World, error_code, items, numbered};

const B: &str = "https://example.net/b";

#[tokio::test(start_paused = true)]
async fn a_subscription_brings_the_posts_that_its_feed_already_has() {
    let world = World::following().await;
    world.follow("other", [B]).await;
    world.publish(B, &items("z y x"));
    world.check(B).await;
    world.check_with(&items("a")).await;
    let mut me = Client::of("me");
    assert_eq!(me.titles(&world).await, ["a"]);

    world.follow("me", [B]).await;
    world.check_with(&items("b a")).await;
    assert_eq!(me.titles(&world).await, ["x", "y", "z", "b"]);
}

#[tokio::test(start_paused = true)]
async fn a_cursor_is_too_old_only_if_retention_removed_what_it_would_have_brought() {
    let world = World::with_config("[retention]\nentries = '90d'").await;
    world.follow("me", [FEED]).await;
    world.follow("quiet", [B]).await;
    world.publish(B, &items("x"));
    world.check(B).await;
    world.check_with(&items("a")).await;
    let (mut behind, mut abreast, mut quiet) =
        (Client::of("me"), Client::of("me"), Client::of("quiet"));
    behind.titles(&world).await;
    quiet.titles(&world).await;
    world.check_with(&items("b a")).await;
    abreast.titles(&world).await;

    sleep(91 * DAY).await;
    world.feeds.apply_retention().await.unwrap();
    world.check_with(&items("c b a")).await;
    assert_eq!(error_code(behind.try_read(&world).await), "cursor_too_old");
    let everyones = world.entries.list(Default::default(), behind.cursor, 9).await;
    assert_eq!(error_code(everyones), "cursor_too_old");
    assert_eq!(abreast.titles(&world).await, ["c"]);
    assert_eq!(quiet.titles(&world).await, [""; 0]);
    assert_eq!(Client::of("me").titles(&world).await, ["c"]);
}

#[tokio::test(start_paused = true)]
async fn a_cursor_from_after_a_backup_is_refused_however_far_the_restored_database_has_come() {
    let (world, backup) = (World::on_database(Database::sqlite(), "").await, Database::sqlite());
    world.follow("me", [FEED]).await;
    world.check_with(&items("a")).await;
    let (mut before, mut after) = (Client::of("me"), Client::of("me"));
    before.titles(&world).await;
    world.engine.back_up_to(&backup).await;
    world.check_with(&items("b a")).await;
    after.titles(&world).await;

    let restored = World::on_database(backup, "").await;
    assert_eq!(error_code(after.try_read(&restored).await), "cursor_ahead");
    restored.check_with(&items("d c b a")).await;
    assert_eq!(error_code(after.try_read(&restored).await), "cursor_ahead");
    assert_eq!(before.titles(&restored).await, ["b", "c", "d"]);
}

#[tokio::test(start_paused = true)]
async fn a_reader_of_very_many_feeds_gets_the_same() {
    let world = World::following().await;
    world.follow("other", [B]).await;
    world.publish(B, &items("y x a"));
    world.check(B).await;
    world.check_with(&items("b a")).await;
    world.follow("me", numbered("example.com", 5000)).await;
    world.redirect(FEED, 301, B);
    world.check(FEED).await;
    world.publish(B, &items("z b y x a"));
    world.check(B).await;
    assert_eq!(Client::of("me").titles(&world).await, ["a", "b", "x", "y", "z"]);
}

#[tokio::test(start_paused = true)]
async fn a_page_takes_posts_in_order_from_more_feeds_than_it_has_room_for() {
    let world = World::new().await;
    let urls = Vec::from_iter(numbered("example.org", 6));
    world.follow("me", urls.clone()).await;
    let mut expected = Vec::new();
    for (turn, feed) in [0, 0, 0, 1, 2, 1, 3, 4, 5, 5, 0, 4, 3, 2, 2, 1].into_iter().enumerate() {
        let title = format!("post{turn}");
        world.publish(&urls[feed], &items(&title));
        world.check(&urls[feed]).await;
        expected.push(title);
    }
    assert_eq!(Client::of("me").titles(&world).await, expected);
}
