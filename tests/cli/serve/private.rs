//! Private feeds, and what the operator can do to a feed.

use mannerly_testkit::{Reply, Server};
use serde_json::{Value, json};

use super::blog::{Blog, refresh};
use crate::service::{Call, Service};
use crate::support::Mannerly;

fn mirror_status(feed: &Value) -> u16 {
    Call::new("GET", feed["mirror_url"].as_str().unwrap()).send("").status
}

#[test]
fn headers_go_to_the_publisher_and_into_no_answer_log_or_metric() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(1));
    let service = Service::of(&mannerly, &mut mannerly.command(&["serve", "--log", "trace"]));
    let url = blog.server.url("/hush-path?key=hush-query");
    let headers = json!({"X-Key": "hush-header", "Cookie": "id=hush-cookie"});
    let new = json!({"url": url.replace("://", "://name:hush-login@"), "headers": headers});
    let feed = service.post("/v1/readers/member/subscriptions", new).is(201).json();
    assert_eq!(feed["private"], true);
    refresh(&service, &feed);
    blog.answer_with(404);
    refresh(&service, &feed);

    let sent = blog.server.requests().remove(0);
    assert_eq!(sent.header("x-key"), Some("hush-header"));
    assert_eq!(sent.header("cookie"), Some("id=hush-cookie"));
    let shown = service.get("/v1/feeds/1").is(200).body.replace(&url[7..], "");
    let all = shown + &service.get("/metrics").is(200).body + &service.log();
    assert!(all.contains("checked") && !all.contains("hush"), "{all}");

    let forged = json!({"url": url, "headers": {"X-Key": "a\r\nHost: b"}});
    service.post("/v1/readers/member/subscriptions", forged).refuses(422, "header number 1");
    service.delete("/v1/readers/member").is(204);
    service.get("/v1/feeds/1").refuses(404, "no feed");
    assert_eq!(mirror_status(&feed), 410);
}

#[test]
fn the_api_moves_a_feed_renews_its_mirror_and_erases_it() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(1));
    let service = Service::start(&mannerly);
    let old = blog.follow(&service, "/feed");
    let entry = service.items("/v1/entries").remove(0);
    assert_eq!(service.json(&format!("/v1/entries/{}", entry["id"])), entry);

    let change = json!({"url": blog.server.url("/new"), "new_mirror": true});
    let new = service.call("PATCH", "/v1/feeds/1").json(&change).is(200).json();
    assert_eq!((&new["url"], mirror_status(&old), mirror_status(&new)), (&change["url"], 404, 200));
    service.until("/v1/entries", |entries| entries["items"][1]["guid"] == "/new#0");

    service.delete("/v1/feeds/1").is(204);
    service.delete("/v1/feeds/1").refuses(404, "no feed");
    service.get(&format!("/v1/entries/{}", entry["id"])).refuses(404, "no entry");
    assert_eq!(service.items("/v1/readers/reader-1/subscriptions").len(), 0);
}

#[test]
fn commands_add_a_private_feed_change_it_and_erase_it() {
    let mannerly = Mannerly::new();
    let server = Server::start(|request| {
        let title = request.header("x-key").unwrap_or("open");
        Reply::xml(format!("<rss><channel><item><title>{title}</title></item></channel></rss>"))
    });
    let url = server.url("/feed");
    mannerly.json(&["feeds", "add", &url, "--reader", "member", "--header", "X-Key: paid"]);
    mannerly.json(&["feeds", "add", &url, "--reader", "loner", "--private"]);
    mannerly.json(&["feeds", "add", &url]);
    assert_eq!(mannerly.json(&["poll"])["updated"], 3);
    for (reader, title) in [("member", "paid"), ("loner", "open"), ("me", "open")] {
        let entries = mannerly.json(&["entries", "--reader", reader]);
        assert_eq!((&entries[0]["title"], &entries[1]), (&json!(title), &Value::Null));
    }
    let two_origins = ["feeds", "add", &url, "example.org", "--header", "X-Key: paid"];
    mannerly.run(&two_origins).fails(2, "one origin only");

    let moved = mannerly.json(&["feeds", "set", "1", "--url", &server.url("/new")]);
    assert_eq!((&moved["url"], &moved["private"]), (&json!(server.url("/new")), &json!(true)));
    assert!(mannerly.run(&["feeds", "erase", "1"]).exits(0).stdout.contains("Erased feed 1"));
    assert_eq!(mannerly.json(&["entries", "--reader", "member"]), json!([]));
    mannerly.run(&["feeds", "erase", "1"]).fails(1, "no feed 1");
}
