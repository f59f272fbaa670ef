//! Sets the scene for each walk of `feed_walks.py`.

use std::time::Duration;

use mannerly_testkit::{Reply, Server};
use serde_json::{Value, json};

use super::browser::walk_through;
use crate::faults::clock::{on_set_clock, set_clock};
use crate::service::Service;
use crate::support::{Mannerly, Run};

const QUIET_FEED: &str = "<rss><channel><title>Old news</title><item><guid>1</guid>\
                          <pubDate>1 Jan 2001 00:00 GMT</pubDate></item></channel></rss>";

fn walk(name: &str, service: &Service, given: Value) {
    walk_through(service, "feed_walks.py", name, given);
}

fn following(site: &Server) -> Mannerly {
    let mannerly = Mannerly::new();
    mannerly.json(&["feeds", "add", &site.url("/")]);
    mannerly
}

/// It may reach `network` alone.
fn guarded_service(mannerly: &Mannerly, network: &str) -> Service {
    Service::of(mannerly, mannerly.command(&["serve"]).env("MANNERLY_ALLOW_NETWORK", network))
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn an_import_leads_to_the_list_and_a_feed_can_be_followed_again() {
    let (mannerly, site) = (Mannerly::new(), Server::start(|_| Reply::xml(QUIET_FEED)));
    walk("importing", &Service::start(&mannerly), json!({"site": site.url("/")}));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_feed_that_the_address_guard_blocks_does_not_look_well() {
    let site = Server::start(|_| Reply::xml(QUIET_FEED));
    let mannerly = following(&site);
    walk("blocked", &guarded_service(&mannerly, "127.0.0.2"), json!({}));
}

#[test]
#[ignore = "needs Chromium, Playwright and faketime; run scripts/test"]
fn a_failure_of_three_days_ago_is_still_shown() {
    let mut first = Some(Reply::xml(QUIET_FEED));
    let site = Server::start(move |_| first.take().unwrap_or(Reply::status(500)));
    let mannerly = Mannerly::new();
    set_clock(&mannerly, "-3d");
    for args in [&["feeds", "add", &site.url("/")][..], &["poll"], &["poll", "--all"]] {
        Run::of(&mut on_set_clock(&mannerly, args)).exits(0);
    }
    walk("old_failure", &Service::start(&mannerly), json!({"feed": site.url("/")}));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_refresh_behind_a_pause_says_until_when() {
    let site = Server::start(|_| Reply::status(429).header("retry-after", "3600"));
    let mannerly = following(&site);
    mannerly.run(&["poll"]);
    walk("paused", &Service::start(&mannerly), json!({}));
    assert_eq!(site.hits("/"), 1);
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_boost_is_one_readers_and_says_when_it_changes_nothing() {
    let site = Server::start(|_| Reply::xml(QUIET_FEED));
    let mannerly = following(&site);
    mannerly.json(&["readers", "set", "other", "--plan", "pro"]);
    mannerly.json(&["feeds", "add", &site.url("/"), "--reader", "other"]);
    mannerly.json(&["feeds", "boost", "1", "--reader", "other"]);
    mannerly.json(&["poll"]);
    walk("boosts", &Service::start(&mannerly), json!({}));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn the_validator_fits_its_remedy_to_the_failure() {
    let on = |host: u8, reply: fn() -> Reply| {
        Server::builder().host([127, 0, 0, host]).start(move |_| reply())
    };
    let slow = on(1, || Reply::status(200).after(Duration::from_secs(60)));
    let failing = on(2, || Reply::status(500));
    let forbidden = on(3, || Reply::status(403));
    let guarded = on(4, || Reply::xml(QUIET_FEED));
    let mannerly = Mannerly::with_config("limits.header_timeout = '3s'");
    let given = json!({"slow": slow.url("/"), "failing": failing.url("/"),
        "forbidden": forbidden.url("/"), "guarded": guarded.url("/")});
    walk("remedies", &guarded_service(&mannerly, "127.0.0.0/30"), given);
}
