//! The download of a report, and what the pages say of folders and of the newer ways to crawl.

use std::fs;

use serde_json::json;

use super::{assert_in_order, visible_text, visit};
use crate::serve::findings::{changing_site, crawl};
use crate::service::{Answer, Call, Service};
use crate::support::Mannerly;

fn submit(service: &Service, path: &str, form: &str) -> Answer {
    let call = service.call("POST", path).header("sec-fetch-site", "same-origin");
    call.header("content-type", "application/x-www-form-urlencoded").send(form)
}

#[test]
fn the_api_and_the_pages_give_the_report_that_the_command_writes() {
    let (mannerly, site) = (Mannerly::new(), changing_site());
    let service = Service::start(&mannerly);
    crawl(&service, &site, json!({}));
    let page = service.get("/crawls/1").is(200).body;
    for (query, ending, media_type) in [
        ("", "html", "text/html"),
        ("?format=markdown", "md", "text/markdown"),
        ("?format=junit", "xml", "application/xml"),
    ] {
        let name = format!("crawl-1-report.{ending}");
        mannerly.json(&["crawls", "report", "1", &name]);
        assert!(page.contains(&format!("href=\"/crawls/1/report{query}\"")), "{page}");
        for route in ["/v1/crawls/last/report", "/crawls/1/report"] {
            let answer = service.get(&format!("{route}{query}")).is(200);
            assert_eq!(answer.body, fs::read_to_string(mannerly.path(&name)).unwrap());
            let header = |name| answer.header(name).unwrap();
            assert_eq!(header("content-type"), format!("{media_type}; charset=utf-8"));
            assert_eq!(header("content-disposition"), format!("attachment; filename=\"{name}\""));
            assert_eq!(header("x-content-type-options"), "nosniff");
            assert!(header("content-security-policy").contains("default-src 'none'"));
        }
    }
    service.get("/v1/crawls/1/report?format=md").is(200);
    service.get("/v1/crawls/1/report?format=pdf").refuses(400, "`junit`");
    service.get("/v1/crawls/2/report").refuses(404, "no crawl 2");
    for route in ["/v1/crawls/1/report", "/crawls/1/report"] {
        service.call_with("wrong", "GET", route).send("").is(401);
    }
}

#[test]
fn a_folder_is_shown_by_its_files_and_cannot_be_crawled_again() {
    let mannerly = Mannerly::new();
    fs::create_dir(mannerly.path("public")).unwrap();
    for target in ["old", "gone"] {
        let page = format!("<html lang=en><title>Tea</title>\n<a href=/{target}>Sale</a>");
        mannerly.write("public/index.html", page);
        mannerly.json(&["crawl", "./public"]);
    }
    let service = Service::start(&mannerly);
    let findings = visible_text(&service.get("/crawls/2/findings").is(200).body);
    assert_in_order(&findings, &["./public", "/gone", "public/index.html:2 Sale"]);

    let links = "/crawls/2/links?url=http://folder.invalid/index.html";
    let of_crawl = ["", "/findings", "/inventory", "/compare?with=1", "/compare/findings?with=1"];
    let of_crawl = of_crawl.map(|rest| format!("/crawls/2{rest}"));
    for path in of_crawl.iter().map(String::as_str).chain(["/", "/crawls", links]) {
        let page = service.get(path).is(200).body;
        for unwanted in ["//folder.invalid", "file:", "Crawl again", "Keep watch"] {
            assert!(!page.contains(unwanted), "{path} has {unwanted}: {page}");
        }
        assert!(path == links || page.contains("./public"), "{path}: {page}");
    }
    for form in ["action=again", "action=schedule&every=1day"] {
        assert!(submit(&service, "/crawls/2", form).body.contains("on the command line"));
    }
    assert_eq!(service.items("/v1/crawls").len(), 2);
    assert!(service.items("/v1/crawl-schedules").is_empty());
}

#[test]
fn the_start_form_maps_urls_and_keeps_its_choices_after_a_mistake() {
    let (mannerly, site) = (Mannerly::new(), changing_site());
    let service = Service::start(&mannerly);
    let start = site.url("/");
    let cookie = visit(&service, &format!("/sign-in?token={}", service.token)).session();
    let browser = |method| {
        let call = Call::new(method, &service.url("/crawls")).header("accept", "text/html");
        call.header("cookie", &cookie).header("sec-fetch-site", "same-origin")
    };
    browser("POST").send(format!("url={start}&render=true&map=oops")).is(303);
    let page = browser("GET").send("").body;
    assert_in_order(&page, &["cannot be read", "name=\"render\" value=\"true\" checked", ">oops<"]);

    submit(&service, "/crawls", &format!("url={start}&map=%0D%0A{start}lost%3D{start}b%0D%0A"))
        .is(303);
    service.until("/v1/crawls/1", |crawl| crawl["state"] == "finished");
    assert_eq!([site.hits("/lost"), site.hits("/gone")], [0, 1]);
}
