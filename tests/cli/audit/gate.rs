//! Failing a build only on what its baseline lacks.

use std::fs;

use mannerly_testkit::{Reply, Server};
use serde_json::{Value, json};

use super::lines;
use super::site::{HOME, Site};
use crate::support::Mannerly;

const GATE: [&str; 4] = ["--fail-on", "error", "--baseline", "known.json"];

const SHOP: &str = r#"
    @ /
    <a href="/gone#top">Sale</a> <a href="/about">About</a> <a href="/about#team">Team</a>
    @ /about
    <img src="/team.png" alt=""> <a href="{other}/gone">Partner</a>
    @ {other}/gone 404
"#;

fn findings_as(format: &str, mannerly: &Mannerly) -> String {
    mannerly.run(&["crawls", "findings", "last", "--format", format]).exits(0).stdout
}

/// Its database has forgotten the crawl that made the baseline.
fn with_baseline(plan: &str) -> Site {
    let site = Site::new(plan);
    site.crawl(&["--fail-on", "error"]).exits(4);
    site.mannerly.write("known.json", findings_as("json", &site.mannerly));
    site.print(&["remove", "last"]);
    site
}

fn listed(crawl: &Value, list: &str) -> Vec<String> {
    lines(&crawl["baseline"][list], &["code", "page", "url"])
}

/// Replaces the folder `public` with these pages.
fn build(mannerly: &Mannerly, pages: &[(&str, &str)]) {
    let _ = fs::remove_dir_all(mannerly.path("public"));
    fs::create_dir_all(mannerly.path("public/guide")).unwrap();
    for (name, body) in pages {
        let page = format!("<!doctype html><html lang=en><title>{name}</title>\n{body}");
        mannerly.write(&format!("public/{name}"), page);
    }
}

#[test]
fn a_fault_that_moved_is_known_and_the_same_fault_on_another_page_is_new() {
    let site = with_baseline(SHOP);
    site.change(
        r#"
        @ /
        <a href="/about">About</a> <a href="/about#team">Team</a>
        <a href="/gone#offers">Offers</a>
        "#,
    );
    let crawl = site.crawl(&GATE).exits(0).json();
    assert_eq!(crawl["baseline"]["known"]["error"], 4);
    assert_eq!(crawl["findings"]["error"], 4);
    site.crawl(&["--fail-on", "not_found", "--baseline", "known.json"]).exits(4);

    site.change("@ /\n<a href=/about#staff>Team</a>\n@ /about\n<a href=/gone>Sale</a>");
    let crawl = site.crawl(&GATE).exits(4).json();
    assert_eq!(
        listed(&crawl, "new_findings"),
        ["broken_fragment / /about#staff", "broken_link /about /gone"]
    );
}

#[test]
fn the_summary_has_the_new_findings_first_and_names_the_mended() {
    let site = with_baseline(SHOP);
    site.change("@ /about\n<a href=/prices>Prices</a> <a href={other}/gone>Partner</a>");
    let summary = site.run(&mut site.crawl_command(&GATE)).exits(4).stdout;
    let parts = [
        "New: 1 error and 0 warnings.",
        "Known from known.json: 3 errors",
        "Broken links: 1 new error",
        "on /about line 2 \"Prices\"",
        "Mended since the baseline: 1 finding\n  broken_asset /team.png on /about\n",
    ];
    assert!(parts.map(|part| summary.find(part).expect(&summary)).is_sorted(), "{summary}");
    assert!(!summary.contains("/gone"), "{summary}");
}

#[test]
fn what_was_not_tested_again_is_not_called_mended() {
    let site = with_baseline(SHOP);
    let gate = |flags: &[&str]| site.crawl(&[&GATE, flags].concat());
    let crawl = gate(&["--skip", "outside"]).exits(0).json();
    assert_eq!(listed(&crawl, "not_tested"), ["broken_outside_link /about {other}/gone"]);

    let crawl = gate(&["--exclude", "about"]).exits(0).json();
    assert_eq!((listed(&crawl, "mended").len(), listed(&crawl, "not_tested").len()), (0, 3));

    site.change("@ /about 429");
    let crawl = gate(&["--max-attempts", "1"]).exits(3).json();
    assert_eq!((listed(&crawl, "mended").len(), listed(&crawl, "not_tested").len()), (0, 3));

    site.change("@ /\n<p>No page is linked any more.</p>");
    let crawl = gate(&["--skip", "outside"]).exits(0).json();
    assert_eq!((listed(&crawl, "mended").len(), listed(&crawl, "not_tested").len()), (4, 0));
}

