//! Pages that stand for a feed.

use mannerly_fetch::Reply;
use mannerly_policy::DAY;
use mannerly_store::checks::CheckOutcome::{Failed, RateLimited};
use mannerly_store::feeds::{self, FeedId};

use super::world::{FEED, World, items, refusal};

const B: &str = "https://example.net/b";
const C: &str = "https://example.com/c";
const COMMENTS: &str = "https://example.org/comments/feed/";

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

#[tokio::test(start_paused = true)]
async fn no_later_link_is_settled_on_while_an_earlier_one_fails_for_now() {
    for links in [[B, COMMENTS], [COMMENTS, B]] {
        let world = with_page(&links.map(|link| ("rss+xml", link))).await;
        world.publish(COMMENTS, &items("comment"));
        world.on(B, |_, _| Reply::status(502));
        assert_eq!(world.check(FEED).await.outcome, Failed);
        world.publish(B, &items("post"));
        world.check(FEED).await;
        assert_eq!(world.show(FEED).await.url, B);
        assert_eq!(world.titles().await, ["post"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_link_that_has_failed_for_days_is_passed_over() {
    let world = with_page(&[("rss+xml", B), ("rss+xml", C)]).await;
    world.on(B, |_, _| Reply::status(502));
    world.publish(C, &items("post"));
    tokio::time::sleep(3 * DAY).await;
    world.check(FEED).await;
    assert_eq!(world.show(FEED).await.url, C);
}

#[tokio::test(start_paused = true)]
async fn a_page_on_another_host_cannot_choose_the_hub_of_a_feed() {
    for (link, is_taken) in [(B, false), ("https://example.org/posts.xml", true)] {
        let world = World::following().await;
        let page = format!(
            "<!doctype html><link rel=alternate type=application/rss+xml href={link}>\
             <link rel=hub href=/hub><link rel=self href={link}>"
        );
        world.on(FEED, move |_, _| Reply::ok("text/html", page.clone()));
        world.publish(link, &items("a"));
        world.check(FEED).await;
        let feed = world
            .store()
            .read(|tx| feeds::get_even_if_merged(tx, FeedId(1)))
            .await
            .unwrap()
            .unwrap();
        assert_eq!(feed.last_document.offer.is_some(), is_taken);
        assert!(!feed.last_document.offer.is_some_and(|offer| offer.is_for(&feed.url)));
    }
}
