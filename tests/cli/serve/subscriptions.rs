//! A subscription's title, folders and full text, over HTTP and through OPML.

use serde_json::{Value, json};

use super::blog::{Blog, refresh};
use crate::service::Service;
use crate::support::Mannerly;

const SUBSCRIPTIONS: &str = "/v1/readers/reader-1/subscriptions";

fn chosen(title: Option<&str>, folders: &[&str], full_text: bool) -> Value {
    json!({"title": title, "folders": folders, "boost": false, "full_text": full_text})
}

#[test]
fn choices_are_given_changed_and_shown() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(0));
    let service = Service::start(&mannerly);
    let url = blog.server.url("/feed");
    let new = json!({"url": url, "title": " Mine ", "folders": ["Tech / Rust", "Daily", "Daily"]});
    let feed = service.post(SUBSCRIPTIONS, new).is(201).json();
    let folders = ["Daily", "Tech/Rust"];
    assert_eq!(feed["subscription"], chosen(Some("Mine"), &folders, false));
    let again = service.post(SUBSCRIPTIONS, json!({"url": url, "full_text": true})).is(200).json();
    assert_eq!(again["subscription"], chosen(Some("Mine"), &folders, true));

    let path = format!("{SUBSCRIPTIONS}/{}", feed["id"]);
    let patch = |change| service.call("PATCH", &path).json(&change);
    for (change, expected) in [
        (json!({}), chosen(Some("Mine"), &folders, true)),
        (json!({"title": null}), chosen(None, &folders, true)),
        (json!({"folders": ["Daily", "News"]}), chosen(None, &["Daily", "News"], true)),
        (json!({"title": "B", "full_text": false}), chosen(Some("B"), &["Daily", "News"], false)),
    ] {
        assert_eq!(patch(change).is(200).json()["subscription"], expected);
        assert_eq!(service.json(&path)["subscription"], expected);
        assert_eq!(service.items(SUBSCRIPTIONS)[0]["subscription"], expected);
    }
    patch(json!({"folders": [""]})).refuses(422, "a folder needs a name");
    patch(json!({"folders": null})).refuses(422, "folders");
    patch(json!({"title": "x".repeat(501)})).refuses(422, "500 characters");
    patch(json!({"title": "C", "boost": true})).refuses(403, "may not boost");
    assert_eq!(service.json(&path)["subscription"]["title"], "B");

    assert_eq!(service.items(&format!("{SUBSCRIPTIONS}?folder=News")).len(), 1);
    assert_eq!(service.items(&format!("{SUBSCRIPTIONS}?folder=Tech")).len(), 0);
    let page = service.json("/v1/readers/reader-1/folders?after=Daily");
    assert_eq!(page["items"], json!([{"folder": "News", "feeds": 1}]));
    assert_eq!(service.items("/v1/feeds")[0].get("subscription"), None);
    service.delete(&path).is(204);
    service.get(&path).refuses(404, "does not follow");
}

#[test]
fn subscribers_come_a_page_at_a_time() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(0));
    let service = Service::start(&mannerly);
    for name in ["a", "b"] {
        let new = json!({"url": blog.server.url("/feed"), "folders": [name]});
        service.post(&format!("/v1/readers/{name}/subscriptions"), new).is(201);
    }
    let first = service.json("/v1/feeds/1/subscribers?limit=1");
    assert_eq!((&first["items"][0]["name"], &first["has_more"]), (&json!("a"), &json!(true)));
    let next = first["next"].as_str().unwrap();
    let subscription = chosen(None, &["b"], false);
    assert_eq!(
        service.items(&format!("/v1/feeds/1/subscribers?after={next}")),
        [json!({"name": "b", "plan": "free", "last_seen": null, "subscription": subscription})]
    );
    service.get("/v1/feeds/2/subscribers").refuses(404, "no feed 2");
}

#[test]
fn an_export_gives_another_reader_the_same_subscriptions() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(0));
    let service = Service::start(&mannerly);
    blog.follow(&service, "/titled-by-itself");
    let url = blog.server.url("/feed").replace("://", "://name:word@");
    let folders = [r"AC\/DC", "News, \"daily\"", "Tech", "Tech/日本語 & <more>"];
    let new = json!({"url": url, "title": "A blog", "folders": folders, "full_text": true});
    refresh(&service, &service.post(SUBSCRIPTIONS, new).is(201).json());

    let export = service.get("/v1/readers/reader-1/opml").is(200);
    assert_eq!(export.header("cache-control"), Some("no-store"));
    let import = service.call("POST", "/v1/readers/b/subscriptions").send(&export.body).is(200);
    assert!(!import.body.contains("word"), "{}", import.body);
    let import = import.json();
    let ids: Vec<_> = import["feeds"].as_array().unwrap().iter().map(|feed| &feed["id"]).collect();
    assert_eq!((&import["added"], json!(ids)), (&json!(2), json!([1, 2, 2, 2, 2])));

    let feeds = service.items("/v1/readers/b/subscriptions");
    assert_eq!(feeds[0]["subscription"], chosen(None, &[], false));
    assert_eq!(feeds[1]["subscription"], chosen(Some("A blog"), &folders, true));

    let read_only = mannerly.create_token(&["viewer", "--read-only"]);
    service.call_with(&read_only, "GET", "/v1/readers/b/opml").send("").refuses(403, "read-only");
    service.get("/v1/readers/nobody/opml").refuses(404, "no reader");
}
