//! Stored data. `scripts/test` runs this on each kind of database.

use std::fs;
use std::path::Path;

use serde_json::{Map, Value};

use super::sample::{READINGS, Sample};
use super::{facts, folder, record, released};
use crate::service::{Call, Service};
use crate::support::Mannerly;

const ROUTES: [&str; 2] = ["/v1/webhooks", "/v1/crawl-schedules"];
/// These fields depend on the day on which they are read.
const CHANGING: [&str; 8] = [
    "schedule",
    "checks",
    "posts_30d",
    "refusals_24h",
    "due",
    "lag_seconds",
    "paused_until",
    "connections",
];
/// These rows belong to the process that was killed.
const PASSING: [&str; 3] = ["processes", "nodes", "leases"];
/// Tables whose rows a migration has moved, and where to.
const MOVED: [(&str, &str); 1] = [("secrets", "tokens")];

fn file_name(mannerly: &Mannerly) -> &'static str {
    if mannerly.database.is_sqlite() { "sqlite.db" } else { "postgres.sql" }
}

/// What a user sees of the database. The service may fetch nothing: the sample's servers are gone.
fn contents(mannerly: &Mannerly) -> Value {
    let read = |line: &str| (line.to_owned(), mannerly.json(&Vec::from_iter(line.split(' '))));
    let mut contents: Map<_, _> = READINGS.into_iter().map(read).collect();
    let mut serve = mannerly.command(&["serve"]);
    let service = Service::of(mannerly, serve.env_remove("MANNERLY_ALLOW_NETWORK"));
    for route in ROUTES {
        let items = service.items(route);
        let lasting = |item: &Value| [item["id"].clone(), item["url"].clone()];
        contents.insert(route.into(), items.iter().flat_map(lasting).collect());
    }
    contents.into()
}

fn recorded_contents_and_token(database: &Path) -> (Value, String) {
    let text = fs::read_to_string(database.with_extension("json")).unwrap();
    let mut contents: Map<String, Value> = serde_json::from_str(&text).unwrap();
    let token = contents.remove("token").unwrap();
    (contents.into(), token.as_str().unwrap().to_owned())
}

/// A service that may fetch nothing, with this `MANNERLY_TOKEN`. An empty one counts as none.
fn service_with(mannerly: &Mannerly, token: &str) -> Service {
    let mut serve = mannerly.command(&["serve"]);
    Service::of(mannerly, serve.env_remove("MANNERLY_ALLOW_NETWORK").env("MANNERLY_TOKEN", token))
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn the_sample_uses_every_table() {
    let sample = Sample::of_commands(Mannerly::new()).and_service();
    let (mannerly, name) = (&sample.mannerly, file_name(&sample.mannerly));
    let mut unused = mannerly.database.row_counts();
    unused.retain(|_, rows| *rows == 0);
    assert!(unused.is_empty(), "{unused:?}");
    record(name, |file| {
        mannerly.database.save(file);
        let mut contents = contents(mannerly);
        contents["token"] = sample.printed["tokens create default"]["token"].clone();
        fs::write(file.with_extension("json"), format!("{contents:#}\n")).unwrap();
    });
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn each_released_database_opens_whole() {
    for file in released(file_name(&Mannerly::new())) {
        let mannerly = Mannerly::new();
        mannerly.database.restore(&file);
        let before = mannerly.database.row_counts();
        mannerly.json(&["optout", "list"]);
        let after = mannerly.database.row_counts();
        for (table, rows) in before.iter().filter(|(table, _)| !PASSING.contains(&table.as_str())) {
            let moved = MOVED.iter().find(|(from, _)| from == table);
            let table = moved.map_or(table.as_str(), |(_, to)| to);
            assert!(after[table] >= *rows, "{table} of {} lost rows", file.display());
        }

        let (recorded, _) = recorded_contents_and_token(&file);
        let [recorded, today] =
            [recorded, contents(&mannerly)].map(|contents| facts::of_values(&contents, &CHANGING));
        facts::assert_kept(&file, &recorded, &today);
        assert_eq!(mannerly.json(&["feeds", "add", "https://example.org/feed"])["added"], 1);
    }
}

#[test]
fn the_token_of_each_released_database_opens_the_api_until_it_is_revoked() {
    for file in released(file_name(&Mannerly::new())) {
        let (mannerly, (_, token)) = (Mannerly::new(), recorded_contents_and_token(&file));
        mannerly.database.restore(&file);
        assert_eq!(mannerly.json(&["tokens", "list"])[0]["name"], "default");
        if mannerly.database.is_sqlite() {
            let stored = fs::read(mannerly.database.address()).unwrap();
            assert!(!String::from_utf8_lossy(&stored).contains(&token));
        }

        let service = service_with(&mannerly, "");
        service.call_with(&token, "PUT", "/v1/readers/new").send("{}").is(201);
        mannerly.json(&["tokens", "revoke", "default"]);
        service.call_with(&token, "GET", "/v1/readers").send("").is(401);
    }
}

#[test]
fn a_token_that_the_variable_retired_in_the_first_release_stays_retired() {
    let mannerly = Mannerly::new();
    let file = folder().join("0.1.0").join(file_name(&mannerly));
    let (_, token) = recorded_contents_and_token(&file);
    mannerly.database.restore(&file);

    let service = service_with(&mannerly, "its-successor");
    service.call_with("its-successor", "GET", "/v1/readers").send("").is(200);
    service.call_with(&token, "GET", "/v1/readers").send("").is(401);
    Call::new("POST", &service.url("/sign-in")).send(format!("token={token}")).is(403);
    assert_eq!(mannerly.json(&["tokens", "list"])[0]["fallback"], true);
}
