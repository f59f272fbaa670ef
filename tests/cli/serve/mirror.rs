use std::process::Command;

use mannerly_formats::feed::{FeedLimits, parse};
use serde_json::Value;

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
