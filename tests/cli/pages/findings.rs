//! What the pages say of an audit.

use std::path::Path;

use mannerly_testkit::{Database, Reply, Server};
use serde_json::json;

use super::{assert_in_order, visible_text};
use crate::serve::findings::{changing_site, crawl};
use crate::service::Service;
use crate::support::Mannerly;

fn text(service: &Service, path: &str) -> String {
    visible_text(&service.get(path).is(200).body)
}

/// Where the link with these words leads.
#[track_caller]
fn link(service: &Service, path: &str, words: &str) -> String {
    let page = service.get(path).is(200).body;
    let (before, _) = page.split_once(&format!(">{words}</a>")).expect(words);
    let url = before.rsplit("href=\"").next().unwrap().split('"').next().unwrap();
    url.replace("&#38;", "&").replace("&amp;", "&")
}

#[test]
fn findings_are_shown_by_target_severity_kind_and_page() {
    let (mannerly, site) = (Mannerly::new(), changing_site());
    let service = Service::start(&mannerly);
    crawl(&service, &site, json!({}));
    let shown = |query| text(&service, &format!("/crawls/last/findings?{query}"));
    let lost = "/lost The server answered 404.";
    let places = ["/a line 2 Lost since crawl 1", "/b line 2 Also lost", "/gone", "/there.png"];
    assert_in_order(&shown(""), &[&["Errors 3 Warnings 1", lost], &places[..]].concat());

    for (query, targets) in [
        ("severity=error&code=&page=", [true, true, false]),
        ("code=missing_alt", [false, false, true]),
        ("page=/b", [true, false, false]),
    ] {
        let text = shown(query);
        assert_eq!(["/lost", "/gone", "/there.png"].map(|url| text.contains(url)), targets);
    }
    assert_in_order(&shown("page=/"), &["No such findings on this page"]);
    assert_in_order(&shown("page=a+b"), &["is not a URL", "Page to edit"]);
    for group in ["group=1", "group=-9223372036854775808", "group=9223372036854775807"] {
        assert_in_order(&shown(group), &["No such findings"]);
    }

    let csv = service.get("/crawls/1/findings.csv?severity=error&page=/a").is(200).body;
    let csv = csv.replace(&site.url(""), "");
    assert!(csv.lines().count() == 3 && csv.contains("error,/a,3,'=1+1,/gone,404,"), "{csv}");
    service.get("/crawls/1/findings.csv?page=a+b").is(422);
}

#[test]
fn long_lists_come_in_parts_and_their_download_is_whole() {
    let site = Server::start(|request| {
        let links = |prefix: &str, count: usize| -> String {
            (0..count).map(|number| format!("<a href={prefix}{number}>Link</a>")).collect()
        };
        match request.target.as_str() {
            "/" => Reply::html(links("/page/", 60) + &links("#part-", 1100)),
            page if page.starts_with("/page/") => Reply::html("<a href=/gone>Menu</a>"),
            _ => Reply::status(404),
        }
    });
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    crawl(&service, &site, json!({"ignore": "missing_title,missing_lang"}));
    assert_in_order(&text(&service, "/crawls/1"), &["/gone on 60 pages", "and 1,097 more"]);

    let list = "/crawls/1/findings";
    let count = |path: &str, words| text(&service, path).matches(words).count();
    let next = |path: &str| format!("{list}{}", link(&service, path, "Next page"));
    assert_eq!([count(list, "Menu"), count(list, "#part-")], [3, 49]);
    assert_eq!([count(&next(list), "Menu"), count(&next(list), "#part-")], [0, 50]);
    let group = link(&service, list, "All 60 pages");
    assert_eq!([count(&group, "Menu"), count(&next(&group), "Menu")], [50, 10]);

    let rows = |path: &str| service.get(&link(&service, path, "Download CSV")).body.lines().count();
    assert_eq!([rows(&next(list)), rows(&next(&group))], [1161, 61]);
}

