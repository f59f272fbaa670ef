use mannerly_testkit::Server;

use super::*;

fn site() -> Server {
    let mut crawls = 0;
    Server::start(move |request| match request.target.as_str() {
        "/" => {
            crawls += 1;
            links(["/sum", "/missing", "/guarded"])
        }
        "/sum" if crawls == 1 => Reply::html("<title>=1+1</title><a href=/missing>"),
        "/guarded" => Reply::status(403).header("cf-mitigated", "challenge"),
        _ => Reply::status(404),
    })
}

#[test]
fn the_summary_has_what_is_broken_then_what_was_not_reached_then_the_figures() {
    let site = site();
    let table = Mannerly::new().run(&["crawl", &site.url("/")]).exits(3).stdout;
    let table = table.replace(&site.url(""), "").split_whitespace().collect::<Vec<_>>().join(" ");
    let parts = [
        "finished, incomplete",
        "Broken links: 2 errors",
        "/missing on 2 pages",
        "Not verified",
        "/guarded on /",
        "Score 0.0%",
        "Checked 3 URLs Not checked 1 challenged",
        "Pages 2 ok, 1 not_found, 1 challenged",
        "Advice",
    ];
    let places = parts.map(|part| table.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{table}");
}

#[test]
fn crawls_can_be_listed_filtered_compared_and_removed() {
    let (site, mannerly) = (site(), Mannerly::new());
    let column = |args: &[&str], name: &str| {
        let rows = mannerly.json(&[&["crawls"], args].concat());
        let cells =
            rows.as_array().unwrap().iter().map(|row| row[name].to_string().replace('"', ""));
        cells.collect::<Vec<_>>().join(" ").replace(&site.url(""), "")
    };
    mannerly.run(&["crawl", &site.url("/"), "--fail-on", "failed,redirect"]).exits(3);
    mannerly.run(&["crawl", &site.url("/"), "--fail-on", "not_found"]).exits(4);

    assert_eq!(column(&["list"], "id"), "2 1");
    assert_eq!(column(&["pages", "1", "--failed"], "url"), "/missing /guarded");
    assert_eq!(column(&["pages", "1", "--status", "ok,challenged"], "url"), "/ /sum /guarded");
    assert_eq!(column(&["links", "1", &site.url("/missing")], "url"), "/ /sum");
    assert_eq!(column(&["diff", "1", "2"], "change"), "gone");
    let csv = mannerly.run(&["crawls", "pages", "1", "--format", "csv"]).exits(0).stdout;
    assert!(csv.starts_with("url,status,") && csv.contains("'=1+1"), "{csv}");

    mannerly.json(&["crawls", "remove", "2"]);
    assert_eq!(column(&["list"], "id"), "1");
}

#[test]
fn a_site_that_refuses_all_but_its_start_page_is_given_up_with_advice() {
    let site = Server::start(|request| match request.target.as_str() {
        "/robots.txt" => Reply::status(404),
        "/" => links((0..100).map(|page| format!("/{page}"))),
        _ => Reply::status(429),
    });
    let mannerly = Mannerly::new();
    let crawl =
        mannerly.run_json(&["crawl", &site.url("/"), "--retry-wait", "1ms"]).exits(3).json();

    assert_eq!(crawl["state"], "gave_up");
    assert_eq!([&crawl["pages"]["rate_limited"], &crawl["pages"]["not_found"]], [100, 0]);
    let advice = crawl["advice"].to_string();
    for words in
        ["pages are fine", "incomplete", "--connections", "exempt", "narrower", "crawls resume 1"]
    {
        assert!(advice.contains(words), "{advice}");
    }
}

#[test]
fn a_resumed_crawl_still_fails_on_the_statuses_that_it_began_with() {
    let (site, mannerly) = (site(), Mannerly::new());
    mannerly.run(&["crawl", &site.url("/"), "--fail-on", "ok"]).exits(4);
    mannerly.run(&["crawls", "resume", "1"]).exits(4);
}
