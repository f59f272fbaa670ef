//! Redirects, merges, and pages that stand for a feed.

use mannerly_fetch::Reply;
use mannerly_store::checks::Outcome::{Failed, NotModified, RateLimited, Updated};
use mannerly_store::events::EventKind::{EntryCreated, FeedMerged, FeedMoved};
use mannerly_store::feeds::FeedId;

use super::world::{FEED, World, feed, items, refusal};
use crate::feeds::{EntryFilter, FeedFilter, Which, mirrored_feed};

const B: &str = "https://example.net/b";
const C: &str = "https://example.com/c";

#[tokio::test(start_paused = true)]
async fn only_the_unbroken_run_of_permanent_redirects_is_remembered() {
    for (first, second, expected) in
        [(301, 308, C), (301, 302, B), (302, 301, FEED), (307, 303, FEED)]
    {
        let world = World::following().await;
        world.redirect(FEED, first, B);
        world.redirect(B, second, C);
        world.publish(C, &items("a"));
        assert_eq!(world.check(FEED).await.outcome, Updated);
        assert_eq!(world.show(FEED).await.url, expected);
        assert_eq!(world.events(FeedMoved).await.len(), usize::from(expected != FEED));

        world.poll(Which::All).await;
        assert_eq!(world.log()[3].1, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_move_counts_only_if_it_ends_in_a_feed_or_a_304() {
    let world = World::following().await;
    world.on(FEED, |_, _| feed(&items("a")).header("etag", "1"));
    world.check(FEED).await;
    world.redirect(FEED, 301, B);
    let parked: fn() -> Reply = || Reply::ok("text/html", "<html>For sale");
    for (reply, outcome, url) in [
        (parked, Failed, FEED),
        (|| Reply::status(404), Failed, FEED),
        (|| Reply::status(304), NotModified, B),
    ] {
        world.on(B, move |_, _| reply());
        assert_eq!(world.check(FEED).await.outcome, outcome);
        assert_eq!(world.show(FEED).await.url, url);
    }
}

#[tokio::test(start_paused = true)]
async fn a_feed_can_move_back() {
    let world = World::following().await;
    for (from, to) in [(FEED, B), (B, FEED), (FEED, B)] {
        world.redirect(from, 301, to);
        world.publish(to, &items("a"));
        world.check("1").await;
        assert_eq!((world.show(from).await.url, world.show(to).await.url), (to.into(), to.into()));
    }
    assert_eq!(world.titles().await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn two_feeds_that_move_to_one_url_merge_with_nothing_lost_or_doubled() {
    let world = World::following().await;
    world.set("pro", "pro", None).await;
    world.follow("me", [B]).await;
    world.follow("pro", [B]).await;
    world.set_boost("pro", FeedId(2).into(), true).await.unwrap();
    world.publish(FEED, &items("shared one"));
    world.publish(B, &items("shared two"));
    world.poll(Which::All).await;
    let mirrors = [world.show("1").await.mirror_url, world.show("2").await.mirror_url];

    world.redirect(FEED, 301, C);
    world.redirect(B, 308, C);
    world.publish(C, &items("new shared two"));
    assert_eq!(world.poll(Which::All).await.left, 0);

    let [merged] = &world.list_feeds(FeedFilter::All, FeedId(0), 9).await.unwrap()[..] else {
        panic!("two feeds remain");
    };
    assert_eq!((merged.subscribers, &*merged.schedule.in_words), (2, "every 10 minutes"));
    for name in ["1", "2", FEED, B, C] {
        assert_eq!((world.show(name).await.id, &*merged.url), (merged.id, C));
    }
    let mut titles = world.titles().await;
    titles.sort();
    assert_eq!(titles, ["new", "one", "shared", "two"]);
    assert_eq!(world.events(FeedMerged).await.len(), 1);

    for mirror in mirrors {
        let token = mirror.rsplit('/').next().unwrap().to_owned();
        let look_up = move |tx: &mannerly_store::Tx| {
            Ok((mirrored_feed(tx, &token)?, mirrored_feed(tx, &format!("{token}0"))?))
        };
        let (found, guessed) = world.store().read(look_up).await.unwrap();
        assert_eq!((found.unwrap().id, guessed.is_none()), (merged.id, true));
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

#[tokio::test(start_paused = true)]
async fn a_readers_cursor_meets_no_post_again_after_a_merge() {
    let world = World::following().await;
    world.publish(FEED, &items("b a"));
    world.check(FEED).await;
    let cursor = world.stored().await[1].cursor;
    world.follow("other", [B]).await;
    world.publish(B, &items("c b a"));
    world.check(B).await;

    world.redirect(FEED, 301, B);
    world.publish(B, &items("d c b a"));
    assert_eq!(world.check(FEED).await.new_entries, 1);
    let mine = EntryFilter { feed: None, reader: Some("me".into()) };
    let new = world.entries(mine, cursor, 9).await.unwrap();
    assert_eq!(
        new.into_iter().map(|entry| entry.post.title.unwrap()).collect::<Vec<_>>(),
        ["c", "d"]
    );
}

async fn with_page(links: &[(&str, &str)]) -> World {
    let link =
        |(kind, href): &(_, _)| format!("<link rel=alternate type=application/{kind} href={href}>");
    let page = format!("<!doctype html><html>{}", links.iter().map(link).collect::<String>());
    let world = World::following().await;
    world.on(FEED, move |_, _| Reply::ok("text/html", page.clone()));
    world
}

#[tokio::test(start_paused = true)]
async fn a_page_is_replaced_by_the_first_of_its_links_that_is_a_feed() {
    let world =
        with_page(&[("json", "/search.json"), ("rss+xml", "/posts.xml"), ("rss+xml", B)]).await;
    world.on("https://example.org/search.json", |_, _| Reply::ok("application/json", "{}"));
    world.publish("https://example.org/posts.xml", &items("a"));
    assert_eq!(world.check(FEED).await.new_entries, 1);
    assert_eq!(world.show(FEED).await.url, "https://example.org/posts.xml");
    assert!(world.requests(B).is_empty());
}

#[tokio::test(start_paused = true)]
async fn no_path_is_guessed_and_no_refused_link_is_passed_over() {
    let world = with_page(&[]).await;
    assert_eq!((world.check(FEED).await.outcome, world.log().len()), (Failed, 1));

    let world = with_page(&[("rss+xml", B), ("rss+xml", C)]).await;
    world.on(B, |_, _| refusal(3600));
    world.publish(C, &items("comment"));
    assert_eq!(world.check(FEED).await.outcome, RateLimited);
    assert_eq!(world.show(FEED).await.url, FEED);
}
