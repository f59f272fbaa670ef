//! Input that takes many writes, or more rows than a crawl keeps.

use mannerly_policy::Site;
use mannerly_policy::crawl::UrlKey;
use mannerly_store::crawls::frontier::{self, DiscoveredPage, PageOutcome};
use mannerly_store::crawls::{self, CrawlEnd, CrawlProgress};

use super::*;
use crate::crawl::batch::ROWS_PER_STEP;

const MANY: usize = 3 * ROWS_PER_STEP;
const FEW_ROWS: &str = "[crawl.limits]\nmax_skipped_rows = 50\nmax_query_variants = 4";

fn statuses(pages: BTreeMap<String, Page>) -> BTreeMap<String, PageStatus> {
    pages.into_iter().map(|(url, page)| (url, page.status)).collect()
}

#[tokio::test(start_paused = true)]
async fn a_kill_between_the_steps_of_a_long_page_or_sitemap_loses_nothing() {
    for long in ["/", "/sitemap.xml"] {
        let urls = || (0..MANY).rev().map(|page| format!("/p{page}"));
        let mut audit = Audit::of(move |url| match url {
            "/" if long == url => Some(links(urls())),
            _ if long == url => Some(text(&urls().collect::<Vec<_>>().join("\n"))),
            _ => (url == "/" || number(url).is_some()).then(|| html(url)),
        })
        .await;
        let crawler = audit.start(json!({"max_pages": 4})).await;
        audit.kill(crawler, |pages| pages.pending > 1).await;
        let killed = audit.engine.crawls.get(FIRST).await.unwrap();
        assert!(killed.pages.total() < MANY as u64, "one write took it all");

        let crawl = audit.resume(&killed).await;
        assert_eq!((crawl.pages.ok, crawl.pages.total()), (4, MANY as u64 + 1));
        assert_eq!((audit.hits(long), audit.hits("/p2")), (2, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn past_the_limit_skipped_urls_are_counted_once_and_the_same_ones_have_rows() {
    let mut inventories = Vec::new();
    for slow in ["/p0", "/p3"] {
        let mut audit = Audit::with(FEW_ROWS, move |url, _| {
            let reply = match number(url) {
                // Neighbours share half of their links.
                Some(page) => links((0..3000).map(|link| format!("/x{}", page * 1500 + link))),
                None if url == "/" => index(4),
                None => url.starts_with("/x").then(|| html(url))?,
            };
            Some(if url == slow { reply.after(SECOND) } else { reply })
        })
        .await;
        let crawler = audit.start(json!({"max_pages": 7})).await;
        audit.kill(crawler, |pages| pages.skipped > 0).await;
        let killed = audit.engine.crawls.get(FIRST).await.unwrap();
        assert!(audit.pages(&killed).await.len() < ROWS_PER_STEP + 100);

        let crawl = audit.resume(&killed).await;
        assert_eq!((crawl.pages.ok, crawl.pages.skipped), (7, 7500 - 2));
        assert!(advice(&crawl).contains("Skipped 7498 URLs past"), "{}", advice(&crawl));
        inventories.push(statuses(audit.pages(&crawl).await));
    }
    assert_eq!((inventories[0].len(), inventories[0]["/x1"]), (7 + 50, Ok));
    assert_eq!(inventories[0], inventories[1]);
}

#[tokio::test(start_paused = true)]
async fn variants_do_not_pile_up_while_they_wait_and_the_shortest_are_taken() {
    let audit = Audit::with(FEW_ROWS, |url, _| match url {
        "/" => Some(links((0..MANY).rev().map(|n| format!("/v?{n}")).chain(["/slow".into()]))),
        "/slow" => Some(html(url).after(10 * SECOND)),
        _ => url.starts_with("/v").then(|| html(url)),
    })
    .await;
    let crawler = audit.start(json!({})).await;
    let snapshots = crawler.watch();
    let (crawl, waiting) = tokio::join!(audit.finish(crawler), async {
        tokio::time::sleep(5 * SECOND).await;
        snapshots.borrow().pages.pending
    });
    assert!(waiting < ROWS_PER_STEP as u64 + 100, "{waiting}");
    assert_eq!((crawl.pages.ok, crawl.pages.skipped), (6, MANY as u64 - 4));
    assert_eq!(["/v?0", "/v?3", "/v?4"].map(|url| audit.hits(url)), [1, 1, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_late_short_cut_lowers_all_beneath_it_also_across_a_kill() {
    let mut audit = Audit::of(|url| match (url, number(url)) {
        ("/", _) => Some(links(["/slow", "/a"])),
        ("/a", _) => Some(links(["/b"])),
        ("/b", _) => Some(links(["/p0"])),
        ("/slow", _) => Some(links(["/p0"]).after(10 * SECOND)),
        (_, Some(30)) => Some(links((0..1500).map(|n| format!("/t/t/t/t/{n}")))),
        (_, page) => Some(links([format!("/p{}", page? + 1)])),
    })
    .await;
    let crawler = audit.start(json!({})).await;
    audit.kill(crawler, |pages| pages.ok == 35).await;
    let killed = audit.engine.crawls.get(FIRST).await.unwrap();
    assert_eq!(audit.pages(&killed).await["/p30"].depth, 33, "one write took it all");

    let pages = audit.pages(&audit.resume(&killed).await).await;
    assert_eq!(pages["/p30"].depth, 32);
    assert!(pages.values().filter(|page| page.status == Skipped).all(|page| page.depth == 33));
}

#[tokio::test(start_paused = true)]
async fn a_url_that_was_only_counted_is_fetched_once_it_is_shallow_enough() {
    let audit =
        Audit::with("[crawl.limits]\nmax_skipped_rows = 0\nmax_pages = 200000", |url, _| {
            Some(match url {
                "/" => links(["/slow", "/a"]),
                "/a" => links(["/b"]),
                "/b" => links(["/last"]),
                "/slow" => links(["/last"]).after(10 * SECOND),
                "/last" => links(["/beyond"]),
                "/robots.txt" | "/sitemap.xml" => return None,
                _ => html(url),
            })
        })
        .await;
    let crawl = audit.crawl_with(json!({"max_depth": 3})).await;
    assert_eq!((crawl.pages.ok, crawl.pages.skipped, audit.hits("/beyond")), (6, 0, 1));
}

#[tokio::test(start_paused = true)]
async fn resuming_reopens_more_pages_than_one_write_takes() {
    const LOST: i64 = 1200;
    let audit = Audit::of(|url| (url == "/" || number(url).is_some()).then(|| html(url))).await;
    let options = serde_json::from_value(json!({"url": HOME})).unwrap();
    audit.engine.crawls.queue(options).await.unwrap();
    let at = audit.engine.now();
    let give_up = audit.engine.store().write(move |tx| {
        for position in 2..=LOST {
            let url = format!("{HOME}/p{position}").parse().unwrap();
            let page = DiscoveredPage {
                position,
                key: UrlKey::of(&url),
                url: &url,
                site: Site::from_stored("example.org"),
                depth: 1,
                linked_from: None,
                skipped: None,
                redirects: None::<&()>,
                variant_of: None,
            };
            frontier::insert(tx, FIRST, &[page])?;
        }
        let lost = PageOutcome::new(RateLimited, None);
        frontier::record(tx, FIRST, &Vec::from_iter((1..=LOST).map(|position| (position, &lost))))?;
        let pages = Counts { rate_limited: LOST as u64, ..Counts::default() };
        crawls::queue(
            tx,
            FIRST,
            &CrawlProgress { pages, last_position: LOST, ..Default::default() },
        )?;
        let state = CrawlState::GaveUp;
        crawls::end(tx, FIRST, &CrawlEnd::plain(state, at))
    });
    give_up.await.unwrap();

    let queued = audit.engine.crawls.resume(FIRST).await.unwrap();
    assert!(queued.pages.rate_limited > 0, "one write took it all");
    assert_eq!(audit.resume(&queued).await.pages.ok, LOST as u64);
}

#[tokio::test(start_paused = true)]
async fn a_sitemap_of_millions_of_elements_is_named_and_not_read() {
    let audit = Audit::of(|url| match url {
        "/sitemap.xml" => Some(text(&format!("<urlset>{}", "<a/>".repeat(4_000_000)))),
        _ => (url == "/").then(|| html(url)),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!(crawl.state, CrawlState::Finished);
    assert!(advice(&crawl).contains("millions of XML elements"), "{}", advice(&crawl));
}

#[tokio::test(start_paused = true)]
async fn a_url_that_was_only_counted_is_compared_as_a_skipped_one() {
    use ChangeKind::{New, NotReached, Reached, Unlinked};
    let mut homes = [["/a", "/old"], ["/a", "/new"]].into_iter();
    let audit = Audit::with("[crawl.limits]\nmax_skipped_rows = 0", move |url, _| match url {
        "/" => homes.next().map(links),
        "/a" => Some(links(["/deep", "/t/t/t/t"])),
        _ => (!url.contains('.')).then(|| html(url)),
    })
    .await;
    let (shallow, deep) = (audit.crawl_with(json!({"max_depth": 1})).await, audit.crawl().await);
    assert_eq!((shallow.pages.skipped, deep.pages.skipped), (2, 1));
    for (older, newer, expected) in [
        (&shallow, &deep, [("/deep", Reached), ("/new", New), ("/old", Unlinked)]),
        (&deep, &shallow, [("/deep", NotReached), ("/new", Unlinked), ("/old", New)]),
    ] {
        let expected = expected.map(|(url, change)| (url.to_owned(), change));
        assert_eq!(audit.diff(older, newer).await, expected.into());
    }
}

#[tokio::test(start_paused = true)]
async fn a_variant_that_was_only_counted_is_fetched_once_it_is_the_shallowest() {
    let no_rows = "[crawl.limits]\nmax_skipped_rows = 0\nmax_query_variants = 4";
    for (short_cut_takes, reads) in [(Duration::ZERO, 1), (10 * SECOND, 2)] {
        let audit = Audit::with(no_rows, move |url, _| {
            Some(match url {
                "/" => links(["/short-cut", "/a"]),
                "/a" => links(["/b"]),
                "/b" => links(["/crowd", "/last"]),
                "/crowd" => links((0..MANY).map(|n| format!("/v?{n}"))),
                "/short-cut" => links(["/last"]).after(short_cut_takes),
                "/last" => links(["/v?the-longest"]).after(SECOND),
                "/robots.txt" | "/sitemap.xml" => return None,
                _ => html(url),
            })
        })
        .await;
        audit.crawl().await;
        let hits = ["/v?the-longest", "/v?2", "/v?3", "/last"].map(|url| audit.hits(url));
        assert_eq!(hits, [1, 1, 0, reads]);
    }
}

#[tokio::test(start_paused = true)]
async fn max_pages_is_not_blamed_for_a_queue_that_disallowed_urls_filled() {
    let audit = Audit::with(FEW_ROWS, |url, _| match url {
        "/robots.txt" => Some(text("User-agent: *\nDisallow: /p")),
        "/" => Some(links((0..MANY).map(|n| format!("/p{n}")).chain(["/a-real-page".into()]))),
        _ => None,
    })
    .await;
    let advice = advice(&audit.crawl_with(json!({"max_pages": 20})).await);
    assert!(advice.contains("the limit of 20 pages was not reached"), "{advice}");
    assert!(!advice.contains("--max-pages"), "{advice}");
}
