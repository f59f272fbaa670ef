//! Which links a crawl follows, and how it reads them.

use mannerly_testkit::Server;

use super::*;

/// Every URL but the start page, robots.txt and the sitemap gives an empty page.
fn site_with(start_page: impl Fn() -> Reply + Send + 'static) -> Server {
    Server::start(move |request| match request.target.as_str() {
        "/" => start_page(),
        "/robots.txt" | "/sitemap.xml" => Reply::status(404),
        _ => Reply::html(""),
    })
}

/// Each page of a new crawl with its status.
fn inventory(site: &Server, flags: &[&str]) -> Vec<String> {
    let mannerly = Mannerly::new();
    mannerly.json(&[&["crawl", &site.url("/")], flags].concat());
    let line = |(url, page): (String, Value)| format!("{url} {}", page["status"].as_str().unwrap());
    pages(&mannerly, "last").into_iter().map(line).collect()
}

#[test]
fn a_query_is_sent_in_the_encoding_of_its_page() {
    let site = site_with(|| {
        Reply::ok("text/html; charset=windows-1251", *b"<a href='/find?q=\xf7\xe0\xe9'>")
    });
    assert_eq!(inventory(&site, &[]), ["/ ok", "/find?q=%F7%E0%E9 ok"]);
    assert_eq!(site.hits("/find?q=%F7%E0%E9"), 1);
}

#[test]
fn the_frames_of_a_frameset_are_pages() {
    let site = site_with(|| Reply::html("<frameset><frame src=menu><frame src=text></frameset>"));
    assert_eq!(inventory(&site, &[]), ["/ ok", "/menu ok", "/text ok"]);
}

#[test]
fn a_refresh_in_a_header_leads_to_a_page() {
    let site = site_with(|| Reply::html("").header("refresh", "0; url=/next"));
    assert_eq!(inventory(&site, &[]), ["/ ok", "/next ok"]);
}

#[test]
fn a_link_in_a_template_is_not_requested() {
    let site =
        site_with(|| Reply::html("<template><a href='/user/{{id}}'></template><a href=/about>"));
    assert_eq!(inventory(&site, &[]), ["/ ok", "/about ok"]);
    assert!(!site.targets().iter().any(|target| target.starts_with("/user")));
}

#[test]
fn a_url_that_only_nofollow_links_name_is_skipped() {
    let site = site_with(|| {
        let buttons = (1..=5).map(|item| format!("<a rel=nofollow href=/?add-to-cart={item}>"));
        Reply::html(buttons.collect::<String>() + "<a rel=nofollow href=/terms><a href=/terms>")
    });
    let mut expected = vec!["/ ok".to_owned()];
    expected.extend((1..=5).map(|item| format!("/?add-to-cart={item} skipped")));
    expected.push("/terms ok".to_owned());

    assert_eq!(inventory(&site, &[]), expected);
    assert!(!site.targets().iter().any(|target| target.contains("cart")));
}

#[test]
fn a_crawl_with_credentials_does_not_sign_itself_out() {
    let site = site_with(|| Reply::html("<a href=/logout>Leave</a><a href=/bye>Sign out</a>"));
    let signed_in = inventory(&site, &["--header", "Cookie: id=1", "--follow-nofollow"]);
    assert_eq!(signed_in, ["/ ok", "/bye skipped", "/logout skipped"]);
    assert_eq!([site.hits("/bye"), site.hits("/logout")], [0, 0]);

    assert_eq!(inventory(&site, &[]), ["/ ok", "/bye ok", "/logout ok"]);
}

#[test]
fn a_feed_that_robots_txt_names_as_the_sitemap_adds_its_links() {
    let site = Server::start(|request| match request.target.as_str() {
        "/robots.txt" => Reply::ok("text/plain", "Sitemap: /news.atom"),
        "/news.atom" => Reply::xml(
            "<feed xmlns='http://www.w3.org/2005/Atom'>
             <entry><id>urn:1</id><link href='/first'/></entry></feed>",
        ),
        _ => Reply::html(""),
    });
    assert_eq!(inventory(&site, &[]), ["/ ok", "/first ok"]);
}
