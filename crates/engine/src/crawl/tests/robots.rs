use super::*;

#[tokio::test(start_paused = true)]
async fn only_our_own_rules_and_delay_are_obeyed() {
    let audit = Audit::of(|url| match url {
        "/robots.txt" => Some(text(
            "User-agent: *\nDisallow: /cart\nUser-agent: SlowBot\nCrawl-delay: 60\n\
             User-agent: RudeBot\nDisallow: /",
        )),
        "/" => Some(links(["/cart/1", "/shop", "/buy"])),
        "/buy" => Some(redirect("/cart/2")),
        _ => Some(html("")),
    })
    .await;
    let crawl = audit.crawl().await;

    let expected = [
        ("/", Ok),
        ("/shop", Ok),
        ("/buy", Redirect),
        ("/cart/1", Disallowed),
        ("/cart/2", Disallowed),
    ];
    audit.assert_inventory(&crawl, &expected).await;
    assert!(crawl.seconds < 1.0 && !audit.requested().concat().contains("/cart"));
    assert_eq!(audit.crawl_with(json!({"ignore_robots": true})).await.pages.ok, 4);
}

#[tokio::test(start_paused = true)]
async fn the_crawl_delay_spaces_every_request() {
    let audit = Audit::of(|url| match url {
        "/robots.txt" => Some(text("User-agent: mannerly\nCrawl-delay: 2.5")),
        "/" => Some(index(3)),
        _ => None,
    })
    .await;
    audit.crawl().await;
    let log = audit.log.lock();
    let gaps: Vec<_> = log.windows(2).map(|pair| (pair[1].1 - pair[0].1).as_secs_f64()).collect();
    assert!(gaps.len() == 5 && gaps.iter().all(|gap| (2.49..2.6).contains(gap)), "{gaps:?}");
}

#[tokio::test(start_paused = true)]
async fn a_robots_txt_that_cannot_be_read_never_allows_all() {
    let answers: [(fn() -> Reply, _, _); 3] = [
        (|| Reply::status(500), CrawlState::Failed, 2),
        (hang_up, CrawlState::Failed, 2),
        (|| Reply::status(429), CrawlState::GaveUp, 7),
    ];
    for (answer, state, tries) in answers {
        let mut left = tries;
        let audit = Audit::of(move |url| match url {
            "/robots.txt" if left > 0 => {
                left -= 1;
                Some(answer())
            }
            _ => (url == "/").then(|| html("")),
        })
        .await;
        let crawl = audit.crawl().await;
        assert_eq!(
            (crawl.state, audit.requested()),
            (state, vec!["/robots.txt".to_owned(); tries])
        );
        assert!(crawl.error.iter().all(|why| why.message.contains("robots.txt")));
        assert_eq!(audit.resume(&crawl).await.pages.ok, 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_dead_subdomain_costs_only_its_own_pages() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["//old.example.org/a", "//sick.example.org/a"])),
        "https://old.example.org/robots.txt" => Some(hang_up()),
        "https://sick.example.org/robots.txt" => Some(Reply::status(500)),
        _ => None,
    })
    .await;
    let crawl = audit.crawl_with(json!({"subdomains": true})).await;
    let expected = [
        ("/", Ok),
        ("https://old.example.org/a", Failed),
        ("https://sick.example.org/a", Disallowed),
    ];
    audit.assert_inventory(&crawl, &expected).await;
    assert_eq!(crawl.state, CrawlState::Finished);
}

#[tokio::test(start_paused = true)]
async fn named_sitemaps_add_their_urls_at_depth_one_also_when_the_rules_are_ignored() {
    let audit = Audit::of(|url| match url {
        "/robots.txt" => Some(text("Sitemap: /maps/index.xml\nSitemap: /missing.xml")),
        "/maps/index.xml" => Some(text(
            "<sitemapindex><sitemap><loc>one.xml</loc></sitemap><sitemap><loc>index.xml</loc></sitemap>\
             <sitemap><loc>https://cdn.example.net/two.txt</loc></sitemap></sitemapindex>",
        )),
        "/maps/one.xml" => Some(text("<urlset><url><loc>../p3</loc></url></urlset>").after(9 * SECOND)),
        "https://cdn.example.net/two.txt" => Some(text("https://example.org/alone\nhttps://example.com/")),
        "/" => Some(index(1)),
        "/alone" | "/p4" => Some(html("")),
        _ => number(url).map(|page| links([format!("/p{}", page + 1)])),
    })
    .await;
    for (crawls, ignore_robots) in [(1, false), (2, true)] {
        let crawl = audit.crawl_with(json!({"ignore_robots": ignore_robots})).await;
        let pages = audit.pages(&crawl).await;
        assert_eq!(["/alone", "/p2", "/p3", "/p4"].map(|url| pages[url].depth), [1, 3, 1, 2]);
        assert_eq!((crawl.pages.ok, crawl.pages.total()), (7, 7));
        assert_eq!((audit.hits("/maps/index.xml"), audit.hits("/sitemap.xml")), (crawls, 0));
        assert!(advice(&crawl).contains("/missing.xml was not read"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_sitemap_that_was_refused_does_not_make_its_pages_unlinked() {
    let mut asked = 0;
    let audit = Audit::of(move |url| {
        asked += u32::from(url == "/sitemap.xml");
        match url {
            "/sitemap.xml" if (2..=8).contains(&asked) => Some(Reply::status(429)),
            "/sitemap.xml" => Some(text("/listed")),
            _ => Some(html("")),
        }
    })
    .await;
    let (older, newer) = (audit.crawl().await, audit.crawl().await);
    assert_eq!(audit.diff(&older, &newer).await["/listed"], ChangeKind::NotReached);
    assert_eq!(audit.diff(&older, &audit.resume(&newer).await).await, BTreeMap::new());
}
