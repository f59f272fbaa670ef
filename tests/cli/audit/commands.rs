//! Reading the findings, and failing a build by them.

use serde_json::json;

use super::lines;
use super::site::{HOME, Site};

const SHOP: &str = r#"
    @ /
    <a href="/gone">=1+1</a> <a href="/about">About</a> <a href="/a">A</a> <a href="/b">B</a>
    <img src="/gone.png" alt="Red&#27;[31m">
    @ /about
    <img src="/team.png"> <a href="{other}/">A partner</a>
    @ /a
    @ /b
    @ /team.png
    @ {other}/ 999
"#;

const ERRORS: [&str; 2] = ["broken_asset /gone.png", "broken_link /gone"];
const WARNING: &str = "missing_alt /team.png";
const UNKNOWN: &str = "unverified {other}/";

fn listed(site: &Site, filter: &[&str]) -> Vec<String> {
    lines(&site.list(&[&["findings", "last"], filter].concat()), &["code", "url"])
}

#[test]
fn a_crawl_counts_its_findings_and_scores_its_pages() {
    let crawl = Site::new(SHOP).crawl(&[]).exits(0).json();
    assert_eq!(crawl["findings"], json!({"error": 2, "warning": 1, "unknown": 1}));
    assert_eq!(crawl["score"], 75.0);
    // Assets and outside URLs are not pages.
    let pages = &crawl["pages"];
    assert_eq!([&pages["ok"], &pages["not_found"], &pages["failed"]], [4, 1, 0]);
}

#[test]
fn findings_are_listed_by_severity_code_and_page() {
    let site = Site::new(SHOP);
    site.crawl(&[]).exits(0);

    assert_eq!(listed(&site, &["--severity", "error"]), ERRORS);
    assert_eq!(listed(&site, &["--severity", "warning,unknown"]), [WARNING, UNKNOWN]);
    assert_eq!(listed(&site, &["--code", "broken_link,missing_alt"]), [ERRORS[1], WARNING]);
    assert_eq!(listed(&site, &["--severity", "warning", "--code", "broken_link"]), [""; 0]);
    assert_eq!(listed(&site, &["--page", "/about"]), [WARNING, UNKNOWN]);

    let fields = ["severity", "page", "line", "text", "http_status", "since"];
    let links = site.list(&["findings", "1", "--code", "broken_link"]);
    assert_eq!(lines(&links, &fields), ["error / 2 =1+1 404 1"]);
    let unknown = site.list(&["findings", "1", "--severity", "unknown"]);
    assert!(lines(&unknown, &["message"])[0].contains("999"), "{unknown}");
}

#[test]
fn a_links_text_stays_text_in_a_spreadsheet_and_a_terminal() {
    let site = Site::new(SHOP);
    let summary = site.run(&mut site.crawl_command(&[])).exits(0).stdout;
    let table = site.print(&["findings", "last"]).stdout;
    for output in [summary, table] {
        assert!(output.contains("/gone.png") && !output.contains('\u{1b}'), "{output:?}");
    }

    let csv = site.print(&["findings", "last", "--format", "csv"]).stdout;
    let rows: Vec<_> = csv.lines().collect();
    assert!(rows[0].starts_with("code,severity,page,line,text,url,http_status,message,since"));
    assert!(rows[1].starts_with("broken_link,error,/,2,'=1+1,/gone,404,"), "{csv}");
    assert_eq!(rows.len(), 5, "{csv}");
}

#[test]
fn findings_can_be_ignored_by_code_or_by_code_and_url() {
    let site = Site::new(SHOP);
    site.crawl(&["--ignore", "missing_alt", "--ignore", "broken_link=/another$"]).exits(0);
    assert_eq!(listed(&site, &[]), [ERRORS[0], ERRORS[1], UNKNOWN]);

    let flags = ["--ignore", "broken_link=/gone$", "--ignore", r"broken_asset=\.png$"];
    let crawl = site.crawl(&[&flags[..], &["--fail-on", "error"]].concat()).exits(0).json();
    assert_eq!(listed(&site, &[]), [WARNING, UNKNOWN]);
    assert_eq!(crawl["score"], 100.0);
}

