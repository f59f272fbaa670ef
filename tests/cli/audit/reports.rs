//! A crawl's report, as people and other programs read it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use mannerly_testkit::{Reply, Server, python_tool};
use serde_json::{Value, json};

use super::site::Site;
use crate::pages::{assert_in_order, visible_text};
use crate::service::Service;
use crate::support::{Mannerly, Run};

const SHOP: &str = r#"
    @ /
    <a href="/a">A</a> <a href="/gone">Sale</a> <a href="/busy">Stock</a> <a href="/mended">Old</a>
    @ /a
    <a href="/gone">Offers</a>
    <img src="/logo.png">
    @ /logo.png
    @ /busy 429
"#;
const CLEAN: &str = "@ /\n<p>We sell tea.</p>";
const FILES: [&str; 3] = ["r.html", "r.md", "r.xml"];
/// What would be markup, a mention or a command in one format or another.
const TRICKS: [&str; 9] = [
    "\"'></title><img class=planted src=//e.test/x><script>alert(1)</script>",
    "[link](https://e.test/) ![image](https://e.test/i.png) <https://e.test/>",
    "`` ` @octocat #1 :tada: www.e.test me@e.test",
    "a | b \\| c\n| --- |\n# Heading",
    "\n::error::planted ##[error]planted ##vso[task.complete]",
    "*bold* _it_ ~~gone~~ $x$ \\",
    "]]> &amp; <!-- [[ATTACHMENT|/etc/passwd]]",
    "\u{1}\u{8}\u{1b}[31m\u{7f}\u{85}\u{fffe}\u{ffff}\u{202e}",
    "`",
];

/// The last crawl's report.
#[track_caller]
fn report(mannerly: &Mannerly, file: &str) -> String {
    mannerly.run(&["crawls", "report", "last", file]).exits(0);
    read(mannerly, file)
}

fn read(mannerly: &Mannerly, file: &str) -> String {
    fs::read_to_string(mannerly.path(file)).unwrap()
}

/// What `readers.py` finds in a file.
#[track_caller]
fn read_by(reader: &str, mannerly: &Mannerly, file: &str) -> Value {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/audit/readers.py");
    let mut python = Command::new(python_tool("python"));
    Run::of(python.args(["-B", script, reader]).arg(mannerly.path(file))).exits(0).json()
}

fn save_page(mannerly: &Mannerly, name: &str, body: &str) {
    fs::create_dir_all(mannerly.path("public")).unwrap();
    let page = format!("<!doctype html><html lang=en><title>{name}</title>\n{body}");
    mannerly.write(&format!("public/{name}"), page);
}

