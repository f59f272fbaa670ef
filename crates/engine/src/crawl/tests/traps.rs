use super::*;

/// Crawls a site with a trap, and again with the flag that the advice gives for it.
async fn assert_avoided(audit: &Audit, flag: &str, expected: &str, pages_left: u64) {
    let crawl = audit.crawl().await;
    assert!(crawl.state == CrawlState::Finished && crawl.pages.skipped > 0);
    let advice = advice(&crawl).replace('\'', "");
    assert!(advice.contains(&format!("--{flag} {expected}")), "{advice}");

    let crawl = audit.crawl_with(json!({flag.replace('-', "_"): expected})).await;
    assert_eq!((crawl.pages.ok, crawl.pages.total()), (pages_left, pages_left));
}

#[tokio::test(start_paused = true)]
async fn an_endless_calendar_ends() {
    for (prefix, pattern) in
        [("/calendar/", r"^/calendar/\d+"), ("/calendar?month=", r"^/calendar\?")]
    {
        let audit = Audit::of(move |url| {
            let month: u32 = if url == "/" { 0 } else { url.strip_prefix(prefix)?.parse().ok()? };
            Some(links([format!("{prefix}{}", month + 1)]))
        })
        .await;
        assert_avoided(&audit, "exclude", pattern, 1).await;
        assert_eq!([100, 101].map(|month| audit.hits(&format!("{prefix}{month}"))), [1, 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_path_that_grows_for_ever_ends() {
    let audit = Audit::of(|url| url.ends_with('/').then(|| links(["more/"]))).await;
    assert_avoided(&audit, "exclude", "/more/(.*/)?more(/|$)", 2).await;
    assert_eq!([3, 4].map(|times| audit.hits(&format!("/{}", "more/".repeat(times)))), [1, 0]);
}

#[tokio::test(start_paused = true)]
async fn session_ids_end_after_a_question_mark_or_a_semicolon() {
    for separator in ['?', ';'] {
        let mut session = 0;
        let audit = Audit::with("[crawl.limits]\nmax_query_variants = 40", move |url, _| {
            session += 1;
            let pages = (1..=4).map(|page| format!("/p{page}{separator}jsessionid={session}"));
            (url == "/" || url.starts_with("/p")).then(|| links(pages))
        })
        .await;
        assert_avoided(&audit, "ignore-param", "jsessionid", 5).await;
        let variants =
            audit.requested().into_iter().filter(|url| url.starts_with(&format!("/p1{separator}")));
        assert_eq!(variants.count(), 40);
    }
}

#[tokio::test(start_paused = true)]
async fn a_page_that_answers_for_every_path_beneath_it_ends() {
    for (has_token, most_requests) in [(false, 7), (true, 43)] {
        let mut token = 0;
        let audit = Audit::of(move |url| {
            token += u32::from(has_token);
            let show = format!(
                "<title>Show</title><input value={token}>
                 <a href=www.hall.example/><a href=www.band.example/><a href=bar.example/menu>"
            );
            (url == "/")
                .then(|| links(["/show/7/"]))
                .or(url.starts_with("/show/7/").then(|| html(show)))
        })
        .await;
        audit.crawl().await;
        assert_eq!(audit.requested().len(), most_requests);
        let pattern = r"/(bar\.example|www\.band\.example|www\.hall\.example)/";
        assert_avoided(&audit, "exclude", pattern, 2).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_tree_with_the_same_folders_at_each_level_is_no_trap() {
    let audit = Audit::of(|url| {
        let more = if url.len() < "/a/a/a/".len() { "<a href=a/><a href=b/>" } else { "" };
        url.ends_with('/').then(|| html(format!("<title>Site</title>{} {more}", url.len())))
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.pages.ok, crawl.pages.skipped), (15, 0));
}

#[tokio::test(start_paused = true)]
async fn filters_in_the_path_end_in_whatever_order() {
    let values = ["red", "blue", "xl", "wool", "silk", "sale"];
    let named = ["hue/red", "tint/blue", "size/xl", "yarn/wool", "cloth/silk", "offer/sale"];
    for (values, pattern) in [(values, "^/shop(/[^/]+){4}"), (named, "^/shop(/[^/]+){8}")] {
        let audit = Audit::of(move |url| {
            let unused = values.iter().filter(|value| !url.contains(*value));
            let more = unused.map(|value| format!("{url}{value}/"));
            (url == "/")
                .then(|| links(["/shop/"]))
                .or(url.starts_with("/shop/").then(|| links(more)))
        })
        .await;
        assert_avoided(&audit, "exclude", pattern, 2 + 6 + 6 * 5 + 6 * 5 * 4).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_deep_page_whose_folders_also_stand_at_the_top_is_no_trap() {
    let paths =
        ["/products", "/software", "/support", "/files", "/products/software/support/files"];
    let audit = Audit::of(move |url| match url {
        "/" => Some(links(&paths[..4])),
        url => paths.contains(&url).then(|| links(paths)),
    })
    .await;
    assert_eq!(audit.crawl().await.pages.ok, 6);
}

#[tokio::test(start_paused = true)]
async fn a_stylesheet_that_imports_itself_for_ever_ends() {
    let audit = Audit::of(|url| match url {
        "/" => Some(html("<link rel=stylesheet href=/s.css>")),
        url => (url.ends_with(".css"))
            .then(|| Reply::ok("text/css", "@import 'a/s.css'; @import 'b/s.css';")),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.coverage.checked, crawl.findings.unknown), (1 + 63, 32));
}
