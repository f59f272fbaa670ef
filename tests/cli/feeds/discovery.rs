//! `feeds discover` and `POST /v1/discover`.

use mannerly_testkit::{Reply, Server};
use serde_json::json;

use crate::service::Service;
use crate::support::{Mannerly, Run};

fn site() -> Server {
    Server::start(|request| match request.target.split('?').next().unwrap() {
        "/" => Reply::html("<link rel=alternate type=application/feed+json href=/feed>"),
        "/feed" => Reply::ok(
            "application/feed+json",
            r#"{"version": "https://jsonfeed.org/version/1.1", "title": "Notes", "items": []}"#,
        ),
        _ => Reply::status(404),
    })
}

#[test]
fn the_command_finds_the_feed_of_a_bare_host_or_says_why_not() {
    let (mannerly, site) = (Mannerly::new(), site());
    let host = site.address().to_string();
    let found = mannerly.json(&["feeds", "discover", &host]);
    let feed = json!({ "url": site.url("/feed"), "title": "Notes", "uses_login": false });
    assert_eq!(found, json!({ "feeds": [feed], "failed": [], "error": null }));
    assert!(mannerly.run(&["feeds", "discover", &host]).exits(0).stdout.contains("Notes"));
    assert_eq!(mannerly.json(&["feeds", "list", "--all"]), json!([]));

    mannerly.run(&["feeds", "discover", &site.url("/gone")]).fails(1, "404");
    mannerly.run(&["feeds", "discover", "file:///feed"]).fails(2, "http");
    let requests = site.requests().len();
    let mut guarded = mannerly.command(&["feeds", "discover", &host]);
    Run::of(guarded.env_remove("MANNERLY_ALLOW_NETWORK")).fails(1, "--allow-network");
    assert_eq!(site.requests().len(), requests);
}

#[test]
fn the_route_answers_alike_and_logs_no_secret() {
    let (mannerly, site) = (Mannerly::new(), site());
    let service = Service::of(&mannerly, &mut mannerly.command(&["serve", "--log", "debug"]));
    let discover = |url: &str| service.post("/v1/discover", json!({ "url": url }));
    let found = discover(&format!("http://name:hidden@{}/?key=hidden", site.address())).is(200);
    assert_eq!(found.json()["feeds"][0]["url"], site.url("/feed"));
    assert!(site.requests().iter().all(|request| request.header("authorization").is_some()));
    assert!(!found.body.contains("hidden") && !service.log().contains("hidden"));

    let none = discover(&site.url("/gone")).is(200).json();
    assert_eq!((&none["feeds"], &none["error"]["code"]), (&json!([]), &json!("not_found")));
    discover("file:///feed").refuses(422, "http");
}