#[test]
fn a_build_fails_on_the_severity_that_it_names() {
    let site = Site::new(SHOP);
    site.crawl(&["--fail-on", "error"]).exits(4);

    site.change("@ /gone\n@ /gone.png");
    site.crawl(&["--fail-on", "error,not_found"]).exits(0);
    site.crawl(&["--fail-on", "error,warning"]).exits(4);

    site.change("@ /about\n<a href={other}/>A partner</a>");
    site.crawl(&["--fail-on", "error,warning"]).exits(0);
    site.crawl(&["--fail-on", "unknown"]).exits(4);
}

#[test]
fn the_summary_leads_with_what_to_fix_and_has_a_dead_menu_link_once() {
    let mut plan = "@ /\n".to_owned();
    plan.extend((0..37).map(|page| format!("<a href=/{page}>Page {page}</a>\n")));
    plan.extend((0..37).map(|page| format!("@ /{page}\n<a href=/old-prices>Prices</a>\n")));
    let site = Site::new(&plan);
    let summary = site.run(&mut site.crawl_command(&[])).exits(0).stdout.to_lowercase();

    assert_eq!(summary.matches("/old-prices").count(), 1, "{summary}");
    assert!(summary.contains("37 pages") && summary.lines().count() < 37, "{summary}");
    let places = ["/old-prices", "score", "checked"].map(|part| summary.find(part));
    assert!(places.is_sorted(), "{summary}");
    assert_eq!(lines(&site.findings(), &["url"]), ["/old-prices"; 37]);
}

#[test]
fn the_summary_shows_the_targets_with_the_most_pages_and_says_how_to_list_the_rest() {
    let mut plan = "@ /\n<a href=/about>About</a>\n".to_owned();
    plan.extend((10..35).map(|link| format!("<a href=/gone-{link}>Link</a>\n")));
    let site = Site::new(&(plan + "@ /about\n<a href=/gone-34>Link</a>"));
    let summary = site.run(&mut site.crawl_command(&[])).exits(0).stdout;

    let targets = Vec::from_iter(summary.split_whitespace().filter(|w| w.starts_with("/gone-")));
    assert_eq!((targets[0], targets.len()), ("/gone-34", 10), "{summary}");
    assert!(summary.contains("15 more: mannerly crawls findings 1 --code broken_link"));
    assert_eq!(site.print(&["show", "last"]).stdout, summary);
}

#[test]
fn a_list_longer_than_one_read_is_whole_in_every_format() {
    let mut plan = "@ /\n".to_owned();
    plan.extend((0..2500).map(|part| format!("<a href=#{part}>Part</a>\n")));
    let site = Site::new(&plan);
    site.crawl(&[]).exits(0);

    let mut urls = lines(&site.findings(), &["url"]);
    urls.dedup();
    assert_eq!(urls.len(), 2500);
    for (format, headings) in [("table", 1), ("csv", 1), ("jsonl", 0)] {
        let list = site.print(&["findings", "last", "--format", format]).stdout;
        assert_eq!(list.lines().count(), 2500 + headings, "{format}");
    }
}

#[test]
fn last_names_the_newest_crawl_in_every_command() {
    let site = Site::new(SHOP);
    site.crawl(&[]).exits(0);
    site.crawl(&["--fail-on", "warning"]).exits(4);

    assert_eq!(lines(&site.list(&["links", "last", "/gone"]), &["url"]), ["/"]);
    site.resume(&[]).exits(4);
    for command in ["show", "cancel", "remove"] {
        assert_eq!(site.list(&[command, "last"])["id"], 2, "{command}");
    }
    assert_eq!(site.list(&["show", "last"])["id"], 1);
}

#[test]
fn a_wrong_name_fails_before_the_first_request_and_lists_the_right_ones() {
    let site = Site::new(SHOP);
    for (flags, hint) in [
        (["--skip", "images"], "assets"),
        (["--fail-on", "errors"], "warning"),
        (["--ignore", "dead_link"], "broken_link"),
        (["--ignore", "broken_link=(a"], "unclosed group"),
    ] {
        let run = site.crawl(&flags).exits(2);
        assert!(run.stderr.contains(hint), "{run:?}");
    }
    for (flag, hint) in [("--severity", "warning"), ("--code", "broken_link")] {
        let run = site.mannerly.run(&["crawls", "findings", "last", flag, "bad"]).exits(2);
        assert!(run.stderr.contains(hint), "{run:?}");
    }
    site.mannerly.run(&["crawls", "findings", "last"]).fails(1, "no crawl");
    assert_eq!(site.server(HOME).targets(), [""; 0]);
}
