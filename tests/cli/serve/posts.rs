//! The three ways to get posts.

use std::collections::BTreeMap;
use std::process::Command;

use mannerly_testkit::{Reply, Server, eventually, python_tool};
use serde_json::json;

use super::blog::{Blog, refresh};
use super::stream::messages;
use crate::service::Service;
use crate::support::{Mannerly, Run};

#[test]
fn the_stream_filters_by_type_and_resumes_after_an_id() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(2));
    let mut service = Service::start(&mannerly);
    let mut all = messages(service.call("GET", "/v1/events"));
    let mut failures = messages(service.call("GET", "/v1/events?types=feed.moved,feed.failing"));
    let feed = blog.follow(&service, "/feed");
    blog.publish();
    refresh(&service, &feed);
    blog.answer_with(500);
    refresh(&service, &feed);

    let seen: Vec<_> = all.by_ref().take(4).collect();
    let backfill = seen.iter().map(|message| (&*message.name, message.data["backfill"] == true));
    let created = "entry.created";
    assert!(backfill.eq([
        (created, true),
        (created, true),
        (created, false),
        ("feed.failing", false)
    ]));
    assert_eq!(seen[2].data["data"], service.items("/v1/entries")[2]);

    let resume = service.call("GET", "/v1/events?after=0").header("last-event-id", &seen[1].id);
    assert_eq!(messages(resume).next().unwrap().id, seen[2].id);
    assert_eq!(failures.next().unwrap().id, seen[3].id);
    assert_eq!(service.stop().code(), Some(0));
    assert_eq!(all.chain(failures).count(), 0);
}

#[test]
fn a_webhook_shows_its_secret_once_and_its_password_never() {
    let (mannerly, receiver) = (Mannerly::new(), Server::start(|_| Reply::status(500)));
    let service = Service::start(&mannerly);
    let url = receiver.url("/hook").replace("://", "://user:hunter2@");
    let created = service.post("/v1/webhooks", json!({ "url": url })).is(201).json();
    assert!(created["secret"].as_str().unwrap().starts_with("whsec_"));
    Blog::with_posts(1).follow(&service, "/feed");

    let path = format!("/v1/webhooks/{}", created["id"]);
    assert_eq!(service.until(&path, |webhook| webhook["error"].is_object())["pending"], 1);
    assert!(receiver.requests()[0].header("authorization").is_some());
    let shown = service.get("/v1/webhooks").is(200).body + &service.log();
    assert!(!shown.contains("hunter2") && !shown.contains("whsec_"), "{shown}");
    service.delete(&path).is(204);
    service.delete(&path).refuses(404, "no webhook");
}

#[test]
fn a_private_receiver_needs_an_allowance_which_feeds_do_not_share() {
    let receiver = Server::builder().host([127, 0, 0, 2]).start(|_| Reply::status(200));
    for (config, arrives) in [("", 0), ("webhooks.allow_network = ['127.0.0.2/32']", 1)] {
        let mannerly = Mannerly::with_config(config);
        let mut command = mannerly.command(&["serve"]);
        let service = Service::of(&mannerly, command.env("MANNERLY_ALLOW_NETWORK", "127.0.0.1"));
        service.post("/v1/webhooks", json!({ "url": receiver.url("/hook") })).is(201);
        service
            .post("/v1/readers/reader-2/subscriptions", json!({ "url": receiver.url("/feed") }))
            .is(201);
        Blog::with_posts(1).follow(&service, "/feed");
        service.until("/v1/webhooks/1", |webhook| {
            webhook["error"]["code"] == "address_not_allowed" || receiver.hits("/hook") > 0
        });
        service.until("/v1/feeds/1", |feed| feed["checks"][0]["outcome"] == "disallowed");
        assert_eq!((receiver.hits("/hook"), receiver.hits("/feed")), (arrives, 0));
    }
}

#[test]
#[ignore = "needs the standardwebhooks package; run scripts/test"]
fn the_standardwebhooks_package_verifies_the_signature() {
    let (mannerly, receiver) = (Mannerly::new(), Server::start(|_| Reply::status(204)));
    let service = Service::start(&mannerly);
    let webhook = service.post("/v1/webhooks", json!({ "url": receiver.url("/") })).is(201).json();
    Blog::with_posts(1).follow(&service, "/feed");
    let request = eventually("a delivery", || receiver.requests().pop());
    let names = ["webhook-id", "webhook-timestamp", "webhook-signature"];
    let headers = json!(BTreeMap::from(names.map(|name| (name, request.header(name)))));

    let verify = |body: &str| {
        let script = "import json, sys, standardwebhooks as s\n\
                      print(s.Webhook(sys.argv[1]).verify(sys.argv[2], json.loads(sys.argv[3]))['type'])";
        let secret = webhook["secret"].as_str().unwrap();
        Run::of(Command::new(python_tool("python")).args([
            "-c",
            script,
            secret,
            body,
            &headers.to_string(),
        ]))
    };
    let body = str::from_utf8(&request.body).unwrap();
    assert_eq!(verify(body).exits(0).stdout, "entry.created\n");
    assert!(verify(&body.replace("Post", "Pest")).stderr.contains("No matching signature"));
}