#[test]
fn a_second_crawl_shows_its_trend_and_what_is_new_or_mended() {
    let (mannerly, site) = (Mannerly::new(), changing_site());
    let service = Service::start(&mannerly);
    crawl(&service, &site, json!({}));
    crawl(&service, &site, json!({}));
    let trend = ["Score 50.0%", "Crawl 2", "50.0", "Crawl 1", "33.3", "1 new finding and 2 mended"];
    let parts =
        [&["What to fix", "/gone on 1 page"], &trend[..], &["Coverage", "1 not", "Skipped"]];
    assert_in_order(&text(&service, "/crawls/2"), &parts.concat());
    let since = ["/a line 3 =1+1 since crawl 1", "/new.png", "/ line 2 New New"];
    assert_in_order(&text(&service, "/crawls/2/findings"), &since);

    let findings = ["New Broken images", "/new.png", "Mended Broken links /lost", "/a", "/b"];
    assert_in_order(&text(&service, "/crawls/2/compare/findings?with=1"), &findings);
    let scores = ["Score before 33.3%", "3 pages", "Score after 33.3%", "Mended findings 2"];
    let parts = [&scores[..], &findings, &["Title: Visit 1 → Visit 2"]];
    assert_in_order(&text(&service, "/crawls/1/compare?with=last"), &parts.concat());
}

#[test]
fn a_large_comparison_comes_in_parts_and_is_scored_when_asked() {
    let mut visits = 0;
    let site = Server::start(move |request| {
        match request.target.as_str() {
            "/" => visits += 1,
            "/guide/" => return Reply::html("<a href=/>Home</a>"),
            _ => return Reply::status(404),
        }
        let dead_links = if visits > 1 { 20_000 } else { 0 };
        let links = (0..dead_links).map(|part| format!("<a href=/guide/#{part}>Link</a>"));
        Reply::html(format!("<a href=/guide/>Guide</a>{}", String::from_iter(links)))
    });
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    crawl(&service, &site, json!({}));
    crawl(&service, &site, json!({}));

    let first = "/crawls/2/compare?with=1";
    assert!(!text(&service, first).contains("Score before"));
    let scored = text(&service, &link(&service, first, "Work them out"));
    assert_in_order(&scored, &["Score before 100.0%", "Score after 50.0%", "New findings 20,000"]);
    let all = link(&service, first, "See them all");
    let next = format!("/crawls/2/compare/findings{}", link(&service, &all, "Next page"));
    assert_eq!(
        [first, &all, &next].map(|path| text(&service, path).matches("/#").count()),
        [12, 500, 500]
    );
}

#[test]
fn a_crawl_that_saw_nothing_does_not_look_clean() {
    let site = Server::start(|_| Reply::html("<div id=app></div><script src=/app.js></script>"));
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    crawl(&service, &site, json!({}));
    for path in ["/", "/crawls", "/crawls/1", "/crawls/1/findings"] {
        let text = text(&service, path);
        assert!(text.contains("Incomplete") && !text.contains("Nothing to fix"), "{text}");
    }
}

#[test]
fn a_crawl_without_findings_says_why() {
    let site = Server::start(|request| match request.target.as_str() {
        "/" => Reply::html("<img src=/1.png alt=1><img src=/2.png alt=2>"),
        "/1.png" | "/2.png" => Reply::status(429).header("retry-after", "280"),
        _ => Reply::status(404),
    });
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    service.post("/v1/crawls", json!({"url": site.url("/")})).is(202);
    service.until("/v1/crawls/1", |crawl| crawl["live"]["targets_left"] == 2);
    assert_in_order(&text(&service, "/crawls/1"), &["Still to check 2"]);
    assert_in_order(&text(&service, "/crawls/1/findings"), &["Not reviewed", "still under way"]);

    service.post("/v1/crawls/1/cancel", json!({})).is(202);
    service.until("/v1/crawls/1", |crawl| crawl["state"] == "cancelled");
    for path in ["/crawls/1", "/crawls/1/findings"] {
        assert_in_order(&text(&service, path), &["Resume it to get them"]);
    }
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn crawls_of_the_first_release_have_pages_to_compare_and_no_findings() {
    let mannerly = Mannerly::on(Database::sqlite(), "");
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/releases/0.1.0/sqlite.db");
    mannerly.database.restore(Path::new(released));
    // The servers that it names are gone, so the service must find nothing to send.
    mannerly
        .database
        .sql("PRAGMA foreign_keys = ON; DELETE FROM webhooks; DELETE FROM crawl_schedules");
    for feed in ["1", "3"] {
        mannerly.json(&["feeds", "erase", feed]);
    }
    let service = Service::start(&mannerly);
    for path in ["", "/findings", "/compare?with=2", "/compare/findings?with=2"] {
        let text = text(&service, &format!("/crawls/1{path}"));
        assert!(text.contains("An earlier release stored") && !text.contains("Score"), "{text}");
    }
}
