//! Findings that depend on when things happen.

use super::*;

fn css(body: &str) -> Reply {
    Reply::ok("text/css", body.to_owned())
}

fn site_with_faults(url: &str) -> Option<Reply> {
    match url {
        "/" => Some(html("<link rel=stylesheet href=/site.css><a href=/p0><h1 id=here>")),
        "/site.css" => Some(css("@import 'more.css';")),
        "/more.css" => Some(css("a { background: url(gone.png) }")),
        url => number(url).map(|page| {
            let next = (page + 1).min(29);
            html(format!(
                "<a href=/p{next}><a href=/#here><a href=/#nowhere><img src=/i{page}.png>
                 <a href=https://other.example/gone>"
            ))
            .after(SECOND)
        }),
    }
}

#[tokio::test(start_paused = true)]
async fn a_crawl_that_was_killed_finds_what_an_unbroken_one_does() {
    let unbroken = Audit::of(site_with_faults).await;
    let expected = unbroken.findings(&unbroken.crawl().await).await;
    assert_eq!(expected.len(), 3 * 30 + 1);
    assert!(expected.contains(&"broken_asset /more.css /gone.png".to_owned()));

    for pages in [1, 12, 31] {
        let mut audit = Audit::of(site_with_faults).await;
        let crawler = audit.start(json!({})).await;
        audit.kill(crawler, |counts| counts.ok >= pages).await;
        let killed = audit.engine.crawls.get(FIRST).await.unwrap();
        assert_eq!(audit.findings(&killed).await, [""; 0]);
        let crawl = audit.resume(&killed).await;
        assert_eq!(audit.findings(&crawl).await, expected, "killed after {pages}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_review_replaces_the_first() {
    let audit = Audit::of(site_with_faults).await;
    let first = audit.crawl().await;
    let expected = audit.findings(&first).await;
    assert_eq!(audit.findings(&audit.resume(&first).await).await, expected);
}

#[tokio::test(start_paused = true)]
async fn a_url_that_is_a_page_and_an_asset_is_requested_once() {
    let audit = Audit::of(|url| match url {
        "/" => Some(html("<img src=/photo.png><link rel=canonical href=/b><a href=/a>")),
        "/a" => Some(links(["/photo.png", "/b"])),
        "/b" => Some(html("")),
        _ => None,
    })
    .await;
    let crawl = audit.crawl().await;
    let expected = ["broken_asset / /photo.png", "broken_link /a /photo.png"];
    assert_eq!(audit.findings(&crawl).await, expected);
    assert_eq!((audit.hits("/photo.png"), audit.hits("/b"), crawl.coverage.checked), (1, 1, 4));
}

#[tokio::test(start_paused = true)]
async fn assets_that_a_limiter_refuses_are_unverified_until_a_resumption_gets_them() {
    let is_limited = Arc::new(Mutex::new(true));
    let limit = is_limited.clone();
    let audit = Audit::of(move |url| match url {
        "/" => Some(html("<img src=/a.png><img src=/b.png>")),
        url if url.ends_with(".png") && *limit.lock() => Some(Reply::status(429)),
        url => (url == "/a.png").then(|| text("")),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!(audit.findings(&crawl).await, ["unverified / /a.png", "unverified / /b.png"]);
    assert_eq!(
        (crawl.state, crawl.pages.total(), crawl.incomplete),
        (CrawlState::Finished, 1, false)
    );
    assert!(advice(&crawl).contains("crawls resume 1"), "{}", advice(&crawl));

    *is_limited.lock() = false;
    assert_eq!(audit.findings(&audit.resume(&crawl).await).await, ["broken_asset / /b.png"]);
}

#[tokio::test(start_paused = true)]
async fn a_site_that_goes_down_among_its_assets_blames_none() {
    let mut is_down = false;
    let audit = Audit::of(move |url| {
        is_down |= url == "/5.png";
        match url {
            _ if is_down => Some(hang_up()),
            "/" => Some(html((0..60).map(|n| format!("<img src=/{n}.png>")).collect::<String>())),
            url => url.ends_with(".png").then(|| text("")),
        }
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.state, crawl.findings.error), (CrawlState::Failed, 0));
    assert_eq!(crawl.coverage.unchecked[&Unchecked::Pending], 55);
}

#[tokio::test(start_paused = true)]
async fn targets_past_their_limit_get_advice() {
    let site =
        |url: &str, _: &Request| (url == "/").then(|| html("<img src=a><img src=b><img src=c>"));
    let audit = Audit::with("[crawl.limits]\nmax_targets = 2", site).await;
    let crawl = audit.crawl().await;
    assert_eq!(audit.findings(&crawl).await, ["broken_asset / /a", "broken_asset / /b"]);
    assert!(advice(&crawl).contains("`max_targets`"));
}

#[tokio::test(start_paused = true)]
async fn a_document_that_fills_several_batches_loses_no_reference() {
    let images = (0..9000).map(|image| format!("<img alt src=/{image}.png>")).collect::<String>();
    let audit = Audit::of(move |url| (url == "/").then(|| html(images.clone()))).await;
    assert_eq!(audit.crawl().await.findings.error, 9000);
}

#[tokio::test(start_paused = true)]
async fn an_invalid_url_is_quoted_without_its_password() {
    let audit = Audit::of(|url| (url == "/").then(|| links(["http://me:secret@exa mple/"]))).await;
    assert_eq!(audit.findings(&audit.crawl().await).await, ["invalid_url / http://exa mple/"]);
}

#[tokio::test(start_paused = true)]
async fn the_next_page_of_a_series_is_checked_as_a_link_and_not_crawled() {
    let audit = Audit::of(|url| match url {
        "/" => Some(html("<link rel=prev href=/0><link rel=next href=/2><a href=/0>Back</a>")),
        url => (url == "/2").then(|| links(["/3"])),
    })
    .await;
    assert_eq!(audit.findings(&audit.crawl().await).await, ["broken_link / /0"]);
    assert_eq!((audit.hits("/2"), audit.hits("/3")), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn a_page_that_was_only_checked_mends_none_of_its_findings() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["/blog"])),
        url => (url == "/blog").then(|| links(["/gone", "htp://typo/"])),
    })
    .await;
    audit.crawl().await;
    assert_eq!(audit.crawl_with(json!({"include": "^/docs/"})).await.mended_findings, 0);
    assert_eq!((audit.crawl().await.new_findings, audit.hits("/blog")), (0, 3));
}

#[tokio::test(start_paused = true)]
async fn a_page_that_is_linked_under_another_url_is_no_orphan() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["/a/index.html", "/print/b"])),
        "/sitemap.xml" => {
            Some(text(&["/a/", "/b", "/c"].map(|path| format!("{HOME}{path}\n")).concat()))
        }
        "/a/" | "/a/index.html" => Some(html("<title>A</title><a href=/>")),
        "/b" | "/print/b" => Some(html("<title>B</title><link rel=canonical href=/b><a href=/>")),
        url => (url == "/c").then(|| html("<title>C</title><a href=/>")),
    })
    .await;
    assert_eq!(audit.findings(&audit.crawl().await).await, ["orphan /c /c"]);
}

