//! What a reader chooses for a feed, and the error that a feed shows.

use itertools::Itertools;
use mannerly_fetch::Reply;
use mannerly_policy::DAY;
use mannerly_store::feeds::FeedId;
use mannerly_store::readers::ReaderId;
use serde_json::{Value, json};

use super::client::Client;
use super::world::{FEED, World, backup_holds, error_code, items};
use crate::Result;
use crate::feeds::replan::FEEDS_PER_WRITE;
use crate::feeds::{FeedChange, FeedFilter, FeedView, Which};
use crate::readers::Import;

const B: &str = "https://example.net/b";

async fn choose(world: &World, reader: &str, url: &str, choices: Value) -> Result<FeedView> {
    let (url, choices) = (url.parse().unwrap(), serde_json::from_value(choices).unwrap());
    Ok(world.subscriptions.add_with(reader, url, Default::default(), choices).await?.0)
}

async fn subscription(world: &World, reader: &str, feed: &str) -> Value {
    json!(world.subscriptions.get(reader, feed.parse().unwrap()).await.unwrap().subscription)
}

async fn import(world: &World, reader: &str, outlines: &str) -> Import {
    let file = format!("<opml><body>{outlines}</body></opml>");
    world.subscriptions.import_file(reader, file.into()).await.unwrap()
}

async fn folders(world: &World, reader: &str) -> String {
    let sizes = world.subscriptions.folders(reader, String::new(), 999).await.unwrap();
    sizes.iter().map(|size| format!("{} {}", size.folder, size.feeds)).join(", ")
}

