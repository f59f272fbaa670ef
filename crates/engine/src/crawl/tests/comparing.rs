use super::*;
use crate::crawl::DifferenceField;

/// A site that the test edits between crawls. Each path has a line: `links /a /b`, `title A`,
/// `to /a`, `lists /a /b`, `index /a.xml`, `text …`, or an HTTP status.
struct Site {
    audit: Audit,
    lines: Arc<Mutex<BTreeMap<&'static str, &'static str>>>,
}

type Lines<'a> = &'a [(&'static str, &'static str)];

fn reply(line: &str) -> Reply {
    let (kind, rest) = line.split_once(' ').unwrap_or((line, ""));
    let xml = |outer: &str, inner: &str| {
        let entry = |url| format!("<{inner}><loc>{url}</loc></{inner}>");
        let entries: String = rest.split_whitespace().map(entry).collect();
        text(&format!("<{outer}>{entries}</{outer}>"))
    };
    match kind {
        "links" => links(rest.split_whitespace()),
        "title" => html(format!("<title>{rest}</title>")),
        "to" => redirect(rest),
        "lists" => xml("urlset", "url"),
        "index" => xml("sitemapindex", "sitemap"),
        "text" => text(rest),
        "challenge" => challenge(),
        status => Reply::status(status.parse().unwrap()),
    }
}

impl Site {
    /// A path that has no line is an empty page, unless it has a dot.
    async fn new() -> Self {
        let lines = Arc::<Mutex<BTreeMap<&str, &str>>>::default();
        let served = lines.clone();
        let audit = Audit::of(move |url| match served.lock().get(url) {
            Some(line) => Some(reply(line)),
            None if url.contains('.') => None,
            None => Some(html("")),
        });
        Self { audit: audit.await, lines }
    }

    async fn crawl(&self, edits: Lines<'_>, mut options: Value) -> Crawl {
        self.lines.lock().extend(edits.iter().copied());
        options["retry_wait"] = "10ms".into();
        self.audit.crawl_with(options).await
    }

    async fn diff(&self, older: &Crawl, newer: &Crawl) -> String {
        let changes = self.audit.diff(older, newer).await;
        let rows: Vec<_> = changes.iter().map(|(url, change)| format!("{url} {change}")).collect();
        rows.join(", ")
    }
}

/// What differs between a crawl of `before`, and one after `edits`.
async fn diff(before: Lines<'_>, edits: Lines<'_>) -> String {
    let site = Site::new().await;
    let older = site.crawl(before, json!({})).await;
    let newer = site.crawl(edits, json!({})).await;
    site.diff(&older, &newer).await
}

#[tokio::test(start_paused = true)]
async fn a_page_that_both_fetched_is_fixed_broken_gone_or_changed() {
    let site = Site::new().await;
    let before = [
        ("/", "links /broken /code /fixed /gone /missing /same /target /title"),
        ("/code", "401"),
        ("/fixed", "404"),
        ("/missing", "401"),
        ("/same", "401"),
        ("/target", "to /same"),
        ("/title", "title A"),
    ];
    let edits = [
        ("/broken", "400"),
        ("/code", "400"),
        ("/fixed", "200"),
        ("/gone", "410"),
        ("/missing", "404"),
        ("/target", "to /title"),
        ("/title", "title B"),
    ];
    let (older, newer) =
        (site.crawl(&before, json!({})).await, site.crawl(&edits, json!({})).await);
    assert_eq!(
        site.diff(&older, &newer).await,
        "/broken broken, /code changed, /fixed fixed, /gone gone, /missing changed, \
         /target changed, /title changed"
    );

    let changes = site.audit.engine.crawls.diff(older.id, newer.id, 0, 10).await.unwrap().items;
    let fields = |path: &str| -> Vec<_> {
        let page = changes.iter().find(|page| short(&page.url) == path).unwrap();
        page.differences.iter().map(|difference| difference.field).collect()
    };
    assert_eq!(fields("/code"), [DifferenceField::HttpStatus]);
    assert_eq!(fields("/missing"), [DifferenceField::Status, DifferenceField::HttpStatus]);
    assert_eq!(fields("/target"), [DifferenceField::RedirectsTo]);
    assert_eq!(fields("/title"), [DifferenceField::Title]);
}

