//! Cursors that cannot be resumed without a loss.

use mannerly_testkit::Database;

use super::blog::{Blog, refresh};
use super::stream::messages;
use crate::service::Service;
use crate::support::Mannerly;

#[test]
fn an_event_id_that_retention_has_passed_is_refused() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(3));
    mannerly.json(&["feeds", "add", &blog.server.url("/feed")]);
    mannerly.json(&["poll"]);
    mannerly.write("config.toml", "retention.events = '1ms'");
    mannerly.json(&["poll"]);

    mannerly.write("config.toml", "");
    let service = Service::start(&mannerly);
    let after = |id| service.call("GET", "/v1/events").header("last-event-id", id);
    let refusal = after("2").send("").refuses(410, "too old");
    assert_eq!(refusal.json()["code"], "cursor_too_old");
    after("4").send("").refuses(410, "ahead");

    let mut abreast = messages(after("3"));
    let other_types = service.call("GET", "/v1/events?types=feed.failing&after=2");
    assert_eq!(other_types.open("").unwrap().status(), 200);
    blog.publish();
    refresh(&service, &service.json("/v1/feeds/1"));
    assert_eq!(abreast.next().unwrap().id, "4");
}

#[test]
fn cursors_from_after_a_restored_backup_are_refused() {
    let (mannerly, blog) = (Mannerly::on(Database::sqlite(), ""), Blog::with_posts(1));
    let restored = Mannerly::on(Database::sqlite(), "");
    mannerly.json(&["feeds", "add", &blog.server.url("/feed")]);
    mannerly.json(&["poll"]);
    mannerly.json(&["database", "backup", restored.database.address()]);
    blog.publish();
    mannerly.json(&["poll", "--all"]);
    let entries = mannerly.json(&["entries"]);
    let [before, after] = [0, 1].map(|index| entries[index]["cursor"].as_str().unwrap());

    blog.publish();
    restored.json(&["poll", "--all"]);
    restored.run(&["entries", "--after", after]).fails(1, "ahead");
    let service = Service::start(&restored);
    service.get(&format!("/v1/entries?reader=me&after={after}")).refuses(410, "backup");
    service.get("/v1/events?after=2").refuses(410, "backup");
    assert_eq!(service.items(&format!("/v1/entries?after={before}")).len(), 2);
    let next = messages(service.call("GET", "/v1/events?after=1")).next().unwrap();
    assert_eq!(next.data["data"]["guid"], "/feed#1");
}

#[test]
fn so_are_those_from_after_a_dump_or_a_plain_copy_however_often_it_is_restored() {
    let (mut mannerly, blog) = (Mannerly::new(), Blog::with_posts(1));
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy");
    mannerly.json(&["feeds", "add", &blog.server.url("/feed")]);
    mannerly.json(&["poll"]);
    mannerly.database.save(&copy);
    let cursor = |mannerly: &Mannerly, index: usize| {
        mannerly.json(&["entries"])[index]["cursor"].as_str().unwrap().to_owned()
    };
    let before = cursor(&mannerly, 0);
    blog.publish();
    mannerly.json(&["poll", "--all"]);

    for missed in [2, 3] {
        let after = cursor(&mannerly, 1);
        mannerly = Mannerly::new();
        mannerly.database.restore(&copy);
        blog.publish();
        mannerly.json(&["poll", "--all"]);
        mannerly.run(&["entries", "--after", &after]).fails(1, "ahead");
        assert_eq!(
            mannerly.json(&["entries", "--after", &before]).as_array().unwrap().len(),
            missed
        );
    }
    let service = Service::start(&mannerly);
    service.get("/v1/events?after=2").refuses(410, "backup");
    let next = messages(service.call("GET", "/v1/events?after=1")).next().unwrap();
    assert_eq!(next.data["data"]["guid"], "/feed#1");
}
