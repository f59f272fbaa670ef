mod corpus;

use mannerly_testkit::{Reply, Server};
use serde_json::{Value, json};

use crate::support::{Mannerly, Run};

const FEED: &str = "<rss><channel><title>News&#27;[2J</title>\
    <item><guid>1</guid><link>https://example.org/1</link><title>One\u{9b}\u{202e}</title>\
    <pubDate>Tue, Mar 3 2015 09:15:00 +0100</pubDate></item></channel></rss>";

fn server() -> Server {
    Server::start(|request| match request.header("if-none-match") {
        Some(_) => Reply::status(304),
        None => Reply::xml(FEED).header("etag", "\"1\""),
    })
}

#[test]
fn a_file_is_read_and_its_text_cannot_steer_the_terminal() {
    let mannerly = Mannerly::new();
    mannerly.write("news.example", FEED);
    let report = mannerly.json(&["validate", "news.example"]);
    assert_eq!(report["format"], "rss");
    assert_eq!(report["entries"][0]["published"], "2015-03-03T08:15:00Z");
    assert_eq!(report["schedule"]["in_words"], "every week");

    let shown = mannerly.run(&["validate", "news.example"]).exits(0).stdout;
    assert!(shown.contains("One") && !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{shown}");
}

#[test]
fn no_feed_is_a_failure_that_names_its_cause() {
    let mannerly = Mannerly::with_config("[limits]\nfeed = \"1 KiB\"\nxml_depth = 3");
    mannerly.write("login", "<html><title>Sign in</title>");
    mannerly.write("large", " ".repeat(1025));
    mannerly.write("deep", FEED);
    let report = mannerly.run_json(&["validate", "login"]).fails(1, "Sign in").json();
    assert_eq!((&report["format"], &report["error"]["code"]), (&Value::Null, &json!("web_page")));
    mannerly.run(&["validate", "large"]).fails(1, "larger than the limit");
    mannerly.run(&["validate", "deep"]).fails(1, "more than 3 levels");
    mannerly.run(&["validate", "missing.xml"]).fails(1, "cannot read missing.xml");
    mannerly.run(&["validate", "ftp://127.0.0.1/"]).fails(2, "only http and https");
}

#[test]
fn a_gate_that_sets_a_cookie_and_leads_back_is_no_loop() {
    let server = Server::start(|request| match (&*request.target, request.header("cookie")) {
        ("/gate", _) => Reply::redirect(302, "/feed").header("set-cookie", "pass=1"),
        (_, None) => Reply::redirect(302, "/gate"),
        _ => Reply::xml(FEED),
    });
    assert_eq!(Mannerly::new().json(&["validate", &server.url("/feed")])["format"], "rss");
}

#[test]
fn the_typed_host_is_allowed_and_nothing_is_subscribed() {
    let (mannerly, server) = (Mannerly::new(), server());
    let url = server.url("/feed").replace("://", "://user:secret@");
    let mut command = mannerly.command(&["validate", &url]);
    let run = Run::of(command.env_remove("MANNERLY_ALLOW_NETWORK")).exits(0);

    assert!(
        run.stdout.contains("No problems") && !format!("{run:?}").contains("secret"),
        "{run:?}"
    );
    let logins =
        server.requests().iter().filter(|one| one.header("authorization").is_some()).count();
    assert_eq!(logins, 2);
    assert_eq!(mannerly.json(&["feeds", "list"]), json!([]));
}

#[test]
fn a_redirect_to_another_private_host_is_not_allowed() {
    let other = Server::builder().host([127, 0, 0, 2]).start(|_| Reply::xml(FEED));
    let target = other.url("/feed");
    let server = Server::start(move |_| Reply::redirect(302, &target));
    let mannerly = Mannerly::new();
    let mut command = mannerly.command(&["validate", &server.url("/")]);
    Run::of(command.env_remove("MANNERLY_ALLOW_NETWORK")).fails(1, "--allow-network");
    assert!(other.requests().is_empty());
}

#[test]
fn a_stored_feed_shows_its_own_schedule_and_checks() {
    let (mannerly, server) = (Mannerly::new(), server());
    let url = server.url("/feed");
    mannerly.json(&["feeds", "add", &url]);
    mannerly.json(&["poll"]);
    let (report, feed) =
        (mannerly.json(&["validate", &url]), mannerly.json(&["feeds", "show", &url]));
    assert_eq!(report["checks"].as_array().unwrap().len(), 1);
    assert_eq!((&report["schedule"], &report["checks"]), (&feed["schedule"], &feed["checks"]));
}