#[tokio::test(start_paused = true)]
async fn a_page_is_new_beneath_one_that_was_read_or_is_new() {
    let edits = [("/a", "links /b"), ("/b", "to /c"), ("/c", "links /d /b")];
    assert_eq!(diff(&[("/", "links /a")], &edits).await, "/b new, /c new, /d new");
}

#[tokio::test(start_paused = true)]
async fn what_lay_beneath_a_page_that_was_not_read_is_only_reached() {
    for (fault, change) in [("429", "reached"), ("challenge", "reached"), ("403", "fixed")] {
        let before = [("/", "links /a"), ("/a", fault), ("/b", "links /c")];
        let changes = diff(&before, &[("/a", "links /b")]).await;
        assert_eq!(changes, format!("/a {change}, /b reached, /c reached"));
    }
}

#[tokio::test(start_paused = true)]
async fn what_the_older_scope_or_limits_left_out_is_only_reached() {
    let site = Site::new().await;
    let lines = [("/", "links /a /b"), ("/b", "links /c"), ("/c", "links /d")];
    let whole = site.crawl(&lines, json!({})).await;
    for options in [json!({"exclude": "/b"}), json!({"max_pages": 2})] {
        let part = site.crawl(&[], options).await;
        assert_eq!(site.diff(&part, &whole).await, "/b reached, /c reached, /d reached");
        let changes = site.diff(&whole, &part).await;
        assert_eq!(changes, "/b not_reached, /c not_reached, /d not_reached");
    }

    let shallow = site.crawl(&[], json!({"max_depth": 1})).await;
    let short = site.crawl(&[], json!({"max_pages": 3})).await;
    let grown = site.crawl(&[("/a", "links /x"), ("/x", "links /y")], json!({})).await;
    for older in [shallow, short] {
        assert_eq!(site.diff(&older, &grown).await, "/c reached, /d reached, /x new, /y reached");
    }
}

#[tokio::test(start_paused = true)]
async fn a_url_that_is_only_spelt_another_way_is_neither_new_nor_unlinked() {
    let site = Site::new().await;
    let older = site.crawl(&[("/", "links /a?sid=1")], json!({})).await;
    let newer = site.crawl(&[], json!({"ignore_param": "sid"})).await;
    assert_eq!(site.diff(&older, &newer).await, "/a reached, /a?sid=1 not_reached");
}

#[tokio::test(start_paused = true)]
async fn pages_that_link_only_to_each_other_are_unlinked() {
    let before = [("/", "links /a"), ("/a", "links /b"), ("/b", "links /c"), ("/c", "links /b")];
    assert_eq!(diff(&before, &[("/a", "links")]).await, "/b unlinked, /c unlinked");
    assert_eq!(diff(&before, &[("/a", "404")]).await, "/a gone, /b unlinked, /c unlinked");
}

#[tokio::test(start_paused = true)]
async fn one_parent_that_was_not_read_again_leaves_a_page_not_reached() {
    let before = [("/", "links /a /b"), ("/a", "links /b"), ("/b", "links /c"), ("/c", "links /b")];
    for (fault, change) in [("403", "broken"), ("429", "not_reached")] {
        let changes = diff(&before, &[("/", "links /a"), ("/a", fault)]).await;
        assert_eq!(changes, format!("/a {change}, /b not_reached, /c not_reached"));
    }
}

#[tokio::test(start_paused = true)]
async fn pages_that_were_not_fetched_elsewhere_do_not_hide_an_unlinked_one() {
    let before = [("/robots.txt", "text User-agent: *\nDisallow: /no"), ("/", "links /a /b /no")];
    let changes = diff(&before, &[("/", "links /a /no"), ("/a", "challenge")]).await;
    assert_eq!(changes, "/a not_reached, /b unlinked");
}

