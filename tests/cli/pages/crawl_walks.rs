//! Sets the scene for each walk of `crawl_walks.py`.

use std::sync::Arc;
use std::time::Duration;

use mannerly_testkit::{Reply, Server};
use serde_json::{Value, json};

use super::browser::walk_through;
use crate::service::Service;
use crate::support::Mannerly;

fn walk(name: &str, mannerly: &Mannerly, given: Value) {
    walk_through(&Service::start(mannerly), "crawl_walks.py", name, given);
}

/// Its home page links to one that is missing.
fn small_site() -> Server {
    Server::start(|request| match request.target.as_str() {
        "/" => Reply::html("<a href=/missing>Sale</a>"),
        "/blog/" => Reply::html("<title>Blog</title>"),
        _ => Reply::status(404),
    })
}

fn crawled(site: &Server, paths: &[&str]) -> Mannerly {
    let mannerly = Mannerly::new();
    for path in paths {
        mannerly.json(&["crawl", &site.url(path)]);
    }
    mannerly
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_sites_page_names_what_overrides_its_settings() {
    let site = Server::start(|_| Reply::html("").endless(" ", Duration::from_secs(1)));
    let mannerly = Mannerly::with_config("limits.total_timeout = '1h'");
    walk("own_limits", &mannerly, json!({"site": site.url("/")}));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_crawl_is_compared_with_one_of_the_same_start_url() {
    let site = small_site();
    walk("comparison", &crawled(&site, &["/", "/blog/", "/"]), json!({"blog": site.url("/blog/")}));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_crawl_that_was_cut_short_says_why_and_offers_to_resume() {
    const HOME: &str = "<img src=1.png><img src=2.png><img src=3.png>";
    let mannerly = Arc::new(Mannerly::with_config("[crawl]\nretry_wait = '1ms'\nconnections = 1"));

    let mut is_down = false;
    let failing = Server::start(move |request| {
        is_down |= request.target.ends_with(".png");
        if is_down { Reply::status(502) } else { Reply::html(HOME) }
    });
    mannerly.run(&["crawl", &failing.url("/")]).exits(1);

    let (operator, mut has_asked) = (mannerly.clone(), false);
    let leaving = Server::builder().host([127, 0, 0, 2]).start(move |request| {
        if !request.target.ends_with(".png") || has_asked {
            return Reply::html(HOME);
        }
        has_asked = true;
        operator.json(&["optout", "add", "127.0.0.2"]);
        // Long enough for the crawl's process to learn of it.
        Reply::html("").after(Duration::from_secs(5))
    });
    mannerly.run(&["crawl", &leaving.url("/")]).exits(1);
    walk("cut_short", &mannerly, json!({}));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn a_crawl_is_scheduled_once_is_listed_as_it_starts_and_can_be_deleted() {
    let site = small_site();
    walk("schedules", &crawled(&site, &["/"]), json!({"site": site.url("/")}));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn links_to_a_page_are_found_however_it_is_typed() {
    let site = small_site();
    walk("links", &crawled(&site, &["/"]), json!({"site": site.url("/")}));
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn advice_names_the_fields_of_the_form() {
    let site = Server::start(|request| match request.target.as_str() {
        "/robots.txt" => Reply::ok("text/plain", "User-agent: *\nDisallow: /private"),
        "/" => Reply::html("<a href=/private>1</a><a href=/limited>2</a>"),
        "/limited" => Reply::status(429),
        _ => Reply::status(404),
    });
    let mannerly = Mannerly::new();
    mannerly.run(&["crawl", &site.url("/"), "--max-attempts", "1"]).exits(3);
    walk("advice", &mannerly, json!({"site": site.url("/")}));
}
