use std::process::Command;
use std::sync::{Arc, Mutex};

use mannerly_formats::feed::{FeedLimits, parse};
use mannerly_testkit::{PODCAST, Reply, Server, python_tool};
use serde_json::{Value, json};

use super::blog::{Blog, refresh};
use crate::service::{Answer, Call, Service};
use crate::support::{Mannerly, Run};

fn fetch(feed: &Value, etag: &str) -> Answer {
    Call::new("GET", feed["mirror_url"].as_str().unwrap()).header("if-none-match", etag).send("")
}

#[test]
fn the_mirror_is_atom_whose_etag_changes_with_its_posts() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(120));
    let service = Service::start(&mannerly);
    let feed = blog.follow(&service, "/feed");
    let first = fetch(&feed, "\"other\"").is(200);
    let document =
        parse(first.body.as_bytes(), first.header("content-type"), None, FeedLimits::default())
            .unwrap();
    assert_eq!((document.title.as_deref(), document.entries.len()), (Some("A blog"), 120));
    assert_eq!(document.entries[0].title.as_deref(), Some("Post 119 & more"));

    let etag = first.header("etag").unwrap();
    refresh(&service, &feed);
    assert_eq!(fetch(&feed, &format!("\"other\", {etag}")).is(304).header("etag"), Some(etag));
    blog.publish();
    refresh(&service, &feed);
    assert!(fetch(&feed, etag).is(200).body.contains("Post 120"));
    service.get(&format!("/mirror/{}-{}", feed["id"], "0".repeat(32))).refuses(404, "no feed");
}

/// Subscribes to a server's feed, and gives it after its first check.
fn follow(service: &Service, server: &Server) -> Value {
    let url = json!({ "url": server.url("/feed") });
    let id = service.post("/v1/readers/me/subscriptions", url).is(201).json()["id"].clone();
    service.until(&format!("/v1/feeds/{id}"), |feed| !feed["last_check"].is_null())
}

#[test]
fn the_etag_changes_with_the_feeds_details_and_with_a_withdrawal() {
    let published = Arc::new(Mutex::new(PODCAST.to_owned()));
    let served = published.clone();
    let server = Server::start(move |_| Reply::xml(served.lock().unwrap().clone()));
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    let feed = follow(&service, &server);
    let after = |document: String| {
        let before = fetch(&feed, "").is(200);
        *published.lock().unwrap() = document;
        mannerly.json(&["feeds", "refresh", "1"]);
        let mirror = fetch(&feed, before.header("etag").unwrap()).is(200).body;
        (before.body, parse(mirror.as_bytes(), None, None, FeedLimits::default()).unwrap())
    };

    let (_, mirror) = after(PODCAST.replace("Pears", "Plums"));
    assert_eq!(mirror.details.description.unwrap(), "Plums & apples");
    let (channel, _) = PODCAST.split_once("<item>").unwrap();
    let channel = channel.replace("Pears", "Plums");
    let (before, mirror) = after(format!("{channel}<at:deleted-entry ref='7'/></channel></rss>"));
    assert!(mirror.entries.is_empty());
    assert!(before.contains(&format!("<id>{}</id>", mirror.tombstones[0].guid)));
}

#[test]
#[ignore = "needs Python; run scripts/test"]
fn podcast_libraries_read_the_mirror_as_they_read_the_show() {
    let (mannerly, server) = (Mannerly::new(), Server::start(|_| Reply::xml(PODCAST)));
    let service = Service::start(&mannerly);
    let url = follow(&service, &server)["mirror_url"].as_str().unwrap().to_owned();
    let read = |document: &str| {
        mannerly.write("show.xml", document);
        let mut python = Command::new(python_tool("python"));
        python.args(["-c", include_str!("read_podcast.py")]).arg(mannerly.path("show.xml"));
        Run::of(&mut python).exits(0).json()
    };
    // feedparser names these elements by their prefix.
    let usual = PODCAST.replace("xmlns:p=", "xmlns:podcast=").replace("<p:", "<podcast:");
    let original = read(&usual.replace("</p:", "</podcast:"));
    let assert_same = |mirror: &Value, parent: &str, fields: &str| {
        for pointer in fields.split_whitespace().map(|field| format!("{parent}/{field}")) {
            let expected = original.pointer(&pointer).unwrap_or_else(|| panic!("{pointer}"));
            assert_eq!(mirror.pointer(&pointer), Some(expected), "{pointer}");
        }
    };

    let [atom, rss] = ["", ".rss"].map(|end| Call::new("GET", &format!("{url}{end}")).send(""));
    assert_eq!(rss.header("content-type"), Some("application/rss+xml; charset=utf-8"));
    let [atom, rss] = [atom, rss].map(|answer| read(&answer.is(200).body));
    for mirror in [&atom, &rss] {
        assert_same(mirror, "/gpodder", "title description link cover_url");
        assert_same(mirror, "/gpodder/episodes/0", "title published enclosures/0 chapters");
        assert_same(mirror, "/feedparser", "bozo");
        assert_same(mirror, "/feedparser/feed", "subtitle language image/href author itunes_type");
        let fields = "link itunes_season itunes_episode feedburner_origlink media_content \
            podcast_chapters podcast_transcript podcast_person psc_chapters/chapters/1/title";
        assert_same(mirror, "/feedparser/entries/0", fields);
    }
    assert_same(&rss, "/gpodder", "language type explicit itunes_author itunes_categories");
    let fields = "total_time season number type explicit episode_art_url description_html";
    assert_same(&rss, "/gpodder/episodes/0", fields);
    assert_same(&rss, "/feedparser/entries/0", "comments");
}

#[test]
fn the_mirror_is_gone_for_as_long_as_the_feed_is() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(1));
    let service = Service::start(&mannerly);
    let feed = blog.follow(&service, "/feed");
    for (publisher, mirror) in [(500, 200), (404, 200), (410, 410), (200, 200)] {
        blog.answer_with(publisher);
        refresh(&service, &feed);
        fetch(&feed, "").is(mirror);
    }
}

#[test]
fn mirrors_and_the_user_agent_name_the_public_url() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(1));
    let mut command = mannerly.command(&["serve", "--public-url", "https://fetch.example/in"]);
    let feed = blog.follow(&Service::of(&mannerly, &mut command), "/feed");
    assert!(feed["mirror_url"].as_str().unwrap().starts_with("https://fetch.example/in/mirror/"));
    let agent = blog.server.requests()[0].header("user-agent").unwrap().to_owned();
    assert!(agent.contains("+https://fetch.example/in/bot;"), "{agent}");
}

#[test]
#[ignore = "needs newsboat; run scripts/test"]
fn newsboat_reads_the_mirror_and_then_gets_304() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(3));
    let service = Service::of(&mannerly, &mut mannerly.command(&["serve", "--log", "debug"]));
    let feed = blog.follow(&service, "/feed");
    mannerly.write("urls", feed["mirror_url"].as_str().unwrap());
    let reload = || {
        let mut newsboat = Command::new("newsboat");
        newsboat.current_dir(mannerly.path("")).env("HOME", mannerly.path("")).env("no_proxy", "*");
        newsboat.args(["-u", "urls", "-c", "cache.db", "-x", "reload", "print-unread"]);
        Run::of(&mut newsboat).exits(0).stdout
    };
    // It keeps an ETag only for a feed that is in its cache already, so from its second reload.
    assert_eq!([reload(), reload(), reload()], ["3 unread articles\n"; 3]);
    assert!(service.log().contains("status=304"));
    blog.publish();
    refresh(&service, &feed);
    assert_eq!(reload(), "4 unread articles\n");
}
