use super::*;

#[tokio::test(start_paused = true)]
async fn a_server_or_network_error_gets_one_later_try_and_slows_nothing() {
    let mut tried = std::collections::HashSet::new();
    let audit = Audit::of(move |url| match (url, tried.insert(url.to_owned())) {
        ("/", _) => {
            let others = (0..10).map(|page| format!("/p{page}"));
            let (early, late) = (["/flaky", "/down"], ["/reset", "/forbidden", "/fine"]);
            Some(links(
                early.map(String::from).into_iter().chain(others).chain(late.map(String::from)),
            ))
        }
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
    assert_eq!(ends, [(Ok, 2), (Ok, 2), (Failed, 2), (Failed, 2)]);
    assert!(audit.times("/fine")[0] < SECOND / 10 && audit.times("/flaky")[1] >= SECOND);
    assert_eq!((crawl.refusals, &pages["/flaky"].error), (0, &None));
}

#[tokio::test(start_paused = true)]
async fn resuming_tries_suspect_failures_again_and_no_others() {
    let mended = Instant::now() + MINUTE;
    let audit = Audit::of(move |url| match url {
        "/" => Some(links(["/down", "/reset", "/private", "/missing"])),
        "/down" | "/reset" if Instant::now() >= mended => Some(html(url)),
        "/down" => Some(Reply::status(500)),
        "/reset" => Some(hang_up()),
        "/private" => Some(Reply::status(401)),
        _ => None,
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.state, crawl.pages.failed), (CrawlState::Finished, 3));
    tokio::time::sleep_until(mended).await;
    assert_eq!(audit.resume(&crawl).await.pages.ok, 3);
    assert_eq!((audit.hits("/private"), audit.hits("/missing")), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn resuming_with_only_broken_pages_left_finds_no_outage() {
    let audit = Audit::of(|url| match number(url) {
        None => (url == "/").then(|| index(3)),
        Some(_) => Some(Reply::status(500)),
    })
    .await;
    let crawl = audit.crawl_with(json!({"ignore_robots": true})).await;
    let crawl = audit.resume(&crawl).await;
    assert_eq!((crawl.state, crawl.pages.failed), (CrawlState::Finished, 3));
}

#[tokio::test(start_paused = true)]
async fn a_start_url_that_gives_no_page_fails_the_crawl_and_says_why() {
    for (status, rules, cause) in
        [(401, "", "a login"), (404, "", "404"), (500, "", "500"), (200, "/", "robots.txt")]
    {
        let audit = Audit::of(move |url| match url {
            "/robots.txt" => Some(text(&format!("User-agent: *\nDisallow: {rules}"))),
            "/" => Some(Reply::status(status)),
            _ => None,
        })
        .await;
        let crawl = audit.crawl().await;
        assert_eq!(crawl.state, CrawlState::Failed);
        assert!(crawl.error.unwrap().message.contains(cause), "{cause}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_crawl_that_an_opt_out_cuts_short_fails_and_can_be_resumed() {
    let audit = Audit::of(|url| match number(url) {
        None => (url == "/").then(|| index(20)),
        Some(_) => Some(html(url).after(SECOND)),
    })
    .await;
    let (crawl, ()) = tokio::join!(audit.crawl_with(json!({"connections": 1})), async {
        tokio::time::sleep(5 * SECOND).await;
        audit.engine.door().set_optouts(["example.org".to_owned()].into());
    });
    assert_eq!(
        (crawl.state, &*crawl.error.as_ref().unwrap().code),
        (CrawlState::Failed, "opted_out")
    );
    audit.engine.door().set_optouts(Default::default());
    assert_eq!(audit.resume(&crawl).await.pages.ok, 21);
}

#[tokio::test(start_paused = true)]
async fn an_opt_out_that_comes_after_the_last_page_still_cuts_the_crawl_short() {
    let images: String = (0..20).map(|number| format!("<img src=/{number}.png>")).collect();
    let audit = Audit::of(move |url| match url {
        "/" => Some(html(&images)),
        _ => url.ends_with(".png").then(|| Reply::ok("image/png", "").after(SECOND)),
    })
    .await;
    let (crawl, ()) = tokio::join!(audit.crawl_with(json!({"connections": 1})), async {
        tokio::time::sleep(5 * SECOND).await;
        audit.engine.door().set_optouts(["example.org".to_owned()].into());
    });
    assert_eq!((crawl.state, crawl.incomplete), (CrawlState::Failed, true));

    audit.engine.door().set_optouts(Default::default());
    let crawl = audit.resume(&crawl).await;
    assert_eq!((crawl.state, crawl.incomplete), (CrawlState::Finished, false));
    assert_eq!(crawl.coverage.checked, 21);
}

#[tokio::test(start_paused = true)]
async fn a_redirect_that_leads_nowhere_fails_and_a_captcha_is_a_challenge() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["/bare", "/garbled", "/mail", "/captcha"])),
        "/bare" => Some(Reply::status(301)),
        "/garbled" => Some(redirect("http://exa mple/")),
        "/mail" => Some(redirect("mailto:info@example.org")),
        "/captcha" => Some(Reply::status(202).header("sg-captcha", "challenge")),
        _ => None,
    })
    .await;
    let expected = [
        ("/", Ok),
        ("/bare", Failed),
        ("/garbled", Failed),
        ("/mail", Redirect),
        ("/captcha", Challenged),
    ];
    audit.assert_inventory(&audit.crawl().await, &expected).await;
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
