use std::time::Duration;

use mannerly_testkit::{Database, Reply, Server, eventually};
use serde_json::{Value, json};

use super::blog::Blog;
use crate::service::{Call, Service};
use crate::support::Mannerly;

#[test]
fn a_second_service_on_one_file_is_refused_until_the_first_is_dead() {
    let mannerly = Mannerly::on(mannerly_testkit::Database::sqlite(), "");
    let first = Service::start(&mannerly);
    let address = first.url("").replace("http://", "");
    for listen in ["127.0.0.1:0", &address] {
        mannerly.run(&["serve", "--listen", listen]).fails(1, "already running");
    }
    first.get("/healthz").is(200);
    drop(first);
    Service::start(&mannerly).get("/healthz").is(200);
}

#[test]
fn an_address_in_use_is_named() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    Mannerly::new().run(&["serve", "--listen", &address]).fails(1, &address);
}

#[test]
fn the_public_listener_has_the_public_routes_alone() {
    let mannerly = Mannerly::new();
    let service =
        Service::of(&mannerly, &mut mannerly.command(&["serve", "--public-listen", "127.0.0.1:0"]));
    let public = service.started["public_listener"].as_str().unwrap();
    let get = |path| {
        let call = Call::new("GET", &format!("{public}{path}"));
        call.header("authorization", &format!("Bearer {}", service.token)).send("")
    };
    get("healthz").is(200);
    get("openapi.json").is(200);
    get("v1/feeds").refuses(404, "nothing at this path");
    get("metrics").refuses(404, "nothing at this path");
}

#[test]
fn sigterm_lets_a_check_in_flight_finish() {
    let feed = "<rss><channel><item><title>Late</title></item></channel></rss>";
    let server = Server::start(move |_| Reply::xml(feed).after(Duration::from_secs(1)));
    let mannerly = Mannerly::new();
    let mut service = Service::start(&mannerly);
    service.post("/v1/readers/reader-1/subscriptions", json!({ "url": server.url("/") })).is(201);
    eventually("the request", || server.requests().pop());
    assert_eq!(service.stop().code(), Some(0));
    assert_eq!(mannerly.json(&["entries"])[0]["title"], "Late");
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn the_service_says_when_its_database_fails_and_goes_on_afterwards() {
    let (mannerly, blog) = (Mannerly::on(Database::sqlite(), ""), Blog::with_posts(1));
    let service = Service::start(&mannerly);
    let rename = |from: &str, to: &str| {
        mannerly.database.sql(&format!("ALTER TABLE {from} RENAME TO {to}"));
    };
    let health = |code: Value| {
        eventually("/healthz to change", || {
            (service.get("/healthz").json()["code"] == code).then_some(())
        });
    };
    for (table, code) in [("events", "database_unavailable"), ("feed_sites", "jobs_failing")] {
        rename(table, "away");
        health(json!(code));
        service.get("/healthz").is(503);
        rename("away", table);
        health(Value::Null);
    }
    assert_eq!(blog.follow(&service, "/feed")["checks"][0]["new_entries"], 1);
}
