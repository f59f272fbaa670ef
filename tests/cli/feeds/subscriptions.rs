//! A subscription's title, folders and full text, on the command line and through OPML.

use std::fs;
use std::process::Command;

use mannerly_testkit::{Reply, Server, corpus, python_tool};
use serde_json::{Value, json};

use super::{column, following};
use crate::support::{Mannerly, Run};

const FEED: &str = "https://example.org/feed";

#[test]
fn choices_are_given_changed_and_shown() {
    let mannerly = Mannerly::new();
    let chosen =
        || mannerly.json(&["feeds", "show", FEED, "--reader", "me"])["subscription"].take();
    mannerly.json(&[
        "feeds",
        "add",
        FEED,
        "--title",
        "Old",
        "--folder",
        "Tech/Rust",
        "--full-text",
    ]);
    mannerly.json(&["feeds", "add", FEED, "--title", "=New", "--folder", "Daily"]);
    mannerly.json(&["feeds", "add", "example.org/other"]);
    let folders = ["Daily", "Tech/Rust"];
    let expected = json!({"title": "=New", "folders": folders, "boost": false, "full_text": true});
    assert_eq!(chosen(), expected);
    assert_eq!(mannerly.json(&["feeds", "subscribers", FEED])[0]["subscription"], expected);
    assert_eq!(column(&mannerly.json(&["feeds", "folders"]), "folder"), folders);
    assert_eq!(column(&mannerly.json(&["feeds", "list", "--folder", "Tech"]), "url"), [FEED]);
    let sheet = mannerly.run(&["feeds", "list", "--reader", "me", "--format", "csv"]).exits(0);
    assert!(sheet.stdout.contains(",'=New,\"Daily\nTech/Rust\","), "{sheet:?}");

    let shown = mannerly.run(&["feeds", "edit", FEED, "--folder", "News"]).exits(0).stdout;
    assert!(shown.contains("=New") && shown.contains("News") && !shown.contains("Daily"));
    mannerly.json(&["feeds", "edit", FEED, "--no-title", "--no-folder", "--no-full-text"]);
    assert_eq!(chosen(), json!({"title": null, "folders": [], "boost": false, "full_text": false}));
}

#[test]
fn a_wrong_choice_is_named_and_adds_nothing() {
    let mannerly = Mannerly::new();
    mannerly.run(&["feeds", "add", FEED, "example.net", "--title", "A"]).fails(2, "one feed");
    mannerly.run(&["feeds", "add", FEED, "--title", &"x".repeat(501)]).fails(2, "500 characters");
    mannerly.run(&["feeds", "add", FEED, "--folder", "/"]).fails(2, "needs a name");
    assert_eq!(mannerly.json(&["feeds", "list"]), json!([]));
}

#[test]
fn a_list_shows_why_a_feed_fails() {
    let server = Server::start(|_| Reply::status(404));
    let mannerly = following(&server.url("/feed"));
    mannerly.json(&["poll"]);
    let error = &mannerly.json(&["feeds", "list"])[0]["last_error"];
    let table = mannerly.run(&["feeds", "list"]).exits(0).stdout;
    assert!(table.contains(error["message"].as_str().unwrap()), "{table}");
}

#[test]
fn a_feed_that_may_not_be_asked_says_so_and_counts_no_failure() {
    let server = Server::start(|_| Reply::status(404));
    let mannerly = following(&server.url("/feed"));
    Run::of(mannerly.command(&["poll"]).env_remove("MANNERLY_ALLOW_NETWORK")).exits(0);
    let feed = mannerly.json(&["feeds", "show", "1"]);
    assert_eq!(
        (&feed["failures"], &feed["checks"][0]["outcome"]),
        (&json!(0), &json!("disallowed"))
    );
    assert!(feed["last_error"]["message"].is_string());
}

/// Each feed's title and folders, by its URL.
fn as_listparser_reads(mannerly: &Mannerly, file: &[u8]) -> Value {
    mannerly.write("read.opml", file);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/feeds/read_opml.py");
    let mut python = Command::new(python_tool("python"));
    let read = Run::of(python.args(["-B", script]).arg(mannerly.path("read.opml"))).exits(0).json();
    let normal = |url: &str| url::Url::parse(url).unwrap().to_string();
    read.as_object().unwrap().iter().map(|(url, feed)| (normal(url), feed.clone())).collect()
}

#[test]
#[ignore = "needs the corpus and listparser; run scripts/test"]
fn another_parser_finds_the_titles_and_folders_of_real_files_in_their_exports() {
    let folder = corpus().join("opml");
    for row in fs::read_to_string(folder.join("expected.jsonl")).unwrap().lines() {
        let row: Value = row.parse().unwrap();
        let (mannerly, file) = (Mannerly::new(), folder.join(row["file"].as_str().unwrap()));
        mannerly.json(&["feeds", "add", "--file", file.to_str().unwrap()]);
        let export = mannerly.run(&["feeds", "export"]).exits(0).stdout;
        let exported = as_listparser_reads(&mannerly, export.as_bytes());
        let original = as_listparser_reads(&mannerly, &fs::read(&file).unwrap());
        assert!(!original.as_object().unwrap().is_empty(), "{row}");
        for (url, feed) in original.as_object().unwrap() {
            assert_eq!(exported[url]["folders"], feed["folders"], "{url} of {row}");
            // Where a file has left a quote in a title bare, listparser ends the title there.
            let title = exported[url]["title"].as_str().unwrap();
            let up_to_quote = title.split('"').next().unwrap().trim();
            assert!(feed["title"] == title || feed["title"] == up_to_quote, "{title} of {row}");
        }
    }
}

#[test]
fn a_private_feed_stays_private_through_an_export() {
    let (mannerly, elsewhere) = (Mannerly::new(), Mannerly::new());
    mannerly.json(&["feeds", "add", "https://example.org/open"]);
    mannerly.json(&["feeds", "add", "https://example.org/own?key=1", "--private"]);
    mannerly.json(&[
        "feeds",
        "add",
        "https://example.org/paid",
        "--private",
        "--header",
        "X-Key: 1",
    ]);
    let opml = mannerly.run(&["feeds", "export"]).exits(0).stdout;

    for (installation, added) in [(&mannerly, 0), (&elsewhere, 3)] {
        installation.write("feeds.opml", &opml);
        assert_eq!(installation.json(&["feeds", "add", "--file", "feeds.opml"])["added"], added);
        let feeds = installation.json(&["feeds", "list"]);
        assert_eq!([0, 1, 2].map(|index| feeds[index]["private"] == true), [false, true, true]);
    }
}
