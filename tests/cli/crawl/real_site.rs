//! Debian's documentation of Python, served by nginx.

use std::collections::BTreeSet;
use std::process::Command;

use mannerly_testkit::{Nginx, python_tool};

use super::*;
use crate::support::Run;

const ROOT: &str = "root /usr/share/doc/python3/html;";
const BROKEN: &str = "/whatsnew/changelog.html";

/// The pages link to real hosts, which must not be asked.
fn crawl(mannerly: &Mannerly, nginx: &Nginx, flags: &[&str]) {
    mannerly.json(&[&["crawl", &nginx.url("/index.html"), "--skip", "outside"], flags].concat());
}

fn is_html(target: &str) -> bool {
    target.ends_with(".html")
}

#[test]
#[ignore = "needs nginx, wget and python3-doc; run scripts/test"]
fn finds_what_wget_finds_and_requests_each_page_once() {
    let (nginx, mannerly) = (Nginx::start("", ROOT), Mannerly::new());
    let mut wget = Command::new("wget");
    wget.args(["-q", "-r", "-l", "inf", "--no-proxy", &nginx.url("/index.html"), "-P"]);
    Run::of(wget.arg(mannerly.path("wget")));
    let by_wget: BTreeSet<_> =
        nginx.log().into_iter().map(|line| line.target).filter(|t| is_html(t)).collect();

    crawl(&mannerly, &nginx, &[]);
    let pages = pages(&mannerly, "1");
    assert!(by_wget.len() > 500);
    assert_eq!(
        pages.keys().filter(|target| is_html(target)).cloned().collect::<BTreeSet<_>>(),
        by_wget
    );

    let ours = nginx.log().into_iter().filter(|line| line.user_agent.starts_with("Mannerly/1.0"));
    let mut requested: Vec<_> =
        ours.map(|line| line.target).filter(|t| pages.contains_key(t)).collect();
    requested.sort();
    assert!(requested.iter().eq(pages.keys()));

    assert_eq!(pages[BROKEN]["status"], "not_found");
    let source = target(pages[BROKEN]["linked_from"].as_str().unwrap());
    let source = std::fs::read_to_string(format!("/usr/share/doc/python3/html{source}")).unwrap();
    assert!(source.contains("changelog.html"));
}

#[test]
#[ignore = "needs nginx and python3-doc; run scripts/test"]
fn loses_no_page_behind_a_rate_limit() {
    let open = Nginx::start("", ROOT);
    let limited = Nginx::start(
        "limit_req_zone $server_port zone=site:1m rate=20r/s;",
        &format!("{ROOT} limit_req zone=site burst=10 nodelay; limit_req_status 429;"),
    );
    let mannerly = Mannerly::new();
    let [free, slowed] = [("1", open), ("2", limited)].map(|(id, nginx)| {
        crawl(&mannerly, &nginx, &[]);
        let pages = pages(&mannerly, id).into_iter();
        pages
            .map(|(url, page)| format!("{url} {} {}", page["status"], page["depth"]))
            .collect::<Vec<_>>()
    });
    assert!(free.len() > 500);
    assert_eq!(slowed, free);
}

#[test]
#[ignore = "needs nginx, python3-doc and warcio; run scripts/test"]
fn its_warc_passes_warcio_and_lists_every_page() {
    let (nginx, mannerly) = (Nginx::start("gzip on;", ROOT), Mannerly::new());
    crawl(&mannerly, &nginx, &["--warc", "site.warc.gz"]);
    let warcio = |args: &[&str]| {
        let mut warcio = Command::new(python_tool("warcio"));
        Run::of(warcio.args(args).arg(mannerly.path("site.warc.gz"))).exits(0).stdout
    };

    let pages = pages(&mannerly, "1");
    let index = warcio(&["index"]);
    let records = index.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let responses = records.filter(|record| record["warc-type"] == "response");
    let listed: BTreeSet<_> =
        responses.map(|r| target(r["warc-target-uri"].as_str().unwrap())).collect();
    assert!(pages.len() > 500 && pages.keys().all(|page| listed.contains(page)));
    assert!(listed.contains("/_static/py.svg"));
    assert_eq!(warcio(&["check", "-v"]).matches("digest pass").count(), 1 + 2 * listed.len());
}
