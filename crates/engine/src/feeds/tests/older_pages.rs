//! A feed that has skipped entries, and names its older pages.

use mannerly_fetch::Reply;
use mannerly_policy::HOUR;

use super::changes::tombstone;
use super::world::{FEED, World, dated, header, items};

fn link(relation: &str, target: &str) -> String {
    format!("<a:link xmlns:a='http://www.w3.org/2005/Atom' rel='{relation}' href='{target}'/>")
}

/// Posts 1 to `last`, newest first, two on each page.
fn publish_pages(world: &World, last: u32) {
    let numbers = Vec::from_iter((1..=last).rev());
    for (page, numbers) in numbers.chunks(2).enumerate() {
        let post = |number: &u32| dated(&number.to_string(), world.now() - (999 - number) * HOUR);
        let mut document: String = numbers.iter().map(post).collect();
        if !numbers.contains(&1) {
            document += &link("next", &format!("/feed?page={}", page + 1));
        }
        let url = if page == 0 { FEED.to_owned() } else { format!("{FEED}?page={page}") };
        world.publish(&url, &document);
    }
}

fn older_requests(world: &World) -> usize {
    world.requests(&format!("{FEED}?")).len()
}

#[tokio::test(start_paused = true)]
async fn older_pages_are_read_until_a_known_entry_and_only_after_a_gap() {
    let world = World::following().await;
    for last in [6, 7] {
        publish_pages(&world, last);
        world.check(FEED).await;
    }
    assert_eq!(older_requests(&world), 0);

    publish_pages(&world, 12);
    let check = world.check(FEED).await;
    assert_eq!((check.new_entries, check.possible_gap, older_requests(&world)), (5, false, 2));
    assert_eq!(world.titles().await, ["5", "6", "7", "8", "9", "10", "11", "12"]);
}

#[tokio::test(start_paused = true)]
async fn the_gap_stays_after_ten_pages_a_failure_or_a_circle() {
    let world = World::following().await;
    publish_pages(&world, 2);
    world.check(FEED).await;
    publish_pages(&world, 40);
    let check = world.check(FEED).await;
    assert_eq!((check.new_entries, check.possible_gap, older_requests(&world)), (22, true, 10));

    publish_pages(&world, 50);
    world.on(&format!("{FEED}?page=2"), |_, _| Reply::status(404));
    let check = world.check(FEED).await;
    assert_eq!((check.new_entries, check.possible_gap), (4, true));
    assert!(check.error.unwrap().message.ends_with("failed: the server answered 404 Not Found"));
    assert_eq!(world.show(FEED).await.failures, 0);

    world.publish(&format!("{FEED}?page=1"), &(items("x") + &link("next", "/feed?page=1")));
    let check = world.check_with(&(items("y") + &link("next", "/feed?page=1"))).await;
    assert_eq!((check.new_entries, check.possible_gap, older_requests(&world)), (2, true, 13));
}

#[tokio::test(start_paused = true)]
async fn a_page_that_fails_for_now_is_read_at_a_later_check() {
    let world = World::following().await;
    publish_pages(&world, 4);
    world.check(FEED).await;
    publish_pages(&world, 10);
    world.on(&format!("{FEED}?page=2"), |_, _| Reply::status(503));
    assert_eq!(world.check(FEED).await.new_entries, 4);
    assert!(world.check(FEED).await.error.is_some());

    publish_pages(&world, 11);
    assert_eq!(world.check(FEED).await.new_entries, 3);
    assert_eq!(world.titles().await, ["3", "4", "7", "8", "9", "10", "5", "6", "11"]);
    let requests = older_requests(&world);
    world.check(FEED).await;
    assert_eq!(older_requests(&world), requests);
}

#[tokio::test(start_paused = true)]
async fn so_is_one_of_a_feed_without_dates() {
    let world = World::following().await;
    world.check_with(&items("b")).await;
    world.publish("https://example.org/1", &(items("d") + &link("next", "2")));
    world.on("https://example.org/2", |_, _| Reply::status(503));
    world.check_with(&(items("e") + &link("next", "1"))).await;

    world.publish("https://example.org/2", &(items("c b") + &link("next", "3")));
    world.publish("https://example.org/3", &items("a"));
    world.check(FEED).await;
    assert_eq!(world.titles().await, ["b", "d", "e", "c"]);
}

#[tokio::test(start_paused = true)]
async fn a_page_that_keeps_failing_is_given_up() {
    let world = World::following().await;
    publish_pages(&world, 2);
    world.check(FEED).await;
    publish_pages(&world, 6);
    world.on(&format!("{FEED}?page=1"), |_, _| Reply::status(503));
    for check in 1..=6 {
        assert_eq!(world.check(FEED).await.error.is_some(), check <= 5);
    }
}

#[tokio::test(start_paused = true)]
async fn an_archive_brings_nothing_from_before_the_gap() {
    let world = World::following().await;
    let post = |title, hours: u32| dated(title, world.now() - hours * HOUR);
    world.check_with(&post("known", 3)).await;
    let archive = [post("ancient", 9), post("known", 3), post("missed", 2)].concat();
    world.publish("https://example.org/archive", &archive);
    let check = world.check_with(&(post("new", 1) + &link("prev-archive", "archive"))).await;
    assert!(!check.possible_gap);
    assert_eq!(world.titles().await, ["known", "missed", "new"]);
}

#[tokio::test(start_paused = true)]
async fn of_a_post_on_two_pages_the_newer_page_has_the_last_word() {
    let world = World::following().await;
    world.check_with(&items("known")).await;
    let draft = "<item><guid>a</guid><title>Draft</title></item>";
    world.publish("https://example.org/old", &(tombstone("b") + draft + &items("known")));
    world.check_with(&(items("b a") + &link("prev-archive", "old"))).await;
    assert_eq!(world.titles().await, ["known", "a", "b"]);
}

#[tokio::test(start_paused = true)]
async fn credentials_do_not_follow_a_page_to_another_origin() {
    let world = World::new().await;
    world
        .follow_privately("me", "https://name:word@example.org/feed", false, &[("X-Key", "1")])
        .await;
    world.publish(FEED, &items("a"));
    world.check("1").await;
    world.publish(FEED, &(items("b") + &link("next", "https://example.net/older")));
    world.on("example.net", |request, _| {
        assert_eq!((header(request, "authorization"), header(request, "x-key")), (None, None));
        super::world::feed(&items("a"))
    });
    assert!(!world.check("1").await.possible_gap);
}
