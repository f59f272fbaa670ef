//! A crawl that saw little says so.

use serde_json::{Value, json};

use super::lines;
use super::site::Site;
use crate::support::Run;

#[track_caller]
fn assert_advice(crawl: &Value, words: &str) {
    let advice = lines(&crawl["advice"], &["message"]).join(" ");
    assert!(advice.contains(words), "{crawl}");
}

#[test]
fn the_result_says_how_many_urls_were_not_checked_and_why() {
    let site = Site::new(
        r#"
        @ /
        <img src="/logo.png" alt=""> <a href="{other}/">1</a> <a href="{other}/private">2</a>
        <a href="{busy}/">3</a> <a href="{guarded}/">4</a>
        @ /logo.png
        @ {other}/
        @ {other}/robots.txt
        User-agent: *
        Disallow: /private
        @ {busy}/ 429
        @ {guarded}/ 403 | cf-mitigated: challenge
        "#,
    );
    let crawl = site.crawl(&["--max-attempts", "2"]).exits(0).json();
    assert_eq!(crawl["coverage"]["checked"], 3);
    let unchecked = json!({"rate_limited": 1, "challenged": 1, "disallowed": 1});
    assert_eq!(crawl["coverage"]["unchecked"], unchecked);
}

#[test]
fn a_site_that_is_drawn_by_scripts_is_incomplete() {
    let site = Site::new(
        r#"
        @ /
        <script type="module" src="/app.js"></script>
        <body><noscript>You need JavaScript to run this app.</noscript><div id="root"></div></body>
        @ /app.js
        "#,
    );
    assert_advice(&site.crawl(&[]).exits(3).json(), "script");
}

#[test]
fn a_site_that_leads_only_to_its_sign_in_form_is_incomplete() {
    let site = Site::new(
        r#"
        @ / 302 | location: /login?next=%2F
        @ /login?next=%2F
        <h1>Welcome back</h1>
        <form method="post"><input name="user"><input type="password" name="password">
        <button>Sign in</button></form>
        "#,
    );
    assert_advice(&site.crawl(&[]).exits(3).json(), "sign");
}

#[test]
fn one_app_and_one_sign_in_form_among_ordinary_pages_are_no_gap() {
    let site = Site::new(
        r#"
        @ /
        <script src="/app.js"></script>
        <h1>The tea shop</h1><p>We have sold loose tea by the harbour since 1921.</p>
        <a href="/about">About</a> <a href="/map">Map</a> <a href="/login">Sign in</a>
        @ /about
        <p>Three sisters run the shop, and taste every chest that comes in.</p><a href="/">Home</a>
        @ /map
        <div id="root"></div><script src="/app.js"></script>
        @ /login
        <form method="post"><input name="user"><input type="password" name="password"></form>
        @ /app.js
        "#,
    );
    site.crawl(&[]).exits(0);
}

#[test]
fn a_site_that_disallows_all_robots_fails_with_no_score() {
    let site = Site::new("@ /\n@ /robots.txt\nUser-agent: *\nDisallow: /");
    let crawl = site.crawl(&[]).fails(1, "robots.txt").json();
    assert_eq!(crawl.get("score"), Some(&Value::Null));
    assert_eq!(site.hits("/"), 0);
}

#[test]
fn a_sitemap_or_links_that_name_only_another_host_get_advice() {
    let by_sitemap = "
        @ /
        @ /sitemap.xml
        <urlset><url><loc>{live}/a</loc></url><url><loc>{live}/b</loc></url></urlset>
        @ {live}/a
    ";
    let mut by_links = "@ {live}/a\n@ /\n".to_owned();
    by_links.extend((0..20).map(|page| format!("<a href={{live}}/{page}>Page {page}</a>\n")));

    for plan in [by_sitemap, &by_links] {
        let site = Site::new(plan);
        let mut crawl = site.crawl_command(&["--format", "json"]);
        let crawl = Run::of(&mut crawl).exits(0).json();
        assert_advice(&crawl, &site.server("{live}").address().ip().to_string());
    }
}
