//! The audit through the API.

use mannerly_testkit::{Reply, Server};
use serde_json::{Value, json};

use super::stream::messages;
use crate::service::Service;
use crate::support::Mannerly;

fn page(title: &str, body: &str) -> Reply {
    Reply::html(format!("<!doctype html><html lang=en><title>{title}</title>\n{body}"))
}

/// From the second visit on, `/lost` is back, and the start page has a new fault and a new title.
pub fn changing_site() -> Server {
    let mut visits = 0;
    Server::start(move |request| match request.target.as_str() {
        "/" => {
            visits += 1;
            let picture = if visits > 1 { "<img src=/new.png alt=New>" } else { "" };
            page(&format!("Visit {visits}"), &format!("<a href=/a>A</a><a href=/b>B</a>{picture}"))
        }
        "/a" => page("A", "<a href=/lost>Lost</a>\n<a href=/gone>=1+1</a><img src=/there.png>"),
        "/b" => page("B", "<a href=/lost>Also lost</a><a href=/unlisted rel=nofollow>Hidden</a>"),
        "/lost" if visits > 1 => page("Found", "<p>Here again."),
        "/there.png" => Reply::ok("image/png", ""),
        _ => Reply::status(404),
    })
}

/// Returns the crawl when it has finished.
pub fn crawl(service: &Service, site: &Server, mut options: Value) -> Value {
    options["url"] = site.url("/").into();
    let id = &service.post("/v1/crawls", options).is(202).json()["id"];
    service.until(&format!("/v1/crawls/{id}"), |crawl| crawl["state"] == "finished")
}

/// Each as its code, page and target.
fn listed(service: &Service, site: &Server, path: &str) -> Vec<String> {
    let line = |row: &Value| {
        let cells = ["change", "code", "page", "url"].map(|field| row[field].as_str());
        cells.into_iter().flatten().collect::<Vec<_>>().join(" ").replace(&site.url(""), "")
    };
    let mut lines: Vec<_> = service.items(path).iter().map(line).collect();
    lines.sort();
    lines
}

#[test]
fn findings_are_filtered_and_paged() {
    let (mannerly, site) = (Mannerly::new(), changing_site());
    let service = Service::start(&mannerly);
    crawl(&service, &site, json!({}));
    let found = |query| listed(&service, &site, &format!("/v1/crawls/1/findings?{query}"));
    let errors = ["broken_link /a /gone", "broken_link /a /lost", "broken_link /b /lost"];
    assert_eq!(found("severity=error,unknown"), errors);
    assert_eq!(found("code=missing_alt,orphan"), ["missing_alt /a /there.png"]);
    assert_eq!(found("page=/b"), errors[2..]);
    assert_eq!(found("page=/a&severity=error"), errors[..2]);
    assert_eq!(found("severity=warning&code=broken_link"), [""; 0]);

    let first = service.json("/v1/crawls/1/findings?limit=3");
    let rest = format!("/v1/crawls/1/findings?after={}", first["next"].as_str().unwrap());
    assert_eq!(first["has_more"], true);
    let all = [first["items"].as_array().unwrap().clone(), service.items(&rest)].concat();
    assert_eq!(json!(all), mannerly.json(&["crawls", "findings", "1"]));

    service.get("/v1/crawls/1/findings?severity=bad").refuses(400, "`warning`");
    service.get("/v1/crawls/1/findings?code=dead").refuses(400, "`broken_link`");
    service.get("/v1/crawls/1/findings?page=a+b").refuses(422, "URL");
    service.get("/v1/crawls/2/findings").refuses(404, "no crawl 2");
}

#[test]
fn a_comparison_and_the_event_tell_what_is_new_and_what_was_mended() {
    let (mannerly, site) = (Mannerly::new(), changing_site());
    let service = Service::start(&mannerly);
    let mut events = messages(service.call("GET", "/v1/events?types=crawl.finished"));
    crawl(&service, &site, json!({}));
    crawl(&service, &site, json!({}));
    let finished = &events.nth(1).unwrap().data["data"];
    let counts = ["previous", "new_findings", "mended_findings"].map(|field| &finished[field]);
    assert_eq!(counts, [1, 1, 2]);

    let changes = [
        "mended broken_link /a /lost",
        "mended broken_link /b /lost",
        "new broken_asset / /new.png",
    ];
    assert_eq!(listed(&service, &site, "/v1/crawls/1/diff/2?findings=true"), changes);
    assert_eq!(listed(&service, &site, "/v1/crawls/1/diff/2/findings"), changes);
    let pages = listed(&service, &site, "/v1/crawls/1/diff/2?findings=false");
    assert_eq!(pages, ["changed /", "fixed /lost"]);
    service.get("/v1/crawls/1/diff/2?findings=yes").refuses(400, "findings");

    // The page that came back was tested only once, and counts in neither score.
    assert_eq!(finished["score"], 50.0);
    let scores = service.json("/v1/crawls/1/diff/2/scores");
    assert_eq!(scores, json!({"old": 33.3, "new": 33.3, "pages": 3}));
    service.get("/v1/crawls/1/diff/3/scores").refuses(404, "no crawl 3");
}

#[test]
fn last_stands_for_a_crawls_id_in_every_route() {
    let (mannerly, site) = (Mannerly::new(), changing_site());
    let service = Service::start(&mannerly);
    let document = service.json("/openapi.json");
    let paths = document["paths"].as_object().unwrap().iter();
    let paths: Vec<_> = paths.filter(|(path, _)| path.starts_with("/v1/crawls/")).collect();
    assert!(paths.len() >= 9);
    for (path, methods) in paths {
        let path = path.replace("{id}", "last").replace("{new}", "last");
        for method in methods.as_object().unwrap().keys() {
            service.call(&method.to_uppercase(), &path).send("").refuses(404, "no crawl yet");
        }
    }

    crawl(&service, &site, json!({}));
    assert_eq!(crawl(&service, &site, json!({})), service.json("/v1/crawls/last"));
    assert_eq!(service.items("/v1/crawls/1/diff/last?findings=true").len(), 3);
    service.get("/v1/crawls/first").refuses(404, "`last`");
    service.delete("/v1/crawls/last").is(204);
    assert_eq!(service.json("/v1/crawls/last")["id"], 1);
}

#[test]
fn a_crawl_takes_the_options_of_the_audit() {
    let (mannerly, site) = (Mannerly::new(), changing_site());
    let service = Service::start(&mannerly);
    let options = json!({
        "skip": ["assets"],
        "ignore": ["missing_alt", "broken_link=/lost$"],
        "follow_nofollow": true,
        "fail_on": ["error", "not_found"],
    });
    let described = &service.json("/openapi.json")["components"]["schemas"]["CrawlOptions"];
    for name in options.as_object().unwrap().keys() {
        assert!(described["properties"][name].is_object(), "{name}");
    }
    assert_eq!(crawl(&service, &site, options)["coverage"]["left_out"], json!(["assets"]));
    let found = listed(&service, &site, "/v1/crawls/last/findings");
    assert_eq!(found, ["broken_link /a /gone", "broken_link /b /unlisted"]);
    assert_eq!(site.hits("/there.png"), 0);

    for (name, hint) in [("skip", "assets"), ("ignore", "broken_link"), ("fail_on", "severity")] {
        service.post("/v1/crawls", json!({"url": site.url("/"), name: ["x"]})).refuses(422, hint);
    }
}
