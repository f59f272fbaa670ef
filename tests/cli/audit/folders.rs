//! A folder is audited as a static host would serve it.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;

use flate2::Compression;
use flate2::write::GzEncoder;
use mannerly_testkit::{Nginx, Reply, Server};
use serde_json::Value;

use super::lines;
use crate::support::Mannerly;

const BASE: &str = "http://folder.invalid";

fn save(mannerly: &Mannerly, file: &str, content: &str) {
    fs::create_dir_all(mannerly.path(file).parent().unwrap()).unwrap();
    mannerly.write(file, content);
}

/// A page with no fault of its own. The first of `body` is on line 2.
fn save_page(mannerly: &Mannerly, file: &str, body: &[&str]) {
    let head = format!("<!doctype html><html lang=en><title>{file}</title><p>Some words.");
    save(mannerly, file, &format!("{head}\n{}", body.join("\n")));
}

fn findings(mannerly: &Mannerly) -> Value {
    mannerly.json(&["crawls", "findings", "last"])
}

fn without(prefix: &str, lines: Vec<String>) -> Vec<String> {
    lines.iter().map(|line| line.replace(prefix, "")).collect()
}

#[test]
fn links_find_their_files_as_on_a_static_host() {
    let mannerly = Mannerly::new();
    let index = [
        "<a href=/guide/>1</a> <a href=guide>2</a> <a href='guide/index.html#setup'>3</a>",
        "<a href=/prices>4</a> <a href='prices.html?plan=pro'>5</a> <a href='/prices?a#top'>6</a>",
        "<a href='caf%C3%A9 100%25%3F.html'>7</a> <link rel=stylesheet href='site.css?v=3'>",
        "<a href=/Prices.html>Case</a>",
        "<a href=/guide#gone>Part</a>",
        "<a href=/images/>No index</a>",
        "<img src=images/gone.png alt=Gone>",
    ];
    save_page(&mannerly, "public/index.html", &index);
    save_page(&mannerly, "public/guide/index.html", &["<a id=setup href=../prices>1</a>"]);
    save_page(&mannerly, "public/prices.html", &["<img src=images/logo.png alt=''>"]);
    save_page(&mannerly, "public/café 100%?.html", &[]);
    save_page(&mannerly, "public/drafts/unlinked.html", &["<a href=next>Next</a>"]);
    save(&mannerly, "public/images/logo.png", "");
    save(&mannerly, "public/site.css", "p { color: red }\nb { background: url(images/b.png) }");

    let crawl = mannerly.json(&["crawl", "./public"]);
    assert_eq!((&crawl["folder"], &crawl["requests"]), (&"./public".into(), &0.into()));
    let findings = findings(&mannerly);
    assert_eq!(
        without(BASE, lines(&findings, &["file", "line", "code", "url"])),
        [
            "public/drafts/unlinked.html 2 broken_link /drafts/next",
            "public/index.html 5 broken_link /Prices.html",
            "public/index.html 6 broken_fragment /guide/index.html#gone",
            "public/index.html 7 broken_link /images/",
            "public/index.html 8 broken_asset /images/gone.png",
            "public/site.css 2 broken_asset /images/b.png",
        ]
    );
    let by_case = findings.as_array().unwrap().iter().find(|finding| finding["text"] == "Case");
    assert!(by_case.unwrap()["message"].as_str().unwrap().contains("prices.html"), "{by_case:?}");

    let pages = mannerly.json(&["crawls", "pages", "last", "--status", "ok"]);
    assert_eq!(
        without(BASE, lines(&pages, &["url"])),
        [
            "/caf%C3%A9%20100%25%3F.html",
            "/drafts/unlinked.html",
            "/guide/index.html",
            "/index.html",
            "/prices.html",
        ]
    );
    for name in ["/prices", "public/prices.html"] {
        let linking = lines(&mannerly.json(&["crawls", "links", "last", name]), &["url"]);
        assert_eq!(without(BASE, linking), ["/guide/index.html", "/index.html"]);
    }
    let summary = mannerly.run(&["crawl", "./public", "--fail-on", "error"]).exits(4).stdout;
    assert!(summary.contains("public/index.html:8") && !summary.contains(BASE), "{summary}");
}

#[test]
fn links_to_the_base_url_are_looked_up_and_the_rest_of_its_host_is_outside() {
    let host = Server::start(|request| match request.target.as_str() {
        "/blog/" => Reply::html("<a href=/never-followed>"),
        _ => Reply::status(404),
    });
    let (mannerly, base) = (Mannerly::new(), host.url("/docs"));
    let start = [
        &format!("<a href={base}/api>1</a> <a href=/docs/api.html>2</a> <a href=/blog/>3</a>"),
        &format!("<a href={base}/gone>4</a>"),
        "<a href=/docs-old/api.html>5</a>",
    ];
    save_page(&mannerly, "site/start.html", &start);
    save_page(&mannerly, "site/api.html", &["<a href=start.html>1</a>"]);
    let robots = format!("User-agent: *\nDisallow: /\nSitemap: {base}/map.xml");
    save(&mannerly, "site/robots.txt", &robots);
    let entries = ["api", "removed"].map(|page| format!("<url><loc>{base}/{page}</loc></url>"));
    save(&mannerly, "site/map.xml", &format!("<urlset>{}</urlset>", entries.concat()));

    let crawl = mannerly.json(&["crawl", "./site", "--base-url", &base]);
    assert_eq!(
        without(&host.url(""), lines(&findings(&mannerly), &["file", "page", "code", "url"])),
        [
            "site/map.xml /docs/map.xml broken_sitemap_url /docs/removed",
            "site/start.html /docs/start.html broken_link /docs/gone",
            "site/start.html /docs/start.html broken_outside_link /docs-old/api.html",
        ]
    );
    let mut asked = host.targets();
    asked.sort();
    assert_eq!(asked, ["/blog/", "/docs-old/api.html", "/robots.txt"]);
    assert_eq!((&crawl["pages"]["ok"], &crawl["requests"]), (&2.into(), &3.into()));
}

