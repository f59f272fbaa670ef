use super::*;

#[tokio::test(start_paused = true)]
async fn a_server_or_network_error_gets_one_later_try_and_slows_nothing() {
    let mut tried = std::collections::HashSet::new();
    let audit = Audit::of(move |url| match (url, tried.insert(url.to_owned())) {
        ("/", _) => Some(links(["/flaky", "/reset", "/down", "/forbidden", "/fine"])),
        ("/flaky", true) | ("/down", _) => Some(Reply::status(503)),
        ("/reset", true) => Some(hang_up()),
        ("/forbidden", _) => Some(Reply::status(403)),
        ("/flaky" | "/reset" | "/fine", _) => Some(html("")),
        _ => None,
    })
    .await;
    let crawl = audit.crawl_with(json!({"connections": 1})).await;

    let pages = audit.pages(&crawl).await;
    let ends = ["/flaky", "/reset", "/down", "/forbidden"]
        .map(|url| (pages[url].status, pages[url].attempts));
    assert_eq!(ends, [(Ok, 2), (Ok, 2), (Failed, 2), (Failed, 1)]);
    assert!(audit.times("/fine")[0] < SECOND / 10 && audit.times("/flaky")[1] >= SECOND);
    assert_eq!((crawl.refusals, &pages["/flaky"].error), (0, &None));
}

#[tokio::test(start_paused = true)]
async fn thirty_challenges_or_network_errors_in_a_row_stop_a_crawl_that_can_be_resumed() {
    for fault in [challenge, hang_up] {
        for (faults, state) in [(29, CrawlState::Finished), (30, CrawlState::Failed)] {
            let mut left = faults;
            let audit = Audit::of(move |url| match number(url) {
                None => (url == "/").then(|| index(100)),
                Some(_) if left == 0 => Some(html("").after(SECOND)),
                Some(_) => {
                    left -= 1;
                    Some(fault())
                }
            })
            .await;
            let crawl = audit.crawl_with(json!({"connections": 1})).await;
            assert_eq!((crawl.state, crawl.pages.pending > 0), (state, faults == 30));

            let crawl = audit.resume(&crawl).await;
            assert_eq!(
                (crawl.state, crawl.pages.ok, crawl.error),
                (CrawlState::Finished, 101, None)
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_second_tries_of_scattered_dead_pages_do_not_stop_it() {
    let audit = Audit::of(|url| match number(url) {
        None => (url == "/").then(|| index(100)),
        Some(page) => Some(if page % 2 == 0 { hang_up() } else { html("") }),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.state, crawl.pages.failed), (CrawlState::Finished, 50));
}

#[tokio::test(start_paused = true)]
async fn a_start_page_without_a_response_fails_the_crawl_until_it_is_resumed() {
    let mut tries = 0;
    let audit = Audit::of(move |url| {
        tries += u32::from(url == "/");
        (url == "/").then(|| if tries <= 2 { hang_up() } else { html("") })
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!(
        (crawl.state, &*crawl.error.as_ref().unwrap().code),
        (CrawlState::Failed, "connection")
    );
    assert_eq!(audit.resume(&crawl).await.pages.ok, 1);
}

#[tokio::test(start_paused = true)]
async fn a_body_or_a_url_past_its_limit_fails_at_once() {
    let audit = Audit::with("[limits]\npage = 10000", |url, _| match url {
        "/" => Some(links(["/big".to_owned(), format!("/{}", "x".repeat(8192))])),
        "/big" => Some(html(" ".repeat(10_001))),
        _ => None,
    })
    .await;
    let crawl = audit.crawl().await;
    let pages = audit.pages(&crawl).await;
    let errors: Vec<_> = pages
        .values()
        .filter_map(|page| Some((&*page.error.as_ref()?.code, page.attempts)))
        .collect();
    assert_eq!((errors, crawl.pages.failed), (vec![("too_large", 1), ("url_too_long", 0)], 2));
}
