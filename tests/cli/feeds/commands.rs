use serde_json::json;

use super::{column, following, last_check, serving};
use crate::support::Mannerly;

#[test]
fn a_feed_is_added_without_a_request_and_polled_once() {
    let server = serving(&["second", "first"]);
    let mannerly = following(&server.url("/feed"));
    assert!(server.requests().is_empty());

    let polled = mannerly.json(&["poll"]);
    assert_eq!((&polled["updated"], &polled["new_entries"]), (&json!(1), &json!(2)));
    assert!(mannerly.run(&["poll"]).exits(0).stdout.contains("No feed is due"));
    assert_eq!(server.hits("/feed"), 1);

    let entries = mannerly.json(&["entries"]);
    assert_eq!(column(&entries, "title"), ["first", "second"]);
    let rest = mannerly.json(&["entries", "--after", column(&entries, "cursor")[0]]);
    assert_eq!(column(&rest, "title"), ["second"]);

    assert_eq!(mannerly.json(&["poll", "--all"])["unchanged"], 1);
    mannerly.json(&["feeds", "refresh", "1"]);
    assert_eq!(server.hits("/feed"), 3);
    assert_eq!(last_check(&mannerly, &server.url("/feed"))["route"], "direct");
}

#[test]
fn a_feed_with_fifty_readers_is_fetched_once_and_says_so() {
    let server = serving(&["a"]);
    let mannerly = Mannerly::with_config("[bot]\ncontact_url = 'https://example.org/bot'");
    for number in 0..50 {
        mannerly.json(&["feeds", "add", &server.url("/"), "--reader", &format!("r{number}")]);
    }
    mannerly.json(&["poll"]);
    let [request] = &server.requests()[..] else { panic!("{:?}", server.targets()) };
    let expected = "Mannerly/1.0 (+https://example.org/bot; 50 subscribers; feed-id=1)";
    assert_eq!(request.header("user-agent"), Some(expected));
    assert_eq!((request.header("cookie"), request.header("referer")), (None, None));
}

