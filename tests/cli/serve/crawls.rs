use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use mannerly_testkit::{Reply, Request, Server, eventually};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::stream::messages;
use crate::service::Service;
use crate::support::Mannerly;

/// A home page that links to `/page/0` and so on, and to one page that is missing.
fn site(request: &Request, pages: usize) -> Reply {
    match &*request.target {
        "/" => {
            let links: String = (0..pages).map(|page| format!("<a href=/page/{page}>")).collect();
            Reply::html(links + "<a href=/missing>")
        }
        page if page.starts_with("/page/") => Reply::html("<title>A page</title>"),
        _ => Reply::status(404),
    }
}

fn until_state(service: &Service, id: u32, state: &str) -> Value {
    service.until(&format!("/v1/crawls/{id}"), |crawl| crawl["state"] == state)
}

#[test]
fn a_crawl_is_started_read_compared_and_removed() {
    let mut pages = 2;
    let server = Server::start(move |request| {
        pages += usize::from(request.target == "/");
        site(request, pages)
    });
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    let mut events = messages(service.call("GET", "/v1/events?types=crawl.finished"));
    for id in [1, 2] {
        service.post("/v1/crawls", json!({ "url": server.url("/"), "max_rate": 500 })).is(202);
        let announced = events.next().unwrap().data["data"].clone();
        assert_eq!(announced, until_state(&service, id, "finished"));
    }
    assert_eq!(service.json("/v1/crawls/1"), mannerly.json(&["crawls", "show", "1"]));
    assert_eq!(service.items("/v1/crawls?limit=1")[0]["id"], 2);
    assert_eq!(service.items("/v1/crawls/1/pages?status=not_found,failed").len(), 1);
    let next = service.json("/v1/crawls/1/pages?limit=2")["next"].as_str().unwrap().to_owned();
    assert_eq!(service.items(&format!("/v1/crawls/1/pages?after={next}")).len(), 3);
    assert_eq!(service.items("/v1/crawls/1/links?url=/missing")[0]["url"], server.url("/"));
    let changes = service.items("/v1/crawls/1/diff/2");
    assert_eq!((changes.len(), &changes[0]["change"]), (1, &json!("new")));

    service.delete("/v1/crawls/1").is(204);
    service.get("/v1/crawls/1/pages").refuses(404, "no crawl 1");
    service.post("/v1/crawls", json!({ "url": server.url("/"), "warc": "a" })).refuses(422, "warc");
}

