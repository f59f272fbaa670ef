//! What a WARC file must not hold, and when it must not be touched.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mannerly_testkit::{Server, free_address};

use super::files::warc;
use super::*;

const FILE: &str = "site.warc.gz";

fn mode(mannerly: &Mannerly) -> u32 {
    mannerly.path(FILE).metadata().unwrap().permissions().mode() & 0o777
}

fn write_public_file(mannerly: &Mannerly) {
    mannerly.write(FILE, "last week's archive");
    fs::set_permissions(mannerly.path(FILE), Permissions::from_mode(0o644)).unwrap();
}

#[test]
fn it_holds_no_credential_even_where_the_site_repeats_one() {
    let site = Server::start(|request| {
        let host = request.header("host").unwrap();
        let echo = ["cookie", "authorization", "x-key"].map(|name| request.header(name));
        match request.target.as_str() {
            "/" => Reply::redirect(302, &format!("http://guest:SECRET@{host}/home"))
                .header("set-cookie", "session=SECRET-of-the-session"),
            "/home" => Reply::html(format!("<a href=/away>welcome {echo:?}"))
                .header("x-key", "SECRET-renewed")
                .header("x-seen", request.header("x-key").unwrap())
                .header("link", format!("<//guest:SECRET@{host}/next>; rel=next")),
            "/away" => Reply::redirect(302, "ftp:guest:SECRET@files.example/"),
            _ => Reply::status(404),
        }
    });
    let mannerly = Mannerly::with_config("bot.contact_url = 'https://bot:SECRET@fetch.example/'");
    let url = site.url("/").replace("//", "//user:SECRET-password@");
    let headers = ["--header", "X-Key: SECRET-key", "--header", "Cookie: id=SECRET-cookie"];
    mannerly.json(&[&["crawl", &url, "--warc", FILE], &headers[..]].concat());

    let text = warc(&mannerly);
    let home = site.requests().into_iter().find(|request| request.target == "/home").unwrap();
    assert_eq!(home.header("cookie"), Some("id=SECRET-cookie; session=SECRET-of-the-session"));
    let basic = home.header("authorization").unwrap().trim_start_matches("Basic ");
    assert!(!text.contains("SECRET") && !text.contains(basic), "{text}");
    assert!(text.contains(&format!("location: {}\r\n", site.url("/home"))), "{text}");
    assert!(text.contains("welcome"), "{text}");
    assert_eq!(mode(&mannerly), 0o600);
}

#[test]
fn it_holds_the_sites_own_assets_and_nothing_of_another_site() {
    let other = Server::builder().host([127, 0, 0, 2]).start(|_| Reply::ok("image/png", "theirs"));
    let page = format!("<img src=/logo.png><img src={}>", other.url("/badge.png"));
    let site = Server::start(move |request| match request.target.as_str() {
        "/" => Reply::html(page.clone()),
        _ => Reply::ok("image/png", "our logo"),
    });
    let mannerly = Mannerly::new();
    mannerly.json(&["crawl", &site.url("/"), "--warc", FILE]);

    let text = warc(&mannerly);
    assert_eq!((other.hits("/badge.png"), text.matches("WARC-Type: response").count()), (1, 2));
    assert!(text.contains("our logo") && !text.contains("theirs"), "{text}");
}

#[test]
fn it_holds_no_cookie_that_a_redirect_set() {
    let site = Server::start(|request| match request.target.as_str() {
        "/" => Reply::redirect(302, "/home").header("set-cookie", "id=SECRET"),
        _ => Reply::html(if request.header("cookie").is_some() { "welcome" } else { "who?" }),
    });
    let mannerly = Mannerly::new();
    write_public_file(&mannerly);
    mannerly.json(&["crawl", &site.url("/"), "--warc", FILE]);
    let text = warc(&mannerly);
    assert!(text.contains("welcome") && !text.contains("SECRET"), "{text}");
    assert_eq!(mode(&mannerly), 0o600);
}

#[test]
fn a_crawl_that_cannot_connect_makes_no_file_and_keeps_an_old_one() {
    let (mannerly, url) = (Mannerly::new(), format!("http://{}/", free_address()));
    let crawl = ["crawl", &url, "--warc", FILE, "--retry-wait", "10ms"];
    mannerly.run(&crawl).exits(1);
    assert_eq!(fs::read_dir(mannerly.path("")).unwrap().count(), 1, "the configuration alone");

    write_public_file(&mannerly);
    mannerly.run(&crawl).exits(1);
    mannerly.run(&["crawls", "resume", "2"]).exits(1);
    assert_eq!(fs::read(mannerly.path(FILE)).unwrap(), b"last week's archive");
    assert_eq!(mode(&mannerly), 0o644);
}

#[test]
fn a_crawl_that_archived_nothing_replaces_the_old_file_when_resumed_but_no_newer_one() {
    let is_open = Arc::new(AtomicBool::new(false));
    let site = Server::start({
        let is_open = is_open.clone();
        move |request| match request.target.as_str() {
            "/robots.txt" if !is_open.load(Ordering::SeqCst) => Reply::status(500),
            "/" => Reply::html("at last"),
            _ => Reply::status(404),
        }
    });
    let mannerly = Mannerly::new();
    write_public_file(&mannerly);
    for _ in 0..2 {
        mannerly.run(&["crawl", &site.url("/"), "--warc", FILE, "--retry-wait", "10ms"]).exits(1);
    }
    assert_eq!(fs::read(mannerly.path(FILE)).unwrap(), b"last week's archive");

    is_open.store(true, Ordering::SeqCst);
    mannerly.json(&["crawls", "resume", "2"]);
    let text = warc(&mannerly);
    assert!(text.contains("WARC-Type: warcinfo") && text.contains("at last"), "{text}");
    mannerly.run(&["crawls", "resume", "1"]).fails(1, "no longer this crawl's");
    assert_eq!(warc(&mannerly), text);
}