#[test]
fn plans_and_boosts_change_the_interval_at_once() {
    let server = serving(&["a"]);
    let mannerly = following(&server.url("/"));
    mannerly.json(&["poll"]);
    let interval = || mannerly.json(&["feeds", "list"])[0]["schedule"]["in_words"].take();
    assert_eq!(interval(), "every 8 hours");
    let shown = mannerly.run(&["feeds", "show", "1"]).stdout;
    assert!(shown.contains("every 8 hours") && shown.contains("1 active reader, fewer than 3"));

    mannerly.run(&["feeds", "boost", "1"]).fails(1, "may not boost");
    mannerly.run(&["readers", "set", "me", "--plan", "gold"]).fails(2, "free, pro, team");
    mannerly.json(&["readers", "set", "me", "--plan", "pro"]);
    assert_eq!(interval(), "every hour");
    mannerly.json(&["feeds", "boost", "1"]);
    assert_eq!(interval(), "every 10 minutes");
    mannerly.json(&["feeds", "boost", "1", "--off"]);
    assert_eq!(interval(), "every hour");

    mannerly.json(&["readers", "set", "me", "--last-seen", "2020-01-01T00:00:00Z"]);
    assert_eq!(interval(), "not checked");
    mannerly.json(&["poll", "--all"]);
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn entries_outlast_subscriptions_and_readers() {
    let server = serving(&["a"]);
    let mannerly = following(&server.url("/one"));
    mannerly.json(&["feeds", "add", &server.url("/two"), "--reader", "other"]);
    mannerly.json(&["poll"]);
    assert_eq!(mannerly.json(&["entries", "--reader", "other"])[0]["feed_id"], 2);
    assert_eq!(mannerly.json(&["entries", "--reader", "other", "--feed", "1"]), json!([]));

    mannerly.run(&["feeds", "remove", "2"]).fails(1, "does not follow");
    assert_eq!(mannerly.json(&["feeds", "remove", "1"])["subscribers"], 0);
    mannerly.json(&["readers", "remove", "other"]);
    assert_eq!(column(&mannerly.json(&["readers", "list"]), "name"), ["me"]);
    assert_eq!(mannerly.json(&["feeds", "list"]), json!([]));
    assert_eq!(column(&mannerly.json(&["feeds", "list", "--all"]), "title").len(), 2);
    assert_eq!(column(&mannerly.json(&["entries"]), "title"), ["a", "a"]);
}

#[test]
fn what_is_not_there_is_named() {
    let mannerly = Mannerly::new();
    mannerly.run(&["feeds", "show", "7"]).fails(1, "no feed 7");
    mannerly.run(&["entries", "--reader", "nobody"]).fails(1, "no reader \"nobody\"");
    mannerly.run(&["feeds", "add", "--file", "none.opml"]).fails(1, "none.opml");
    mannerly.run(&["feeds", "add", "example.org", "--reader", ""]).fails(2, "name");
    mannerly.run(&["entries", "--after", "soon"]).exits(2);
    assert!(mannerly.run(&["feeds", "export"]).exits(0).stdout.contains("<opml"));
}

#[test]
fn a_list_is_imported_around_its_bad_lines() {
    let mannerly = Mannerly::new();
    let list = "\u{feff}example.org/a\r\n\r\n  feed://example.org/b \r\nftp://example.org/c\r\n";
    mannerly.write("list.txt", list);
    let import = mannerly.run_json(&["feeds", "add", "--file", "list.txt"]).exits(3).json();
    assert_eq!((&import["added"], &import["rejected"][0]["line"]), (&json!(2), &json!(4)));
    assert_eq!(column(&mannerly.json(&["feeds", "list"]), "url")[0], "https://example.org/a");

    let again = mannerly.run(&["feeds", "add", "--file", "list.txt"]).exits(3).stdout;
    assert!(again.contains("Added 0 feeds; 2 already followed") && again.contains("line 4:"));
}

#[test]
fn a_bad_outline_is_repaired_or_reported_and_costs_no_other() {
    let mannerly = Mannerly::new();
    let opml = r#"Exported on Monday
        <opml><body>
        <outline xmlUrl="https://example.org/a/>
        <outline xmlUrl="https://example.org/b"/>
        <outline type="rss" text="No URL"/>
        <outline isComment="true" xmlUrl="https://example.org/old"/>
        <outline type="include" url="https://example.org/more.opml"/>
        <outline xmlUrl="https://example.org/c"/>
        </body></opml>"#;
    mannerly.write("feeds.opml", opml);
    let shown = mannerly.run(&["feeds", "add", "--file", "feeds.opml"]).exits(3).stdout;
    for part in ["Rejected 2:", "line 5: the outline has no xmlUrl", "line 7: the outline includes"]
    {
        assert!(shown.contains(part), "{shown}");
    }
    let expected = ["a", "b", "c"].map(|path| format!("https://example.org/{path}"));
    assert_eq!(column(&mannerly.json(&["feeds", "list"]), "url"), expected);
}

#[test]
fn a_typed_url_is_mended_or_its_fault_is_named() {
    let mannerly = Mannerly::new();
    mannerly.json(&["feeds", "add", "https://example.org/feed,", "example.org/f?a=1&amp;b=2"]);
    for (typed, cause) in
        [("@name@social.example", "account"), ("http://name:12#secret@example.org/f", "%23")]
    {
        let shown = mannerly.run_json(&["feeds", "add", typed]).exits(3).stdout;
        assert!(shown.contains(cause) && !shown.contains("secret"), "{shown}");
    }
    let expected = ["https://example.org/feed", "https://example.org/f?a=1&b=2"];
    assert_eq!(column(&mannerly.json(&["feeds", "list"]), "url"), expected);
}

#[test]
fn a_long_list_is_counted_rightly_across_its_parts() {
    let mannerly = Mannerly::new();
    let lines = (0..20_000).map(|line| format!("example.org/{}\n", line % 15_000));
    mannerly.write("list.txt", lines.collect::<String>());
    let mut import = mannerly.json(&["feeds", "add", "--file", "list.txt"]);
    let feeds = import.as_object_mut().unwrap().remove("feeds").unwrap();
    assert_eq!(import, json!({"added": 15_000, "already_followed": 5000, "rejected": []}));
    let url = "https://example.org/0";
    assert_eq!(feeds[0], json!({"line": 1, "id": 1, "url": url, "added": true}));
    assert_eq!(feeds[15_000], json!({"line": 15_001, "id": 1, "url": url, "added": false}));
}

#[test]
fn opml_with_a_bare_ampersand_survives_export_and_import() {
    let urls = [
        "https://example.org/1",
        "https://example.org/f?tag=a&copy=1&n=5",
        "https://example.org/3",
    ];
    let outlines = urls.map(|url| format!("<outline xmlUrl=\"{}\"/>", url.replace("&n", "&amp;n")));
    let mut opml = format!("<opml><body>{}</body></opml>", outlines.concat());
    for _ in 0..2 {
        let mannerly = Mannerly::new();
        mannerly.write("feeds.opml", &opml);
        assert_eq!(mannerly.json(&["feeds", "add", "--file", "feeds.opml"])["added"], 3);
        assert_eq!(column(&mannerly.json(&["feeds", "list"]), "url"), urls);
        opml = mannerly.run(&["feeds", "export"]).exits(0).stdout;
    }
}

#[test]
fn a_wrong_setting_is_named() {
    for (config, named) in [
        ("[feeds]\nconections = 2", "conections"),
        ("[feeds]\nconnections = 0", "line 2"),
        ("[plans.pro]\nboosts = true", "boosts"),
        ("[schedule]\nboost_interval = '0s'", "boost_interval"),
    ] {
        Mannerly::with_config(config).run(&["poll"]).fails(2, named);
    }
}
