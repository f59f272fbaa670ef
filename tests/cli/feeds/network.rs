//! Checks over real sockets, and processes that are stopped.

use std::process::Stdio;
use std::time::Duration;

use mannerly_testkit::{Certificate, Reply, Server, eventually, free_address};
use rustix::process::{Pid, Signal, kill_process};

use super::{column, following, last_check, rss, serving};
use crate::support::{Mannerly, Run};

#[test]
fn a_feed_that_cannot_be_reached_is_a_result_with_its_cause() {
    let untrusted =
        Server::builder().tls(&Certificate::for_host("127.0.0.1")).start(|_| Reply::status(200));
    let closed = format!("http://{}/", free_address());
    for (url, code) in [(closed, "connection_refused"), (untrusted.url("/"), "bad_certificate")] {
        let mannerly = following(&url);
        assert_eq!(mannerly.json(&["poll"])["failed"], 1);
        assert_eq!(last_check(&mannerly, "1")["error"]["code"], code);
    }
}

#[test]
fn a_feed_on_loopback_needs_an_allowance() {
    let server = serving(&["a"]);
    let mannerly = following(&server.url("/"));
    let polled = Run::of(mannerly.command(&["poll"]).env_remove("MANNERLY_ALLOW_NETWORK")).exits(0);
    assert!(polled.stdout.contains("--allow-network") && server.requests().is_empty());
    assert_eq!(last_check(&mannerly, "1")["outcome"], "disallowed");
}

#[test]
fn a_login_goes_to_its_origin_only_and_is_shown_nowhere_but_in_the_export() {
    let elsewhere = serving(&["b"]);
    let target = elsewhere.url("/");
    let server = Server::start(move |request| match request.target.as_str() {
        "/old?key=hush" => Reply::redirect(301, "/new"),
        "/new" => Reply::xml(rss(&["a"]).replace("</guid>", "</guid><link>/post</link>")),
        _ => Reply::redirect(302, &target),
    });
    let with_login = |path| server.url(path).replace("://", "://name:hush@");
    let mannerly = following(&with_login("/old?key=hush"));
    mannerly.json(&["feeds", "add", &with_login("/away")]);

    for command in [&["poll", "--log", "debug"][..], &["feeds", "list"], &["entries"]] {
        let run = mannerly.run_json(command).exits(0);
        assert!(!run.stdout.contains("hush") && !run.stderr.contains("hush"), "{run:?}");
    }
    let sent = |request: &mannerly_testkit::Request| request.header("authorization").is_some();
    assert!(server.requests().iter().all(sent) && !sent(&elsewhere.requests()[0]));
    assert!(mannerly.run(&["feeds", "export"]).stdout.contains(&with_login("/new")));
}

#[test]
fn a_pause_ends_a_poll_in_part_and_holds_for_the_next_one() {
    let server = Server::start(|_| Reply::status(429).header("retry-after", "600"));
    let mannerly = Mannerly::with_config("[feeds]\nconnections = 1");
    mannerly.json(&["feeds", "add", &server.url("/1"), &server.url("/2"), &server.url("/3")]);
    for refused in [1, 0] {
        let polled = mannerly.run_json(&["poll"]).exits(3).json();
        assert!(polled["rate_limited"] == refused && polled["left"] == 2, "{polled}");
    }
    assert_eq!(mannerly.run_json(&["feeds", "refresh", "3"]).exits(3).json()["failures"], 0);
    assert_eq!(server.targets(), ["/1"]);
}

#[test]
fn a_poll_that_is_interrupted_or_killed_keeps_its_work() {
    for (signal, status) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let mut requests = 0;
        let server = Server::start(move |request| {
            requests += 1;
            let wait = Duration::from_secs(if requests == 2 { 600 } else { 0 });
            Reply::xml(rss(&[&request.target])).after(wait)
        });
        let mannerly = Mannerly::with_config("[feeds]\nconnections = 1");
        mannerly.json(&["feeds", "add", &server.url("/1"), &server.url("/2"), &server.url("/3")]);

        let mut poll = mannerly.command(&["poll"]).stdout(Stdio::null()).spawn().unwrap();
        let under_way = || server.hits("/2") == 1 && !mannerly.json(&["entries"])[0].is_null();
        eventually("the first check", || under_way().then_some(()));
        kill_process(Pid::from_child(&poll), signal).unwrap();
        assert_eq!(poll.wait().unwrap().code(), status);

        assert_eq!(mannerly.json(&["poll"])["updated"], 2);
        assert_eq!(
            (column(&mannerly.json(&["entries"]), "title").len(), server.hits("/1")),
            (3, 1)
        );
    }
}

#[test]
fn a_changed_plan_in_the_configuration_reaches_the_stored_feeds() {
    let server = serving(&["a"]);
    let mannerly = following(&server.url("/"));
    mannerly.json(&["poll"]);
    mannerly.write("config.toml", "[plans.free]\nmax_interval = '1ms'");
    assert_eq!(mannerly.json(&["poll"])["unchanged"], 1);
}