/// Crawled twice, with each trick in links' texts, URLs and titles.
fn audit_tricky_site() -> Mannerly {
    let mut visits = 0;
    let site = Server::start(move |request| {
        let escaped = TRICKS
            .map(|trick| trick.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;"));
        let mut body = String::new();
        if request.target == "/" {
            visits += 1;
            for (number, trick) in escaped.iter().enumerate() {
                body += &format!("<a href=/page/{number}/a>A</a><a href=/page/{number}/b>B</a>");
                body += &format!("<a href=\"/{visits}?{trick}\">{trick}</a>");
                body +=
                    &format!("<a href=\"#{trick}\">{trick}</a><a href=\"http://[{trick}\">x</a>");
            }
            body += &format!("<img src=javascript:alert(1)><a href=/{}>Long</a>", "x".repeat(3000));
            return Reply::html(format!("<title>{visits} {}</title>{body}", escaped[0]));
        }
        match request.target.strip_prefix("/page/").and_then(|rest| rest[..1].parse::<usize>().ok())
        {
            Some(number) => {
                Reply::html(format!("<title>{}</title>{}", escaped[number], request.target))
            }
            None => Reply::status(404),
        }
    });
    let mannerly = Mannerly::new();
    for _ in 0..2 {
        mannerly.json(&["crawl", &site.url("/"), "--skip", "outside", "--ignore", "orphan=<b>@a"]);
    }
    mannerly
}

#[test]
fn the_html_report_has_all_that_a_colleague_needs() {
    let site = Site::new(SHOP);
    site.crawl(&["--max-attempts", "2"]).exits(3);
    site.change("@ /mended\n<p>Back again.</p>\n<img src=/new.png alt=New>");
    site.crawl(&["--max-attempts", "2"]).exits(3);
    let text = visible_text(&report(&site.mannerly, "r.html"));
    let sections: [&[&str]; 8] = [
        &["The crawl is incomplete", "3 errors and 1 warning", "Score 0.0%"],
        &["Advice", "mannerly crawls resume 2"],
        &["What to fix, by target", "/gone", "On 2 pages", "Sale", "/a line 2 Offers", "/new.png"],
        &["What to fix, by page", "/a 1 error and 1 warning", "/mended 1 error Error New line 3"],
        &["Score then 0.0% Score now 0.0% New findings 1 Mended findings 1", "Fixed 1 page"],
        &["New since crawl 1", "/new.png", "Mended since crawl 1", "/mended"],
        &["Missing or broken Not found 1 page, HTTP 404", "/gone", "Out of reach", "Rate limited"],
        &["/busy linked from /", "Coverage", "Rate limited Not checked"],
    ];
    assert_in_order(&text, &sections.concat());

    let markdown = report(&site.mannerly, "r.md");
    let parts =
        ["incomplete", "1 rate limited", "/gone`", "line 2, as `Offers`", "1 new, 1 mended"];
    assert_in_order(&markdown, &parts);
    assert_in_order(
        &markdown,
        &["**Not found**", "/gone`", "**Rate limited**", "/busy`", "Advice"],
    );
}

#[test]
fn the_ending_gives_the_format() {
    let site = Site::new(CLEAN);
    site.crawl(&[]).exits(0);
    for (file, start) in
        [("a.HTML", "<!doctype"), ("a.htm", "<!doctype"), ("a.Md", "## Audit"), ("a.xml", "<?xml")]
    {
        assert!(report(&site.mannerly, file).starts_with(start), "{file}");
    }
    let written = site.mannerly.json(&["crawls", "report", "1", "b.xml"]);
    assert_eq!(written, json!({"crawl": 1, "file": "b.xml", "format": "junit"}));
}

#[test]
fn a_report_that_cannot_be_written_names_the_cause_and_harms_no_file() {
    let site = Site::new(CLEAN);
    site.crawl(&[]).exits(0);
    let mannerly = &site.mannerly;
    fs::create_dir_all(mannerly.path("out/folder.html")).unwrap();
    mannerly.write("out/old.md", "last week");
    for (file, cause) in [
        ("out/r.pdf", "must end in .html, .md, or .xml"),
        ("out/r.html/", "must end in"),
        ("out/folder.html", "it is a folder"),
        ("out/missing/r.html", "its folder does not exist"),
        ("out/old.md/r.html", "Not a directory"),
    ] {
        mannerly.run(&["crawls", "report", "1", file]).fails(2, cause);
    }
    for file in ["out/old.md", "out/new.md"] {
        mannerly.run(&["crawls", "report", "7", file]).fails(1, "there is no crawl 7");
    }
    assert_eq!(read(mannerly, "out/old.md"), "last week");
    assert_eq!(fs::read_dir(mannerly.path("out")).unwrap().count(), 2);
}

#[test]
fn a_report_is_an_ordinary_file_and_keeps_the_link_and_permissions_of_an_old_one() {
    let site = Site::new(CLEAN);
    site.crawl(&[]).exits(0);
    let mannerly = &site.mannerly;
    let mode = || fs::metadata(mannerly.path("r.md")).unwrap().permissions().mode() & 0o777;
    Run::of(&mut mannerly.command_after("umask 027", &["crawls", "report", "1", "r.md"])).exits(0);
    assert_eq!(mode(), 0o640);

    mannerly.write("r.md", "last week");
    symlink("r.md", mannerly.path("latest.md")).unwrap();
    report(mannerly, "latest.md");
    assert!(read(mannerly, "r.md").contains("Nothing to fix") && mode() == 0o640);
}

#[test]
fn a_crawl_with_a_gap_looks_clean_in_no_format() {
    let assert_gap = |mannerly: &Mannerly, gap: &str| {
        let [html, markdown, junit] = FILES.map(|file| report(mannerly, file));
        for text in [&html, &markdown, &junit] {
            assert!(text.contains(gap) && !text.contains("Nothing to fix"), "{gap}: {text}");
        }
        assert!(!html.contains("verdict good") && junit.contains("<error "), "{junit}");
        assert!(!junit.contains("time=\"0.000\"/>"), "a case passes: {junit}");
    };
    for (plan, status, gap) in [
        ("@ / 404", 1, "The crawl failed"),
        ("@ /\n<div id=root></div><script src=/app.js></script>\n@ /app.js", 3, "is incomplete"),
        ("@ /\n<a href=/busy>Stock</a>\n@ /busy 429", 3, "kept 1 page"),
    ] {
        let site = Site::new(plan);
        site.crawl(&["--max-attempts", "1"]).exits(status);
        assert_gap(&site.mannerly, gap);
    }

    let site = Server::start(|_| Reply::status(429).header("retry-after", "280"));
    let mannerly = Mannerly::new();
    let mut service = Service::start(&mannerly);
    service.post("/v1/crawls", json!({"url": site.url("/")})).is(202);
    service.until("/v1/crawls/1", |crawl| crawl["state"] == "running");
    assert_gap(&mannerly, "still running");
    service.stop();
    assert_gap(&mannerly, "was interrupted");
}

#[test]
fn no_report_has_a_credential_of_its_crawl() {
    let site = Server::start(|request| match request.target.as_str() {
        "/" => Reply::html("<a href=/gone>Sale</a><img src=/logo.png><a href=#part>Part</a>"),
        _ => Reply::status(404),
    });
    let start = site.url("/").replace("://", "://secret-name:secret-word@");
    let mannerly = Mannerly::new();
    for _ in 0..2 {
        mannerly.json(&["crawl", &start, "--header", "Cookie: id=secret-session"]);
    }
    for file in FILES {
        let text = report(&mannerly, file);
        assert!(text.contains("/gone") && !text.contains("secret"), "{text}");
    }
}

#[test]
fn a_folder_has_files_and_lines_and_no_links_to_nowhere() {
    let mannerly = Mannerly::new();
    save_page(&mannerly, "index.html", "<p>Tea.</p>\n<a href=gone.html>Sale</a>");
    mannerly.json(&["crawl", "./public"]);
    let [html, markdown, junit] = FILES.map(|file| report(&mannerly, file));
    for text in [&html, &markdown, &junit] {
        assert!(text.contains("public/index.html:3") && text.contains("/gone.html"), "{text}");
        assert!(!text.contains("folder.invalid") && !text.contains("file:"), "{text}");
    }
    assert!(junit.contains(r#"file="public/index.html" line="3""#), "{junit}");
}

#[test]
fn with_a_baseline_the_new_findings_come_first_and_only_they_fail() {
    let mannerly = Mannerly::new();
    save_page(&mannerly, "index.html", "<a href=/known>1</a><a href=/dropped>2</a>");
    mannerly.json(&["crawl", "./public"]);
    mannerly.write("known.json", mannerly.json(&["crawls", "findings", "1"]).to_string());
    save_page(&mannerly, "index.html", "\n<a href=/known>1</a><img src=/new.png alt=3>");
    let reports = FILES.map(|file| ["--report", file]).concat();
    mannerly.json(&[&["crawl", "./public", "--baseline", "known.json"], &reports[..]].concat());

    let parts =
        ["New since the baseline: 1 error", "/new.png", "/dropped", "Known findings", "/known"];
    assert_in_order(&visible_text(&read(&mannerly, "r.html")), &parts);
    assert_in_order(&read(&mannerly, "r.md"), &parts);
    let junit = read(&mannerly, "r.xml");
    assert_in_order(&junit, &["failures=\"1\"", "/new.png", "<failure", "/known", "<skipped"]);
}

#[test]
fn a_flood_of_findings_is_counted_whole_and_hides_no_other_kind() {
    let mannerly = Mannerly::new();
    for page in 0..3 {
        let long = "`".repeat(150);
        let links =
            (0..4000).map(|link| format!("<a href='index.html#{page}-{link}{long}'>{long}</a>"));
        save_page(&mannerly, &format!("{page}.html"), &String::from_iter(links));
    }
    save_page(&mannerly, "index.html", "<p>Tea.</p><a href=/gone>Sale</a><img src=0.html>");
    mannerly.json(&["crawl", "./public"]);
    let [html, markdown, junit] = FILES.map(|file| report(&mannerly, file));
    for text in [&html, &markdown, &junit] {
        assert!(text.contains("/gone") && text.contains("no text alternative"));
        assert!(text.contains("mannerly crawls findings 1"));
    }
    let text = visible_text(&html);
    assert_in_order(&text, &["leaves out 11,102 of 12,002 findings", "and 11,102 more targets"]);
    assert_in_order(&text, &["4 of 4 pages, and leaves out 11,700", "and 3,900 more findings"]);
    assert!(html.len() < 1_000_000 && (20_000..65_536).contains(&markdown.len()));
    assert_in_order(&junit, &["failures=\"10000\"", "2,002 more findings"]);
}

#[test]
#[ignore = "needs Chromium and Playwright; run scripts/test"]
fn in_a_browser_the_report_asks_for_nothing_is_accessible_and_keeps_text_as_text() {
    let mannerly = audit_tricky_site();
    report(&mannerly, "r.html");
    let seen = read_by("browser", &mannerly, "r.html");
    assert_eq!(seen["faults"], json!([]));
    assert!(seen["text"].as_str().unwrap().contains(TRICKS[0]), "{seen}");
}

#[test]
#[ignore = "needs cmark-gfm; run scripts/test"]
fn in_markdown_others_text_is_only_ever_code() {
    let mannerly = audit_tricky_site();
    let markdown = report(&mannerly, "r.md");
    assert!(!markdown.contains("##[") && !markdown.contains("##vso["), "{markdown}");
    assert!(markdown.lines().all(|line| !line.trim_start().starts_with("::")), "{markdown}");

    let parsed = read_by("markdown", &mannerly, "r.md");
    let ours = ["code", "document", "heading", "item", "list", "paragraph", "strong", "text"];
    assert_eq!(parsed["elements"], json!(ours));
    let prose = parsed["prose"].as_str().unwrap();
    assert!(!prose.contains(['@', '#', '<', '[', '|', '`', '*', '$', '\\']), "{prose}");
    assert!(!prose.contains("e.test") && !prose.contains(":tada:"), "{prose}");
    for trick in &TRICKS[..3] {
        assert!(parsed["code"].as_array().unwrap().contains(&json!(trick)), "{trick}: {markdown}");
    }
}

#[test]
#[ignore = "needs junitparser; run scripts/test"]
fn a_junit_reader_sees_errors_fail_and_the_unknown_skipped() {
    let outcomes = |plan: &str, flags: &[&str]| {
        let site = Site::new(plan);
        site.crawl(flags);
        report(&site.mannerly, "r.xml");
        read_by("junit", &site.mannerly, "r.xml")
    };
    assert_eq!(outcomes(CLEAN, &[]), json!({"passed": 19}));
    let narrow = ["--skip", "assets", "--ignore", "orphan,missing-alt"];
    assert_eq!(outcomes(CLEAN, &narrow), json!({"passed": 16, "skipped": 3}));

    let plan =
        "@ /\n<a href=/gone>1</a><a href={other}/>2</a><img src=/a.png>\n@ /a.png\n@ {other}/ 403";
    assert_eq!(outcomes(plan, &[]), json!({"passed": 17, "failure": 1, "skipped": 2}));
    let strict = ["--fail-on", "error,warning,unknown"];
    assert_eq!(outcomes(plan, &strict), json!({"passed": 17, "failure": 2, "skipped": 1}));

    let mannerly = audit_tricky_site();
    report(&mannerly, "r.xml");
    let errors = &mannerly.json(&["crawls", "show", "last"])["findings"]["error"];
    assert_eq!(&read_by("junit", &mannerly, "r.xml")["failure"], errors);
}