#[test]
fn a_crawl_through_the_api_does_not_pass_the_address_guard() {
    let (mannerly, server) = (Mannerly::new(), Server::start(|request| site(request, 1)));
    let mut command = mannerly.command(&["serve"]);
    let service = Service::of(&mannerly, command.env_remove("MANNERLY_ALLOW_NETWORK"));
    service.post("/v1/crawls", json!({ "url": server.url("/") })).is(202);
    assert_eq!(until_state(&service, 1, "failed")["error"]["code"], "address_not_allowed");
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn a_crawl_goes_on_after_a_cancel_a_stop_and_a_kill() {
    let (mannerly, server) = (Mannerly::new(), Server::start(|request| site(request, 1000)));
    let goes_on = || {
        let before = server.requests().len();
        eventually("more requests", || (server.requests().len() > before + 5).then_some(()));
    };
    let mut service = Service::start(&mannerly);
    service.put("/v1/sites/127.0.0.1", json!({ "max_rate": 20 })).is(200);
    service.post("/v1/crawls", json!({ "url": server.url("/") })).is(202);
    goes_on();
    service.post("/v1/crawls/1/resume", json!({})).refuses(409, "running");
    service.post("/v1/crawls/1/cancel", json!({})).is(202);
    until_state(&service, 1, "cancelled");
    service.post("/v1/crawls/1/resume", json!({})).is(202);
    goes_on();
    assert_eq!(service.stop().code(), Some(0));
    assert_eq!(BTreeSet::from_iter(pages_asked(&server)).len(), pages_asked(&server).len());

    let mut service = Service::start(&mannerly);
    goes_on();
    service.daemon.signal(Signal::KILL);
    service.daemon.wait();
    let service = Service::start(&mannerly);
    service.put("/v1/sites/127.0.0.1", json!({ "max_rate": null })).is(200);
    assert_eq!(until_state(&service, 1, "finished")["pages"]["ok"], 1001);
}

fn pages_asked(server: &Server) -> Vec<String> {
    server.targets().into_iter().filter(|target| target.starts_with("/page/")).collect()
}

#[test]
fn a_crawl_and_the_sites_feeds_share_its_connections() {
    let server = Server::start(|request| {
        let is_feed = request.target.starts_with("/feed/");
        let reply = if is_feed { Reply::xml("<rss><channel/></rss>") } else { site(request, 60) };
        reply.after(Duration::from_millis(25))
    });
    let mannerly = Mannerly::with_config("[sites.'127.0.0.1']\nconnections = 3");
    let service = Service::start(&mannerly);
    service.post("/v1/crawls", json!({ "url": server.url("/") })).is(202);
    eventually("the crawl to start", || server.requests().pop());
    let feeds: String = (0..60).map(|feed| server.url(&format!("/feed/{feed}\n"))).collect();
    service.call("POST", "/v1/readers/reader-1/subscriptions").send(feeds).is(200);
    until_state(&service, 1, "finished");
    service.until("/v1/sites/127.0.0.1", |site| site["due"] == 0);
    assert_eq!(server.requests().iter().map(|request| request.concurrent).max(), Some(3));
}

#[test]
fn a_schedule_repeats_its_crawl_until_it_is_removed() {
    let (mannerly, server) = (Mannerly::new(), Server::start(|request| site(request, 1)));
    let service = Service::start(&mannerly);
    let add = |body| service.post("/v1/crawl-schedules", body);
    add(json!({ "url": server.url("/"), "every": "0s" })).refuses(422, "every");
    add(json!({ "url": server.url("/"), "every": "1h", "depth": 1 })).refuses(422, "depth");
    let header = ["X-Key: hunter2"];
    let added = add(json!({ "url": server.url("/"), "every": "1s", "header": header })).is(201);
    assert!(added.json()["last_crawl"] == 1 && !added.body.contains("hunter2"));

    service.until("/v1/crawl-schedules/1", |schedule| schedule["last_crawl"].as_u64() >= Some(3));
    assert_eq!(until_state(&service, 2, "finished")["pages"]["ok"], 2);
    assert!(server.requests().iter().all(|request| request.header("x-key") == Some("hunter2")));
    assert_eq!(service.json("/v1/crawl-schedules/1")["keep"], 30);
    let change = |body| service.call("PATCH", "/v1/crawl-schedules/1").json(&body);
    change(json!({})).refuses(422, "keep");
    change(json!({ "keep": 1 })).is(200);
    service.get("/v1/crawls/1").is(404);
    service.delete("/v1/crawl-schedules/1").is(204);
    assert_eq!(service.items("/v1/crawl-schedules").len(), 0);
}

#[test]
fn a_scheduled_crawl_that_gave_up_resumes_by_itself() {
    let mended = Arc::new(AtomicBool::new(false));
    let is_mended = mended.clone();
    let server = Server::start(move |request| match request.target.starts_with("/page/") {
        true if !is_mended.load(Ordering::SeqCst) => Reply::status(429),
        _ => site(request, 100),
    });
    let mannerly = Mannerly::with_config("[serve]\nresume_after = '100ms'\nresumes = 99");
    let service = Service::start(&mannerly);
    let options =
        json!({ "url": server.url("/"), "every": "24h", "retry_wait": "1ms", "max_attempts": 3 });
    service.post("/v1/crawl-schedules", options).is(201);
    service.until("/v1/crawl-schedules/1", |schedule| schedule["resumes"] != 0);
    mended.store(true, Ordering::SeqCst);
    assert_ne!(until_state(&service, 1, "finished")["pages"]["ok"], 1);
    assert_eq!(service.items("/v1/crawls").len(), 1);
}
