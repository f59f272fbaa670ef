//! A reader's refresh, by the route and by the command.

use serde_json::json;

use super::blog::Blog;
use crate::service::Service;
use crate::support::Mannerly;

#[test]
fn a_readers_refresh_passes_over_the_feeds_that_were_just_checked() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(2));
    // Their feeds have no schedule, so only a refresh checks them.
    mannerly.json(&["readers", "set", "me", "--last-seen", "2020-01-01T00:00:00Z"]);
    mannerly.json(&["feeds", "add", &blog.server.url("/first")]);
    let done = mannerly.json(&["readers", "refresh"]);
    assert_eq!([&done["requested"], &done["updated"], &done["new_entries"]], [1, 1, 2]);
    mannerly.run(&["readers", "refresh", "nobody"]).fails(1, "nobody");

    mannerly.json(&["feeds", "add", &blog.server.url("/second")]);
    let service = Service::start(&mannerly);
    let refresh = |name| service.call("POST", &format!("/v1/readers/{name}/refresh")).send("");
    assert_eq!(refresh("me").is(202).json(), json!({ "requested": 1, "fresh": 1 }));
    service.until("/v1/feeds/2", |feed| !feed["last_check"].is_null());
    assert_eq!(blog.server.targets(), ["/first", "/second"]);
    refresh("nobody").refuses(404, "nobody");
}
