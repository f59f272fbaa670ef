//! Feeds that move to the URL of another.

use mannerly_store::events::EventKind::{EntryCreated, EntryUpdated, FeedMerged};
use mannerly_store::feeds::FeedId;
use serde_json::json;

use super::client::{Client, mirrored};
use super::world::{FEED, World, items};
use crate::feeds::{FeedFilter, Which};
use crate::readers::EntryFilter;

const B: &str = "https://example.net/b";
const C: &str = "https://example.com/c";
const PAID: &str = "https://example.org/paid?key=K";

/// `me` follows [`FEED`] and `member` follows [`PAID`], which is about to redirect there.
async fn lapsing() -> World {
    let world = World::following().await;
    world.follow("member", [PAID]).await;
    world.publish(FEED, &items("teaser open"));
    world.publish(PAID, &items("bonus open"));
    world.poll(Which::All).await;
    world.redirect(PAID, 301, FEED);
    world
}

#[tokio::test(start_paused = true)]
async fn the_target_gets_nothing_from_a_feed_that_merges_into_it() {
    let world = lapsing().await;
    let before = world.stored().await;
    let mirrors = [world.show(FEED).await.mirror_url, world.show(PAID).await.mirror_url];
    world.check(PAID).await;
    assert_eq!(world.show(PAID).await.subscribers, 2);
    assert_eq!((world.stored().await, world.events(EntryUpdated).await), (before, vec![]));

    world.follow("later", [FEED]).await;
    for reader in ["me", "later"] {
        assert_eq!(Client::of(reader).titles(&world).await, ["open", "teaser"]);
    }
    assert_eq!(mirrored(&world, &mirrors[0]).await.unwrap(), ["open", "teaser"]);
    assert_eq!(Client::of("member").titles(&world).await, ["open", "bonus", "teaser"]);
    assert_eq!(mirrored(&world, &mirrors[1]).await.unwrap(), ["bonus", "open", "teaser"]);
}

#[tokio::test(start_paused = true)]
async fn adding_the_old_url_again_brings_its_feed_back_if_it_no_longer_redirects() {
    let world = lapsing().await;
    world.check(PAID).await;
    let mut member = Client::of("member");
    member.titles(&world).await;

    world.follow("member", [PAID]).await;
    world.check(PAID).await;
    assert_eq!(world.show(PAID).await.url, FEED);

    world.publish(PAID, &items("renewed bonus open"));
    world.follow("member", [PAID]).await;
    world.check(PAID).await;
    assert_eq!(world.show(PAID).await.url, PAID);
    assert_eq!(member.titles(&world).await, ["renewed"]);
    assert_eq!(Client::of("me").titles(&world).await, ["open", "teaser"]);
}

#[tokio::test(start_paused = true)]
async fn a_stranger_cannot_put_a_post_into_a_feed_or_change_one() {
    let world = World::following().await;
    world.check_with(&items("news")).await;
    world.follow("stranger", [B]).await;
    let forged = "<item><guid>news</guid><title>forged</title></item>";
    world.publish(B, &(items("spam") + forged));
    world.check(B).await;
    world.redirect(B, 301, FEED);
    world.check(B).await;

    assert_eq!(Client::of("me").titles(&world).await, ["news"]);
    let of_feed = EntryFilter { feed: Some(FeedId(1).into()), ..EntryFilter::default() };
    assert_eq!(world.entries.list(of_feed, Default::default(), 9).await.unwrap().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_cursor_brings_once_the_posts_of_the_target_that_it_had_passed() {
    let world = World::following().await;
    world.follow("other", [B]).await;
    world.publish(B, &items("c b a"));
    world.check(B).await;
    world.check_with(&items("b a")).await;
    let mut me = Client::of("me");
    assert_eq!(me.titles(&world).await, ["a", "b"]);

    world.redirect(FEED, 301, B);
    world.publish(B, &items("d c b a"));
    assert_eq!(world.check(FEED).await.new_entries, 1);
    assert_eq!(me.titles(&world).await, ["c", "d"]);
    assert_eq!(me.titles(&world).await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_post_that_the_target_lists_only_after_the_merge_does_not_come_again() {
    let world = lapsing().await;
    world.check(PAID).await;
    let (mut me, mut member) = (Client::of("me"), Client::of("member"));
    me.titles(&world).await;
    member.titles(&world).await;
    world.check_with(&items("next bonus teaser open")).await;
    assert_eq!(me.titles(&world).await, ["bonus", "next"]);
    assert_eq!(member.titles(&world).await, ["next"]);
}

#[tokio::test(start_paused = true)]
async fn old_ids_resolve_and_the_event_pairs_them_with_the_new() {
    let world = lapsing().await;
    let old = Client::of("member").try_read(&world).await.unwrap();
    world.check(PAID).await;
    for entry in &old {
        assert_eq!(world.entries.get(entry.id).await.unwrap().post, entry.post);
    }
    assert_eq!(world.show("2").await.id, FeedId(1));

    let open = Client::of("me").try_read(&world).await.unwrap().remove(0);
    let data = world.events(FeedMerged).await.remove(0).data.unwrap();
    assert_eq!((&data["old_feed_id"], &data["feed_id"]), (&json!(2), &json!(1)));
    assert_eq!(data["entries"], json!([{"old_id": old[0].id, "id": open.id}]));
}

#[tokio::test(start_paused = true)]
async fn two_feeds_that_move_to_one_url_merge_with_nothing_lost_or_doubled() {
    let world = World::following().await;
    world.set("pro", "pro", None).await;
    world.follow("me", [B]).await;
    world.follow("pro", [B]).await;
    world.subscriptions.set_boost("pro", FeedId(2).into(), true).await.unwrap();
    world.publish(FEED, &items("shared one"));
    world.publish(B, &items("shared two"));
    world.poll(Which::All).await;
    let mirrors = [world.show("1").await.mirror_url, world.show("2").await.mirror_url];

    world.redirect(FEED, 301, C);
    world.redirect(B, 308, C);
    world.publish(C, &items("new shared two"));
    assert_eq!(world.poll(Which::All).await.left, 0);

    let [merged] = &world.feeds.list(FeedFilter::All, FeedId(0), 9).await.unwrap()[..] else {
        panic!("two feeds remain");
    };
    assert_eq!((merged.subscribers, &*merged.schedule.in_words), (2, "every 10 minutes"));
    for name in ["1", "2", FEED, B, C] {
        assert_eq!((world.show(name).await.id, &*merged.url), (merged.id, C));
    }
    assert_eq!(world.events(FeedMerged).await.len(), 1);
    let mut titles = Client::of("pro").titles(&world).await;
    titles.sort();
    assert_eq!(titles, ["new", "shared", "two"]);
    for mirror in mirrors {
        let mut titles = mirrored(&world, &mirror).await.unwrap();
        // Whether it is shown depends on which of the two came first.
        titles.retain(|title| title != "one");
        assert_eq!(titles, ["new", "shared", "two"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_url_of_a_known_feed_announces_no_entry_again() {
    let world = World::following().await;
    world.publish(FEED, &items("b a"));
    world.check(FEED).await;
    world.redirect(B, 301, FEED);
    world.follow("other", [B]).await;
    assert_eq!(world.check(B).await.new_entries, 0);
    assert_eq!((world.show(B).await.subscribers, world.events(EntryCreated).await.len()), (2, 2));
}