#[tokio::test(start_paused = true)]
async fn a_page_in_a_frame_needs_no_title_or_language() {
    let audit = Audit::of(|url| match url {
        "/" => Some(html("<html lang=en><title>Home</title><iframe src=/map></iframe>")),
        url => (url == "/map").then(|| html("<p>A map")),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.pages.ok, crawl.findings.total()), (2, 0));
}

#[tokio::test(start_paused = true)]
async fn a_link_to_the_error_page_has_its_line_however_late_that_is_known() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["/gone", "/a"])),
        "/a" => Some(html("\n<a href=/gone>Gone</a>").after(SECOND)),
        "/robots.txt" => None,
        url => {
            let delay = if url == "/sitemap.xml" { 5 * SECOND } else { Duration::ZERO };
            Some(html("<title>Shop</title>We have moved things. <a href=/>Home</a>").after(delay))
        }
    })
    .await;
    let crawl = audit.crawl().await;
    let filter = FindingFilter { codes: vec![FindingCode::Soft404], ..Default::default() };
    let found = audit.engine.crawls.findings(crawl.id, &filter, 0, 10).await.unwrap().items;
    assert_eq!(Vec::from_iter(found.iter().map(|found| found.line)), [Some(1), Some(2)]);
}

#[tokio::test(start_paused = true)]
async fn what_a_page_has_upgraded_is_checked_by_https_also_after_a_resumption() {
    let mut audit = Audit::of(|url| match url {
        "/" => Some(
            html("<img src=http://example.org/a.png><link rel=stylesheet href=/site.css>")
                .header("content-security-policy", "upgrade-insecure-requests"),
        ),
        "/site.css" => Some(css("a { background: url(http://example.org/a.png) }").after(SECOND)),
        url => (url == "/a.png").then(|| text("")),
    })
    .await;
    let crawler = audit.start(json!({})).await;
    audit.kill(crawler, |counts| counts.ok == 1).await;
    let crawl = audit.resume(&audit.engine.crawls.get(FIRST).await.unwrap()).await;
    assert_eq!((audit.findings(&crawl).await, audit.hits("/a.png")), (vec![], 1));
}

