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
