//! Which URLs a limit leaves out.

use super::*;

async fn with_status(audit: &Audit, crawl: &Crawl, status: PageStatus) -> Vec<String> {
    let mut pages = audit.pages(crawl).await;
    pages.retain(|_, page| page.status == status);
    pages.into_keys().collect()
}

#[tokio::test(start_paused = true)]
async fn the_shallowest_and_then_the_shortest_variants_are_taken_whichever_page_is_slow() {
    for slow in ["/a", "/b", "/moved", "/sitemap.xml"] {
        let audit = Audit::with("[crawl.limits]\nmax_query_variants = 3", move |url, _| {
            let reply = match url {
                "/" => links(["/a", "/b"]),
                "/sitemap.xml" => text("/v?1000"),
                "/a" => links(["/v?100", "/v?20", "/deep"]),
                "/b" => links(["/v?30", "/moved"]),
                "/moved" => redirect("/v?4"),
                "/deep" => links(["/v?5"]),
                _ => html(url),
            };
            Some(if url == slow { reply.after(5 * SECOND) } else { reply })
        })
        .await;
        let crawl = audit.crawl().await;
        assert_eq!(with_status(&audit, &crawl, Skipped).await, ["/v?100", "/v?30", "/v?5"]);
        assert_eq!(audit.requested().iter().filter(|url| url.starts_with("/v")).count(), 3);
    }
}

#[tokio::test(start_paused = true)]
async fn variants_that_wait_hold_up_no_other_page() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["/slow", "/v?1", "/p0"])),
        "/slow" => Some(html(url).after(20 * SECOND)),
        "/v?1" | "/p9" => Some(html(url)),
        _ => number(url).map(|page| links([format!("/p{}", page + 1)]).after(SECOND)),
    })
    .await;
    let crawl = audit.crawl().await;
    assert!(audit.times("/p9")[0] < 10 * SECOND);
    assert_eq!((crawl.pages.ok, crawl.seconds.round()), (13, 20.0));
}

#[tokio::test(start_paused = true)]
async fn an_interrupted_crawl_keeps_the_variants_that_wait() {
    let audit = Audit::with("[crawl.limits]\nmax_query_variants = 1", |url, _| match url {
        "/" => Some(links(["/fast", "/slow"])),
        "/fast" => Some(links(["/v?10"])),
        "/slow" => Some(links(["/v?2"]).after(10 * SECOND)),
        _ => Some(html("")),
    })
    .await;
    let (crawler, interrupt) = (audit.start(json!({})).await, CancellationToken::new());
    let (crawl, ()) = tokio::join!(crawler.run(interrupt.clone()), async {
        tokio::time::sleep(SECOND).await;
        interrupt.cancel();
    });
    let crawl = audit.resume(&crawl.unwrap()).await;
    assert_eq!(with_status(&audit, &crawl, Skipped).await, ["/v?10"]);
    assert_eq!((crawl.pages.ok, audit.hits("/v?10")), (4, 0));
}

#[tokio::test(start_paused = true)]
async fn a_refusal_does_not_change_what_the_page_limit_leaves() {
    let mut crawls = 0;
    let mut has_refused = false;
    let audit = Audit::of(move |url| {
        crawls += usize::from(url == "/");
        let page = if url == "/" { 0 } else { number(url)? };
        if crawls == 2 && page == 1 && !std::mem::replace(&mut has_refused, true) {
            return Some(Reply::status(429));
        }
        Some(links((1..=5).rev().map(|child| format!("/p{}", page * 5 + child))))
    })
    .await;
    let limit = json!({"max_pages": 20});
    let (older, newer) = (audit.crawl_with(limit.clone()).await, audit.crawl_with(limit).await);
    assert_eq!((newer.refusals, newer.pages.ok), (1, 20));
    assert_eq!(audit.diff(&older, &newer).await, BTreeMap::new());
}

#[tokio::test(start_paused = true)]
async fn pages_that_are_always_refused_do_not_cost_those_that_wait_for_them() {
    for (deep, max_pages) in [("/deep", 1000), ("/deep?page=1", 1_000_000)] {
        for refused in [3, 5] {
            let audit = Audit::of(move |url| match url {
                "/" => Some(index(refused + 1)),
                "/p0" => Some(links([deep])),
                _ if url == deep => Some(html("")),
                _ => number(url).map(|_| Reply::status(429)),
            })
            .await;
            let crawl =
                audit.crawl_with(json!({"max_pages": max_pages, "retry_wait": "10ms"})).await;
            assert_eq!(with_status(&audit, &crawl, Ok).await, ["/", deep, "/p0"], "{refused}");
        }
    }
}
