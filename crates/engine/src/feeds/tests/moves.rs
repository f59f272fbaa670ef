//! Feeds that move to a URL where no other feed is.

use mannerly_fetch::Reply;
use mannerly_store::checks::CheckOutcome::{Failed, NotModified, Updated};
use mannerly_store::events::EventKind::FeedMoved;

use super::client::{Client, mirrored};
use super::world::{FEED, World, feed, header, items};
use crate::feeds::Which;
use crate::readers::EntryFilter;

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
async fn a_mistaken_redirect_to_what_is_no_feed_costs_one_failed_check() {
    let home_page: fn(bool) -> Reply = |is_conditional| {
        if is_conditional { Reply::status(304) } else { Reply::ok("text/html", "<html>Home") }
    };
    for reply in [home_page, |_| Reply::status(404), |_| Reply::status(304)] {
        let world = World::following().await;
        let date = "Sun, 01 Feb 2026 00:00:00 GMT";
        let own =
            move |_: &_, _| feed(&items("a")).header("last-modified", date).header("etag", "1");
        world.on(FEED, own);
        world.check(FEED).await;
        world.redirect(FEED, 301, B);
        world.on(B, move |request, _| {
            assert_eq!(header(request, "if-none-match"), None);
            reply(header(request, "if-modified-since").is_some())
        });
        assert_eq!(world.check(FEED).await.outcome, Failed);

        assert_eq!(world.check_with(&items("b a")).await.new_entries, 1);
        let feed = world.show(FEED).await;
        assert_eq!((&*feed.url, feed.failures), (FEED, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn validators_go_to_the_url_that_gave_them_also_behind_a_redirect() {
    let world = World::following().await;
    world.on(FEED, |request, _| {
        assert_eq!(header(request, "if-none-match"), None);
        Reply::status(302).header("location", B)
    });
    world.on(B, |request, _| match header(request, "if-none-match") {
        Some("1") => Reply::status(304),
        _ => feed(&items("a")).header("etag", "1"),
    });
    assert_eq!(world.check(FEED).await.outcome, Updated);
    assert_eq!(world.check(FEED).await.outcome, NotModified);

    world.redirect(FEED, 301, B);
    world.check(FEED).await;
    assert_eq!((world.show(FEED).await.url, world.titles().await), (B.into(), vec!["a".into()]));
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
async fn those_who_subscribe_after_a_move_get_only_what_the_new_url_has_listed() {
    let (paid, free) = ("https://example.org/paid?key=K", "https://example.org/free");
    let world = World::new().await;
    world.follow("member", [paid]).await;
    world.publish(paid, &items("late bonus open"));
    world.check(paid).await;
    world.redirect(paid, 301, free);
    world.publish(free, &items("open"));
    world.check(paid).await;

    let count_of_feed = async |reader: Option<&str>| {
        let filter = EntryFilter {
            feed: Some(free.parse().unwrap()),
            reader: reader.map(Into::into),
            folder: None,
        };
        world.entries.list(filter, Default::default(), 9).await.unwrap().len()
    };
    assert_eq!(count_of_feed(None).await, 3);
    world.follow("stranger", [free]).await;
    assert_eq!((count_of_feed(None).await, count_of_feed(Some("member")).await), (1, 3));
    let (mut member, mut stranger) = (Client::of("member"), Client::of("stranger"));
    assert_eq!(member.titles(&world).await, ["open", "bonus", "late"]);
    assert_eq!(stranger.titles(&world).await, ["open"]);
    let mirror = world.show(free).await.mirror_url;
    assert_eq!(mirrored(&world, &mirror).await.unwrap(), ["open"]);

    world.publish(free, &items("late open"));
    assert_eq!(world.check(free).await.new_entries, 0);
    assert_eq!(stranger.titles(&world).await, ["late"]);
    assert_eq!(member.titles(&world).await, [""; 0]);
    assert_eq!(mirrored(&world, &mirror).await.unwrap(), ["late", "open"]);
}

#[tokio::test(start_paused = true)]
async fn a_post_that_both_urls_list_reaches_later_subscribers_without_the_old_key() {
    let episode = |query| {
        format!(
            "<item><guid>1</guid><title>One</title>\
             <enclosure url='https://example.org/1.mp3{query}' type='audio/mpeg'/></item>"
        )
    };
    let world = World::following().await;
    world.check_with(&episode("?key=K")).await;
    world.redirect(FEED, 301, B);
    world.publish(B, &episode(""));
    world.check(FEED).await;
    world.follow("stranger", [B]).await;
    let entries = Client::of("stranger").try_read(&world).await.unwrap();
    assert_eq!(entries[0].post.enclosures[0].url, "https://example.org/1.mp3");
}

#[tokio::test(start_paused = true)]
async fn a_login_goes_along_from_http_to_https() {
    let world = World::new().await;
    world.follow("me", ["http://name:word@example.org/feed"]).await;
    world.redirect("http://example.org/feed", 301, FEED);
    world.on(FEED, |request, _| match header(request, "authorization") {
        Some("Basic bmFtZTp3b3Jk") => feed(&items("full")),
        _ => feed(&items("teaser")),
    });
    world.check("1").await;
    world.check("1").await;
    assert_eq!(world.show("1").await.url, "https://name:***@example.org/feed");
    assert_eq!(world.titles().await, ["full"]);
}

#[tokio::test(start_paused = true)]
async fn a_move_that_would_drop_credentials_is_followed_but_not_remembered() {
    let with_login = "https://name:word@example.org/feed";
    for (url, headers) in [(with_login, &[][..]), (FEED, &[("X-Key", "word")])] {
        let world = World::new().await;
        let before = world.follow_privately("me", url, false, headers).await;
        world.redirect(FEED, 301, B);
        world.on(B, |request, _| {
            assert_eq!([header(request, "authorization"), header(request, "x-key")], [None; 2]);
            feed(&items("a"))
        });
        assert_eq!(world.check("1").await.new_entries, 1);
        assert_eq!(world.show("1").await.url, before.url);
    }
}

fn podcast(new_url: &str, episodes: &str) -> Reply {
    let body = format!(
        "<rss xmlns:itunes='http://www.itunes.com/dtds/podcast-1.0.dtd'><channel>\
         <itunes:new-feed-url>{new_url}</itunes:new-feed-url>{}</channel></rss>",
        items(episodes)
    );
    Reply::ok("application/rss+xml", body)
}

#[tokio::test(start_paused = true)]
async fn a_podcast_moves_to_the_url_that_it_announces_once_a_feed_is_there() {
    let world = World::following().await;
    world.on(FEED, |_, _| podcast(B, "b a"));
    assert_eq!(world.check(FEED).await.outcome, Updated);
    assert_eq!(world.show(FEED).await.url, FEED);

    world.on(B, |_, _| podcast(B, "c b"));
    world.check(FEED).await;
    assert_eq!(world.show(FEED).await.url, B);
    assert_eq!(Client::of("me").titles(&world).await, ["a", "b", "c"]);
}

#[tokio::test(start_paused = true)]
async fn two_urls_that_announce_each_other_move_nothing() {
    let world = World::following().await;
    world.on(FEED, |_, _| podcast(B, "a"));
    world.on(B, |_, _| podcast(FEED, "a"));
    for _ in 0..3 {
        world.check(FEED).await;
    }
    assert_eq!((world.events(FeedMoved).await.len(), world.requests(B).len()), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn a_gate_that_sets_a_cookie_and_leads_back_is_no_loop_and_no_move() {
    let gate = "https://example.org/gate";
    let world = World::following().await;
    world.on(FEED, move |request, _| match header(request, "cookie") {
        Some("pass=1") => feed(&items("a")),
        _ => Reply::status(301).header("location", gate),
    });
    world.on(gate, |_, _| {
        Reply::status(301).header("location", FEED).header("set-cookie", "pass=1")
    });
    assert_eq!(world.check(FEED).await.outcome, Updated);
    assert_eq!(world.show(FEED).await.url, FEED);

    world.check(FEED).await;
    assert_eq!(world.requests(gate).len(), 2, "a cookie lasts for one chain of redirects");
}

#[tokio::test(start_paused = true)]
async fn posts_that_only_a_cookie_from_the_old_url_shows_reach_no_one_else() {
    let keyed = "https://example.org/enter/K";
    let world = World::following().await;
    world.follow("member", [keyed]).await;
    world.on(keyed, |_, _| {
        Reply::status(301).header("location", FEED).header("set-cookie", "key=K; Path=/")
    });
    world.on(FEED, |request, _| match header(request, "cookie") {
        Some("key=K") => feed(&items("paid free")),
        _ => feed(&items("free")),
    });
    for _ in 0..2 {
        world.poll(Which::All).await;
    }
    assert_eq!(Client::of("me").titles(&world).await, ["free"]);
    assert_eq!(Client::of("member").titles(&world).await, ["free", "paid"]);
    assert_eq!(world.show(keyed).await.url, keyed);
}

#[tokio::test(start_paused = true)]
async fn a_renewed_membership_brings_back_the_posts_that_teasers_had_replaced() {
    let post = |title, text| {
        format!(
            "<item><guid>{title}</guid><title>{title}</title><description>{text}</description></item>"
        )
    };
    let world = World::following().await;
    world.check_with(&(post("paid", "all of it") + &post("free", "for all"))).await;
    world.redirect(FEED, 301, B);
    world.publish(B, &(post("paid", "a teaser") + &post("free", "for all")));
    world.check(FEED).await;
    let mut me = Client::of("me");
    me.titles(&world).await;

    world.follow("me", [FEED]).await;
    world.check_with(&(post("paid", "all of it") + &post("free", "for all"))).await;
    let [entry] = &me.try_read(&world).await.unwrap()[..] else { panic!("not one entry") };
    assert_eq!(entry.post.content_html.as_deref(), Some("all of it"));
}

#[tokio::test(start_paused = true)]
async fn a_url_that_is_added_again_after_a_move_back_doubles_nothing() {
    let world = World::following().await;
    world.check_with(&items("a")).await;
    world.redirect(FEED, 301, B);
    world.publish(B, &items("b a"));
    world.check(FEED).await;
    world.redirect(B, 301, FEED);
    world.follow("me", [FEED]).await;
    world.check_with(&items("b a")).await;
    world.check(B).await;
    assert_eq!(Client::of("me").titles(&world).await, ["a", "b"]);
}

#[tokio::test(start_paused = true)]
async fn posts_that_two_feeds_share_arrive_from_the_second_when_the_first_is_left() {
    let world = World::following().await;
    world.check_with(&items("b a")).await;
    world.redirect(FEED, 301, B);
    world.publish(B, &items("b a"));
    world.check(FEED).await;
    world.follow("me", [FEED]).await;
    world.check_with(&items("c b a")).await;
    let mut client = Client::of("me");
    assert_eq!(client.changes(&world).await, ["created a", "created b", "created c"]);

    let moved = world.show(B).await.id;
    world.subscriptions.remove("me", moved.into()).await.unwrap();
    assert_eq!(client.changes(&world).await, ["created a", "created b"]);
    assert_eq!(Client::of("me").titles(&world).await, ["c", "a", "b"]);
}

#[tokio::test(start_paused = true)]
async fn what_the_old_url_answered_is_not_shown_at_the_new_one() {
    let world = World::following().await;
    world.on(FEED, |_, _| Reply::ok("text/plain", "Key K-123 has expired"));
    assert!(world.check(FEED).await.error.unwrap().message.contains("K-123"));
    world.redirect(FEED, 301, B);
    world.publish(B, &items("a"));
    world.check(FEED).await;
    assert!(!serde_json::to_string(&world.show(B).await).unwrap().contains("K-123"));
}

#[tokio::test(start_paused = true)]
async fn a_move_to_another_site_is_one_check() {
    let world = World::following().await;
    world.redirect(FEED, 301, B);
    world.publish(B, &items("a"));
    let serving = world.serve();
    tokio::time::sleep(mannerly_policy::MINUTE).await;
    serving.stop().await;
    assert_eq!((world.show(FEED).await.url, world.requests(B).len()), (B.into(), 1));
    assert_eq!(world.poll(Which::All).await.left, 0);
    assert_eq!(world.requests(B).len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_feed_that_moves_at_every_check_does_not_grow_by_its_entries_each_time() {
    let world = World::following().await;
    let mut token = 0;
    world.on("example.org", move |request, _| {
        if request.url.query() == Some(&format!("fresh={token}")) {
            token += 1;
            return feed(&items(&Vec::from_iter((0..500).map(|post| post.to_string())).join(" ")));
        }
        Reply::status(301).header("location", &format!("?fresh={token}"))
    });
    let mut sizes = Vec::new();
    for _ in 0..10 {
        world.check("1").await;
        sizes.push(world.engine.backup().await.len());
    }
    assert_eq!(world.events(FeedMoved).await.len(), 10);
    assert!(sizes[9] < sizes[1] + 20_000, "{sizes:?}");
}
