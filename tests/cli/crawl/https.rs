//! A crawl of nginx over TLS and HTTP/2.

use std::collections::HashSet;
use std::fs;

use mannerly_testkit::{Certificate, Nginx};

use super::*;
use crate::support::Run;

const PAGES: usize = 100;

#[test]
#[ignore = "needs nginx; run scripts/test"]
fn every_page_is_read_over_http2_also_when_the_server_retires_connections() {
    let (mannerly, authority) = (Mannerly::new(), Certificate::authority("Root"));
    mannerly.write("roots.pem", authority.pem());
    fs::create_dir(mannerly.path("site")).unwrap();
    let page = |title: &str, body: &str| format!("<html lang=en><title>{title}</title>{body}");
    let links: String = (0..PAGES).map(|n| format!("<a href={n}.html#top>{n}</a>")).collect();
    mannerly.write("site/index.html", page("Home", &format!("{links}<a href=gone>Gone</a>")));
    for number in 0..PAGES {
        mannerly
            .write(&format!("site/{number}.html"), page(&number.to_string(), "<a href=/>Up</a>"));
    }
    let server =
        format!("root {}; gzip on; keepalive_requests 10;", mannerly.path("site").display());
    let nginx = Nginx::with_tls(|host| Certificate::for_host(host).issued_by(&authority), &server);

    let mut command = mannerly.command(&["crawl", &nginx.url("/"), "--format", "json"]);
    let crawl = Run::of(command.env("SSL_CERT_FILE", "roots.pem")).exits(0).json();
    assert_eq!(crawl["pages"]["ok"], PAGES + 1);
    assert_eq!(crawl["findings"], serde_json::json!({"error": 1, "warning": 0, "unknown": 0}));
    assert_eq!(crawl["refusals"], 0);

    let log = nginx.log();
    assert!(log.iter().all(|line| line.protocol == "HTTP/2.0"), "{log:?}");
    let targets: HashSet<_> = log.iter().map(|line| &line.target).collect();
    assert_eq!(targets.len(), log.len(), "a URL was fetched twice");
    let connections: HashSet<_> = log.iter().map(|line| line.connection).collect();
    assert!((PAGES / 10..PAGES / 2).contains(&connections.len()), "{connections:?}");
}