#[test]
fn no_fault_hides_in_a_packed_sitemap_a_deep_path_or_a_file_past_the_limit() {
    let mannerly = Mannerly::new();
    save_page(&mannerly, "site/index.html", &[]);
    save_page(&mannerly, "site/a/a/a/a/a/index.html", &["<a href=gone>1</a>"]);
    save_page(&mannerly, "site/large.html", &[&" ".repeat(17 << 20)]);
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(b"<urlset><url><loc>https://example.org/gone</loc></url></urlset>").unwrap();
    fs::write(mannerly.path("site/sitemap.xml.gz"), packed.finish().unwrap()).unwrap();

    mannerly.json(&["crawl", "./site", "--base-url", "https://example.org", "--skip", "outside"]);
    assert_eq!(
        lines(&findings(&mannerly), &["file", "code"]),
        [
            "site/a/a/a/a/a/index.html broken_link",
            "site/large.html unverified",
            "site/sitemap.xml.gz broken_sitemap_url",
        ]
    );

    let advice = mannerly.json(&["crawl", "./site", "--skip", "outside"])["advice"].to_string();
    assert!(advice.contains("--base-url") && !advice.contains("--host"), "{advice}");
}

#[test]
fn nothing_beyond_the_folder_is_read() {
    let mannerly = Mannerly::new();
    let index = [
        "<a href=../private/notes.html>1</a>",
        "<a href=..%2Fprivate%2Fnotes.html>2</a>",
        "<a href=notes.html>3</a>",
        "<a href=shared/notes.html>4</a>",
        "<a href=logo.png>A link within the folder is followed</a>",
    ];
    save_page(&mannerly, "public/index.html", &index);
    save_page(&mannerly, "private/notes.html", &["<a href=/s3cret>1</a>"]);
    save(&mannerly, "public/images/logo.png", "");
    for (target, link) in [
        ("../private/notes.html", "public/notes.html"),
        ("../private", "public/shared"),
        ("images/logo.png", "public/logo.png"),
        ("..", "public/images/circle"),
    ] {
        symlink(target, mannerly.path(link)).unwrap();
    }

    mannerly.json(&["crawl", "./public"]);
    assert_eq!(
        lines(&findings(&mannerly), &["file", "line", "code"]),
        [
            "public/index.html 2 broken_link",
            "public/index.html 3 broken_link",
            "public/index.html 4 unverified",
            "public/index.html 5 unverified",
        ]
    );
    let pages = mannerly.json(&["crawls", "pages", "last"]).to_string();
    assert!(!pages.contains("s3cret") && !pages.contains("circle"), "{pages}");
}

#[test]
fn what_is_no_folder_of_pages_is_an_error_that_names_it() {
    let mannerly = Mannerly::new();
    save_page(&mannerly, "page.html", &[]);
    save(&mannerly, "sources/index.md", "# Not built yet");
    for (folder, cause) in
        [("./missing", "folder"), ("./page.html", "folder"), ("./sources", "HTML")]
    {
        let run = mannerly.run(&["crawl", folder]).fails(2, folder);
        assert!(run.stderr.contains(cause), "{run:?}");
    }
    assert_eq!(mannerly.json(&["crawls", "list"]), Value::Array(Vec::new()));
}

#[test]
#[ignore = "needs nginx and python3-doc; run scripts/test"]
fn pythons_documentation_has_the_errors_that_its_crawl_finds() {
    let folder = "/usr/share/doc/python3/html";
    let nginx = Nginx::start("", &format!("root {folder};"));
    let errors = |start: &str, origin: &str| {
        let mannerly = Mannerly::new();
        // The pages link to real hosts, which must not be asked.
        mannerly.json(&["crawl", start, "--skip", "outside"]);
        let errors = mannerly.json(&["crawls", "findings", "last", "--severity", "error"]);
        without(origin, lines(&errors, &["code", "page", "line", "text", "url"]))
    };
    let served = errors(&nginx.url("/index.html"), &nginx.url(""));
    assert!(!served.is_empty());
    assert_eq!(errors(folder, BASE), served);
}

#[test]
fn a_link_that_the_hosts_redirects_file_leads_on_is_followed() {
    let mannerly = Mannerly::new();
    let links = ["<a href=/old>1</a>", "<img src=/pics/a.png alt=A>", "<a href=/pics/gone>3</a>"];
    save_page(&mannerly, "public/index.html", &links);
    save_page(&mannerly, "public/new.html", &[]);
    save(&mannerly, "public/images/a.png", "");
    save(&mannerly, "public/_redirects", "/old /new\r\n/pics/* /images/:splat 302\r\n");

    mannerly.json(&["crawl", "./public"]);
    let found = without(BASE, lines(&findings(&mannerly), &["code", "url"]));
    assert_eq!(found, ["broken_link /pics/gone"]);
}
