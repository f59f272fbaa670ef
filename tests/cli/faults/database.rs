//! A database that cannot be written, or read, or that too many can read.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use mannerly_testkit::{Database, Reply, Server, eventually};
use serde_json::Value;

use super::{post, rss};
use crate::service::{EVERY_SECOND, Service};
use crate::support::{Mannerly, Run};

/// A SQLite file with one feed and its post, and the list of entries that it gives.
fn in_use(server: &Server) -> (Mannerly, Value) {
    let mannerly = Mannerly::on(Database::sqlite(), "");
    mannerly.json(&["feeds", "add", &server.url("/first")]);
    mannerly.json(&["poll"]);
    let entries = mannerly.json(&["entries"]);
    assert_eq!(entries[0]["title"], "/first");
    (mannerly, entries)
}

fn small_feeds() -> Server {
    Server::start(|request| Reply::xml(post(&request.target)))
}

/// No file may grow past 1 MiB, or twice that in a shell that counts in KiB.
fn on_full_disk(mannerly: &Mannerly, args: &[&str]) {
    Run::of(&mut mannerly.command_after("ulimit -f 2048", args)).fails(1, "disk is full");
}

#[test]
fn a_poll_that_fills_the_disk_loses_and_doubles_nothing() {
    let text = "word ".repeat(2000);
    let item =
        |guid| format!("<item><guid>{guid}</guid><description>{guid} {text}</description></item>");
    let large = rss(&(0..400).map(item).collect::<String>());
    let server = Server::start(move |request| match request.target.as_str() {
        "/large" => Reply::xml(large.clone()).header("etag", "\"1\""),
        other => Reply::xml(post(other)),
    });
    let (mannerly, before) = in_use(&server);
    mannerly.json(&["feeds", "add", &server.url("/large")]);
    on_full_disk(&mannerly, &["poll"]);
    assert_eq!(mannerly.json(&["entries"])[0], before[0]);

    mannerly.json(&["poll"]);
    assert_eq!(server.requests().pop().unwrap().header("if-none-match"), None);
    assert_eq!(mannerly.json(&["entries"]).as_array().unwrap().len(), 401);
}

#[test]
fn a_crawl_that_fills_the_disk_is_resumed() {
    let title = "word ".repeat(400);
    let server = Server::start(move |request| match request.target.as_str() {
        "/" => Reply::html((0..1000).map(|page| format!("<a href=/{page}>")).collect::<String>()),
        _ => Reply::html(format!("<title>{title}</title>")),
    });
    let mannerly = Mannerly::on(Database::sqlite(), "");
    on_full_disk(&mannerly, &["crawl", &server.url("/")]);
    assert_eq!(mannerly.json(&["crawls", "resume", "1"])["pages"]["ok"], 1001);
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn a_locked_database_can_be_read_and_says_why_it_cannot_be_written() {
    let server = small_feeds();
    let (mannerly, entries) = in_use(&server);
    let mut locker = Command::new("sqlite3");
    locker.arg(mannerly.database.address()).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut locker = locker.spawn().unwrap();
    writeln!(locker.stdin.as_ref().unwrap(), "BEGIN IMMEDIATE; SELECT 1;").unwrap();
    BufReader::new(locker.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let add = ["feeds", "add", &server.url("/second")];
    assert_eq!(mannerly.json(&["entries"]), entries);
    mannerly.run(&add).fails(1, "keeps the database locked");
    locker.wait().unwrap();
    assert_eq!(mannerly.json(&add)["added"], 1);
}

#[test]
fn a_damaged_database_is_named_as_such_and_left_alone() {
    let (mannerly, _) = in_use(&small_feeds());
    let (file, whole) =
        (mannerly.database.address(), fs::read(mannerly.database.address()).unwrap());
    let overwritten = |from: usize| [&whole[..from], &vec![0x55; whole.len() - from]].concat();
    for damaged in [overwritten(0), overwritten(4096), whole[..whole.len() / 2].to_vec()] {
        fs::write(file, &damaged).unwrap();
        for command in ["entries", "poll"] {
            mannerly.run(&[command]).fails(1, "damaged");
        }
        assert!(fs::read(file).unwrap() == damaged);
    }
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn a_database_from_a_newer_release_is_left_alone() {
    let mannerly = Mannerly::new();
    mannerly.json(&["optout", "add", "example.org"]);
    mannerly.database.sql("INSERT INTO mannerly_migrations VALUES (999)");
    let before = mannerly.database.row_counts();
    mannerly.run(&["optout", "remove", "example.org"]).fails(1, "upgrade Mannerly");
    assert_eq!(mannerly.database.row_counts(), before);
}

fn mode(file: &str) -> u32 {
    fs::metadata(file).unwrap().permissions().mode() & 0o777
}

fn open_to_all(file: &str) {
    fs::set_permissions(file, Permissions::from_mode(0o666)).unwrap();
}

#[test]
fn a_database_that_others_can_read_is_made_private_with_its_log() {
    let mannerly = Mannerly::on(Database::sqlite(), "");
    let files = ["", "-wal", "-shm"].map(|end| format!("{}{end}", mannerly.database.address()));
    let modes = || files.each_ref().map(|file| mode(file));
    fs::write(&files[0], "").unwrap();
    open_to_all(&files[0]);
    let service = Service::start(&mannerly);
    assert_eq!(modes(), [0o600; 3]);

    // A kill leaves the log behind.
    drop(service);
    files.iter().for_each(|file| open_to_all(file));
    let _service = Service::start(&mannerly);
    assert_eq!(modes(), [0o600; 3]);
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn the_database_of_another_program_keeps_its_mode() {
    let mannerly = Mannerly::on(Database::sqlite(), "");
    mannerly.database.sql("CREATE TABLE theirs (id)");
    open_to_all(mannerly.database.address());
    mannerly.run(&["entries"]).fails(1, "another program's tables");
    assert_eq!(mode(mannerly.database.address()), 0o666);
}

#[test]
fn a_service_goes_on_by_itself_once_the_disk_has_room_again() {
    let server = small_feeds();
    let mannerly = Mannerly::on(Database::sqlite(), EVERY_SECOND);
    mannerly.json(&["feeds", "add", &server.url("/first")]);
    let mut service = Service::start(&mannerly);
    service.until("/v1/entries", |list| list["items"][0].is_object());

    // Past the end of the service's own log, and short of where the database writes.
    service.daemon.limit_file_size(Some(16 << 10));
    // The second failure is that of the write by which the service starts afresh.
    eventually("two failures", || {
        (service.log().matches("disk is full").count() > 2).then_some(())
    });
    service.get("/healthz").is(503);
    service.daemon.limit_file_size(None);
    let asked = server.hits("/first");
    eventually("another check", || (server.hits("/first") > asked).then_some(()));
    assert!(service.stop().success());
}
