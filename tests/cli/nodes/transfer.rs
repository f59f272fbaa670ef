//! `database backup` and `database copy`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use mannerly_testkit::{Daemon, Database, Postgres, Reply, eventually};
use rustix::process::Signal;
use serde_json::Value;

use super::{growing, site};
use crate::service::{EVERY_SECOND, Service};
use crate::support::{Mannerly, Run};

fn rows(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[test]
fn a_backup_made_while_serve_runs_can_be_served_in_its_place() {
    let (mannerly, feeds) = (Mannerly::on(Database::sqlite(), EVERY_SECOND), site(1, growing()));
    mannerly.json(&["feeds", "add", &feeds.url("/0")]);
    let service = Service::start(&mannerly);
    let stored = |database: &str, count: usize| {
        let entries = mannerly.json(&["entries", "--database", database]);
        (rows(&entries).len() >= count).then_some(entries)
    };
    let before = eventually("a post", || stored(mannerly.database.address(), 1));

    let token = mannerly.create_token(&["backend"]);
    let size = mannerly.json(&["database", "backup", "saved.db"])["bytes"].take();
    let file = mannerly.path("saved.db").metadata().unwrap();
    assert_eq!((size, file.permissions().mode() & 0o777), (file.len().into(), 0o600));
    mannerly.run(&["database", "backup", "saved.db"]).fails(1, "exists already");
    mannerly.run(&["database", "backup", "no/such/folder.db"]).fails(1, "cannot write");
    drop(service);

    let saved = stored("saved.db", 1).unwrap();
    assert!(rows(&saved).starts_with(rows(&before)));
    let restored = Service::of(&mannerly, &mut mannerly.command(&["serve", "--database=saved.db"]));
    restored.call_with(&token, "GET", "/v1/feeds").send("").is(200);
    let later = eventually("another post", || stored("saved.db", rows(&saved).len() + 1));
    assert!(rows(&later).starts_with(rows(&saved)));
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn a_backup_migrates_nothing() {
    let mannerly = Mannerly::on(Database::sqlite(), "");
    mannerly.database.sql("VACUUM");
    mannerly.json(&["database", "backup", "saved.db"]);
    assert_eq!(mannerly.database.sql("SELECT count(*) FROM sqlite_schema").trim(), "0");
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn a_backup_has_what_an_operator_added_to_the_database() {
    let (mannerly, restored) = (Mannerly::on(Database::sqlite(), ""), Database::sqlite());
    mannerly.json(&["feeds", "add", "https://example.org/feed"]);
    mannerly.database.sql(
        "CREATE VIEW [my feeds] AS SELECT id FROM feeds; CREATE TABLE [a\"b] (c UNIQUE);
         CREATE VIRTUAL TABLE notes USING fts5(note); INSERT INTO notes VALUES ('kept');
         CREATE TRIGGER never BEFORE INSERT ON feeds BEGIN SELECT raise(FAIL, 'no'); END; ANALYZE",
    );
    mannerly.json(&["database", "backup", restored.address()]);
    let contents =
        "PRAGMA integrity_check; SELECT type, name, sql FROM sqlite_schema ORDER BY name;
        SELECT * FROM feeds; SELECT * FROM notes('kept');
        SELECT * FROM sqlite_sequence WHERE name <> 'events' ORDER BY name";
    assert_eq!(restored.sql(contents), mannerly.database.sql(contents));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs sqlite3; run scripts/test"]
fn an_interrupted_backup_leaves_nothing_behind() {
    let mannerly = Mannerly::on(Database::sqlite(), "");
    mannerly.json(&["feeds", "list"]);
    mannerly
        .database
        .sql("CREATE TABLE bulk AS SELECT randomblob(999) FROM generate_series(1, 6e4)");
    let (folder, backup) = (mannerly.path("backups"), ["database", "backup", "backups/saved.db"]);
    fs::create_dir(&folder).unwrap();
    let files = || Vec::from_iter(fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path()));

    Run::of(&mut mannerly.command_after("ulimit -f 9000", &backup)).fails(1, "cannot write");
    assert!(files().is_empty());

    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let mut process = Daemon::start(&mut mannerly.command(&backup));
        let saved = folder.join("saved.db");
        eventually("data to be written", || {
            let open = fs::read_dir(format!("/proc/{}/fd", process.id())).ok()?;
            let has_data = open.flatten().map(|file| file.path()).any(|file| {
                file.read_link().is_ok_and(|name| name.starts_with(&folder))
                    && file.metadata().is_ok_and(|file| file.len() > 1 << 20)
            });
            (has_data || saved.exists()).then_some(())
        });
        process.signal(signal);
        process.wait();
        // The backup may have been faster than the signal.
        _ = fs::remove_file(saved);
        assert!(files().is_empty(), "{:?}", files());
    }
}

#[test]
fn a_database_that_is_not_there_is_not_saved() {
    let mannerly = Mannerly::on(Database::sqlite(), "");
    mannerly.run(&["database", "backup", "saved.db"]).fails(1, "there is no database at");
    assert!(!mannerly.path("saved.db").exists());
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_copy_has_the_same_ids_and_cursors_and_goes_on_after_them() {
    let (postgres, feeds) = (Postgres::start(), site(1, growing()));
    let pages = site(2, |_| Reply::html("<title>Home</title><a href=/next>"));
    let (source, target) = (Mannerly::on(Database::sqlite(), ""), postgres.database());
    let copy = ["database", "copy", target.address()];
    source.json(&["feeds", "add", &feeds.url("/0"), &feeds.url("/1")]);
    source.json(&["poll"]);
    source.json(&["optout", "add", "example.org"]);
    for _ in 0..2 {
        source.json(&["crawl", &pages.url("/")]);
    }
    source.run(&["crawls", "remove", "2"]).exits(0);

    let token = source.create_token(&["backend"]);
    let mut service = Service::start(&source);
    source.run(&copy).fails(1, "stop it");
    service.stop();
    let report = source.json(&copy);
    assert!(!report.to_string().contains(Postgres::PASSWORD));
    let entries = rows(&report["tables"]).iter().find(|table| table["table"] == "entries");
    assert_eq!(entries.unwrap()["rows"], 2);
    source.run(&copy).fails(1, "already has rows");

    let target = Mannerly::on(target, "");
    for list in
        ["entries", "feeds list", "feeds show 1", "crawls list", "crawls pages 1", "optout list"]
    {
        let list: Vec<_> = list.split(' ').collect();
        assert_eq!(target.json(&list), source.json(&list), "{list:?}");
    }
    let cursor = source.json(&["entries"])[1]["cursor"].take();
    target.json(&["poll", "--all"]);
    assert_eq!(rows(&target.json(&["entries", "--after", cursor.as_str().unwrap()])).len(), 2);
    assert_eq!(target.json(&["crawl", &pages.url("/")])["id"], 3);
    target.run(&["database", "backup", "saved.db"]).fails(2, "pg_dump");
    Service::start(&target).call_with(&token, "GET", "/v1/feeds").send("").is(200);
}
