//! Feeds with credentials, and those that are one reader's own.

use mannerly_fetch::Request;
use mannerly_policy::websub::WebSubState;

use super::client::Client;
use super::world::{FEED, World, error_code, feed, header, items};
use crate::feeds::{FeedFilter, Which};
use crate::readers::Privacy;

const B: &str = "https://example.org/b";

/// Its one post is named after the credentials that were sent.
fn personal(request: &Request) -> mannerly_fetch::Reply {
    let sent =
        ["authorization", "cookie", "x-key"].into_iter().find_map(|name| header(request, name));
    feed(&items(&sent.unwrap_or("open").replace(' ', "-")))
}

#[tokio::test(start_paused = true)]
async fn readers_share_a_feed_only_with_the_same_credentials_also_after_a_move() {
    let world = World::new().await;
    let readers = [
        ("open", "example.org", false, None, "open"),
        ("own", "example.org", true, None, "open"),
        ("login", "a:b@example.org", false, None, "Basic-YTpi"),
        ("cookie", "example.org", false, Some(("Cookie", "id=1")), "id=1"),
        ("key", "example.org", false, Some(("X-Key", "1")), "1"),
        ("same key", "example.org", false, Some(("x-key", " 1")), "1"),
        ("other key", "example.org", false, Some(("X-Key", "2")), "2"),
    ];
    world.follow("resident", [B]).await;
    for (reader, host, is_own, header, _) in readers {
        let url = format!("https://{host}/feed");
        let feed = world.follow_privately(reader, &url, is_own, header.as_slice()).await;
        assert_eq!(feed.private, reader != "open");
    }
    world.on("example.org", |request, _| personal(request));
    world.poll(Which::All).await;
    world.redirect(FEED, 301, B);
    world.poll(Which::All).await;

    let feeds = world.feeds.list(FeedFilter::All, Default::default(), 99).await.unwrap();
    assert!(feeds.iter().all(|feed| feed.url.ends_with("/b")));
    assert_eq!(Vec::from_iter(feeds.iter().map(|feed| feed.subscribers)), [2, 1, 1, 1, 2, 1]);
    for (reader, .., title) in readers {
        assert_eq!(Client::of(reader).titles(&world).await, [title], "{reader}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_url_names_the_readers_own_feed_and_else_no_private_one_by_chance() {
    let world = World::new().await;
    let first = world.follow_privately("first", FEED, true, &[]).await;
    assert_eq!(world.show(FEED).await.id, first.id);
    let second = world.follow_privately("second", FEED, true, &[]).await;
    assert_eq!(error_code(world.feeds.get(FEED.parse().unwrap()).await), "several_feeds");
    world.follow("third", [FEED]).await;
    assert!(!world.show(FEED).await.private);
    assert_eq!(error_code(world.feeds.erase(FEED.parse().unwrap()).await), "several_feeds");
    assert_eq!(
        world.subscriptions.remove("second", FEED.parse().unwrap()).await.unwrap().id,
        second.id
    );
}

#[tokio::test(start_paused = true)]
async fn importing_ones_own_export_adds_no_open_twin_of_a_private_feed() {
    let world = World::new().await;
    world.follow_privately("me", FEED, false, &[("X-Key", "1")]).await;
    let exported = world.subscriptions.export("me").await.unwrap();
    world.follow("me", exported.iter().map(|feed| feed.url.as_str())).await;
    assert_eq!(world.subscriptions.export("me").await.unwrap().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_private_feed_has_no_hub() {
    let world = World::new().await;
    world.follow_privately("me", FEED, true, &[]).await;
    world.follow("other", [FEED]).await;
    let links = format!("<https://hub.example/>; rel=hub, <{FEED}>; rel=self");
    world.on(FEED, move |_, _| feed(&items("a")).header("link", &links));
    world.poll(Which::All).await;
    let (own, shared) = (world.show("1").await.websub, world.show("2").await.websub);
    assert_eq!((own.state, own.hub, shared.hub.is_some()), (WebSubState::None, None, true));
}

#[test]
fn a_header_that_would_hide_who_we_are_or_break_the_request_is_refused() {
    for header in [("User-Agent", "Mozilla"), ("Host", "a"), ("X-Key", "a\r\nb"), ("a b", "c")] {
        assert_eq!(error_code(Privacy::new(false, &[header])), "bad_header");
    }
}
