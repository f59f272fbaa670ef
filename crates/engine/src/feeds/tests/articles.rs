//! Which entries get their full text, and what the others say.

use std::ops::Range;

use mannerly_fetch::Reply;
use mannerly_policy::nodes::Partitions;
use mannerly_policy::{DAY, HOUR, MINUTE, SECOND, Time};
use mannerly_store::articles;
use mannerly_store::entries::Entry;
use mannerly_store::events::EventKind::EntryUpdated;
use mannerly_store::feeds::FeedId;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::changes::tombstone;
use super::client::Client;
use super::world::{FEED, World, backup_holds, header, refusal};
use crate::Engine;
use crate::articles::ArticleTally;
use crate::readers::{Privacy, SubscriptionChange};

pub(super) const POSTS: &str = "https://example.org/posts/";
pub(super) const ROBOTS: &str = "https://example.org/robots.txt";

type Answer = fn() -> Reply;

pub(super) fn page() -> Reply {
    let text = "<p>The whole story, told at length, with all that the summary left out.</p>";
    Reply::ok("text/html", format!("<article>{}<img src=a.png></article>", text.repeat(9)))
}

pub(super) fn linked(link: &str) -> String {
    format!("<item><guid>{link}</guid><title>{link}</title><link>{link}</link></item>")
}

/// Dated items, of which a higher number is newer.
pub(super) fn posts(numbers: Range<u32>) -> String {
    let item = |number: u32| {
        let date = "2026-01-01T00:00:00Z".parse::<Time>().unwrap() + number * MINUTE;
        let item = linked(&format!("{POSTS}{number}"));
        item.replace("</item>", &format!("<pubDate>{date}</pubDate></item>"))
    };
    numbers.map(item).collect()
}

fn choice(full_text: bool) -> SubscriptionChange {
    SubscriptionChange { full_text: Some(full_text), ..SubscriptionChange::default() }
}

pub(super) async fn follow_in_full(world: &World, reader: &str, url: &str) {
    let url = url.parse().unwrap();
    world.subscriptions.add_with(reader, url, Privacy::default(), choice(true)).await.unwrap();
}

/// A reader wants the full text of [`FEED`], whose site has a page at every other URL.
pub(super) async fn world_with(config: &str) -> World {
    let world = World::with_config(config).await;
    follow_in_full(&world, "me", FEED).await;
    world.on("example.org", |_, _| page());
    world.on(ROBOTS, |_, _| Reply::status(404));
    world
}

pub(super) async fn fetch_waiting(engine: &Engine) -> ArticleTally {
    engine.articles.fetch_waiting(None, &CancellationToken::new()).await.unwrap()
}

/// Dropping it kills it.
pub(super) fn serve_articles(engine: &Engine) -> AbortOnDropHandle<()> {
    let articles = engine.articles.clone();
    let serve =
        async move { articles.serve(10 * SECOND, &CancellationToken::new()).await.unwrap() };
    AbortOnDropHandle::new(tokio::spawn(serve))
}

pub(super) async fn waiting(world: &World) -> u64 {
    world.store().read(|tx| articles::count(tx, None)).await.unwrap()
}

/// `ok`, the code of the error, or nothing.
fn outcome(entry: &Entry) -> String {
    match (&entry.full_text_html, &entry.full_text_error) {
        (Some(_), None) => "ok".to_owned(),
        (None, Some(why)) => why.code.to_string(),
        (None, None) => String::new(),
        (Some(_), Some(why)) => panic!("an article comes with an error: {why}"),
    }
}

pub(super) async fn outcomes(world: &World) -> Vec<String> {
    world.stored().await.iter().map(outcome).collect()
}

#[tokio::test(start_paused = true)]
async fn each_new_page_is_fetched_once_for_all_readers_and_announced() {
    let world = world_with("").await;
    follow_in_full(&world, "you", FEED).await;
    world.on("example.org", |request, _| {
        assert_eq!(header(request, "user-agent"), Some("Mannerly/1.0 (full text)"));
        page()
    });
    world.check_with(&posts(0..2)).await;
    assert_eq!(outcomes(&world).await, ["", ""]);
    assert_eq!(fetch_waiting(&world).await, ArticleTally { stored: 2, failed: 0, waiting: 0 });

    world.check_with(&posts(0..30).replace("<title>", "<title>Edited ")).await;
    follow_in_full(&world, "another", FEED).await;
    assert_eq!(fetch_waiting(&world).await.stored, 28);
    assert_eq!((world.requests(POSTS).len(), world.requests(ROBOTS).len()), (30, 1));
    let html = world.stored().await.remove(0).full_text_html.unwrap();
    assert!(html.contains("whole story") && html.contains(&format!("{POSTS}a.png")), "{html}");
    let events = world.events(EntryUpdated).await;
    assert_eq!(events.iter().filter(|event| event.fields == ["full_text_html"]).count(), 30);
}