#[test]
fn a_baseline_holds_on_a_fresh_machine_with_another_host_and_port() {
    let serve = |host: u8, body: &'static str| {
        Server::builder().host([127, 0, 0, host]).start(move |request| match &*request.target {
            "/" => Reply::html(body),
            _ => Reply::status(404),
        })
    };
    let (first, laptop) = (serve(2, "<a href=/gone>1</a> <a href=/old>2</a>"), Mannerly::new());
    laptop.run(&["crawl", &first.url("/")]).exits(0);
    let gate = |server: &Server| {
        let runner = Mannerly::new();
        runner.write("known.json", findings_as("json", &laptop));
        runner.run_json(&[&["crawl", &server.url("/")], &GATE[..]].concat())
    };

    let preview = serve(3, "<a href=/gone>1</a>");
    let compared = &gate(&preview).exits(0).json()["baseline"];
    assert_eq!(compared["moved"], json!({"from": first.url("/"), "to": preview.url("/")}));
    assert_eq!(lines(&compared["mended"], &["url"]), [preview.url("/old")]);
    gate(&serve(2, "<a href=/gone>1</a> <a href=/new>2</a>")).exits(4);
}

#[test]
fn a_folder_keeps_its_baseline_under_another_base_url_and_a_deleted_file_is_mended() {
    let mannerly = Mannerly::new();
    let guide = ("guide/index.html", "<a href=gone.html>Next</a>");
    build(&mannerly, &[("index.html", ""), guide, ("old.html", "<a href=lost>1</a>")]);
    let crawl = |base: &str, flags: &[&str]| {
        let own = ["crawl", "./public", "--skip", "outside,assets", "--base-url", base];
        mannerly.run(&[&own, flags].concat())
    };
    crawl("https://example.org/pr-1/", &[]).exits(0);
    mannerly.write("known.json", findings_as("json", &mannerly));

    build(&mannerly, &[("index.html", ""), guide]);
    let summary = crawl("https://example.org/pr-2/", &GATE).exits(0).stdout;
    assert!(summary.contains("Mended since the baseline: 1 finding"), "{summary}");
    assert!(summary.contains("/pr-2/lost on public/old.html"), "{summary}");

    build(&mannerly, &[("index.html", guide.1), guide]);
    let summary = mannerly.run(&[&["crawl", "./public"], &GATE[..]].concat()).exits(4).stdout;
    assert!(summary.contains("of ./public: finished\nNew: 1 error"), "{summary}");
    assert!(summary.contains("    /gone.html\n      on public/index.html:2 \"Next\""), "{summary}");
    let table = mannerly.run(&["crawls", "findings", "last"]).stdout;
    assert!(table.contains("public/guide/index.html:2") && !table.contains("invalid"), "{table}");
}

#[test]
fn a_link_that_a_new_base_url_puts_outside_is_not_called_mended() {
    for (link, former_base) in
        [("/dead", &[][..]), ("https://old.example/dead", &["--base-url", "https://old.example/"])]
    {
        let mannerly = Mannerly::new();
        build(&mannerly, &[("index.html", &format!("<a href={link}>Next</a>"))]);
        let crawl = ["crawl", "./public", "--skip", "outside"];
        mannerly.run(&[&crawl, former_base].concat()).exits(0);
        mannerly.write("known.json", findings_as("json", &mannerly));

        let moved = [&crawl[..], &GATE, &["--base-url", "https://example.org/docs/"]].concat();
        let crawl = mannerly.json(&moved);
        assert_eq!((listed(&crawl, "mended").len(), listed(&crawl, "not_tested").len()), (0, 1));
    }
}

