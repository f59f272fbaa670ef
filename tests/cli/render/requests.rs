//! What a page asks for is asked for with the crawl's own manners, or not at all.

use mannerly_testkit::Server;

use super::*;
use crate::support::Run;

fn other_site(number: u8) -> Server {
    Server::builder().host([127, 0, 0, number]).start(|request| match request.target.as_str() {
        "/data" => Reply::ok("text/plain", "").header("access-control-allow-origin", "*"),
        _ => Reply::status(404),
    })
}

fn asked(server: &Server) -> Vec<String> {
    let requests = server.requests().into_iter();
    let mut asked: Vec<_> =
        requests.map(|each| format!("{} {}", each.method, each.target)).collect();
    asked.sort();
    asked
}

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn the_browser_sends_only_what_the_crawl_may_send() {
    let [outside, opted_out, guarded, production] = [2, 3, 4, 5].map(other_site);
    let [outside_url, opted_out_url, guarded_url, production_url] =
        [&outside, &opted_out, &guarded, &production].map(|server| server.url(""));
    let script = format!(
        "for (const origin of ['', '{outside_url}']) {{
             fetch(origin + '/put', {{method: 'PUT'}});
             fetch(origin + '/delete', {{method: 'DELETE'}});
             navigator.sendBeacon(origin + '/beacon', 'a');
             new WebSocket((origin || location.origin).replace('http', 'ws') + '/socket');
         }}
         fetch('{outside_url}/post', {{method: 'POST', body: 'a'}});
         for (const origin of ['{outside_url}', '{opted_out_url}', '{guarded_url}', '{production_url}'])
             fetch(origin + '/data');
         fetch('/private/data');
         fetch('/gone.json');
         fetch('/search', {{method: 'POST', body: 'Found'}})
             .then(answer => answer.text())
             .then(title => draw(title, '<img src=/logo.png alt=Logo><a href=/next>Next</a>'));"
    );
    let site = Server::start(move |request| match request.target.as_str() {
        "/robots.txt" => Reply::ok("text/plain", "User-agent: *\nDisallow: /private/"),
        "/" => shell(&script),
        "/next" => {
            shell("fetch('/gone.json').then(() => draw('Next', '<img src=/logo.png alt=Logo>'))")
        }
        "/search" => Reply::ok("text/plain", request.body.clone()),
        "/data" | "/logo.png" => Reply::status(200),
        _ => Reply::status(404),
    });
    let (mannerly, origin) = (Mannerly::new(), site.url(""));
    mannerly.json(&["optout", "add", &opted_out_url]);
    let map = format!("{production_url}={origin}");
    let mut crawl = mannerly.command(&["crawl", &origin, "--render", "--map", &map]);
    crawl.args(["--header", "X-Key: s3cret"]);
    Run::of(crawl.env("MANNERLY_ALLOW_NETWORK", "127.0.0.2/31,127.0.0.5/32")).exits(0);

    assert_eq!(pages(&mannerly, &origin), ["/ ok Found", "/next ok Next"]);
    assert_eq!(
        asked(&site),
        [
            "GET /",
            "GET /data",
            "GET /gone.json",
            "GET /logo.png",
            "GET /next",
            "GET /robots.txt",
            "GET /sitemap.xml",
            "POST /search",
        ]
    );
    assert!(site.requests().iter().all(|request| request.header("x-key") == Some("s3cret")));
    assert_eq!(asked(&outside), ["GET /data", "GET /robots.txt"]);
    assert!(!format!("{:?}", outside.requests()).contains("s3cret"));
    for server in [&opted_out, &guarded, &production] {
        assert_eq!(asked(server), [""; 0]);
    }
    assert_eq!(
        findings(&mannerly, &origin),
        [
            "broken_asset / /gone.json".to_owned(),
            "broken_asset /next /gone.json".to_owned(),
            "unverified / /private/data".to_owned(),
            format!("unverified / {opted_out_url}/data"),
            format!("unverified / {guarded_url}/data"),
        ]
    );
}

#[test]
#[ignore = "needs chromium; run scripts/test"]
fn a_page_is_rate_limited_only_if_a_refusal_leaves_it_blank() {
    let site = Server::start(|request| match request.target.as_str() {
        "/" => shell("draw('Home', '<a href=/blank>1</a>'); fetch('/refused')"),
        "/blank" => shell("fetch('/refused').then(() => draw('Drawn'))"),
        "/refused" => Reply::status(429),
        _ => Reply::status(404),
    });
    let (mannerly, origin) = (Mannerly::new(), site.url(""));
    mannerly.run(&["crawl", &site.url("/"), "--render", "--max-attempts", "1"]).exits(3);
    assert_eq!(pages(&mannerly, &origin), ["/ ok Home", "/blank rate_limited null"]);
    assert_eq!(findings(&mannerly, &origin), ["unverified / /blank", "unverified / /refused"]);
}
