//! Real feeds, against what Python's feedparser reads in them.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use mannerly_testkit::{corpus, python_tool};

use super::*;

const URL: &str = "https://example.org/feed";

/// The values that differ for a known reason, by file and field.
const EXPLAINED: [(&str, &str); 11] = [
    // The file is UTF-8 that was encoded twice, which feedparser guesses and undoes.
    ("Rss10Minutos20Catalans.xml", "description"),
    ("Rss20LeMonde.xml", "description"),
    ("Rss20MassaNews.xml", "copyright"),
    ("Rss20Reuters.xml", "copyright"),
    ("Rss20Spiegel.xml", "description"),
    ("Rss20YandexRussia.xml", "description"),
    // The file is Latin-1 without a label, which feedparser guesses.
    ("uolNoticias.rss", "description"),
    // A later `itunes:subtitle` replaces the description in feedparser.
    ("itunes-category.rss", "description"),
    ("itunes_feedburner.xml", "description"),
    // The name of `itunes:owner` replaces the author's in feedparser.
    ("atp.rss", "author"),
    ("rss_2.0_bbc.xml", "author"),
];

#[derive(Default)]
struct Agreement {
    /// For each field, how many values were the same, and how many feedparser has.
    counts: BTreeMap<String, (usize, usize)>,
    differences: Vec<(String, String)>,
}

impl Agreement {
    fn compare(&mut self, file: &str, theirs: &Value, ours: &Value) {
        let stated = theirs.as_object().unwrap().iter();
        for (field, value) in stated.filter(|(_, value)| !value.is_null() && *value != "") {
            let is_same = normal(field, value) == normal(field, &ours[field]);
            if !is_same {
                println!("{file}: {field} is {}, and for feedparser {value}", ours[field]);
                self.differences.push((file.to_owned(), field.clone()));
            }
            let (same, all) = self.counts.entry(field.clone()).or_default();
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
    println!("{} feeds: {:?}", files.len(), agreement.counts);
    let mut explained = EXPLAINED.map(|(file, field)| (file.to_owned(), field.to_owned()));
    explained.sort();
    agreement.differences.sort();
    assert_eq!(agreement.differences, explained);
    assert_eq!(agreement.counts.len(), 18);
}
