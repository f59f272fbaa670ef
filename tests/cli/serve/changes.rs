//! The change log and the timeline, through the API and the commands.

use std::sync::{Arc, Mutex};

use mannerly_testkit::{Reply, Server};
use serde_json::{Value, json};

use super::blog::{Blog, refresh};
use super::stream::messages;
use crate::service::Service;
use crate::support::Mannerly;

const NAMESPACES: &str = "xmlns:at='http://purl.org/atompub/tombstones/1.0' \
    xmlns:itunes='http://www.itunes.com/dtds/podcast-1.0.dtd' \
    xmlns:media='http://search.yahoo.com/mrss/'";

/// A server, and a function that sets the items of its feed.
fn publisher() -> (Server, impl Fn(&str)) {
    let items = Arc::new(Mutex::new(String::new()));
    let served = items.clone();
    let server = Server::start(move |_| {
        Reply::xml(format!("<rss {NAMESPACES}><channel>{}</channel></rss>", served.lock().unwrap()))
    });
    (server, move |text| text.clone_into(&mut items.lock().unwrap()))
}

fn column(rows: &[Value], pointer: &str) -> Vec<Value> {
    rows.iter().map(|row| row.pointer(pointer).unwrap().clone()).collect()
}

#[test]
fn edits_and_withdrawals_come_by_the_log_the_command_and_the_stream() {
    let (mannerly, (site, publish)) = (Mannerly::new(), publisher());
    publish("<item><guid>a</guid><title>Pears</title></item><item><guid>b</guid></item>");
    mannerly.json(&["feeds", "add", &site.url("/feed")]);
    mannerly.json(&["poll"]);
    let service = Service::start(&mannerly);
    let events = messages(service.call("GET", "/v1/events"));
    let first = service.json("/v1/readers/me/changes");
    assert_eq!(column(first["items"].as_array().unwrap(), "/change"), ["created", "created"]);

    publish("<item><guid>a</guid><title>Plums</title></item><at:deleted-entry ref='b'/>");
    refresh(&service, &json!({"id": 1}));
    let cursor = first["next"].as_str().unwrap();
    let later = service.json(&format!("/v1/readers/me/changes?after={cursor}"))["items"].take();
    let rows = later.as_array().unwrap();
    assert_eq!(column(rows, "/change"), ["updated", "withdrawn"]);
    assert_eq!(column(rows, "/changed"), [json!(["title"]), json!([])]);
    assert_eq!(column(rows, "/entry/guid"), ["a", "b"]);
    assert_eq!(mannerly.json(&["changes", "--after", cursor]), later);

    let events = Vec::from_iter(events.take(2).map(|message| message.data));
    assert_eq!(column(&events, "/type"), ["entry.updated", "entry.withdrawn"]);
    assert_eq!(events[0]["changed"], json!(["title"]));
    service.get("/v1/readers/me/changes?after=99").is(410);
    service.get("/v1/readers/nobody/changes").is(404);
}

#[test]
fn a_timeline_is_paged_newest_first_and_narrowed_to_a_folder() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(2));
    for (path, folder) in [("/a", "Tech"), ("/b", "Tech/Rust"), ("/c", "Tech talk")] {
        mannerly.json(&["feeds", "add", &blog.server.url(path), "--folder", folder]);
        mannerly.json(&["poll"]);
    }
    let service = Service::start(&mannerly);
    let newest = "/v1/entries?reader=me&order=newest&limit=3";
    let first = service.json(newest);
    let second = service.json(&format!("{newest}&after={}", first["next"].as_str().unwrap()));
    assert_eq!([&first["has_more"], &second["has_more"]], [true, false]);
    assert_eq!(column(second["items"].as_array().unwrap(), "/guid"), ["/b#0", "/a#1", "/a#0"]);
    assert_eq!(mannerly.json(&["entries", "--order", "newest", "--limit", "3"]), first["items"]);

    let guids = |options: &[&str]| {
        column(mannerly.json(&[&["entries"], options].concat()).as_array().unwrap(), "/guid")
    };
    assert_eq!(guids(&["--folder", "Tech"]), ["/a#0", "/a#1", "/b#0", "/b#1"]);
    assert_eq!(guids(&["--folder", "Tech/Rust", "--order", "newest"]), ["/b#1", "/b#0"]);
    service.get("/v1/entries?folder=Tech").refuses(422, "name the reader");
    service.get("/v1/entries?order=newest&after=00000000000001").refuses(400, "`next` of a page");
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn entries_from_before_details_were_kept_get_them_in_silence() {
    let (mannerly, (site, publish)) = (Mannerly::new(), publisher());
    let episode = |guid: &str, title: &str, token: u32| {
        format!(
            "<item><guid>{guid}</guid><title>{title}</title><itunes:duration>60</itunes:duration>
             <enclosure url='/{guid}.mp3?t={token}'/><media:content url='/{guid}.png?w=9'/></item>"
        )
    };
    publish(&[episode("a", "Same", 1), episode("b", "Token", 1), episode("c", "Old", 1)].concat());
    mannerly.json(&["feeds", "add", &site.url("/feed")]);
    mannerly.json(&["poll"]);
    for entry in mannerly.json(&["entries"]).as_array().unwrap() {
        let enclosures = json!([{"url": entry["enclosures"][0]["url"]}]);
        mannerly.database.sql(&format!(
            "UPDATE entries SET podcast = NULL, enclosures = '{enclosures}' WHERE id = {}",
            entry["id"]
        ));
    }
    mannerly.database.sql(
        "UPDATE entries SET content_html = 'Sanitised otherwise' WHERE guid = 'a';
         UPDATE entry_marks SET details_mark = NULL; DELETE FROM feed_listings",
    );

    publish(&[episode("a", "Same", 1), episode("b", "Token", 2), episode("c", "New", 1)].concat());
    mannerly.json(&["poll", "--all"]);
    let changes = mannerly.json(&["changes"]);
    let (created, updated) = changes.as_array().unwrap().split_at(3);
    assert_eq!(column(created, "/entry/podcast/duration_seconds"), [60, 60, 60]);
    assert_eq!(column(updated, "/entry/guid"), ["c"]);
    assert_eq!(updated[0]["changed"], json!(["title"]));
}
