use std::sync::Arc;

use mannerly_fetch::{Error, Reply, Request, Simulated};
use mannerly_policy::{HOUR, SECOND};
use parking_lot::Mutex;

use super::Discovery;
use crate::feeds::FeedFilter;
use crate::testing::{TestEngine, engine};

/// An engine, and the URL of each request that it has made.
struct Web {
    engine: TestEngine,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Web {
    async fn new(mut server: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        let network = Simulated::new(move |request| {
            log.lock().push(request.url.to_string());
            server(request)
        });
        Self { engine: engine(network).await, requests }
    }

    async fn discover(&self, typed: &str) -> Discovery {
        self.engine.discoverer.discover(typed).await.unwrap()
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().clone()
    }
}

fn feed(title: &str) -> Reply {
    Reply::ok(
        "application/rss+xml",
        format!("<rss><channel><title>{title}</title></channel></rss>"),
    )
}

fn page(html: impl Into<String>) -> Reply {
    Reply::ok("text/html", format!("<!doctype html><title>Home</title>{}", html.into()))
}

fn alternates(links: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let link = |href: &str| format!("<link rel=alternate type=application/rss+xml href='{href}'>");
    links.into_iter().map(|href| link(href.as_ref())).collect()
}

fn redirect(status: u16, to: &str) -> Reply {
    Reply::status(status).header("location", to)
}

fn urls(found: &Discovery) -> Vec<&str> {
    found.feeds.iter().map(|feed| feed.url.as_str()).collect()
}

fn error_code(found: &Discovery) -> &str {
    assert!(found.feeds.is_empty(), "{found:?}");
    &found.error.as_ref().unwrap().code
}

#[tokio::test(start_paused = true)]
async fn a_page_gives_each_of_its_feeds_once_with_comments_last() {
    let web = Web::new(|request| match request.url.path() {
        "/" => {
            let links = ["/comments/feed", "/old", "/about", "/posts", "/latest", "/gone"];
            page(alternates(links) + "<a href=/other.rss>RSS</a>")
                .header("link", "</podcast>; rel=alternate; type=\"application/rss+xml\"")
        }
        "/old" => redirect(301, "/posts").after(SECOND),
        "/latest" => redirect(302, "/posts"),
        "/about" => page(alternates(["/deeper"])),
        "/gone" => Reply::status(404),
        path => feed(path),
    })
    .await;
    let found = web.discover("https://a.example/").await;
    let paths = ["/podcast", "/posts", "/comments/feed"];
    assert_eq!(urls(&found), paths.map(|path| format!("https://a.example{path}")));
    assert_eq!(Vec::from_iter(found.feeds.iter().flat_map(|feed| &feed.title)), paths);
    assert_eq!(
        Vec::from_iter(found.failed.iter().map(|link| link.url.path())),
        ["/about", "/gone"]
    );
    assert_eq!(found.error, None);
    assert!(!web.requests().iter().any(|url| url.contains("other") || url.contains("deeper")));
    let stored = web.engine.feeds.list(FeedFilter::All, Default::default(), 1).await.unwrap();
    assert!(stored.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_feed_is_found_at_its_own_url_past_the_redirects_that_last() {
    let web = Web::new(|request| match request.url.path() {
        "/1" => redirect(301, "/2"),
        "/2" => redirect(302, "/3"),
        "/3" => redirect(301, "/4"),
        _ => feed("Notes"),
    })
    .await;
    assert_eq!(urls(&web.discover("a.example/1").await), ["https://a.example/2"]);
    assert_eq!(web.requests().len(), 4);
}

#[tokio::test(start_paused = true)]
async fn the_body_is_searched_when_no_declared_link_is_a_feed() {
    let web = Web::new(|request| match request.url.path() {
        "/" => page(alternates(["/gone"]) + "<a href=/about>About</a><a href=/news>RSS</a>"),
        "/news" => feed("News"),
        _ => Reply::status(404),
    })
    .await;
    assert_eq!(urls(&web.discover("a.example").await), ["https://a.example/news"]);
    assert_eq!(web.requests().len(), 3);
}

#[tokio::test(start_paused = true)]
async fn another_sites_feed_does_not_stand_in_for_one_that_fails_for_now() {
    let web = Web::new(|request| match request.url.path() {
        "/" => page(alternates(["/feed"]) + "<a href=//b.example/rss>RSS</a>"),
        "/feed" => Reply::status(500),
        path => feed(path),
    })
    .await;
    assert_eq!(error_code(&web.discover("a.example").await), "http_error");
}

#[tokio::test(start_paused = true)]
async fn the_sites_own_list_of_feeds_is_read_and_no_page_beyond_it() {
    let web = Web::new(|request| match request.url.path() {
        "/" => page("<a href=//b.example/rss>RSS</a><a href=/follow>Our feeds</a>"),
        "/follow" => page("<a href=/follow>Feeds</a><a href=/world.xml>World</a><a href=/rss>More"),
        "/rss" => page(alternates(["/beyond"])),
        path => feed(path),
    })
    .await;
    assert_eq!(urls(&web.discover("a.example").await), ["https://a.example/world.xml"]);
    assert_eq!(web.requests().len(), 5);
}

#[tokio::test(start_paused = true)]
async fn http_is_tried_only_where_https_was_a_guess_and_cannot_connect() {
    let web = Web::new(|request| {
        let host = request.url.host_str().unwrap().to_owned();
        match (request.url.scheme(), host.as_str()) {
            ("http", _) => feed("Notes"),
            (_, "closed.example") => Reply::failure(Error::ConnectionRefused { host, port: 443 }),
            (_, "silent.example") => feed("Notes").after(HOUR),
            (_, "forged.example") => {
                Reply::failure(Error::BadCertificate { host, cause: "expired".into() })
            }
            _ => Reply::status(404),
        }
    })
    .await;
    for (typed, code) in [
        ("HTTPS://closed.example", "connection_refused"),
        ("name:word@closed.example", "connection_refused"),
        ("forged.example", "bad_certificate"),
        ("empty.example", "not_found"),
    ] {
        assert_eq!(error_code(&web.discover(typed).await), code, "{typed}");
    }
    assert!(web.requests().iter().all(|url| url.starts_with("https:")));
    for host in ["closed.example", "silent.example"] {
        assert_eq!(urls(&web.discover(host).await), [format!("http://{host}/")]);
    }
}

#[tokio::test(start_paused = true)]
async fn finding_none_says_why_and_guesses_no_path() {
    let web = Web::new(|request| match request.url.path() {
        "/plain" => page("<a href=/about>About</a>"),
        "/picture" => Reply::ok("image/png", &b"\x89PNG\r\n\x1a\n"[..]),
        "/stale" => page(alternates(["/missing", "/plain"])),
        "/to-limited" => page(alternates(["/missing", "https://limited.example/limited"])),
        "/to-opted-out" => page(alternates(["https://out.example/feed"])),
        "/limited" => Reply::status(429).header("retry-after", "600"),
        _ => Reply::status(404),
    })
    .await;
    web.engine.optouts.add("out.example").await.unwrap();
    assert_eq!(error_code(&web.discover("a.example/plain").await), "no_feed_link");
    assert_eq!(web.requests(), ["https://a.example/plain"]);
    for (typed, code) in [
        ("a.example/missing", "not_found"),
        ("a.example/picture", "not_a_feed"),
        ("a.example/stale", "links_not_feeds"),
        ("a.example/to-limited", "rate_limited"),
        ("limited.example/plain", "rate_limited"),
        ("a.example/to-opted-out", "opted_out"),
        ("out.example", "opted_out"),
    ] {
        assert_eq!(error_code(&web.discover(typed).await), code, "{typed}");
    }
    let asked = |host| web.requests().iter().filter(|url| url.contains(host)).count();
    assert_eq!((asked("//limited.example"), asked("//out.example")), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn the_links_and_the_time_are_bounded() {
    let web = Web::new(|request| match request.url.path() {
        "/" => page(alternates((0..500).map(|number| format!("/{number}")))).after(5 * SECOND),
        "/0" => feed("Slow").after(HOUR),
        path => feed(path),
    })
    .await;
    let began = web.engine.now();
    let found = web.discover("https://a.example/").await;
    assert_eq!(web.engine.now().since(began).as_secs(), 30);
    assert_eq!((found.feeds.len(), web.requests().len()), (9, 11));
    assert_eq!(found.failed[0].error.code, "timeout");
}

#[tokio::test(start_paused = true)]
async fn a_login_stays_with_its_origin_and_is_not_shown() {
    let web = Web::new(|request| match request.url.path() {
        "/" => page(alternates(["/paid", "https://own:word@b.example/free", "/gone"])),
        "/gone" => Reply::status(404),
        path => feed(path),
    })
    .await;
    let found = web.discover("https://name:secret@a.example/").await;
    assert_eq!(urls(&found), ["https://a.example/paid", "https://b.example/free"]);
    assert_eq!(Vec::from_iter(found.feeds.iter().map(|feed| feed.uses_login)), [true, false]);
    assert!(!serde_json::to_string(&found).unwrap().contains("secret"));
    for url in ["https://name:secret@a.example/paid", "https://b.example/free"] {
        assert!(web.requests().contains(&url.to_owned()), "{url}");
    }
}
