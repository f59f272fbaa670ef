//! Stored data. `scripts/test` runs this on each kind of database.

use std::fs;
use std::path::Path;

use mannerly_testkit::{Reply, Server};
use serde_json::{Map, Value, json};
use url::Url;

use super::sample::{self, READINGS, Sample};
use super::{facts, folder, record, released};
use crate::serve::stream::messages;
use crate::service::Service;
use crate::support::{Mannerly, Run};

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
/// These have rows only in the middle of some long piece of work.
const UNFINISHED: [&str; 5] =
    ["crawl_lowered", "crawl_removals", "erasures", "event_tallies", "parse_markers"];
/// Tables whose rows a migration has moved, and where to.
const MOVED: [(&str, &str); 2] = [("secrets", "tokens"), ("merged_feeds", "feeds")];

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
    let sample = Sample::of_commands(Mannerly::new()).and_history().and_service();
    let (mannerly, name) = (&sample.mannerly, file_name(&sample.mannerly));
    let mut unused = mannerly.database.row_counts();
    unused.retain(|table, rows| *rows == 0 && !UNFINISHED.contains(&table.as_str()));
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
fn a_crawl_from_before_audits_has_no_findings_and_says_so() {
    let mannerly = Mannerly::new();
    mannerly.database.restore(&folder().join("0.1.0").join(file_name(&mannerly)));

    for args in [&["findings", "1"][..], &["diff", "1", "2", "--findings"]] {
        let run = mannerly.run_json(&[&["crawls"], args].concat()).exits(0);
        assert_eq!(run.json(), json!([]));
        assert!(run.stderr.contains("an older release stored it"), "{run:?}");
    }
    let summary = mannerly.run(&["crawls", "show", "1"]).exits(0).stdout;
    assert!(summary.contains("crawls pages 1 --failed"), "{summary}");
    assert!(!summary.contains("Nothing to fix") && !summary.contains("Score"), "{summary}");
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn a_crawl_from_before_audits_is_compared_with_one_of_today() {
    let mannerly = Mannerly::new();
    mannerly.database.restore(&folder().join("0.1.0").join(file_name(&mannerly)));
    // The sample's server is gone, so another takes its place. Only its host passes the guard.
    let site = Server::builder().host([127, 0, 0, 2]).start(|request| match &*request.target {
        "/" => Reply::html("<html lang=en><title>Home</title><a href=/gone>Sale</a>"),
        _ => Reply::status(404),
    });
    mannerly.database.sql(&format!("UPDATE crawls SET url = '{}' WHERE id = 2", site.url("/")));
    let mut crawl = mannerly.command(&["crawl", &site.url("/"), "--format", "json"]);
    let crawl = Run::of(crawl.env_remove("MANNERLY_ALLOW_NETWORK")).exits(0).json();
    assert_eq!(["previous", "new_findings", "mended_findings"].map(|name| &crawl[name]), [2, 1, 0]);

    let findings = mannerly.json(&["crawls", "diff", "last", "--findings"]);
    assert_eq!([&findings[0]["change"], &findings[0]["code"]], ["new", "broken_link"]);
    let pages = mannerly.json(&["crawls", "diff", "last"]);
    assert!(pages.as_array().unwrap().iter().any(|page| page["url"] == site.url("/gone")));
    assert_eq!(mannerly.json(&["crawls", "diff", "last", "--scores"])["old"], Value::Null);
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

        let service = service_with(&mannerly, "the-operators-own");
        service.call_with(&token, "PUT", "/v1/readers/new").send("{}").is(201);
        mannerly.json(&["tokens", "revoke", "default"]);
        service.call_with(&token, "GET", "/v1/readers").send("").is(401);
    }
}

/// The sample's server is gone, so another takes the place of its feed, and links to the old one.
fn serve_released_feed(mannerly: &Mannerly, edit: impl FnOnce(String) -> String) -> Server {
    let old_url: Url =
        mannerly.json(&["feeds", "show", "1"])["url"].as_str().unwrap().parse().unwrap();
    let document = sample::feed(old_url.authority());
    let document = edit(document.replace("<feed ", &format!("<feed xml:base='{old_url}' ")));
    let site = Server::start(move |_| Reply::xml(document.clone()));
    mannerly.database.sql(&format!("UPDATE feeds SET url = '{}' WHERE id = 1", site.url("/feed")));
    site
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn a_released_entry_gets_the_new_fields_in_silence_unless_it_was_edited() {
    for (old, new, edits) in [
        ("/1.mp3", "/1.mp3", json!([])),
        ("/1.mp3", "/1.mp3?token=7", json!([])),
        ("First", "Foremost", json!([["title", "content_html"]])),
    ] {
        let mannerly = Mannerly::new();
        mannerly.database.restore(&folder().join("0.1.0").join(file_name(&mannerly)));
        // As if that release had sanitised the same HTML in another way.
        mannerly.database.sql("UPDATE entries SET content_html = '<p>At</p>' WHERE id = 1");
        let _site = serve_released_feed(&mannerly, |document| {
            let details = "<itunes:season>2</itunes:season><summary>";
            document.replace("<summary>", details).replace(old, new)
        });
        mannerly.json(&["feeds", "refresh", "1"]);

        assert_eq!(mannerly.json(&["entries"])[0]["podcast"]["season"], 2);
        let changes = mannerly.json(&["changes"]);
        let updates = changes.as_array().unwrap().iter().filter(|one| one["change"] == "updated");
        assert_eq!(Value::from_iter(updates.map(|one| one["changed"].clone())), edits);
    }
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn a_released_feed_keeps_its_posts_its_cursors_and_the_mirror_of_a_merge() {
    let mannerly = Mannerly::new();
    mannerly.database.restore(&folder().join("0.1.0").join(file_name(&mannerly)));
    let former_mirror = mannerly.database.sql("SELECT mirror_secret FROM merged_feeds");
    let before = mannerly.json(&["entries", "--reader", "me"]);

    let _site = serve_released_feed(&mannerly, |document| {
        document.replace("</feed>", "<entry><id>urn:3</id><title>Third</title></entry></feed>")
    });
    assert_eq!(mannerly.json(&["feeds", "refresh", "1"])["checks"][0]["new_entries"], 1);

    let cursor = before[1]["cursor"].as_str().unwrap();
    let after = mannerly.json(&["entries", "--reader", "me"]);
    let mut backfilled = before[0].clone();
    backfilled["podcast"] = after[0]["podcast"].clone();
    assert_eq!((&after[0], &after[1]), (&backfilled, &before[1]));
    assert_eq!(mannerly.json(&["entries", "--reader", "me", "--after", cursor]), json!([after[2]]));

    let service = Service::start(&mannerly);
    let mirror = service.get(&format!("/mirror/2-{}", former_mirror.trim())).is(200).body;
    assert_eq!(mirror.matches("<entry>").count(), 3);
    assert_eq!(service.get("/v1/events?after=9999").status, 410);
    assert!(messages(service.call("GET", "/v1/events?after=1")).next().is_some());
}
