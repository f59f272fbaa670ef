use mannerly_testkit::{Reply, Server};
use serde_json::json;

use crate::support::Mannerly;

#[test]
fn a_change_says_what_differs_in_every_format() {
    let mut visits = 0;
    let site = Server::start(move |request| match request.target.as_str() {
        "/" => {
            visits += 1;
            Reply::html(format!("<title>Visit {visits}</title><a href=/a>"))
        }
        "/a" => Reply::html(""),
        _ => Reply::status(404),
    });
    let mannerly = Mannerly::new();
    mannerly.json(&["crawl", &site.url("/"), "--max-depth", "0"]);
    mannerly.json(&["crawl", &site.url("/")]);

    let changes = mannerly.json(&["crawls", "diff", "1", "2"]);
    let title = json!([{"field": "title", "old": "Visit 1", "new": "Visit 2"}]);
    assert_eq!(changes[0]["differences"], title);
    assert_eq!(
        (&changes[1]["change"], &changes[1]["differences"]),
        (&json!("reached"), &json!([]))
    );

    let print = |format| mannerly.run(&["crawls", "diff", "1", "2", "--format", format]).exits(0);
    assert!(print("table").stdout.contains("title: Visit 1 -> Visit 2"));
    let csv = print("csv").stdout;
    assert!(csv.starts_with("url,change,old_status,new_status,differences"), "{csv}");
    assert!(csv.contains("Visit 2"), "{csv}");
}
