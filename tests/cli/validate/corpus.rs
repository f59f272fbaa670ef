//! Saved feeds and OPML files from other projects' tests, against the values expected of them.

use std::collections::BTreeSet;
use std::fs;

use mannerly_testkit::corpus;
use serde_json::{Value, json};
use url::Url;

use crate::support::Mannerly;

fn rows(file: &str) -> Vec<Value> {
    let text = fs::read_to_string(corpus().join(file)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn path(folder: &str, row: &Value) -> String {
    corpus().join(folder).join(row["file"].as_str().unwrap()).display().to_string()
}

fn is_wide_without_utf_16_mark(file: &[u8]) -> bool {
    match file {
        [0xff, 0xfe, 0, 0, ..] => true,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => false,
        _ => file.iter().take(4).any(|&byte| byte == 0),
    }
}

/// The share of the values in `file` that come out right, for the feeds in `folder`.
fn accuracy(file: &str, folder: &str) -> f64 {
    let mannerly = Mannerly::new();
    let (mut right, mut all) = (0, 0);
    for row in rows(file).iter().filter(|row| row["file"].as_str().unwrap().starts_with(folder)) {
        let report = mannerly.run_json(&["validate", &path("feeds", row)]).json();
        if is_wide_without_utf_16_mark(&fs::read(path("feeds", row)).unwrap()) {
            assert_eq!(report["error"]["code"], "bad_encoding", "{}", row["file"]);
            println!("{}: refused, since only a guess could read it", row["file"]);
            continue;
        }
        let is_feed = !report["format"].is_null();
        let first = &report["entries"][0];
        let normal = |url: &Value| {
            url.as_str().and_then(|url| Url::parse(url).ok()).map_or(url.clone(), |url| json!(url))
        };
        let pairs = [
            (row["not_a_feed"].clone(), json!(!is_feed)),
            (
                row["entries"].clone(),
                json!(is_feed.then(|| report["entries"].as_array().unwrap().len())),
            ),
            (row["feed_title"].clone(), report["title"].clone()),
            (row["first_id"].clone(), first["guid"].clone()),
            (row["first"]["title"].clone(), first["title"].clone()),
            (row["first"]["published"].clone(), first["published"].clone()),
            (normal(&row["first"]["url"]), first["url"].clone()),
        ];
        for (expected, found) in pairs.into_iter().filter(|(expected, _)| !expected.is_null()) {
            all += 1;
            if expected == found {
                right += 1;
            } else {
                println!("{}: expected {expected}, found {found}", row["file"]);
            }
        }
    }
    println!("{file} {folder}: {right} of {all}");
    f64::from(right) / f64::from(all)
}

#[test]
#[ignore = "needs the corpus; run scripts/test"]
fn real_feeds() {
    assert!(accuracy("feeds/expected.jsonl", "real/") >= 0.995);
}

#[test]
#[ignore = "needs the corpus; run scripts/test"]
fn single_purpose_feeds() {
    assert!(accuracy("feeds/expected.jsonl", "unit/") >= 0.95);
}

#[test]
#[ignore = "needs the corpus; run scripts/test"]
fn guids() {
    assert!(accuracy("feeds/expected_ids.jsonl", "") >= 0.995);
}

#[test]
#[ignore = "needs the corpus; run scripts/test"]
fn no_web_page_is_taken_for_a_feed() {
    assert_eq!(accuracy("feeds/expected.jsonl", "html/"), 1.0);
}

/// The expected number counts spellings, and two of those can be one URL.
#[test]
#[ignore = "needs the corpus; run scripts/test"]
fn opml_files() {
    for row in rows("opml/expected.jsonl") {
        let (mannerly, file) = (Mannerly::new(), path("opml", &row));
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).replace("&amp;", "&");
        let values = text.split("xmlUrl=\"").skip(1).filter_map(|rest| rest.split('"').next());
        let spellings: BTreeSet<_> = values.map(str::trim).collect();
        assert_eq!(row["feeds"], spellings.len(), "{row}");

        mannerly.json(&["feeds", "add", "--file", &file]);
        let feeds = mannerly.json(&["feeds", "list"]);
        let added = feeds.as_array().unwrap().iter().map(|feed| feed["url"].as_str().unwrap());
        let parse = |url| Url::parse(url).unwrap();
        let expected: BTreeSet<_> = spellings.into_iter().map(parse).collect();
        assert_eq!(added.map(parse).collect::<BTreeSet<_>>(), expected, "{row}");
    }
}
