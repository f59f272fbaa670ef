use mannerly_testkit::{Reply, Server};
use serde_json::json;
use url::form_urlencoded::byte_serialize;

use super::visit;
use crate::service::{Call, Service};
use crate::support::Mannerly;

fn blog() -> Server {
    let feed = "<rss><channel><title>Tides</title><item><link>#1</link></item></channel></rss>";
    Server::start(move |_| Reply::xml(feed))
}

fn question(url: &str) -> String {
    format!("/validator?url={}", byte_serialize(url.as_bytes()).collect::<String>())
}

#[test]
fn a_recent_fetch_is_reused_and_each_client_is_limited() {
    let mannerly = Mannerly::with_config("[validator]\nper_minute = 2\nproxies = ['127.0.0.1/32']");
    let (service, blog) = (Service::start(&mannerly), blog());
    let url = service.url(&question(&blog.url("/feed")));
    let ask = |hops| Call::new("GET", &url).header("x-forwarded-for", hops).send("");
    for _ in 0..2 {
        assert!(ask("203.0.113.1").is(200).body.contains("Tides"));
    }
    let refused = ask("203.0.113.9, 203.0.113.1").refuses(429, "try again in");
    assert!(refused.header("retry-after").is_some());
    ask("203.0.113.2").is(200);
    assert_eq!(blog.hits("/feed"), 1);
}

#[test]
fn it_shows_the_checks_and_neither_readers_nor_credentials() {
    let mannerly = Mannerly::new();
    let (service, blog) = (Service::start(&mannerly), blog());
    let url = blog.url("/feed?key=hidden-key").replace("://", "://hidden-user:hidden-word@");
    service.post("/v1/readers/hidden-reader/subscriptions", json!({"url": url})).is(201);
    service.until("/v1/feeds/1", |feed| feed["title"] == "Tides");

    let page = visit(&service, &question(&url)).is(200).body;
    assert!(page.contains(">Updates<") && page.contains(">Updated<"), "{page}");
    assert!(!page.contains("hidden-"), "{page}");
}

#[test]
fn it_is_behind_the_address_guard() {
    let (mannerly, blog) = (Mannerly::new(), blog());
    let mut serve = mannerly.command(&["serve"]);
    let service = Service::of(&mannerly, serve.env_remove("MANNERLY_ALLOW_NETWORK"));
    assert!(visit(&service, &question(&blog.url("/feed"))).body.contains("No feed was found"));
    assert!(blog.requests().is_empty());
}
