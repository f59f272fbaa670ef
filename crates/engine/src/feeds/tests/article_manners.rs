//! What fetching articles does to a site, and to the checks of its feeds.

use std::time::Duration;

use mannerly_fetch::Reply;
use mannerly_policy::{HOUR, MINUTE, SECOND, Time};
use tokio::time::sleep;

use super::articles::{
    POSTS, ROBOTS, fetch_waiting, follow_in_full, linked, outcomes, page, posts, serve_articles,
    waiting, world_with,
};
use super::world::{World, numbered, refusal};
use crate::feeds::Which;

async fn with_queue(config: &str, articles: u32) -> World {
    let world = world_with(config).await;
    world.check_with("").await;
    world.check_with(&posts(0..articles)).await;
    world
}

async fn add_feeds(world: &World, count: usize) {
    world.publish("feeds.example.org", "");
    world.follow("me", numbered("feeds.example.org", count)).await;
}

async fn time_of_check(world: &World) -> Duration {
    let asked = world.now();
    world.check("1").await;
    world.now().since(asked)
}

fn shortest_gap(times: &[Time]) -> Duration {
    times.windows(2).map(|pair| pair[1].since(pair[0])).min().unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_check_waits_for_no_slow_page_unless_they_share_one_connection() {
    for (config, longest) in [("", SECOND), ("[sites.'example.org']\nconnections = 1", 20 * SECOND)]
    {
        let world = with_queue(config, 50).await;
        world.on("example.org", |_, _| page().after(20 * SECOND));
        let _serving = serve_articles(&world);
        for _ in 0..5 {
            sleep(47 * SECOND).await;
            assert!(time_of_check(&world).await <= longest);
        }
        assert!((1..45).contains(&waiting(&world).await));
    }
}

#[tokio::test(start_paused = true)]
async fn on_a_paced_site_all_due_feeds_go_before_the_next_page() {
    let world = with_queue("[sites.'example.org']\nmax_rate = '30/min'", 40).await;
    let _serving = serve_articles(&world);
    sleep(21 * SECOND).await;
    add_feeds(&world, 30).await;
    let asked = world.now();
    assert_eq!(world.poll(Which::Due).await.checks.checks(), 30);
    let last_check = *world.requests("https://feeds.").last().unwrap();
    assert!(last_check.since(asked) <= 31 * 2 * SECOND, "{:?}", world.log());
    assert!(waiting(&world).await > 20);

    sleep(2 * MINUTE).await;
    assert_eq!(waiting(&world).await, 0);
    assert!(shortest_gap(&world.requests("https://")) >= 2 * SECOND - SECOND / 100);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_is_waited_out() {
    let world = with_queue("", 3).await;
    let mut refusals = [refusal(40)].into_iter();
    world.on("example.org", move |_, _| refusals.next().unwrap_or_else(page));
    assert_eq!(fetch_waiting(&world).await.stored, 3);
    assert!(shortest_gap(&world.requests(POSTS)[..2]) >= 40 * SECOND);
}

#[tokio::test(start_paused = true)]
async fn a_long_refusal_holds_pages_to_its_end_and_feeds_for_five_minutes() {
    let world = with_queue("", 3).await;
    let mut refusals = [refusal(3600)].into_iter();
    world.on("example.org", move |_, _| refusals.next().unwrap_or_else(page));
    let started = world.now();
    assert_eq!(fetch_waiting(&world).await.waiting, 3);
    assert!(world.now().since(started) < MINUTE);

    let _serving = serve_articles(&world);
    sleep(MINUTE).await;
    assert!((3 * MINUTE..=4 * MINUTE).contains(&time_of_check(&world).await));
    sleep(HOUR).await;
    assert_eq!(outcomes(&world).await, ["ok"; 3]);
    assert!(shortest_gap(&world.requests(POSTS)[..2]) >= HOUR);
}

#[tokio::test(start_paused = true)]
async fn a_site_that_refuses_all_pages_is_soon_left_to_its_feeds() {
    let world = with_queue("", 50).await;
    world.on("example.org", |_, _| Reply::status(429));
    let _serving = serve_articles(&world);
    for round in 0..24 {
        let longest = if round < 4 { MINUTE } else { Duration::ZERO };
        assert!(time_of_check(&world).await <= longest, "round {round}");
        sleep(5 * MINUTE).await;
    }
    assert_eq!(world.requests(POSTS).len(), 9);
    assert_eq!(world.show("1").await.failures, 0);
}

#[tokio::test(start_paused = true)]
async fn pages_that_fail_pause_no_feed_and_are_asked_for_ever_more_slowly() {
    let world = with_queue("", 50).await;
    world.on("example.org", |_, _| Reply::status(503));
    let _serving = serve_articles(&world);
    for _ in 0..20 {
        sleep(31 * SECOND).await;
        assert!(time_of_check(&world).await < SECOND);
    }
    assert!((8..=10).contains(&world.requests(POSTS).len()));
}

#[tokio::test(start_paused = true)]
async fn every_page_gets_past_a_limiter_whether_or_not_it_says_what_it_is() {
    for status in [429, 503, 403, 430] {
        let world = with_queue("", 40).await;
        let mut next_slot = Time::MIN;
        world.on("example.org", move |_, now| {
            if now < next_slot {
                return Reply::status(status);
            }
            next_slot = now + SECOND;
            page().after(SECOND / 10)
        });
        let _serving = serve_articles(&world);
        sleep(30 * MINUTE).await;
        assert_eq!(outcomes(&world).await, ["ok"; 40]);
        assert!(world.requests(POSTS).len() <= 50, "{status}: {:?}", world.requests(POSTS));
    }
}

#[tokio::test(start_paused = true)]
async fn a_crawl_delay_spaces_pages_and_no_feeds_and_a_poll_waits_only_so_long() {
    let world = with_queue("", 10).await;
    world.on(ROBOTS, |_, _| Reply::ok("text/plain", "User-agent: *\nCrawl-delay: 70"));
    assert_eq!(fetch_waiting(&world).await.stored, 5);
    assert!(time_of_check(&world).await < SECOND);
    let _serving = serve_articles(&world);
    sleep(10 * MINUTE).await;
    assert_eq!(waiting(&world).await, 0);
    assert!(shortest_gap(&world.requests(POSTS)) >= 70 * SECOND);
}

#[tokio::test(start_paused = true)]
async fn few_pages_are_on_their_way_to_the_extractor_at_once() {
    let world = world_with("").await;
    let mut items = String::new();
    for number in 0..40 {
        let link = format!("https://site{number}.example/post");
        world.on(&link, |_, _| page().after(SECOND));
        items += &linked(&link);
    }
    world.check_with("").await;
    world.check_with(&items).await;
    let started = world.now();
    assert_eq!(fetch_waiting(&world).await.stored, 40);
    assert!(world.now().since(started) >= 3 * SECOND);
}

#[tokio::test(start_paused = true)]
async fn sites_that_hang_or_pause_hold_up_no_other() {
    let world = world_with("").await;
    let mut items = String::new();
    for number in 0..100 {
        let host = format!("site{number}.example");
        world.on(&host, move |_, _| if number < 50 { page().after(HOUR) } else { refusal(200) });
        items += &linked(&format!("https://{host}/post"));
    }
    follow_in_full(&world, "me", "https://links.example/feed").await;
    for items in ["", &items] {
        world.publish("links.example", items);
        world.check("2").await;
    }
    let _serving = serve_articles(&world);
    sleep(SECOND).await;
    world.check_with(&posts(0..3)).await;
    sleep(25 * SECOND).await;
    assert_eq!(outcomes(&world).await[100..], ["ok"; 3]);
}
