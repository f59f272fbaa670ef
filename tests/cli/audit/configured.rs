//! A crawl's options in the configuration.

use std::fs;

use mannerly_testkit::{Reply, Server, eventually};
use serde_json::json;

use super::lines;
use super::site::Site;
use crate::service::Service;
use crate::support::Mannerly;

const CI: &str = include_str!("../../../docs/ci.md");

const SHOP: &str = r#"
    @ /
    <a href="/gone">1</a> <a href="/drafts/a">2</a> <a href="/old/a">3</a> <img src="/a.png">
"#;

fn site_with_dead_links() -> Server {
    Server::start(|request| match &*request.target {
        "/" => Reply::html("<a href=/gone>1</a> <a href=/drafts/a>2</a>"),
        _ => Reply::status(404),
    })
}

#[test]
fn flags_add_to_the_files_lists_and_win_over_its_values() {
    let config = r#"
        [crawl]
        exclude = '^/drafts/'
        ignore = ["missing_alt"]
        skip = "assets, Outside"
        fail_on = "error"
        max_pages = 1
    "#;
    let site = Site::with_config(config, SHOP);
    assert_eq!(site.crawl(&[]).exits(0).json()["pages"]["skipped"], 2);

    site.crawl(&["--max-pages", "9", "--exclude", "^/old/"]).exits(4);
    assert_eq!(lines(&site.findings(), &["code", "url"]), ["broken_link /gone"]);
    site.crawl(&["--max-pages", "9", "--fail-on", "warning"]).exits(0);
}

#[test]
fn the_manuals_configuration_gates_a_folder_from_any_directory() {
    let mannerly = Mannerly::new();
    let config = CI.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
    fs::create_dir_all(mannerly.path("site/public")).unwrap();
    mannerly.write("site/mannerly.toml", format!("\u{feff}{config}report = 'audit.md'\n"));
    mannerly.write("site/known.json", "[]");
    mannerly.write("site/public/index.html", "<a href=https://www.example.org/gone>Sale</a>");
    let gate = || mannerly.run(&["crawl", "--config", "site/mannerly.toml"]);

    let summary = gate().exits(4).stdout;
    assert!(summary.contains("on site/public/index.html:1"), "{summary}");
    assert!(mannerly.path("site/audit.md").exists());
    mannerly.write("site/known.json", mannerly.json(&["crawls", "findings", "last"]).to_string());
    gate().exits(0);
    mannerly.run(&["crawl"]).fails(2, "`url` under [crawl]");
}

#[test]
fn credentials_go_only_to_the_site_that_the_file_names() {
    let (named, other) = (site_with_dead_links(), site_with_dead_links());
    let config = format!("[crawl]\nurl = '{}'\nheader = ['X-Key: file']", named.url("/"));
    let mannerly = Mannerly::with_config(&config);
    let last_key = |server: &Server| {
        let mut requests = server.requests().into_iter();
        requests.rfind(|request| request.target == "/")?.header("x-key").map(str::to_owned)
    };

    mannerly.run(&["crawl"]).exits(0);
    assert_eq!(last_key(&named).unwrap(), "file");
    mannerly.run(&["crawl", &named.url("/"), "--header", "x-key: flag"]).exits(0);
    assert_eq!(last_key(&named).unwrap(), "flag");

    mannerly.run(&["crawl", &other.url("/")]).fails(0, "`header` of [crawl] is not used");
    assert!(other.requests().iter().all(|request| request.header("x-key").is_none()));
}

#[test]
fn the_service_takes_the_options_but_no_credentials_and_no_files() {
    let server = site_with_dead_links();
    let url = server.url("/");
    let config = format!(
        "[crawl]\nurl = '{url}'\nexclude = 'drafts'\nheader = 'X-Key: 1'\nreport = 'audit.md'"
    );
    let mannerly = Mannerly::with_config(&config);
    let service = Service::start(&mannerly);
    let id = service.post("/v1/crawls", json!({"url": url})).json()["id"].clone();
    eventually("the crawl's end", || {
        (service.json(&format!("/v1/crawls/{id}"))["state"] == "finished").then_some(())
    });
    assert_eq!((server.hits("/gone"), server.hits("/drafts/a")), (1, 0));
    assert!(server.requests().iter().all(|request| request.header("x-key").is_none()));
    assert!(!mannerly.path("audit.md").exists());
}

#[test]
fn keys_for_a_server_do_not_hinder_a_folder() {
    let mannerly = Mannerly::with_config(
        r#"
        [crawl]
        url = "http://127.0.0.1:1/"
        host = "blog.example.org"
        subdomains = true
        max_depth = 0
        header = "X-Key: 1"
        cookies = "missing.txt"
        login = "http://127.0.0.1:1/login"
        login_field = "password=env:NOT_SET"
        warc = "audit.warc.gz"
        "#,
    );
    fs::create_dir(mannerly.path("public")).unwrap();
    mannerly.write("public/index.html", "<a href=gone>Sale</a>");
    assert_eq!(mannerly.json(&["crawl", "./public"])["findings"]["error"], 1);
    assert!(!mannerly.path("audit.warc.gz").exists());
}

#[test]
fn the_files_base_url_holds_for_a_copy_that_is_crawled_from_its_top() {
    let published = Server::builder().host([127, 0, 0, 2]).start(|_| Reply::html("Here"));
    let link = format!("<a href={}>Prices</a>", published.url("/prices"));
    let copy = Server::start(move |_| Reply::html(link.clone()));
    let mannerly = Mannerly::with_config(&format!("[crawl]\nbase_url = '{}'", published.url("")));

    mannerly.run(&["crawl", &copy.url("/")]).exits(0);
    assert_eq!((copy.hits("/prices"), published.hits("/prices")), (1, 0));
    mannerly.run(&["crawl", &copy.url("/blog/")]).exits(0);
    assert_eq!((copy.hits("/blog/prices"), published.hits("/prices")), (0, 1));
}

#[test]
fn a_wrong_value_is_named_with_its_key_and_line() {
    for (entry, error) in [
        ("max_pages = 0", "line 3: `max_pages` is wrong"),
        ("exclude = ['(a']", "line 3: `exclude` is wrong"),
        ("ignore = 'dead_link'", "`ignore` is wrong"),
        ("fail_on = ['errors']", "`fail_on` is wrong: the severities are"),
        ("skip = ['images']", "`skip` is wrong"),
        ("map = 'example.org'", "`map` is wrong"),
        ("render = 'yes'", "`render` is wrong"),
        ("report = 1", "`report` is wrong"),
        ("base_url = 'ftp://example.org'", "`base_url` is wrong"),
        ("header = 'hunter2'", "`header` is wrong"),
        ("max-pages = 1", "line 3: unknown field `max-pages`"),
        ("cookies = 'cookies.txt'", "`cookies` needs a `url`"),
        ("login_field = 'password=hunter2'", "`login_field` needs a `url`"),
    ] {
        let mannerly = Mannerly::with_config(&format!("[crawl]\nconnections = 2\n{entry}"));
        let run = mannerly.run(&["crawls", "list"]).fails(2, error);
        assert!(!run.stderr.contains("hunter2"), "{run:?}");
    }
}
