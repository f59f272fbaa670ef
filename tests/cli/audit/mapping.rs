//! A staging copy whose links name production is checked at the copy.

use mannerly_testkit::{Reply, Server};

use super::lines;
use crate::support::Mannerly;

/// Everything works there, so a URL that is checked there by mistake gives no finding.
fn production() -> Server {
    Server::builder().host([127, 0, 0, 2]).start(|_| Reply::html("<p>Some words."))
}

/// Names `live` in each way in which a site can name a URL.
fn staging(live: String) -> Server {
    Server::start(move |request| {
        let page = |body: &str| {
            Reply::html(format!("<html lang=en><title>{}</title>{body}", request.target))
        };
        match request.target.as_str() {
            "/robots.txt" => Reply::ok("text/plain", format!("Sitemap: {live}/map.xml")),
            "/map.xml" => Reply::xml(format!(
                "<urlset><url><loc>{live}/about</loc></url><url><loc>{live}/listed</loc></url></urlset>"
            )),
            "/" => page(&format!(
                "<link rel=canonical href={live}/> <link rel=stylesheet href={live}/site.css>
                 <a href={live}/about#team>1</a> <a href={live}/about#gone>2</a>
                 <a href='{live}/gone?from=home'>3</a> <a href=/moved>4</a>
                 <img src={live}/gone.png alt=''>"
            )),
            "/about" => page(&format!("<a id=team href={live}>Home</a> <a href=/>Home</a>")),
            "/moved" => Reply::redirect(301, &format!("{live}/moved-and-gone")),
            "/site.css" => Reply::ok("text/css", format!("p {{ background: url({live}/b.png) }}")),
            "/neighbours" => page(&format!("<a href={live}-old/a>1</a> <a href={live}/gone>2</a>")),
            _ => Reply::status(404),
        }
    })
}

fn findings(mannerly: &Mannerly, staging: &Server) -> Vec<String> {
    let findings = lines(&mannerly.json(&["crawls", "findings", "last"]), &["code", "page", "url"]);
    findings.iter().map(|line| line.replace(&staging.url(""), "")).collect()
}

#[test]
fn all_that_names_production_is_checked_at_the_copy() {
    let production = production();
    let live = production.url("");
    let staging = staging(live.clone());
    for flags in [["--map", &format!("{live}={}", staging.url(""))], ["--base-url", &live]] {
        let mannerly = Mannerly::new();
        let crawl = mannerly.json(&[&["crawl", &staging.url("/")], &flags[..]].concat());
        assert_eq!(
            findings(&mannerly, &staging),
            [
                "broken_asset / /gone.png",
                "broken_asset /site.css /b.png",
                "broken_fragment / /about#gone",
                "broken_link / /gone?from=home",
                "broken_link / /moved",
                "broken_sitemap_url /map.xml /listed",
            ]
        );
        assert!(!crawl["advice"].to_string().contains("other_host"), "{crawl}");
    }
    assert_eq!(staging.hits("/moved-and-gone"), 2);
    assert_eq!(production.targets(), [""; 0]);
}

#[test]
fn a_prefix_ends_at_a_whole_segment_of_the_path() {
    let production = production();
    let staging = staging(production.url("/shop"));
    let map = format!("{}={}", production.url("/shop"), staging.url("/"));
    let mannerly = Mannerly::new();
    mannerly.json(&["crawl", &staging.url("/neighbours"), "--map", &map]);
    assert!(findings(&mannerly, &staging).contains(&"broken_link /neighbours /gone".to_owned()));
    assert_eq!(production.targets(), ["/robots.txt", "/shop-old/a"]);
}

#[test]
fn a_mapping_that_is_not_two_urls_is_refused_before_any_request() {
    let site = production();
    for map in [site.url("/"), format!("{}=", site.url("/")), format!("mailto:a={}", site.url("/"))]
    {
        let run = Mannerly::new().run(&["crawl", &site.url("/"), "--map", &map]).exits(2);
        assert!(run.stderr.contains("--map"), "{run:?}");
    }
    assert_eq!(site.targets(), [""; 0]);
}
