//! Real feeds, against what Python's feedparser reads in them.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use mannerly_testkit::{corpus, python_tool};

use super::*;

const URL: &str = "https://example.org/feed";

/// For each field, how many values were the same, and how many feedparser has.
#[derive(Default)]
struct Agreement(BTreeMap<String, (usize, usize)>);

impl Agreement {
    fn compare(&mut self, file: &str, theirs: &Value, ours: &Value) {
        let stated = theirs.as_object().unwrap().iter();
        for (field, value) in stated.filter(|(_, value)| !value.is_null() && *value != "") {
            let is_same = normal(field, value) == normal(field, &ours[field]);
            if !is_same {
                println!("{file}: {field} is {}, and for feedparser {value}", ours[field]);
            }
            let (same, all) = self.0.entry(field.clone()).or_default();
            (*same, *all) = (*same + usize::from(is_same), *all + 1);
        }
    }
}

/// Links count in their normal spelling, and texts without their white space.
fn normal(field: &str, value: &Value) -> Value {
    let Some(text) = value.as_str() else { return value.clone() };
    if field.ends_with("url") || field == "image" || field == "icon" {
        return json!(Url::parse(URL).unwrap().join(text).ok());
    }
    json!(text.split_whitespace().collect::<String>())
}

fn of_feed(details: &FeedDetails) -> Value {
    let mut fields = json!(details);
    fields["show type"] = fields["podcast"]["type"].clone();
    fields["show explicit"] = fields["podcast"]["explicit"].clone();
    fields
}

fn of_entry(entry: &ParsedEntry) -> Value {
    let episode = json!(entry.podcast);
    json!({
        "comments_url": entry.comments_url,
        "original_url": entry.original_url,
        "duration": episode["duration_seconds"],
        "season": episode["season"],
        "episode": episode["episode"],
        "episode type": episode["type"],
        "episode explicit": episode["explicit"],
    })
}

fn real_feeds() -> Vec<PathBuf> {
    let paths = |folder| fs::read_dir(folder).unwrap().map(|one| one.unwrap().path());
    paths(corpus().join("feeds/real")).flat_map(paths).collect()
}

#[test]
#[ignore = "needs Python and the corpus; run scripts/test"]
fn each_field_agrees_with_feedparser() {
    let files = real_feeds();
    let mut python = Command::new(python_tool("python"));
    let output = python.args(["-c", include_str!("feedparser_fields.py"), URL]).args(&files);
    let output = output.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let expected: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();

    let mut agreement = Agreement::default();
    for (path, theirs) in files.iter().zip(expected) {
        let name = path.file_name().unwrap().to_string_lossy();
        let (bytes, url) = (fs::read(path).unwrap(), URL.parse().unwrap());
        let ours = parse(&bytes, None, Some(&url), FeedLimits::default()).unwrap();
        agreement.compare(&name, &theirs["feed"], &of_feed(&ours.details));
        for (index, theirs) in theirs["entries"].as_array().unwrap().iter().enumerate() {
            let entry = ours.entries.get(index).cloned().unwrap_or_default();
            agreement.compare(&name, &theirs["fields"], &of_entry(&entry));
            for medium in theirs["media"].as_array().unwrap() {
                let url = normal("url", &medium["url"]);
                let mut files = entry.enclosures.iter().chain(&entry.pictures);
                agreement.compare(&name, medium, &json!(files.find(|file| url == file.url)));
            }
        }
    }
    println!("{} feeds: {:?}", files.len(), agreement.0);
    assert!(agreement.0.len() >= 17);
    for (field, (same, all)) in agreement.0 {
        assert!(same * 100 >= all * 99, "{field}: {same} of {all}");
    }
}