#[tokio::test(start_paused = true)]
async fn a_first_fetch_and_a_later_choice_get_the_newest_ten() {
    for chooses_later in [false, true] {
        let world = world_with("").await;
        world.subscriptions.change("me", FeedId(1).into(), choice(!chooses_later)).await.unwrap();
        // So many take several writes.
        world.check_with(&posts(0..900)).await;
        if chooses_later {
            assert_eq!(waiting(&world).await, 0);
            world.subscriptions.change("me", FeedId(1).into(), choice(true)).await.unwrap();
        }
        assert_eq!(fetch_waiting(&world).await.stored, 10);
        assert_eq!(world.requests(&format!("{POSTS}89")).len(), 10);
    }
}

#[tokio::test(start_paused = true)]
async fn a_page_that_gives_no_article_says_why_and_leaves_the_entry_as_it_was() {
    let world = world_with("").await;
    let cases: [(&str, Answer); 9] = [
        ("robots", page),
        ("not_found", || Reply::status(410)),
        ("http_error", || Reply::status(403)),
        ("challenged", || Reply::status(503).header("cf-mitigated", "challenge")),
        ("not_html", || Reply::ok("audio/mpeg", "ID3")),
        ("no_article", || Reply::ok("text/html", "<div id=app></div>")),
        ("too_costly", || Reply::ok("text/html", "<div>".repeat(9999))),
        ("too_large", || Reply::ok("text/html", vec![b' '; 17 << 20])),
        ("too_many_redirects", || Reply::status(302).header("location", "")),
    ];
    let mut items = String::new();
    for (code, reply) in cases {
        world.on(&format!("{POSTS}{code}"), move |_, _| reply());
        items += &linked(&format!("{POSTS}{code}"));
    }
    items += "<item><title>no_link</title></item>";
    world.on(ROBOTS, |_, _| Reply::ok("text/plain", "User-agent: Mannerly\nDisallow: /*robots"));
    world.check_with(&items).await;
    let before = world.stored().await;

    assert_eq!(fetch_waiting(&world).await, ArticleTally { stored: 0, failed: 8, waiting: 2 });
    sleep(HOUR).await;
    assert_eq!(fetch_waiting(&world).await, ArticleTally { stored: 0, failed: 2, waiting: 0 });
    for (entry, before) in world.stored().await.iter().zip(before) {
        assert_eq!(before.post.title.as_ref().unwrap().trim_start_matches(POSTS), outcome(entry));
        assert_eq!(entry.post, before.post);
    }
    assert_eq!(world.requests(&format!("{POSTS}robots")), []);
    assert!(world.events(EntryUpdated).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn only_a_posts_own_page_is_its_article() {
    let world = world_with("").await;
    world.redirect(&format!("{POSTS}gone"), 301, "https://example.org/");
    let proxied = linked("https://proxy.example/1")
        .replace("</item>", &format!("<feedburner:origLink>{POSTS}1</feedburner:origLink></item>"));
    let others = ["gone", "log#v1", "log#v2"].map(|path| linked(&format!("{POSTS}{path}")));
    world.check_with(&(others.concat() + &proxied)).await;
    fetch_waiting(&world).await;
    assert_eq!(outcomes(&world).await, ["ok", "shared_page", "shared_page", "not_found"]);
    assert_eq!(world.requests(POSTS).len(), 2);
    assert_eq!(world.requests("https://proxy.example"), []);
}

#[tokio::test(start_paused = true)]
async fn a_mended_link_gets_its_article_and_all_who_have_the_post_are_told() {
    let world = world_with("").await;
    world.follow("other", [FEED]).await;
    world.on(&format!("{POSTS}typo"), |_, _| Reply::status(404));
    for (path, outcome) in [("typo", "not_found"), ("right", "ok"), ("renamed", "ok")] {
        let link = format!("<link>{POSTS}{path}</link>");
        world.check_with(&format!("<item><guid>a</guid><title>a</title>{link}</item>")).await;
        fetch_waiting(&world).await;
        assert_eq!(outcomes(&world).await, [outcome]);
    }
    assert_eq!(world.requests(POSTS).len(), 2);
    let changes = Client::of("other").changes(&world).await;
    assert_eq!(
        changes[1..],
        ["url", "full_text_html", "url"].map(|one| format!("updated a ({one})"))
    );
}

#[tokio::test(start_paused = true)]
async fn each_hop_obeys_its_own_robots_txt_and_opt_out() {
    let world = world_with("").await;
    for (number, host) in ["open.example", "closed.example", "gone.example"].iter().enumerate() {
        world.redirect(&format!("{POSTS}{number}"), 301, &format!("https://{host}/post"));
        world.on(&format!("https://{host}/post"), |_, _| page());
    }
    let closed = |_: &_, _| Reply::ok("text/plain", "User-agent: *\nDisallow: /");
    world.on("https://closed.example/robots.txt", closed);
    world.optouts.add("gone.example").await.unwrap();
    world.check_with(&posts(0..3)).await;
    fetch_waiting(&world).await;

    assert_eq!(outcomes(&world).await, ["ok", "robots", "opted_out"]);
    assert_eq!(world.requests("https://closed.example/post"), []);
    assert_eq!(world.requests("https://gone.example"), []);
    let html = world.stored().await.remove(0).full_text_html.unwrap();
    assert!(html.contains("https://open.example/a.png"), "{html}");
}

#[tokio::test(start_paused = true)]
async fn a_cookie_lasts_for_one_chain_of_redirects() {
    let world = world_with("").await;
    world.on("example.org", |request, _| match header(request, "cookie") {
        Some("seen=1") => page(),
        _ => Reply::status(302).header("set-cookie", "seen=1").header("location", ""),
    });
    world.check_with(&posts(0..2)).await;
    assert_eq!((fetch_waiting(&world).await.stored, world.requests(POSTS).len()), (2, 4));
}

#[tokio::test(start_paused = true)]
async fn credentials_go_only_to_the_origin_of_the_feed() {
    let world = World::new().await;
    let url = "https://me:pass@example.org/feed".parse().unwrap();
    let privacy = Privacy::new(false, &[("x-key", "k")]).unwrap();
    world.subscriptions.add_with("me", url, privacy, choice(true)).await.unwrap();
    for host in ["example.org", "www.example.org"] {
        world.on(host, move |request, _| {
            let is_due = host == "example.org" && request.url.path() != "/robots.txt";
            for name in ["authorization", "x-key"] {
                assert_eq!(header(request, name).is_some(), is_due, "{name} for {}", request.url);
            }
            page()
        });
    }
    world.redirect(&format!("{POSTS}1"), 302, "https://www.example.org/moved");
    world.publish(FEED, &(posts(0..2) + &linked("https://www.example.org/other")));
    world.check("1").await;
    assert_eq!(fetch_waiting(&world).await.stored, 3);
}

#[tokio::test(start_paused = true)]
async fn no_page_is_fetched_while_robots_txt_fails_or_is_refused() {
    let cases: [(Answer, &str); 2] =
        [(|| Reply::status(500), "robots_unreadable"), (|| refusal(1), "rate_limited")];
    for (reply, code) in cases {
        let world = world_with("").await;
        world.on(ROBOTS, move |_, _| reply());
        world.check_with(&posts(0..2)).await;
        assert_eq!(fetch_waiting(&world).await.waiting, 2);
        assert_eq!(outcomes(&world).await, [code, code]);
        assert_eq!(world.requests(POSTS), []);

        world.on(ROBOTS, |_, _| Reply::status(404));
        sleep(HOUR).await;
        fetch_waiting(&world).await;
        assert_eq!(outcomes(&world).await, ["ok", "ok"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_is_tried_again_a_few_times_also_after_a_restart() {
    let mut world = world_with("").await;
    let mut statuses = [500, 502].into_iter();
    world.on(&format!("{POSTS}0"), move |_, _| statuses.next().map_or_else(page, Reply::status));
    world.on(&format!("{POSTS}1"), |_, _| Reply::status(500));
    world.check_with(&posts(0..2)).await;
    for _ in 0..9 {
        fetch_waiting(&world).await;
        // Nothing is due again so soon.
        fetch_waiting(&world).await;
        sleep(DAY).await;
        world.engine.restart().await;
    }
    assert_eq!(outcomes(&world).await, ["ok", "http_error"]);
    let tries = world.requests(&format!("{POSTS}1"));
    assert!(tries.len() == 6 && tries[1].since(tries[0]) > HOUR, "{tries:?}");
    assert_eq!(waiting(&world).await, 0);
}

#[tokio::test(start_paused = true)]
async fn a_page_that_nobody_wants_any_more_is_not_fetched() {
    let world = world_with("").await;
    world.check_with(&posts(0..2)).await;
    world.check_with(&(posts(0..1) + &tombstone(&format!("{POSTS}1")))).await;
    assert_eq!(fetch_waiting(&world).await.stored, 1);

    world.check_with(&posts(2..3)).await;
    world.subscriptions.change("me", FeedId(1).into(), choice(false)).await.unwrap();
    assert!(fetch_waiting(&world).await.is_empty());
    assert_eq!(world.requests(POSTS).len(), 1);
}

#[tokio::test(start_paused = true)]
async fn erasure_ends_a_download_that_waits_and_leaves_nothing() {
    let world = world_with("").await;
    world.on("pages.example", |_, _| refusal(100));
    world.check_with(&linked("https://pages.example/for-members")).await;
    let _serving = serve_articles(&world);
    sleep(MINUTE).await;
    world.feeds.erase(FeedId(1).into()).await.unwrap();
    assert_eq!(waiting(&world).await, 0);
    sleep(10 * MINUTE).await;
    assert_eq!(world.requests("https://pages.example").len(), 1);
    assert!(!backup_holds(&world, "for-members").await);
}

#[tokio::test(start_paused = true)]
async fn retention_takes_an_entry_out_of_the_queue() {
    let world = world_with("[retention]\nentries = '1h'").await;
    world.check_with(&posts(0..2)).await;
    assert_eq!(waiting(&world).await, 2);
    sleep(2 * HOUR).await;
    world.feeds.apply_retention().await.unwrap();
    assert_eq!(waiting(&world).await, 0);
}

#[tokio::test(start_paused = true)]
async fn two_processes_fetch_no_page_twice() {
    let world = world_with("").await;
    world.on("example.org", |_, _| page().after(SECOND));
    world.check_with(&posts(0..5)).await;
    let other = world.engine.another().await;
    let (one, two) = tokio::join!(fetch_waiting(&world), fetch_waiting(&other));
    assert_eq!((one.stored + two.stored, world.requests(POSTS).len()), (5, 5));
}

#[tokio::test(start_paused = true)]
async fn only_the_owner_of_a_site_fetches_its_pages() {
    let world = world_with("").await;
    world.check_with(&posts(0..2)).await;
    world.door().ownership().set_partitions(Partitions::NONE);
    let _serving = serve_articles(&world);
    sleep(MINUTE).await;
    assert_eq!(world.requests(POSTS), []);
    world.door().ownership().set_partitions(Partitions::ALL);
    sleep(MINUTE).await;
    assert_eq!(outcomes(&world).await, ["ok", "ok"]);
}

#[tokio::test(start_paused = true)]
async fn a_refresh_fetches_only_the_pages_of_its_feed() {
    let world = world_with("").await;
    world.check_with(&posts(0..2)).await;
    follow_in_full(&world, "me", "https://example.org/second").await;
    world.publish("https://example.org/second", &posts(5..6));
    world.check("2").await;
    let tally = world.articles.fetch_waiting(Some(FeedId(2)), &CancellationToken::new()).await;
    assert_eq!(tally.unwrap(), ArticleTally { stored: 1, failed: 0, waiting: 0 });
    assert_eq!(outcomes(&world).await, ["", "", "ok"]);
}

#[tokio::test(start_paused = true)]
async fn a_wait_that_a_wrong_clock_has_set_is_ended() {
    let mut world = world_with("").await;
    world.on("example.org", |_, _| Reply::status(500));
    world.check_with(&posts(0..1)).await;
    fetch_waiting(&world).await;
    world.on("example.org", |_, _| page());
    let right_time = world.now() - 365 * DAY;
    world.engine.restart_at(right_time).await;
    assert_eq!(fetch_waiting(&world).await.stored, 1);
}
