//! Metrics, logs and retention.

use std::fs::File;
use std::process::Command;

use mannerly_testkit::{Reply, Server, eventually, free_address};
use serde_json::{Value, json};

use super::blog::{Blog, refresh};
use crate::service::Service;
use crate::support::{Mannerly, Run};

#[test]
fn metrics_count_checks_refusals_pauses_and_the_outbox() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(3));
    let service = Service::start(&mannerly);
    let refuser = Server::builder().host([127, 0, 0, 2]);
    let refuser = refuser.start(|_| Reply::status(429).header("retry-after", "240"));
    service.post("/v1/webhooks", json!({ "url": format!("http://{}", free_address()) })).is(201);
    service.post("/v1/readers/reader-1/subscriptions", json!({ "url": refuser.url("/") })).is(201);
    refresh(&service, &blog.follow(&service, "/feed"));

    let expected = [
        "checks_total{outcome=\"updated\"} 1",
        "checks_total{outcome=\"unchanged\"} 1",
        "entries_total 3",
        "requests_total 3",
        "refusals_total 1",
        "paused_sites 1",
        "feeds_due 1",
        "outbox_depth 3",
    ];
    let text = eventually("the figures", || {
        let text = service.get("/metrics").is(200).body;
        expected.iter().all(|line| text.contains(&format!("\nmannerly_{line}\n"))).then_some(text)
    });
    assert!(!text.contains("127.0.0"));
}

#[test]
#[ignore = "needs promtool; run scripts/test"]
fn promtool_finds_no_fault_in_the_metrics() {
    let mannerly = Mannerly::new();
    mannerly.write("metrics", Service::start(&mannerly).get("/metrics").is(200).body);
    let metrics = File::open(mannerly.path("metrics")).unwrap();
    Run::of(Command::new("promtool").args(["check", "metrics"]).stdin(metrics)).exits(0);
}

#[test]
fn logs_are_json_on_request_and_hold_no_secret_of_a_path() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(1));
    let mut command = mannerly.command(&["serve", "--log", "debug", "--log-format", "json"]);
    let mut service = Service::of(&mannerly, &mut command);
    let feed = blog.follow(&service, "/feed?key=hunter2");
    let (_, secret) = feed["mirror_url"].as_str().unwrap().rsplit_once('/').unwrap();
    service.get(&format!("/mirror/{secret}")).is(200);
    service.stop();

    let log = service.log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["route"] == "/mirror/{token}" && line["status"] == 200));
    assert!(
        [secret, "hunter2", &service.token].iter().all(|secret| !log.contains(secret)),
        "{log}"
    );
}

#[test]
fn retention_runs_in_the_background_and_removed_posts_are_not_new_again() {
    let mannerly = Mannerly::with_config("[retention]\nentries = '1s'\nchecks = '1s'");
    let (service, blog) = (Service::start(&mannerly), Blog::with_posts(3));
    let feed = blog.follow(&service, "/feed");
    service.until("/v1/entries", |page| page["items"] == json!([]));
    service.until("/v1/feeds/1", |feed| feed["checks"] == json!([]));
    refresh(&service, &feed);
    assert!(service.get("/metrics").body.contains("\nmannerly_entries_total 3\n"));
}
