//! Every fault is found, and nothing else is called one.

use mannerly_policy::audit::FindingCode;

use super::lines;
use super::site::Site;

const PLANTED: &str = include_str!("planted.txt");
/// An outside site's waits start at a second, so seven attempts would take a minute.
const FEW_ATTEMPTS: [&str; 2] = ["--max-attempts", "3"];

/// One page loses its URL, one keeps it as a redirect, and one is only no longer linked.
const RENAMED: &str = r#"
    @ /news
    <a href="/news/in-spring">Spring</a> <a href="/news/in-summer">Summer</a>
    @ /news/in-spring
    @ /news/in-summer
    @ /news/spring 404
    => removed_page
    @ /news/summer 301 | location: /news/in-summer
"#;

#[test]
fn each_kind_of_fault_is_found_and_no_decoy() {
    let site = Site::new(PLANTED);
    site.crawl(&FEW_ATTEMPTS).exits(0);
    site.assert_findings();

    site.change(RENAMED);
    site.crawl(&FEW_ATTEMPTS).exits(0);
    site.assert_findings();

    let found = lines(&site.findings(), &["code", "severity"]);
    for code in FindingCode::ALL {
        assert!(found.contains(&format!("{code} {}", code.severity())), "no {code} is planted");
    }
}

#[test]
fn each_url_is_asked_for_once_and_no_outside_link_is_followed() {
    let site = Site::new(PLANTED);
    site.crawl(&FEW_ATTEMPTS).exits(0);

    for url in ["/guide", "/logo.png", "/site.css", "/gone.png", "{other}/article"] {
        assert_eq!(site.hits(url), 1, "{url}");
    }
    for url in ["{other}/beyond", "{other}/beyond.png", "{other}/private", "/takes-only-post"] {
        assert_eq!(site.hits(url), 0, "{url}");
    }
    assert_eq!(site.server("{fonts}").targets(), [""; 0]);
}

#[test]
fn on_the_site_itself_any_failure_is_a_fault_but_no_refusal_is() {
    let site = Site::new(
        r#"
        @ /
        <a href="/sick">1</a>             => broken_link /sick
        <img src="/sick.png" alt="">      => broken_asset /sick.png
        <a href="/guarded#part">2</a>     => unverified /guarded#part
        <a href="/private">3</a>          => unverified /private
        <img src="/private.png" alt="">   => unverified /private.png
        <a href="/busy">4</a>             => unverified /busy
        @ /sick 500
        @ /sick.png 400
        @ /guarded 403 | cf-mitigated: challenge
        <a href="/linked-by-the-bot-check">Help</a>
        @ /busy 429
        @ /robots.txt
        User-agent: *
        Disallow: /private
        // A page that could not be read may link to this one, so it is no orphan.
        @ /sitemap.xml
        <urlset><url><loc>{home}/listed</loc></url></urlset>
        @ /listed
        "#,
    );
    site.crawl(&["--max-attempts", "2"]).exits(3);
    site.assert_findings();
}

#[test]
fn a_dead_page_is_one_fault_whatever_the_fragment_and_wherever_it_is() {
    let site = Site::new(
        r#"
        @ /
        <a href="/gone#first">1</a> <a href="/gone#second">2</a> <a href="/away">3</a>
        @ /away 302 | location: {other}/gone
        @ {other}/gone 404
        "#,
    );
    site.crawl(&[]).exits(0);
    let found = lines(&site.findings(), &["url", "severity", "http_status"]);
    assert_eq!(found, ["/away error 404", "/gone#first error 404"]);
}

#[test]
fn a_host_that_does_not_exist_is_broken_only_while_another_answers() {
    // No name server is asked about a label of more than 63 letters.
    let unknown = format!("http://{}.invalid/", "x".repeat(64));
    let page = |code: &str| {
        format!(
            "@ /
             <a href='{unknown}'>1</a> => {code} {unknown}
             <a href='{{dead}}/'>2</a> => {code} {{dead}}/"
        )
    };

    let offline = Site::new(&page("unverified"));
    offline.crawl(&[]).exits(0);
    offline.assert_findings();

    let online = Site::new(&(page("broken_outside_link") + "\n<a href={other}/>3</a>\n@ {other}/"));
    online.crawl(&[]).exits(0);
    online.assert_findings();
}

#[test]
fn an_outside_url_that_times_out_is_unverified() {
    let site = Site::with_config(
        "limits.header_timeout = '5s'",
        r#"
        @ /
        <a href="{slow}/">1</a>        => unverified {slow}/
        <a href="{other}/gone">2</a>   => broken_outside_link {other}/gone
        @ {slow}/ hangs
        @ {other}/gone 404
        "#,
    );
    let crawl = site.crawl(&[]).exits(0).json();
    site.assert_findings();
    assert_eq!(crawl["coverage"]["unchecked"]["timed_out"], 1);
}