#[tokio::test(start_paused = true)]
async fn a_huge_base_and_countless_faults_meet_a_stated_limit() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["/base", "/many"])),
        "/base" => Some(html(format!("<base href=/{}/><img src=a>", "x".repeat(100_000)))),
        url => (url == "/many").then(|| links((0..10_005).map(|n| format!("htp://typo/{n}")))),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.findings.error, crawl.findings.unknown), (10_000, 2));
}

#[tokio::test(start_paused = true)]
async fn an_entry_of_a_sitemap_or_an_index_that_is_no_url_is_a_finding() {
    let is_mended = Arc::new(Mutex::new(false));
    let mended = is_mended.clone();
    let audit = Audit::of(move |url| match url {
        "/" => Some(html("")),
        "/sitemap.xml" => Some(text(
            "<sitemapindex><sitemap><loc>/pages.xml</loc></sitemap>
             <sitemap><loc>http://exa mple/posts.xml</loc></sitemap></sitemapindex>",
        )),
        "/pages.xml" if *mended.lock() => Some(text("<urlset><url><loc>/</loc></url></urlset>")),
        "/pages.xml" => Some(text("<urlset><url><loc>htps://example.org/a</loc></url></urlset>")),
        _ => None,
    })
    .await;
    let expected = [
        "invalid_url /pages.xml htps://example.org/a",
        "invalid_url /sitemap.xml http://exa mple/posts.xml",
    ];
    assert_eq!(audit.findings(&audit.crawl().await).await, expected);

    *is_mended.lock() = true;
    assert_eq!(audit.crawl().await.mended_findings, 1);
}

#[tokio::test(start_paused = true)]
async fn the_advice_about_another_host_outlasts_a_resumption() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["https://www.example.net/a"])),
        url => (url == "/sitemap.xml").then(|| text("https://www.example.net/a")),
    })
    .await;
    let resumed = audit.resume(&audit.crawl().await).await;
    let codes: Vec<_> = resumed.advice.iter().map(|note| &*note.code).collect();
    assert_eq!(codes, ["sitemap_names_other_host", "links_name_other_host"]);
}

#[tokio::test(start_paused = true)]
async fn an_asset_that_gets_the_page_for_all_paths_is_missing() {
    let page = "<script src=/app.js></script><img src=/gone.png alt=''><a href=/route>Route</a>";
    let audit = Audit::of(move |url| match url {
        "/robots.txt" => None,
        "/app.js" => Some(Reply::ok("text/javascript", "")),
        _ => Some(html(page)),
    })
    .await;
    let findings = audit.findings(&audit.crawl().await).await;
    assert_eq!(findings, ["soft_404 / /gone.png", "soft_404 /route /gone.png"]);
}
