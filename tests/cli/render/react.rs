//! The app of `tests/react-app`, as Vite builds it.

use mannerly_testkit::Nginx;

use super::*;

const BUILDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/react-app/dist");

const ROUTES: [&str; 9] = [
    "/about ok About us",
    "/breads ok Our breads",
    "/breads/baguette ok Baguette",
    "/breads/brioche ok Brioche",
    "/breads/focaccia ok Focaccia",
    "/breads/pretzel ok Pretzel",
    "/breads/rye ok Rye",
    "/breads/spelt ok Spelt",
    "/cakes ok Page not found",
];
const HOME: &str = "/ ok Fresh every morning";

/// Each path without a dot gets the app.
fn nginx(http: &str, server: &str) -> Nginx {
    let app = "location / { try_files $uri /index.html; } location ~ \\. { }";
    Nginx::start(http, &format!("root {BUILDS}/history; {app} {server}"))
}

#[track_caller]
fn assert_all_routes_and_only_the_planted_faults(mannerly: &Mannerly, origin: &str) {
    assert_eq!(pages(mannerly, origin), [&[HOME], &ROUTES[..]].concat());
    assert_eq!(
        findings(mannerly, origin),
        [
            "broken_asset /about /api/reviews.json",
            "broken_asset /about /oven.jpg",
            "broken_fragment / /about#jobs",
            "soft_404 / /cakes",
        ]
    );
}

#[test]
#[ignore = "needs chromium, nginx and npm; run scripts/test"]
fn every_route_is_a_page_and_each_file_is_fetched_once() {
    let (nginx, mannerly) = (nginx("", ""), Mannerly::new());
    mannerly.json(&["crawl", &nginx.url("/"), "--render"]);
    assert_all_routes_and_only_the_planted_faults(&mannerly, &nginx.url(""));

    let log = nginx.log();
    // A route may be asked for twice, to see whether the shell is a limiter's notice.
    for line in log.iter().filter(|line| line.target.contains('.')) {
        let times = log.iter().filter(|other| other.target == line.target).count();
        assert!(times == 1 && line.user_agent.starts_with("Mannerly/1.0"), "{times} of {line:?}");
    }

    let unrendered = mannerly.run_json(&["crawl", &nginx.url("/")]).exits(3).json();
    assert!(unrendered["advice"].to_string().contains("--render"), "{unrendered}");
}

#[test]
#[ignore = "needs chromium, nginx and npm; run scripts/test"]
fn a_stock_limiter_costs_no_page_and_raises_no_false_alarm() {
    let nginx = nginx(
        "limit_req_zone $server_name zone=all:1m rate=5r/s;",
        "server_name bakery; limit_req zone=all;",
    );
    let mannerly = Mannerly::new();
    mannerly.json(&["crawl", &nginx.url("/"), "--render"]);
    assert_all_routes_and_only_the_planted_faults(&mannerly, &nginx.url(""));
    assert!(nginx.log().iter().any(|line| line.status == 503));
}

#[test]
#[ignore = "needs chromium and npm; run scripts/test"]
fn the_routes_of_a_hash_router_are_pages_also_in_a_folder() {
    let mannerly = Mannerly::new();
    let crawl = mannerly.json(&["crawl", &format!("{BUILDS}/hash"), "--render"]);
    assert_eq!(crawl["requests"], 0);

    let mut routes = pages(&mannerly, "http://folder.invalid/index.html#");
    routes.retain(|page| !page.ends_with("Fresh every morning"));
    assert_eq!(routes, ROUTES);
    let mut findings = findings(&mannerly, "http://folder.invalid");
    findings.retain(|finding| finding.starts_with("broken_asset"));
    assert_eq!(
        findings,
        [
            "broken_asset /index.html#/about /api/reviews.json",
            "broken_asset /index.html#/about /oven.jpg",
        ]
    );
}

#[test]
#[ignore = "needs chromium and npm; run scripts/test"]
fn a_folder_with_one_page_serves_it_for_the_paths_of_its_router() {
    let mannerly = Mannerly::new();
    mannerly.json(&["crawl", &format!("{BUILDS}/history"), "--render"]);
    let mut routes = pages(&mannerly, "http://folder.invalid");
    routes.retain(|page| !page.starts_with("/index.html"));
    assert_eq!(routes, ROUTES);
}
