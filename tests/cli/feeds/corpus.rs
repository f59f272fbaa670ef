use std::fs;

use mannerly_testkit::{Nginx, corpus};

use crate::support::Mannerly;

#[test]
#[ignore = "needs nginx and the corpus; run scripts/test"]
fn real_feeds_are_read_once_and_then_not_modified() {
    let root = corpus().join("feeds/real");
    let nginx = Nginx::start("", &format!("root {};", root.display()));
    let mut urls = Vec::new();
    for folder in fs::read_dir(&root).unwrap() {
        for file in fs::read_dir(folder.unwrap().path()).unwrap() {
            let path = file.unwrap().path();
            // A feed that announces a new URL would lead the poll away from loopback.
            if String::from_utf8_lossy(&fs::read(&path).unwrap()).contains("new-feed-url") {
                continue;
            }
            urls.push(nginx.url(&format!("/{}", path.strip_prefix(&root).unwrap().display())));
        }
    }
    let mannerly = Mannerly::new();
    mannerly.write("feeds.txt", urls.join("\n"));
    assert_eq!(mannerly.json(&["feeds", "add", "--file", "feeds.txt"])["added"], urls.len());

    let first = mannerly.json(&["poll"]);
    assert_eq!(first["updated"], urls.len(), "{first}");
    assert_eq!(first["new_entries"], mannerly.json(&["entries"]).as_array().unwrap().len());

    let second = mannerly.json(&["poll", "--all"]);
    assert!(second["not_modified"] == urls.len() && second["new_entries"] == 0, "{second}");
    assert_eq!(nginx.log().len(), 2 * urls.len());

    for feed in mannerly.json(&["feeds", "list"]).as_array().unwrap() {
        assert!(feed["schedule"]["in_words"].as_str().unwrap().starts_with("every "));
        assert!(feed["schedule"]["reasons"][0]["message"].is_string());
    }
}
