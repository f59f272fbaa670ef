//! A system clock that is set, by way of libfaketime.

use std::fs;
use std::process::Command;

use mannerly_testkit::{Reply, Server, eventually};
use serde_json::json;

use super::post;
use crate::service::Service;
use crate::support::{Mannerly, Run};

/// A command whose time of day follows [`set_clock`].
pub fn on_set_clock(mannerly: &Mannerly, args: &[&str]) -> Command {
    let library = Run::of(Command::new("faketime").args(["-m", "now", "printenv", "LD_PRELOAD"]));
    let mut command = mannerly.command(args);
    command.env("LD_PRELOAD", library.exits(0).stdout.trim());
    command.env("FAKETIME_TIMESTAMP_FILE", mannerly.path("clock"));
    command.envs([("FAKETIME_NO_CACHE", "1"), ("FAKETIME_DONT_FAKE_MONOTONIC", "1")]);
    command
}

pub fn set_clock(mannerly: &Mannerly, offset: &str) {
    mannerly.write("clock.new", offset);
    fs::rename(mannerly.path("clock.new"), mannerly.path("clock")).unwrap();
}

#[test]
#[ignore = "needs faketime; run scripts/test"]
fn the_service_follows_a_clock_that_jumps_ahead_and_back() {
    let mut posts = 0..;
    let server = Server::start(move |_| Reply::xml(post(&posts.next().unwrap().to_string())));
    let mannerly = Mannerly::new();
    set_clock(&mannerly, "+0");
    let service = Service::of(&mannerly, &mut on_set_clock(&mannerly, &["serve"]));
    service.post("/v1/readers/me/subscriptions", json!({ "url": server.url("/") })).is(201);
    for (offset, posts) in [("+0", 1), ("+3d", 2), ("+0", 3)] {
        set_clock(&mannerly, offset);
        eventually("the next check", || (server.requests().len() == posts).then_some(()));
        service.until("/v1/entries", |list| list["items"].as_array().unwrap().len() == posts);
    }
    assert_eq!(service.log().matches("clock jumped by").count(), 2, "{}", service.log());
}

#[test]
#[ignore = "needs faketime; run scripts/test"]
fn the_service_waits_out_a_fault_that_meets_its_fresh_start() {
    let mannerly = Mannerly::new();
    set_clock(&mannerly, "+0");
    let service = Service::of(&mannerly, &mut on_set_clock(&mannerly, &["serve"]));
    let logged = |text, times| (service.log().matches(text).count() >= times).then_some(());
    mannerly.write("config.toml", "[half");
    set_clock(&mannerly, "+1h");
    eventually("the fault", || logged("cannot start again yet", 1));
    mannerly.write("config.toml", "");
    eventually("the fresh start", || logged("serving", 2));
    service.get("/healthz").is(200);
}

#[test]
#[ignore = "needs faketime; run scripts/test"]
fn a_pause_from_a_year_ahead_keeps_its_length() {
    let server = Server::start(|_| Reply::status(429).header("retry-after", "7200"));
    let mannerly = Mannerly::new();
    mannerly.json(&["feeds", "add", &server.url("/")]);
    set_clock(&mannerly, "+1y");
    Run::of(&mut on_set_clock(&mannerly, &["poll"])).exits(3);

    assert_eq!(mannerly.run(&["sites", "list"]).exits(0).stderr, "");
    let poll = mannerly.run(&["poll"]).exits(3);
    assert!(poll.stderr.contains("the database was written at"), "{poll:?}");
    assert_eq!(server.requests().len(), 1);

    set_clock(&mannerly, "+3h");
    Run::of(&mut on_set_clock(&mannerly, &["poll"])).exits(3);
    assert_eq!(server.requests().len(), 2);
}

#[test]
#[ignore = "needs faketime; run scripts/test"]
fn a_poll_a_year_ahead_deletes_nothing_and_does_not_block_retention() {
    let mut posts = 0..;
    let server = Server::start(move |_| Reply::xml(post(&posts.next().unwrap().to_string())));
    let mannerly = Mannerly::with_config("retention.entries = '30d'");
    let entries = || mannerly.json(&["entries"]).as_array().unwrap().len();
    mannerly.json(&["feeds", "add", &server.url("/")]);
    mannerly.json(&["poll"]);
    set_clock(&mannerly, "+1y");
    Run::of(&mut on_set_clock(&mannerly, &["poll"])).exits(0);
    mannerly.run(&["poll"]).exits(0);
    assert_eq!(entries(), 3);

    mannerly.write("config.toml", "retention.entries = '1ms'");
    mannerly.run(&["poll"]).exits(0);
    assert_eq!(entries(), 0);
}
