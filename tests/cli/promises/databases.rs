//! Stored data. `scripts/test` runs this on each kind of database.

use std::fs;

use serde_json::{Map, Value};

use super::sample::{READINGS, Sample};
use super::{facts, record, released};
use crate::service::Service;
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
    contents.insert("token".into(), service.token.as_str().into());
    contents.into()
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
        fs::write(file.with_extension("json"), format!("{:#}\n", contents(mannerly))).unwrap();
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
            assert!(after[table] >= *rows, "{table} of {} lost rows", file.display());
        }

        let recorded = fs::read_to_string(file.with_extension("json")).unwrap().parse().unwrap();
        let [recorded, today] =
            [recorded, contents(&mannerly)].map(|contents| facts::of_values(&contents, &CHANGING));
        facts::assert_kept(&file, &recorded, &today);
        assert_eq!(mannerly.json(&["feeds", "add", "https://example.org/feed"])["added"], 1);
    }
}
