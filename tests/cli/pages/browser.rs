//! Runs the walks of `walks.py` in Chromium. `MANNERLY_SCREENSHOTS` names a folder for pictures.

use std::fs::{self, File};
use std::process::Command;

use mannerly_testkit::{Daemon, Reply, Server, eventually, python_tool};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::feed::with_podcast;
use crate::service::{Call, Service};
use crate::support::{Mannerly, Run};

const MARKUP: &str = "\"'></title><img class=planted src=x><script>planted()</script>";

fn walk(name: &str, given: &Value) {
    run_walk("walks.py", name, given);
}

/// Runs a function of a script beside this file. `given` has at least `sign_in`, a link.
pub(super) fn run_walk(script: &str, name: &str, given: &Value) {
    let script = format!("{}/tests/cli/pages/{script}", env!("CARGO_MANIFEST_DIR"));
    let mut python = Command::new(python_tool("python"));
    Run::of(python.args(["-B", &script, name, &given.to_string()])).exits(0);
}

/// As [`run_walk`], for a walk that signs in to `service`.
pub(super) fn walk_through(service: &Service, script: &str, name: &str, mut given: Value) {
    given["sign_in"] = service.started["sign_in"].clone();
    given["token"] = service.token.as_str().into();
    run_walk(script, name, &given);
}

/// Runs `demo` for as long as `visit` takes, and sees that it leaves nothing behind.
fn with_demo(visit: impl FnOnce(&Value)) {
    let mannerly = Mannerly::with_config("not a configuration");
    let [out, temporary, database] = ["out", "tmp", "own.db"].map(|name| mannerly.path(name));
    fs::create_dir(&temporary).unwrap();
    let mut command = mannerly.command(&["demo", "--format", "json"]);
    command.env("TMPDIR", &temporary).env("MANNERLY_DATABASE", &database);
    let mut demo = Daemon::start(command.stdout(File::create(&out).unwrap()));
    visit(&eventually("the demo's link", || serde_json::from_slice(&fs::read(&out).ok()?).ok()));

    demo.signal(Signal::INT);
    assert!(demo.wait().success());
    assert!(!database.exists() && fs::read_dir(temporary).unwrap().next().is_none());
}

#[test]
fn the_demo_checks_its_samples_and_leaves_nothing_behind() {
    with_demo(|started| {
        let link = started["sign_in"].as_str().unwrap();
        let (base, _) = link.split_once("sign-in?ticket=").unwrap();
        let session = Call::new("GET", link).send("").session();
        eventually("the moved feed at its new home", || {
            let call = Call::new("GET", &format!("{base}feeds/1")).header("cookie", &session);
            call.send("").is(200).body.contains("new-home").then_some(())
        });
    });
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_new_user_follows_a_feed() {
    with_demo(|started| walk("feeds", started));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_podcast_is_shown_without_a_request_to_its_publisher() {
    let (mannerly, _site) = with_podcast();
    walk("podcast", &Service::start(&mannerly).started);
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_new_user_crawls_a_limited_site_twice() {
    with_demo(|started| walk("crawls", started));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_new_user_audits_the_shop() {
    with_demo(|started| walk("audit", started));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_crawl_that_waits_says_until_when() {
    let site = Server::start(|_| Reply::status(429).header("retry-after", "280"));
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    walk("waiting", &json!({"sign_in": service.started["sign_in"], "site": site.url("/")}));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn empty_pages_say_what_to_do() {
    let mannerly = Mannerly::new();
    walk("empty", &Service::start(&mannerly).started);
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn markup_from_others_stays_text() {
    let escaped = MARKUP.replace('<', "&lt;").replace('"', "&quot;");
    let site = Server::start(move |request| match request.target.as_str() {
        "/feed" => {
            let files = [json!({"url": "/file", "mime_type": MARKUP, "title": MARKUP})];
            let items =
                [json!({"id": MARKUP, "title": MARKUP, "url": MARKUP, "attachments": files})];
            let version = "https://jsonfeed.org/version/1.1";
            let feed = json!({"version": version, "title": MARKUP, "items": items,
                "description": MARKUP, "language": MARKUP, "authors": [{"name": MARKUP}]});
            Reply::ok("application/feed+json", feed.to_string())
        }
        "/" => Reply::html(format!(
            "<title>{escaped}</title><a href=\"/?{escaped}\">{escaped}</a>\
             <a href=\"#{escaped}\">{escaped}</a><a href=\"http://{escaped}\"></a>"
        )),
        "/odd" => Reply::ok(MARKUP, MARKUP),
        _ => Reply::status(404),
    });
    let mannerly = Mannerly::new();
    mannerly.json(&["feeds", "add", &site.url("/feed"), &site.url("/odd"), "--reader", MARKUP]);
    mannerly.json(&["poll"]);
    mannerly
        .json(&["feeds", "edit", "1", "--reader", MARKUP, "--title", MARKUP, "--folder", MARKUP]);
    mannerly.json(&["crawl", &site.url("/"), "--max-pages", "1"]);
    mannerly.json(&["crawl", &site.url("/")]);
    let service = Service::start(&mannerly);
    let sign_in = &service.started["sign_in"];
    walk("markup", &json!({"sign_in": sign_in, "site": site.url(""), "markup": MARKUP}));
}
