//! Other sites are treated as well as the audited one, and learn none of its secrets.

use super::lines;
use super::site::{HOME, Site};

/// Each way in which a page can lead to another site.
const LEADING_OUT: &str = r#"
    @ /
    <link rel="stylesheet" href="/site.css">
    <a href="{other}/">1</a> <a href="/away">2</a>
    <img src="{cdn}/a.png" alt=""> <img src="/away.png" alt="">
    @ /site.css
    p { background: url({cdn}/b.png) }
    @ /away 302 | location: {other}/landing | set-cookie: session=s3cret
    @ /away.png 302 | location: {cdn}/c.png
    @ {other}/
    @ {other}/landing
    @ {cdn}/a.png
    @ {cdn}/b.png
    @ {cdn}/c.png
"#;
const OUTSIDE: [&str; 2] = ["{other}", "{cdn}"];

#[track_caller]
fn assert_unverified_and_never_asked(site: &Site) {
    let urls = ["/away", "/away.png", "{cdn}/a.png", "{cdn}/b.png", "{other}/"];
    let unverified = urls.map(|url| format!("unverified {url}"));
    assert_eq!(lines(&site.findings(), &["code", "url"]), unverified);
    for host in OUTSIDE {
        assert_eq!(site.server(host).targets(), [""; 0]);
    }
}

#[test]
fn credentials_go_to_the_sites_own_assets_and_to_no_other_host() {
    let site = Site::new(LEADING_OUT);
    let headers = ["Authorization: Bearer s3cret", "Cookie: id=s3cret", "X-Key: s3cret"];
    site.crawl(&headers.map(|header| ["--header", header]).concat()).exits(0);
    site.assert_findings();

    let own = site.server(HOME).requests();
    let stylesheet = own.iter().find(|request| request.target == "/site.css").unwrap();
    assert_eq!(stylesheet.header("x-key"), Some("s3cret"));
    for url in ["{other}/", "{other}/landing", "{cdn}/a.png", "{cdn}/b.png", "{cdn}/c.png"] {
        assert_eq!(site.hits(url), 1, "{url}");
    }
    for request in OUTSIDE.iter().flat_map(|host| site.server(host).requests()) {
        assert!(!format!("{request:?}").contains("s3cret"), "{request:?}");
        assert!(request.header("user-agent").unwrap().starts_with("Mannerly/1.0"));
    }
}

#[test]
fn the_address_guard_holds_for_outside_links_and_assets() {
    let site = Site::new(LEADING_OUT);
    site.run(site.crawl_command(&[]).env_remove("MANNERLY_ALLOW_NETWORK")).exits(0);
    assert_unverified_and_never_asked(&site);
}

#[test]
fn a_site_that_opted_out_is_not_asked() {
    let site = Site::new(LEADING_OUT);
    for host in OUTSIDE {
        site.mannerly.json(&["optout", "add", &site.server(host).url("/")]);
    }
    site.crawl(&[]).exits(0);
    assert_unverified_and_never_asked(&site);
}
