use super::*;

fn refusal() -> Reply {
    Reply::status(429)
}

#[tokio::test(start_paused = true)]
async fn a_refusal_pauses_the_site_for_as_long_as_the_server_asks() {
    let mut refused = false;
    let audit = Audit::of(move |url| match url {
        "/" => Some(links(["/a", "/b"])),
        "/a" if !std::mem::replace(&mut refused, true) => {
            Some(refusal().header("retry-after", "4.5"))
        }
        "/a" | "/b" => Some(html("")),
        _ => None,
    })
    .await;
    let crawler = audit.start(json!({"connections": 1})).await;
    let snapshots = crawler.watch();
    let during = async {
        tokio::time::sleep(SECOND).await;
        snapshots.borrow().live.waiting.clone().unwrap()
    };
    let (crawl, waiting) = tokio::join!(audit.finish(crawler), during);

    assert_eq!(
        (&*waiting.reason.code, &*waiting.until.to_string()),
        ("refused", "2026-03-01T00:00:04Z")
    );
    let times = audit.times("/a");
    assert_eq!((times[1] - times[0]).as_millis() / 100, 45);
    assert!(audit.times("/b")[0] >= times[1]);
    assert_eq!(
        (crawl.pages.ok, crawl.refusals, audit.pages(&crawl).await["/a"].attempts),
        (3, 1, 2)
    );
    assert!(advice(&crawl).contains("No page was lost"));
}

#[tokio::test(start_paused = true)]
async fn a_site_that_answers_nothing_is_given_up_and_resumed_with_the_unreached_pages_first() {
    let open = Instant::now() + 600 * MINUTE;
    let audit = Audit::of(move |url| match url {
        "/robots.txt" => None,
        "/" => Some(index(3000)),
        _ if Instant::now() < open => Some(refusal()),
        _ => number(url).map(|_| html(url)),
    })
    .await;
    let crawl = audit.crawl().await;

    assert_eq!(
        (crawl.state, crawl.pages.ok, crawl.pages.rate_limited),
        (CrawlState::GaveUp, 1, 3000)
    );
    assert!(advice(&crawl).contains("incomplete: 3000 pages"));
    let pages = audit.pages(&crawl).await;
    for (url, page) in pages.iter().filter(|(url, _)| *url != "/") {
        let hits = audit.hits(url) as u32;
        assert_eq!((page.attempts, page.http_status), (hits, (hits > 0).then_some(429)), "{url}");
    }

    tokio::time::sleep_until(open).await;
    audit.log.lock().clear();
    let crawl = audit.resume(&crawl).await;
    assert_eq!((crawl.state, crawl.pages.ok), (CrawlState::Finished, 3001));
    assert!(
        audit
            .requested()
            .iter()
            .filter_map(|url| pages.get(url))
            .is_sorted_by_key(|page| page.attempts > 0)
    );
}

#[tokio::test(start_paused = true)]
async fn more_refused_pages_in_a_row_than_fit_in_memory_do_not_hide_the_others() {
    let audit = Audit::of(|url| match number(url) {
        None => (url == "/").then(|| index(4000)),
        Some(page) => Some(if page < 2000 { refusal() } else { html("") }),
    })
    .await;
    let crawler = audit.start(json!({"retry_wait": "1ms"})).await;
    let mut snapshots = crawler.watch();
    let interrupt = CancellationToken::new();
    let enough = async {
        let _ = snapshots.wait_for(|snapshot| snapshot.pages.ok > 50).await;
        interrupt.cancel();
    };
    let (crawl, ()) = tokio::join!(crawler.run(interrupt.clone()), enough);
    assert_eq!(crawl.unwrap().state, CrawlState::Interrupted);
}

#[tokio::test(start_paused = true)]
async fn a_paused_site_holds_up_no_other() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["https://example.net/", "/p0"])),
        "https://example.net/" => Some(refusal().header("retry-after", "300")),
        _ => number(url)
            .filter(|&page| page < 50)
            .map(|page| links([format!("/p{}", page + 1)]).after(SECOND)),
    })
    .await;
    let crawl = audit.crawl_with(json!({"host": "example.net", "max_attempts": 2})).await;
    assert!(audit.times("/p50")[0] < MINUTE);
    assert_eq!((crawl.state, crawl.pages.rate_limited), (CrawlState::Finished, 1));
}

#[tokio::test(start_paused = true)]
async fn a_limiter_that_refuses_another_tenth_each_time_shows_no_loss() {
    let mut crawls = 0;
    let audit = Audit::of(move |url| {
        crawls += usize::from(url == "/");
        match number(url) {
            None => (url == "/").then(|| index(50)),
            Some(page) if page % 10 == crawls => Some(refusal()),
            Some(page @ ..50) => Some(links([format!("/p{}", page + 55)])),
            Some(_) => Some(html("")),
        }
    })
    .await;
    let (older, newer) = (audit.crawl().await, audit.crawl().await);

    let changes = audit.diff(&older, &newer).await;
    let count = |kind| changes.values().filter(|&&change| change == kind).count();
    assert_eq!(
        (count(ChangeKind::Reached), count(ChangeKind::NotReached), changes.len()),
        (15, 15, 30)
    );
}

#[tokio::test(start_paused = true)]
async fn the_maximum_rate_spaces_the_requests() {
    let audit =
        Audit::of(|url| if url == "/" { Some(index(20)) } else { number(url).map(|_| html(url)) })
            .await;
    let crawl = audit.crawl_with(json!({"max_rate": "2/s"})).await;
    assert_eq!((crawl.requests, crawl.seconds.round()), (23, 11.0));
}

#[tokio::test(start_paused = true)]
async fn after_last_pages_that_are_always_refused_one_asset_decides_about_the_rest() {
    for (asset_status, asset_requests) in [(200, 10), (429, 1)] {
        let images: String = (0..10).map(|number| format!("<img src=/{number}.png>")).collect();
        let home = format!("<a href=/p1></a><a href=/p2></a><a href=/p3></a>{images}");
        let audit = Audit::of(move |url| match url {
            "/" => Some(html(&home)),
            _ if url.ends_with(".png") => Some(Reply::status(asset_status)),
            _ => number(url).map(|_| Reply::status(429)),
        })
        .await;
        let crawl = audit.crawl().await;
        assert_eq!((crawl.state, crawl.pages.rate_limited), (CrawlState::Finished, 3));
        let requests: usize = (0..10).map(|number| audit.hits(&format!("/{number}.png"))).sum();
        assert_eq!(requests, asset_requests);
    }
}
