use mannerly_testkit::{Reply, Server};
use serde_json::json;

use crate::service::Service;
use crate::support::Mannerly;

#[test]
fn feeds_are_searched_filtered_and_paged() {
    let blog = Server::start(|request| match request.target.as_str() {
        "/down" => Reply::status(500),
        "/old" => Reply::xml(
            "<rss><channel><title>Alte BÜCHER</title>\
             <item><guid>1</guid><pubDate>2001-01-01T00:00:00Z</pubDate></item></channel></rss>",
        ),
        _ => Reply::xml("<rss><channel><title>Plain</title></channel></rss>"),
    });
    let paths = ["/down".to_owned(), "/old".to_owned()].into_iter();
    let paths = paths.chain((3..=60).map(|number| format!("/{number}")));
    let mannerly = Mannerly::new();
    mannerly.write("list", paths.map(|path| blog.url(&path) + "\n").collect::<String>());
    mannerly.json(&["feeds", "add", "--file", "list"]);
    mannerly.json(&["poll"]);
    let service = Service::start(&mannerly);

    let listed = |query: &str| -> Vec<u32> {
        let page = service.get(&format!("/feeds?{query}")).is(200).body;
        page.split("href=\"/feeds/")
            .filter_map(|rest| rest.split('"').next()?.parse().ok())
            .collect()
    };
    assert_eq!(listed(""), (11..=60).rev().collect::<Vec<_>>());
    assert!(service.get("/feeds").body.contains("href=\"?after=11\""));
    assert_eq!(listed("after=11"), (1..=10).rev().collect::<Vec<_>>());
    assert_eq!(listed("filter=failing"), [1]);
    assert_eq!(listed("filter=quiet"), [2]);
    assert_eq!(listed("q=b%C3%BCcher+alte"), [2]);
    assert_eq!(listed("q=alte&filter=failing"), [0; 0]);
    assert!(service.get("/").is(200).body.contains("1 failed check in a row"));
    assert!(service.get("/feeds/2").is(200).body.contains("No posts in the last year"));

    mannerly.write("export", service.get("/feeds/export").is(200).body);
    assert_eq!(
        mannerly.json(&["feeds", "add", "--file", "export", "--reader", "copy"])["added"],
        60
    );
}

#[test]
fn failed_downloads_are_selected_by_code_and_downloaded() {
    let site = Server::start(|request| match request.target.as_str() {
        "/" => Reply::html("<title>=1+1</title><a href=/missing></a><a href=/gone></a>"),
        "/gone" => Reply::status(410),
        _ => Reply::status(404),
    });
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    service.post("/v1/crawls", json!({"url": site.url("/")})).is(202);
    service.until("/v1/crawls/1", |crawl| crawl["state"] == "finished");

    assert!(service.get("/crawls/1").is(200).body.contains("status=not_found&amp;code=410"));
    let gone = service.get("/crawls/1/inventory.csv?status=not_found&code=410").is(200).body;
    assert!(gone.lines().count() == 2 && gone.contains("/gone,not_found,410"), "{gone}");
    let all = service.get("/crawls/1/inventory.csv").is(200).body;
    assert!(all.lines().count() == 4 && all.contains(",'=1+1"), "{all}");
}
