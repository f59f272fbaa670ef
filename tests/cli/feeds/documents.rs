//! Feeds as servers really send them.

use std::io::Read;

use flate2::Compression;
use flate2::read::GzEncoder;
use mannerly_testkit::{Reply, Server};
use serde_json::{Value, json};

use super::{column, following, last_check, rss};

fn entries_from(reply: fn() -> Reply) -> Value {
    let server = Server::start(move |_| reply());
    let mannerly = following(&server.url("/blog/feed"));
    assert_eq!(mannerly.json(&["poll"])["updated"], 1);
    mannerly.json(&["entries"])
}

fn channel(items: &str) -> Reply {
    Reply::xml(rss(&[]).replace("</channel>", &format!("{items}</channel>")))
}

#[test]
fn an_entry_has_every_field() {
    let mut entry = entries_from(|| {
        channel(
            "<item xmlns:c='http://purl.org/rss/1.0/modules/content/'
                   xmlns:m='http://search.yahoo.com/mrss/'>
               <guid>g</guid><link>https://example.org/1</link><title>One &amp; only</title>
               <author>Editor</author><pubDate>Tue, Mar 3 2026 09:15:00 +0100</pubDate>
               <description>&lt;b>Short&lt;/b></description><c:encoded>&lt;p>Long</c:encoded>
               <category>news</category><m:thumbnail url='https://example.org/1.png'/>
               <comments>https://example.org/1#c</comments><itunes:duration>1:30</itunes:duration>
               <feedburner:origLink>https://example.org/one</feedburner:origLink>
               <enclosure url='https://example.org/1.mp3' type='audio/mpeg' length='7'/></item>",
        )
    })[0]
        .take();
    assert!(entry["cursor"].take().is_string() && entry["first_seen"].take().is_string());
    let expected = json!({
        "cursor": null, "id": 1, "guid": "g", "feed_id": 1, "url": "https://example.org/1",
        "title": "One & only", "author": "Editor", "published": "2026-03-03T08:15:00Z",
        "updated": null, "first_seen": null, "summary": "Short", "content_html": "<p>Long</p>",
        "image": "https://example.org/1.png", "categories": ["news"],
        "enclosures": [{"url": "https://example.org/1.mp3", "type": "audio/mpeg", "length": 7,
            "medium": null, "title": null, "description": null, "width": null, "height": null,
            "duration_seconds": null}],
        "comments_url": "https://example.org/1#c", "original_url": "https://example.org/one",
        "podcast": {"duration_seconds": 90, "season": null, "episode": null, "type": null,
            "explicit": null, "chapters": null, "transcripts": [], "alternates": []},
        "extensions": [{"namespace": "http://search.yahoo.com/mrss/", "name": "thumbnail",
            "attributes": {"url": "https://example.org/1.png"}, "text": null, "children": []}],
        "full_text_html": null, "full_text_error": null, "withdrawn": null,
    });
    assert_eq!(entry, expected);
}

#[test]
fn a_content_encoding_that_names_no_compression_is_ignored() {
    let labelled: [fn() -> Reply; 2] = [
        || Reply::xml(rss(&["b", "a"])).header("content-encoding", "utf-8"),
        || Reply::xml(rss(&["b", "a"])).header("content-encoding", "none"),
    ];
    for reply in labelled {
        assert_eq!(column(&entries_from(reply), "title"), ["a", "b"]);
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    GzEncoder::new(bytes, Compression::fast()).read_to_end(&mut packed).unwrap();
    packed
}

#[test]
fn a_feed_that_is_a_gzip_file_is_checked_and_validated() {
    let file = gzip(rss(&["a"]).as_bytes());
    let served = file.clone();
    let server = Server::start(move |request| match request.target.as_str() {
        "/once.gz" => Reply::ok("application/gzip", served.clone()),
        _ => Reply::ok("application/gzip", gzip(&served)).header("content-encoding", "gzip"),
    });
    for url in [server.url("/once.gz"), server.url("/twice.gz")] {
        let mannerly = following(&url);
        assert_eq!(mannerly.json(&["poll"])["updated"], 1);
        assert_eq!(column(&mannerly.json(&["entries"]), "title"), ["a"]);
        mannerly.write("feed.xml.gz", &file);
        for source in [&url, "feed.xml.gz"] {
            assert_eq!(column(&mannerly.json(&["validate", source])["entries"], "title"), ["a"]);
        }
    }
}

#[test]
fn one_bad_byte_costs_one_character() {
    let entries = entries_from(|| {
        let text =
            format!("<?xml version='1.0' encoding='UTF-8'?>{}", rss(&["ü", "it#s é", "日本"]));
        Reply::xml(
            text.bytes().map(|byte| if byte == b'#' { 0x92 } else { byte }).collect::<Vec<_>>(),
        )
    });
    assert_eq!(column(&entries, "title"), ["日本", "it\u{fffd}s é", "ü"]);
}

#[test]
fn nothing_that_runs_survives_in_an_entry() {
    let entries = entries_from(|| {
        channel(
            "<item><link>javascript:run()</link><description><![CDATA[<script>run()</script>
             <a href='javascript:run()' onclick='run()'>a</a><img src='../i.png' onerror='run()'>]]>
             </description></item>",
        )
    });
    assert!(!entries.to_string().contains("run()"), "{entries}");
    assert!(column(&entries, "content_html")[0].contains("src=\"http://127.0.0.1:"));
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let feed = r#"{"version": "https://jsonfeed.org/version/1.1", "title": "\u001b[2J",
                   "items": [{"id": "1", "title": "a\u001b]0;b\u0007\u009b\u0000c"}]}"#;
    let server = Server::start(move |_| Reply::ok("application/feed+json", feed));
    let mannerly = following(&server.url("/"));
    assert_eq!(mannerly.json(&["poll"])["new_entries"], 1);
    for command in [&["entries"][..], &["feeds", "list"], &["feeds", "show", "1"]] {
        let shown = mannerly.run(command).exits(0).stdout;
        assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
    }
}

#[test]
fn hostile_xml_and_a_broken_body_are_failed_checks_that_store_nothing() {
    let server = Server::start(|request| match request.target.as_str() {
        "/deep" => channel(&"<a>".repeat(100_000)),
        "/external" => {
            Reply::xml(format!("<!DOCTYPE rss [<!ENTITY x SYSTEM 'x'>]>{}", rss(&["&x;"])))
        }
        _ => Reply::xml(format!("<!DOCTYPE rss [<!ENTITY x '&x;&x;'>]>{}", rss(&["&x;"]))),
    });
    let cut = Server::raw(|_| {
        format!("HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{}", rss(&["a"])).into()
    });
    for url in [server.url("/deep"), server.url("/external"), server.url("/endless"), cut.url("/")]
    {
        let mannerly = following(&url);
        assert_eq!(mannerly.json(&["poll"])["failed"], 1, "{url}");
        assert!(last_check(&mannerly, "1")["error"]["message"].is_string());
        assert_eq!(mannerly.json(&["entries"]), json!([]));
    }
}
