//! The flags that say what is checked.

use super::lines;
use super::site::Site;

const ONE_OF_EACH: &str = r##"
    @ /
    <a href="/gone">1</a> <a href="#lost">2</a> <a href="{other}/gone">3</a>
    <img src="/gone.png" alt=""> <img src="{cdn}/gone.png" alt="">
    @ {other}/gone 404
    @ {cdn}/gone.png 404
"##;

#[test]
fn a_kind_that_is_skipped_is_neither_asked_for_nor_reported() {
    for (skip, expected) in [
        ("assets", &["/#lost", "/gone", "{other}/gone"][..]),
        ("outside", &["/#lost", "/gone", "/gone.png"]),
        ("fragments", &["/gone", "/gone.png", "{cdn}/gone.png", "{other}/gone"]),
        ("assets,outside,fragments", &["/gone"]),
    ] {
        let site = Site::new(ONE_OF_EACH);
        site.crawl(&["--skip", skip]).exits(0);
        assert_eq!(lines(&site.findings(), &["url"]), expected, "{skip}");
        assert_eq!(site.hits("/gone.png") > 0, expected.contains(&"/gone.png"), "{skip}");
        for host in ["{other}", "{cdn}"] {
            let is_checked = expected.iter().any(|url| url.starts_with(host));
            assert_eq!(!site.server(host).targets().is_empty(), is_checked, "{skip}: {host}");
        }
    }
}

#[test]
fn links_that_leave_the_included_part_are_checked_and_not_followed() {
    let site = Site::new(
        r#"
        @ /
        <a href="/docs/start">Start</a>
        @ /docs/start
        <a href="/shop">1</a>
        <a href="/shop/gone">2</a>        => broken_link /shop/gone
        <img src="/gone.png" alt="">      => broken_asset /gone.png
        @ /shop
        <a href="/shop/deeper">3</a> <img src="/shop/gone.png">
        "#,
    );
    site.crawl(&["--include", "^/docs/"]).exits(0);
    site.assert_findings();
    assert_eq!(lines(&site.list(&["pages", "last"]), &["url"]), ["/", "/docs/start"]);
    assert_eq!(["/shop", "/shop/deeper", "/shop/gone.png"].map(|url| site.hits(url)), [1, 0, 0]);
}

#[test]
fn an_excluded_url_is_never_asked_for() {
    let site = Site::new(
        r#"
        @ /
        <a href="/admin/page">1</a> <img src="/admin/a.png" alt=""> <a href="{other}/admin/">2</a>
        <img src="/moved.png" alt=""> <a href="{other}/moved">3</a>
        <a href="/gone">4</a> => broken_link /gone
        @ /moved.png 302 | location: /admin/b.png
        @ {other}/moved 302 | location: /admin/landing
        "#,
    );
    site.crawl(&["--exclude", "/admin/"]).exits(0);
    site.assert_findings();
    for url in
        ["/admin/page", "/admin/a.png", "/admin/b.png", "{other}/admin/", "{other}/admin/landing"]
    {
        assert_eq!(site.hits(url), 0, "{url}");
    }
}

#[test]
fn a_nofollow_link_is_checked_only_on_request() {
    let site = Site::new("@ /\n<a rel=nofollow href=/cart>Buy</a> => broken_link /cart");
    site.crawl(&["--fail-on", "error"]).exits(0);
    assert_eq!(site.hits("/cart"), 0);

    site.crawl(&["--follow-nofollow"]).exits(0);
    site.assert_findings();
}