async fn move_feed(world: &World, feed: &str, url: &str) -> FeedView {
    let change = FeedChange { url: Some(url.to_owned()), new_mirror: false };
    world.feeds.edit(feed.parse().unwrap(), change).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn choices_follow_a_merge_and_a_title_on_the_target_wins() {
    let world = World::new().await;
    let on_old = json!({"title": "Old", "folders": ["Both", "Old"], "full_text": true});
    for reader in ["ann", "ben", "cy"] {
        choose(&world, reader, B, on_old.clone()).await.unwrap();
    }
    choose(&world, "ben", FEED, json!({"title": "New", "folders": ["Both", "New"]})).await.unwrap();
    world.follow("cy", [FEED]).await;
    world.follow("dee", [FEED]).await;
    world.redirect(B, 301, FEED);
    world.publish(FEED, &items("a"));
    world.poll(Which::All).await;

    let subscribers = world.subscriptions.subscribers(FeedId(1).into(), ReaderId(0), 9).await;
    let chosen: Vec<_> = subscribers.unwrap().into_iter().map(|one| one.subscription).collect();
    assert_eq!(
        json!(chosen),
        json!([
            {"title": "Old", "folders": ["Both", "Old"], "boost": false, "full_text": true},
            {"title": "New", "folders": ["Both", "New", "Old"], "boost": false, "full_text": true},
            {"title": "Old", "folders": ["Both", "Old"], "boost": false, "full_text": true},
            {"title": null, "folders": [], "boost": false, "full_text": false},
        ])
    );
    assert_eq!(folders(&world, "ben").await, "Both 1, New 1, Old 1");
}

#[tokio::test(start_paused = true)]
async fn choices_go_with_the_subscription_the_feed_or_the_reader() {
    let world = World::new().await;
    let choices = json!({"title": "private-word", "folders": ["private-word"], "full_text": true});
    for (reader, url) in [("leaves", FEED), ("removed", FEED), ("erased", B)] {
        choose(&world, reader, url, choices.clone()).await.unwrap();
    }
    choose(&world, "stays", FEED, json!({"folders": ["Kept"]})).await.unwrap();
    assert!(backup_holds(&world, "private-word").await);

    world.subscriptions.remove("leaves", FeedId(1).into()).await.unwrap();
    world.readers.remove("removed").await.unwrap();
    world.feeds.erase(FeedId(2).into()).await.unwrap();
    assert!(!backup_holds(&world, "private-word").await);
    assert_eq!(folders(&world, "stays").await, "Kept 1");
}

#[tokio::test(start_paused = true)]
async fn a_subscription_that_is_turned_down_leaves_nothing() {
    let world = World::new().await;
    for (choices, code) in [
        (json!({"boost": true}), "boost_not_allowed"),
        (json!({"title": "x".repeat(501)}), "bad_title"),
        (json!({"folders": ["/"]}), "bad_folder"),
        (json!({"folders": (0..101).map(|n| n.to_string()).collect_vec()}), "too_many_folders"),
    ] {
        assert_eq!(error_code(choose(&world, "ann", FEED, choices).await), code);
    }
    assert_eq!(error_code(world.readers.get("ann").await), "no_such_reader");
    assert!(world.feeds.list(FeedFilter::All, FeedId(0), 9).await.unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_boost_may_come_with_the_subscription_and_is_in_force_while_the_plan_allows() {
    let world = World::new().await;
    world.set("ann", "pro", None).await;
    let feed = choose(&world, "ann", FEED, json!({"boost": true})).await.unwrap();
    assert_eq!((feed.boosted, &*feed.schedule.in_words), (true, "every 10 minutes"));

    world.set("ann", "free", None).await;
    let feed = choose(&world, "ann", FEED, json!({"title": "Mine"})).await.unwrap();
    assert_eq!((feed.boosted, feed.subscription.unwrap().boost), (false, true));
}

#[tokio::test(start_paused = true)]
async fn a_folder_takes_in_those_beneath_it_and_no_namesake() {
    let world = World::new().await;
    let places =
        [&["Tech"][..], &["Tech News", "tech", r"Tech\/Art"], &["Tech/A", "Tech/B/C"], &[]];
    for (number, folders) in places.iter().enumerate() {
        choose(&world, "me", &format!("{B}{number}"), json!({"folders": folders})).await.unwrap();
    }
    choose(&world, "other", &format!("{B}3"), json!({"folders": ["Tech"]})).await.unwrap();
    for (folder, after, expected) in [("Tech", 0, &[1, 3][..]), ("Tech", 1, &[3]), ("T%", 0, &[])] {
        let listed = world.subscriptions.list("me", folder.parse().ok(), FeedId(after), 9).await;
        assert_eq!(listed.unwrap().iter().map(|feed| feed.id.0).collect_vec(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn an_import_adds_folders_and_undoes_no_choice() {
    let world = World::new().await;
    let choices = json!({"title": "Mine", "folders": ["Old"], "full_text": true});
    choose(&world, "me", FEED, choices).await.unwrap();
    world.follow("me", [B]).await;
    let outlines = [FEED, B].map(|url| format!("<outline text='Theirs' xmlUrl='{url}'/>")).concat();
    import(&world, "me", &format!("<outline text='New'>{outlines}</outline>")).await;

    let expected =
        json!({"title": "Mine", "folders": ["New", "Old"], "boost": false, "full_text": true});
    assert_eq!(subscription(&world, "me", FEED).await, expected);
    assert_eq!(subscription(&world, "me", B).await["title"], "Theirs");
}

#[tokio::test(start_paused = true)]
async fn a_feed_that_a_long_list_repeats_is_added_once_with_the_folders_that_fit() {
    let world = World::following().await;
    world.check_with(&items("a")).await;
    let line = |folder| format!("<outline category='{folder}' xmlUrl='{FEED}'/>\n");
    let lines: String = (0..2 * FEEDS_PER_WRITE).map(|number| line(number / 4)).collect();
    let import = import(&world, "new", &lines).await;

    assert_eq!((import.added, import.feeds.len()), (1, 2 * FEEDS_PER_WRITE));
    assert_eq!(
        (import.rejected[0].line, &*import.rejected[0].reason.code),
        (401, "too_many_folders")
    );
    assert_eq!(subscription(&world, "new", FEED).await["folders"].as_array().unwrap().len(), 100);
    assert_eq!(world.show(FEED).await.subscribers, 2);
    assert_eq!(Client::of("new").titles(&world).await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn the_last_error_outlasts_the_log_of_checks_and_ends_with_a_good_one() {
    let world = World::following().await;
    let failed = world.check(FEED).await;
    assert!(failed.error.is_some());
    tokio::time::advance(8 * DAY).await;
    world.feeds.apply_retention().await.unwrap();
    assert!(world.feeds.analytics(FeedId(1).into()).await.unwrap().outcomes.is_empty());
    let listed = world.feeds.list(FeedFilter::All, FeedId(0), 9).await.unwrap();
    assert_eq!(listed[0].last_error, failed.error);

    world.check_with(&items("a")).await;
    assert_eq!(world.show(FEED).await.last_error, None);
}

#[tokio::test(start_paused = true)]
async fn an_error_that_quotes_a_key_does_not_outlast_its_url() {
    let world = World::following().await;
    world.on(FEED, |_, _| Reply::ok("text/plain", "the key private-word has expired"));
    assert!(world.check(FEED).await.error.unwrap().message.contains("private-word"));
    assert_eq!(move_feed(&world, FEED, B).await.last_error, None);
    assert!(!world.show(B).await.checks.unwrap().iter().any(|check| check.error.is_some()));
}

#[tokio::test(start_paused = true)]
async fn a_feed_that_the_address_guard_stops_says_so() {
    let world = World::new().await;
    world.follow("me", ["http://127.0.0.1/feed"]).await;
    let stopped = world.check("1").await;
    let feed = world.show("1").await;
    assert!(stopped.error.is_some());
    assert_eq!((feed.failures, feed.last_error), (0, stopped.error));
}
