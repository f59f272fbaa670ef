//! Sitemaps that come in, and WARC files that go out.

use std::fs;
use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::{GzEncoder, MultiGzDecoder};
use mannerly_testkit::Server;

use super::*;

fn gzip(text: &str) -> Vec<u8> {
    let mut packed = Vec::new();
    GzEncoder::new(text.as_bytes(), Compression::fast()).read_to_end(&mut packed).unwrap();
    packed
}

pub(super) fn warc(mannerly: &Mannerly) -> String {
    let (file, mut text) = (fs::File::open(mannerly.path("site.warc.gz")).unwrap(), String::new());
    MultiGzDecoder::new(file).read_to_string(&mut text).unwrap();
    text
}

#[test]
fn a_sitemap_is_read_whatever_its_name_and_headers_say_of_gzip() {
    let listing = |page: &str| format!("<urlset><url><loc>{page}</loc></url></urlset>");
    let site = Server::start(move |request| match request.target.as_str() {
        "/sitemap.xml" => {
            let maps = (1..=3).map(|map| format!("<sitemap><loc>{map}.xml.gz</loc></sitemap>"));
            Reply::xml(format!("<sitemapindex>{}</sitemapindex>", maps.collect::<String>()))
        }
        "/1.xml.gz" => Reply::xml(gzip(&listing("/a"))).header("content-encoding", "gzip"),
        "/2.xml.gz" => Reply::ok("application/gzip", listing("/b")),
        "/3.xml.gz" => Reply::ok("application/gzip", gzip(&listing("/c"))),
        _ => Reply::html(""),
    });
    let mannerly = Mannerly::new();
    mannerly.json(&["crawl", &site.url("/")]);
    let pages = pages(&mannerly, "1");
    assert_eq!(["/a", "/b", "/c"].map(|page| &pages[page]["depth"]), [1; 3]);
}

#[test]
fn credentials_reach_the_site_and_no_output() {
    let site = Server::start(|request| {
        match (request.header("x-token"), request.header("authorization")) {
            (Some("secret"), Some("Basic dXNlcjpzZWNyZXQ=")) if request.target == "/" => {
                links(["/file"])
            }
            (Some(_), Some(_)) => {
                Reply::ok("text/plain", gzip("kept whole")).header("content-encoding", "gzip")
            }
            _ => Reply::status(401),
        }
    });
    let (mannerly, url) = (Mannerly::new(), site.url("/").replace("//", "//user:secret@"));
    let run = mannerly.run_json(&[
        "crawl",
        &url,
        "--header",
        "X-Token: secret",
        "--warc",
        "site.warc.gz",
    ]);
    assert_eq!(run.json()["pages"]["ok"], 2);

    let all = format!("{run:?}{:?}{}", pages(&mannerly, "1"), warc(&mannerly));
    assert!(
        all.contains("kept whole") && !all.contains("secret") && !all.contains("dXNlcj"),
        "{all}"
    );
}

#[test]
fn a_resumed_crawl_mends_and_continues_its_own_warc_and_no_other() {
    let mut challenges = 2;
    let site = Server::start(move |request| match request.target.as_str() {
        "/" => links(["/late"]),
        "/late" if challenges > 0 => {
            challenges -= 1;
            Reply::status(403).header("cf-mitigated", "challenge")
        }
        _ => Reply::html("at last"),
    });
    let mannerly = Mannerly::new();
    mannerly.run(&["crawl", &site.url("/"), "--warc", "site.warc.gz"]).exits(3);
    let mut file = fs::File::options().append(true).open(mannerly.path("site.warc.gz")).unwrap();
    file.write_all(&gzip("a record that a kill tore")[..15]).unwrap();

    mannerly.run(&["crawls", "resume", "1"]).exits(0);
    let text = warc(&mannerly);
    assert!(text.matches("WARC-Type: response").count() == 4 && text.contains("at last"), "{text}");

    mannerly.run(&["crawl", &site.url("/"), "--warc", "site.warc.gz"]).exits(0);
    let second = warc(&mannerly);
    mannerly.run(&["crawls", "resume", "1"]).fails(1, "no longer this crawl's");
    assert_eq!(warc(&mannerly), second);
}