#[tokio::test(start_paused = true)]
async fn the_start_page_of_another_crawl_is_not_unlinked() {
    let site = Site::new().await;
    let older = site.crawl(&[("/", "links /a /b")], json!({})).await;
    let options = serde_json::from_value(json!({"url": format!("{HOME}/a")})).unwrap();
    let crawler = site.audit.engine.crawls.start(options, Default::default()).await.unwrap();
    let newer = site.audit.finish(crawler).await;
    assert_eq!(site.diff(&older, &newer).await, "/ not_reached, /b not_reached");
    assert_eq!(site.diff(&newer, &older).await, "/ reached, /b reached");
}

#[tokio::test(start_paused = true)]
async fn a_sitemap_that_both_read_makes_pages_new_and_unlinked() {
    let changes = diff(&[("/sitemap.xml", "lists /a /b")], &[("/sitemap.xml", "lists /b /c")]);
    assert_eq!(changes.await, "/a unlinked, /c new");

    let before = [("/sitemap.xml", "index /1.xml"), ("/1.xml", "lists /a"), ("/2.xml", "lists /b")];
    assert_eq!(diff(&before, &[("/sitemap.xml", "index /2.xml")]).await, "/a unlinked, /b new");
    assert_eq!(diff(&before, &[("/sitemap.xml", "404")]).await, "/a unlinked");
}

#[tokio::test(start_paused = true)]
async fn a_sitemap_that_one_crawl_could_not_read_proves_nothing() {
    let lines = [("/", "links /a"), ("/sitemap.xml", "index /1.xml"), ("/1.xml", "lists /a /b")];
    for sitemap in ["/sitemap.xml", "/1.xml"] {
        for fault in ["429", "403", "500", "challenge", "title Slow down"] {
            let site = Site::new().await;
            let read = site.crawl(&lines, json!({})).await;
            let unread = site.crawl(&[("/", "links"), (sitemap, fault)], json!({})).await;
            assert_eq!(site.diff(&read, &unread).await, "/a not_reached, /b not_reached");
            assert_eq!(site.diff(&unread, &read).await, "/a new, /b reached");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_loop_is_fixed_only_if_one_of_its_redirects_changed() {
    let before = [("/", "links /a"), ("/a", "to /b"), ("/b", "to /a")];
    assert_eq!(diff(&before, &[("/b", "429")]).await, "/b not_reached");
    assert_eq!(diff(&before, &[("/b", "200")]).await, "/a fixed, /b fixed");
}

#[tokio::test(start_paused = true)]
async fn a_redirect_that_only_set_a_cookie_still_counts_as_a_link() {
    let mut crawls = 0;
    let audit = Audit::with("", move |url, request| {
        crawls += usize::from(url == "/");
        match url {
            "/" if crawls == 3 => Some(html("")),
            "/" => Some(links(["/a"])),
            "/a" if crawls == 2 => Some(challenge()),
            "/a" if request.headers.contains_key("cookie") => Some(links(["/"])),
            "/a" => Some(redirect("/check").header("set-cookie", "seen=1")),
            "/check" => Some(redirect("/a")),
            _ => None,
        }
    })
    .await;
    let older = audit.crawl().await;
    for change in [ChangeKind::NotReached, ChangeKind::Unlinked] {
        let changes = audit.diff(&older, &audit.crawl().await).await;
        assert_eq!([changes["/a"], changes["/check"]], [change; 2]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_comparison_follows_a_crawl_that_was_resumed() {
    let site = Site::new().await;
    let older = site.crawl(&[("/", "links /a"), ("/a", "links /b")], json!({})).await;
    let newer = site.crawl(&[("/a", "challenge")], json!({})).await;
    assert_eq!(site.diff(&older, &newer).await, "/a not_reached, /b not_reached");

    site.lines.lock().insert("/a", "links");
    assert_eq!(site.diff(&older, &site.audit.resume(&newer).await).await, "/b unlinked");
}
