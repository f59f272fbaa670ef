use serde_json::{Value, json};

use super::blog::{Blog, refresh};
use crate::service::Service;
use crate::support::Mannerly;

#[test]
fn a_reader_is_created_changed_and_removed() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    let path = "/v1/readers/one%20%2F%20two";
    assert_eq!(service.call("PUT", path).send("").is(201).json()["plan"], "free");
    service.put(path, json!({ "plan": "pro" })).is(200);
    service.put(path, json!({ "plan": "gold" })).refuses(422, "choose one of");
    assert_eq!(
        service.json(path),
        json!({ "name": "one / two", "plan": "pro", "last_seen": null })
    );
    service.delete(path).is(204);
    service.get(path).refuses(404, "no reader");
}

#[test]
fn a_plan_and_a_boost_change_the_schedule_at_once() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(1));
    let service = Service::start(&mannerly);
    let feed = blog.follow(&service, "/feed");
    let subscription = format!("/v1/readers/reader-1/subscriptions/{}", feed["id"]);
    let boost = || service.call("PATCH", &subscription).json(&json!({ "boost": true }));
    let interval = |feed: Value| feed["schedule"]["interval_seconds"].clone();

    boost().refuses(403, "may not boost");
    service.put("/v1/readers/reader-1", json!({ "plan": "pro" })).is(200);
    assert_eq!(interval(service.json(&format!("/v1/feeds/{}", feed["id"]))), 3600);
    assert_eq!(interval(boost().is(200).json()), 600);
    service.post("/v1/readers/reader-1/subscriptions", json!({ "url": feed["url"] })).is(200);
    service.delete(&subscription).is(204);
    service.delete(&subscription).refuses(404, "does not follow");
    assert_eq!(blog.server.hits("/feed"), 1);
}

#[test]
fn an_opml_body_is_imported_whatever_it_is_labelled() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(0));
    let service = Service::start(&mannerly);
    let opml = format!(
        "\u{feff}<opml><body><outline xmlUrl='{}'/><outline xmlUrl='ftp://a.example/'/></body></opml>",
        blog.server.url("/feed")
    );
    for (reader, label) in [("a", "text/x-opml"), ("b", "application/json")] {
        let path = format!("/v1/readers/{reader}/subscriptions");
        let import = service.call("POST", &path).header("content-type", label).send(&opml);
        let import = import.is(200).json();
        assert_eq!(
            (&import["added"], import["rejected"].as_array().unwrap().len()),
            (&json!(1), 1)
        );
        assert_eq!(service.items(&path).len(), 1);
    }
    assert_eq!(service.items("/v1/feeds")[0]["subscribers"], 2);
}

#[test]
fn an_import_names_the_line_of_a_bad_outline() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    let opml = "<opml><body>\n<outline type='rss' text='No URL'/>\n</body></opml>";
    let import = service.call("POST", "/v1/readers/a/subscriptions").send(opml).is(200).json();
    let rejected = &import["rejected"][0];
    assert_eq!(
        (&rejected["line"], &rejected["reason"]["code"]),
        (&json!(2), &json!("bad_outline"))
    );
}

#[test]
fn next_is_always_where_to_resume() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(3));
    let service = Service::start(&mannerly);
    let mut next = String::new();
    let mut page = || {
        let page = service.json(&format!("/v1/entries?limit=2&after={next}"));
        page["next"].as_str().unwrap().clone_into(&mut next);
        (page["items"].as_array().unwrap().len(), page["has_more"] == true)
    };
    assert_eq!(page(), (0, false));
    let feed = blog.follow(&service, "/feed");
    assert_eq!([page(), page(), page()], [(2, true), (1, false), (0, false)]);
    blog.publish();
    assert_eq!(refresh(&service, &feed)["checks"][0]["new_entries"], 1);
    assert_eq!([page(), page()], [(1, false), (0, false)]);
}

#[test]
fn commands_work_beside_the_service_and_a_restart_fetches_nothing() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(2));
    let mut service = Service::start(&mannerly);
    mannerly.json(&["feeds", "add", &blog.server.url("/feed")]);
    let entries = service.until("/v1/entries", |page| page["items"][1].is_object());
    assert_eq!(mannerly.json(&["entries"]), entries["items"]);
    assert_eq!(mannerly.json(&["feeds", "list"]), service.json("/v1/feeds")["items"]);
    assert_eq!(service.stop().code(), Some(0));

    let service = Service::start(&mannerly);
    blog.follow(&service, "/later");
    assert_eq!(blog.server.targets(), ["/feed", "/later"]);
}

#[test]
fn sites_and_optouts_have_their_routes() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(1));
    let service = Service::start(&mannerly);
    let feed = blog.follow(&service, "/feed");
    service.put("/v1/sites/127.0.0.1", json!({ "connections": 2, "max_rate": "5/s" })).is(200);
    assert_eq!(service.items("/v1/sites")[0]["max_connections"], 2);

    for status in [201, 200] {
        service.call("PUT", "/v1/optouts/127.0.0.1").send("").is(status);
    }
    assert_eq!(service.items("/v1/optouts")[0]["domain"], "127.0.0.1");
    refresh(&service, &feed);
    assert_eq!(blog.server.hits("/feed"), 1);
    service.delete("/v1/optouts/127.0.0.1").is(204);
    assert_eq!(refresh(&service, &feed)["checks"][0]["outcome"], "unchanged");
}