#[test]
fn a_baseline_is_read_as_people_save_it() {
    let site = Site::new(SHOP);
    site.crawl(&[]).exits(0);
    let each_on_a_line = findings_as("jsonl", &site.mannerly);
    let mut edited: Vec<Value> =
        serde_json::from_str(&findings_as("json", &site.mannerly)).unwrap();
    for finding in &mut edited {
        let [code, page, url] = ["code", "page", "url"].map(|field| &finding[field]);
        *finding = json!({"code": code, "page": page, "url": url, "note": "next week"});
    }
    edited.push(json!({"code": "of_a_later_release", "page": "/", "url": "/"}));
    for (file, unknown_codes) in [
        (format!("\u{feff}\r\n{}", each_on_a_line.replace('\n', "\r\n\r\n")), 0),
        (format!("{:#}", Value::Array(edited)), 1),
    ] {
        site.mannerly.write("known.json", file);
        assert_eq!(site.crawl(&GATE).exits(0).json()["baseline"]["unknown_codes"], unknown_codes);
    }
    site.mannerly.write("known.json", "[]\n");
    assert_eq!(site.crawl(&GATE).exits(4).json()["baseline"]["new"]["error"], 4);
}

#[test]
fn a_file_that_is_no_baseline_is_named_before_any_request() {
    let other = Site::new(SHOP);
    let crawl = other.crawl(&[]).exits(0).stdout;
    let json = findings_as("json", &other.mannerly);
    let utf16 = format!("\u{feff}{json}").encode_utf16().flat_map(u16::to_le_bytes).collect();

    let site = Site::new(SHOP);
    site.crawl(&GATE).fails(2, "known.json: No such file");
    for (file, cause) in [
        (crawl.into_bytes(), "it holds a crawl"),
        (b" \n".to_vec(), "it is empty"),
        (utf16, "UTF-16"),
        (findings_as("csv", &other.mannerly).into_bytes(), "it is CSV"),
        (findings_as("table", &other.mannerly).into_bytes(), "it is not JSON"),
        (br#"{"items": [], "has_more": false}"#.to_vec(), "its `items`"),
        (json.as_bytes()[..40].to_vec(), "EOF while parsing"),
        (br#"[{"code": "orphan"}]"#.to_vec(), "missing field `page` at line 1"),
    ] {
        site.mannerly.write("known.json", file);
        let run = site.crawl(&GATE).fails(2, cause);
        assert!(run.stderr.contains("crawls findings last --format json"), "{run:?}");
    }
    assert_eq!(site.server(HOME).targets(), [""; 0]);
}

#[test]
fn thousands_of_findings_are_compared_whole() {
    let plan = |parts: std::ops::Range<u32>| {
        let links = parts.map(|part| format!("<a href=#{part}>Part</a>\n"));
        format!("@ /\n{}", links.collect::<String>())
    };
    let site = with_baseline(&plan(0..5000));
    site.change(&plan(2500..5001));
    let crawl = site.crawl(&GATE).exits(4).json();
    assert_eq!(listed(&crawl, "new_findings"), ["broken_fragment / /#5000"]);
    assert_eq!(crawl["baseline"]["known"]["error"], 2500);
    assert_eq!(listed(&crawl, "mended").len(), 2500);
}

#[test]
fn a_resumed_crawl_takes_a_baseline_and_reports() {
    let site = with_baseline(SHOP);
    site.crawl(&["--fail-on", "error"]).exits(4);
    site.resume(&["--baseline", "known.json", "--report", "audit.md"]).exits(0);
    assert!(site.mannerly.path("audit.md").exists());
    site.resume(&[]).exits(4);
}

#[test]
fn reports_are_written_however_the_crawl_ends() {
    for (plan, status) in [(SHOP, 4), ("@ / 404", 1), ("@ /\n<a href=/a>A</a>\n@ /a 429", 3)] {
        let site = Site::new(plan);
        let reports = ["--report", "audit.html", "--report", "audit.xml"];
        let flags = ["--fail-on", "error", "--max-attempts", "1"];
        site.crawl(&[reports, flags].concat()).exits(status);
        for (name, part) in [("audit.html", "</html>"), ("audit.xml", "<testsuites")] {
            assert!(fs::read_to_string(site.mannerly.path(name)).unwrap().contains(part));
        }
    }
}

#[test]
fn a_report_that_cannot_be_written_is_named_before_any_request() {
    let site = Site::new(SHOP);
    site.mannerly.write("old.md", "The last report");
    site.crawl(&["--report", "old.md", "--report", "missing/new.md"]).fails(2, "missing/new.md");
    assert_eq!(fs::read_to_string(site.mannerly.path("old.md")).unwrap(), "The last report");
    assert_eq!(site.server(HOME).targets(), [""; 0]);
}
