use super::*;

#[tokio::test(start_paused = true)]
async fn each_url_in_scope_gets_one_row_and_one_request() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links([
            "a",
            "/a#top",
            "/x/../a",
            "HTTPS://EXAMPLE.org:443/%61",
            "/gone",
            "/secret",
            "/file.pdf",
            "/caf%E9?q=%FC",
            "/caf%e9?q=%fc",
            "https://example.net/",
            "mailto:a@example.org",
            "/cdn-cgi/l",
        ])),
        "/a" => Some(html("<title>A</title><base href=/b/><img src=i.png><area href=c>")),
        "/b/c" => Some(html("<meta http-equiv=refresh content='0;url=/d'><a href=/gone>")),
        "/d" | "/caf%E9?q=%FC" => Some(html("")),
        "/file.pdf" => Some(Reply::ok("application/pdf", "<a href=/in-pdf>")),
        "/gone" => Some(Reply::status(410)),
        "/secret" => Some(Reply::status(403)),
        _ => None,
    })
    .await;
    let crawl = audit.crawl().await;

    let expected = [
        ("/", Ok),
        ("/a", Ok),
        ("/b/c", Ok),
        ("/d", Ok),
        ("/caf%E9?q=%FC", Ok),
        ("/file.pdf", Ok),
        ("/gone", NotFound),
        ("/secret", Failed),
    ];
    audit.assert_inventory(&crawl, &expected).await;
    assert_eq!((crawl.state, crawl.advice.len()), (CrawlState::Finished, 0));
    assert_eq!(
        (audit.requested().len(), crawl.requests),
        (14, 14),
        "with two robots.txt, a sitemap, an image, an outside URL and the second try of the 403"
    );
    let pages = audit.pages(&crawl).await;
    assert_eq!((pages["/d"].depth, pages["/a"].title.as_deref()), (3, Some("A")));
    assert_eq!(pages["/gone"].linked_from.as_deref(), Some("https://example.org/"));
    let gone = audit.engine.crawls.typed_page(crawl.id, "/gone#x").await.unwrap();
    let linking = audit.engine.crawls.links(crawl.id, &gone, 0, 10).await.unwrap().items;
    assert_eq!(linking.iter().map(|page| short(&page.url)).collect::<Vec<_>>(), ["/", "/b/c"]);
}

#[tokio::test(start_paused = true)]
async fn a_page_whose_url_ends_in_punctuation_can_be_looked_up() {
    let paths = ["/a.", "/b,", "/c)"];
    let audit = Audit::of(move |url| (url == "/").then(|| links(paths))).await;
    let crawl = audit.crawl().await;
    for path in paths {
        let url = format!("https://example.org{path}");
        let page = audit.engine.crawls.typed_page(crawl.id, &url).await.unwrap();
        let linking = audit.engine.crawls.links(crawl.id, &page, 0, 10).await.unwrap();
        assert_eq!(linking.items.len(), 1, "{url}");
    }
}

#[tokio::test(start_paused = true)]
async fn options_widen_and_narrow_the_scope_and_headers_keep_to_their_origin() {
    let audit = Audit::with("", |url, request| {
        let own_origin = url.starts_with('/');
        assert_eq!(request.headers.contains_key("x-token"), own_origin, "{url}");
        let all = [
            "/docs/a",
            "/docs/old",
            "/shop",
            "//blog.example.org/docs/",
            "//example.net/docs/",
            "//example.com/docs/",
        ];
        Some(if url == "/" { links(all) } else { html("") })
    })
    .await;
    let options = json!({
        "host": "example.net", "subdomains": true, "include": ["^/docs/"], "exclude": ["old$"],
        "header": ["X-Token: secret"],
    });
    let crawl = audit.crawl_with(options).await;
    let expected = ["/", "/docs/a", "https://blog.example.org/docs/", "https://example.net/docs/"];
    audit.assert_inventory(&crawl, &expected.map(|url| (url, Ok))).await;
}

#[tokio::test(start_paused = true)]
async fn a_short_way_that_answers_late_still_sets_the_depths() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["/slow", "/p1"])),
        "/slow" => Some(links(["/p4"]).after(20 * SECOND)),
        _ => number(url).map(|page| links([format!("/p{}", page + 1)])),
    })
    .await;
    let crawl = audit.crawl_with(json!({"max_depth": 5})).await;

    let pages = audit.pages(&crawl).await;
    let depths = (1..=8).map(|page| pages[&format!("/p{page}")].depth);
    assert_eq!(depths.collect::<Vec<_>>(), [1, 2, 3, 2, 3, 4, 5, 6]);
    assert_eq!((pages["/p7"].status, pages["/p8"].status, crawl.pages.skipped), (Ok, Skipped, 1));
    assert_eq!(audit.hits("/p5"), 1);
}

#[tokio::test(start_paused = true)]
async fn the_page_limit_leaves_the_same_pages_whatever_the_timing() {
    let mut random = fastrand::Rng::with_seed(1);
    let audit = Audit::of(move |url| {
        let page = if url == "/" { 0 } else { number(url)? };
        Some(
            links((1..=5).map(|child| format!("/p{}", page * 5 + child)))
                .after(SECOND * random.u32(..9)),
        )
    })
    .await;
    let limit = json!({"max_pages": 20});
    let (older, newer) = (audit.crawl_with(limit.clone()).await, audit.crawl_with(limit).await);

    assert_eq!((newer.state, newer.pages.ok, newer.pages.skipped), (CrawlState::Finished, 20, 81));
    assert_eq!(audit.diff(&older, &newer).await, BTreeMap::new());
    assert!(advice(&newer).contains("--max-pages"));
}

#[tokio::test(start_paused = true)]
async fn a_charset_in_a_comment_does_not_garble_a_link() {
    let home = r#"<!-- <meta charset="windows-1251"> --><meta charset="utf-8"><a href="café">"#;
    let audit = Audit::of(move |url| match url {
        "/" => Some(Reply::ok("text/html", home)),
        "/caf%C3%A9" => Some(html("")),
        _ => None,
    })
    .await;
    audit.assert_inventory(&audit.crawl().await, &[("/", Ok), ("/caf%C3%A9", Ok)]).await;
}
