//! Limiters that do not say 429, and pages that look like their refusals.

use super::*;

const PAGES: usize = 120;
const LATENCY: Duration = Duration::from_millis(20);

/// A token bucket: whether it takes a request now.
fn bucket(per_second: f64, burst: f64) -> impl FnMut() -> bool + Send {
    let (mut level, mut at) = (0.0, Instant::now());
    move || {
        level = f64::max(level - at.elapsed().as_secs_f64() * per_second, 0.0);
        at = Instant::now();
        let is_taken = level <= burst;
        level += f64::from(u8::from(is_taken));
        is_taken
    }
}

/// A site that shuts once, after so many answers: whether it is open now.
fn shutting(answers: u32, length: Duration) -> impl FnMut() -> bool + Send {
    let (mut answers, mut reopens) = (0..answers, None);
    move || {
        answers.next().is_some()
            || Instant::now() >= *reopens.get_or_insert(Instant::now() + length)
    }
}

/// Each page is found only through the one ten before it, so a lost page hides others.
fn healthy(url: &str) -> Option<Reply> {
    let page = match number(url) {
        Some(page) if page + 10 < PAGES => links([format!("/p{}", page + 10)]),
        Some(_) => links(["/"]),
        None => (url == "/").then(|| index(10))?,
    };
    Some(page.after(LATENCY))
}

fn codes(crawl: &Crawl) -> Vec<&str> {
    crawl.advice.iter().map(|note| &*note.code).collect()
}

#[tokio::test(start_paused = true)]
async fn every_page_is_fetched_however_the_limiter_refuses() {
    let refusals: [(fn() -> Reply, _); 6] = [
        (|| Reply::status(503), "HTTP 503"),
        (|| Reply::status(403), "HTTP 403"),
        (|| Reply::status(430), "HTTP 430"),
        (hang_up, "closed connections"),
        (challenge, "a bot check"),
        (|| html("<h1>Too Many Requests</h1>"), "a notice"),
    ];
    for ((refusal, name), burst) in
        refusals.into_iter().flat_map(|each| [(each, 20.0), (each, 0.0)])
    {
        let mut takes = bucket(10.0, burst);
        let audit =
            Audit::of(move |url| if takes() { healthy(url) } else { Some(refusal()) }).await;
        let crawl = audit.crawl().await;

        assert_eq!((crawl.pages.ok, crawl.pages.total()), (121, 121), "{name}");
        assert_eq!(crawl.requests, audit.requested().len() as u64, "{name}");
        assert!((3..=12).contains(&crawl.refusals), "{name}: {}", crawl.refusals);
        assert!(advice(&crawl).contains(name) && advice(&crawl).contains("--max-rate"), "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn pages_that_are_broken_in_the_limiters_way_fail_and_no_others() {
    let mut takes = bucket(10.0, 20.0);
    let audit = Audit::of(move |url| match number(url) {
        _ if !takes() => Some(Reply::status(503)),
        Some(110 | 111 | 119) => Some(Reply::status(503)),
        _ => healthy(url),
    })
    .await;
    let crawl = audit.crawl().await;
    let pages = audit.pages(&crawl).await;
    let failed = pages.iter().filter(|(_, page)| page.status != Ok);
    let failed: Vec<_> = failed.map(|(url, page)| (&**url, page.status)).collect();
    assert_eq!(failed, [("/p110", Failed), ("/p111", Failed), ("/p119", Failed)]);
}

#[tokio::test(start_paused = true)]
async fn a_forbidden_section_is_tested_once_and_counts_no_refusal() {
    let audit = Audit::of(|url| match number(url) {
        None => (url == "/").then(|| index(100)),
        Some(30..60) => Some(Reply::status(403)),
        Some(_) => Some(links(["/"]).after(LATENCY)),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.pages.ok, crawl.pages.failed, crawl.refusals), (71, 30, 0));
    assert!(crawl.seconds < 3.5 && crawl.advice.is_empty(), "{crawl:?}");
}

#[tokio::test(start_paused = true)]
async fn the_next_crawl_knows_how_the_site_refuses() {
    let mut takes = bucket(10.0, 20.0);
    let audit =
        Audit::of(move |url| if takes() { healthy(url) } else { Some(Reply::status(503)) }).await;
    audit.crawl().await;
    audit.engine.sites.sync.save_memories().await.unwrap();
    tokio::time::sleep(MINUTE).await;

    let options = serde_json::from_value(json!({"url": HOME})).unwrap();
    let other = audit.engine.another().await;
    let crawl = audit.finish(other.crawls.start(options, Default::default()).await.unwrap()).await;
    assert!(crawl.pages.ok == 121 && (1..=3).contains(&crawl.refusals), "{crawl:?}");
}

#[tokio::test(start_paused = true)]
async fn a_short_page_that_several_urls_return_is_asked_for_once_more() {
    let audit = Audit::of(|url| match number(url) {
        None => (url == "/").then(|| index(20)),
        Some(_) => Some(html("Coming soon")),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.pages.ok, crawl.refusals, crawl.requests), (21, 0, 24));
}

#[tokio::test(start_paused = true)]
async fn such_a_page_is_no_refusal_if_a_page_that_worked_still_does() {
    let audit = Audit::of(|url| match number(url) {
        Some(110..) => Some(html("Coming soon").after(LATENCY)),
        _ => healthy(url),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.pages.ok, crawl.refusals, crawl.requests), (121, 0, 125));
}

#[tokio::test(start_paused = true)]
async fn a_short_page_that_shows_the_time_is_no_refusal() {
    let start = Instant::now();
    let audit = Audit::of(move |url| match number(url) {
        None => (url == "/").then(|| index(20)),
        Some(_) => Some(html(format!("Made at {:05}", start.elapsed().as_secs()))),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.pages.ok, crawl.refusals, crawl.requests), (21, 0, 24));
}

#[tokio::test(start_paused = true)]
async fn a_short_page_that_keeps_changing_is_fetched_again_only_once() {
    let start = Instant::now();
    let audit = Audit::of(move |url| match number(url) {
        None => (url == "/").then(|| index(20)),
        Some(_) => Some(html("!".repeat(start.elapsed().as_secs() as usize + 1))),
    })
    .await;
    assert_eq!(audit.crawl().await.pages.ok, 21);
    assert_eq!(audit.hits("/p19"), 2);
}

#[tokio::test(start_paused = true)]
async fn such_a_page_was_a_refusal_if_a_page_that_worked_gives_it_too() {
    let mut is_open = shutting(50, 10 * SECOND);
    let audit =
        Audit::of(
            move |url| {
                if is_open() { healthy(url) } else { Some(html("Bitte warten").after(LATENCY)) }
            },
        )
        .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.pages.ok, crawl.pages.total()), (121, 121));
}

#[tokio::test(start_paused = true)]
async fn such_a_page_was_a_refusal_if_it_then_is_another() {
    let mut takes = bucket(10.0, 5.0);
    let audit =
        Audit::of(move |url| if takes() { healthy(url) } else { Some(html("Bitte warten")) }).await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.pages.ok, crawl.pages.total()), (121, 121));
    assert!(codes(&crawl).contains(&"rate_limited"));
}

#[tokio::test(start_paused = true)]
async fn a_page_that_only_reads_like_a_notice_keeps_its_title_and_leads_on() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["/old"])),
        "/old" => Some(html("<title>Moved</title><meta http-equiv=refresh content=0;/rate-limit>")),
        "/rate-limit" => Some(links(["/"])),
        _ => None,
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.pages.ok, crawl.refusals), (3, 0));
    assert_eq!(audit.pages(&crawl).await["/old"].title.as_deref(), Some("Moved"));
}

#[tokio::test(start_paused = true)]
async fn a_notice_from_before_a_kill_is_tested_once_after_it() {
    for (notice, is_refusal) in
        [(html as fn(&'static str) -> Reply, true), (text, true), (html, false)]
    {
        let ends = Instant::now() + if is_refusal { 5 * SECOND } else { 60 * MINUTE };
        let mut audit = Audit::of(move |url| match number(url) {
            Some(0..6) if Instant::now() < ends => Some(notice("Un momento, por favor")),
            Some(_) => Some(links(["/"]).after(10 * SECOND)),
            None => (url == "/").then(|| index(8)),
        })
        .await;
        let crawler = audit.start(json!({})).await;
        audit.kill(crawler, |pages| pages.ok == 7).await;
        tokio::time::sleep(10 * SECOND).await;

        let crawl = audit.finish(audit.engine.crawls.resume_here(FIRST).await.unwrap()).await;
        let is_notice = |page: &&Page| page.bytes == Some(21);
        let notices = audit.pages(&crawl).await.values().filter(is_notice).count();
        assert_eq!((crawl.pages.ok, notices), (9, if is_refusal { 0 } else { 6 }));

        let requests = audit.requested().len();
        audit.resume(&crawl).await;
        assert_eq!(audit.requested().len(), requests);
    }
}

#[tokio::test(start_paused = true)]
async fn a_notice_that_outlasts_a_kill_is_known_by_a_page_that_had_links() {
    let mut is_open = shutting(8, MINUTE);
    let mut audit = Audit::of(move |url| match url {
        _ if !is_open() => Some(html("Un momento, por favor")),
        "/" => Some(index(20)),
        _ => number(url).map(|_| links(["/"])),
    })
    .await;
    let crawler = audit.start(json!({})).await;
    audit.kill(crawler, |pages| pages.ok == 21).await;

    let crawl = audit.finish(audit.engine.crawls.resume_here(FIRST).await.unwrap()).await;
    assert!(audit.pages(&crawl).await.values().all(|page| page.bytes != Some(21)));
    assert_eq!(crawl.pages.ok, 21);
}

#[tokio::test(start_paused = true)]
async fn a_robots_txt_that_met_the_limiter_is_read_again() {
    for refusal in [|| Reply::status(403), || html("Too many requests")] {
        let (mut takes, mut refused) = (bucket(10.0, 5.0), 0..2);
        let audit = Audit::of(move |url| match url {
            "/robots.txt" if refused.next().is_some() => Some(refusal()),
            _ if !takes() => Some(refusal()),
            "/robots.txt" => Some(text("User-agent: *\nDisallow: /p119")),
            _ => healthy(url),
        })
        .await;
        let crawl = audit.crawl().await;
        assert_eq!((crawl.pages.ok, crawl.pages.disallowed, audit.hits("/p119")), (120, 1, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_robots_txt_that_always_answers_as_the_limiter_does_bars_no_later_crawl() {
    let mut takes = bucket(10.0, 20.0);
    let audit = Audit::of(move |url| {
        if takes() && url != "/robots.txt" { healthy(url) } else { Some(Reply::status(403)) }
    })
    .await;
    for _ in 0..2 {
        let crawl = audit.crawl().await;
        assert_eq!((crawl.state, crawl.pages.ok), (CrawlState::Finished, 121));
        assert!(crawl.seconds < 30.0, "{crawl:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_site_that_lets_nothing_in_is_told_within_seconds() {
    let challenged = Audit::of(|_| Some(challenge())).await.crawl().await;
    assert_eq!((challenged.state, challenged.pages.challenged), (CrawlState::Finished, 1));
    let forbidden = Audit::of(|_| Some(Reply::status(403))).await.crawl().await;
    assert!(challenged.seconds < 3.0 && forbidden.seconds < 3.0);
    assert!(forbidden.error.unwrap().message.contains("firewall"));
}

#[tokio::test(start_paused = true)]
async fn a_403_that_asks_to_wait_pauses_the_site() {
    let mut is_open = shutting(12, MINUTE);
    let audit = Audit::of(move |url| {
        if is_open() { healthy(url) } else { Some(Reply::status(403).header("retry-after", "60")) }
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.pages.ok, crawl.refusals), (121, 1));
    assert!((60.0..65.0).contains(&crawl.seconds), "{}", crawl.seconds);
}

#[tokio::test(start_paused = true)]
async fn an_outage_costs_no_page_and_is_no_limit() {
    for fault in [|| Reply::status(503), hang_up, challenge] {
        for answers in [3, 50, 122] {
            let mut is_up = shutting(answers, 20 * SECOND);
            let audit =
                Audit::of(move |url| if is_up() { healthy(url) } else { Some(fault()) }).await;
            let crawl = audit.crawl().await;
            assert_eq!((crawl.pages.ok, crawl.refusals, codes(&crawl)), (121, 0, vec!["outage"]));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_cache_in_front_of_a_site_that_is_down_is_no_sign_of_life() {
    let (mut cached, up_at) = (std::collections::HashSet::new(), Instant::now() + MINUTE);
    let audit = Audit::of(move |url| {
        if cached.contains(url) {
            return healthy(url).map(|page| page.header("age", "5"));
        }
        if cached.len() >= 30 && Instant::now() < up_at {
            return Some(Reply::status(502));
        }
        cached.insert(url.to_owned());
        healthy(url)
    })
    .await;
    assert_eq!(audit.crawl().await.pages.ok, 121);
}

#[tokio::test(start_paused = true)]
async fn behind_a_cache_a_few_failures_are_waited_out_and_stand_in_the_end() {
    for (uncached, outage, failed) in [(2, 20, 0), (3, 60, 0), (2, 3600, 2), (3, 3600, 3)] {
        let up_at = Instant::now() + outage * SECOND;
        let audit = Audit::of(move |url| match number(url) {
            Some(page) if page + uncached < PAGES => Some(healthy(url)?.header("age", "5")),
            Some(_) if Instant::now() < up_at => Some(Reply::status(502).after(LATENCY)),
            _ => Some(healthy(url).unwrap_or(Reply::status(404)).header("age", "5")),
        })
        .await;
        let crawl = audit.crawl().await;
        let found = (crawl.state, crawl.pages.failed);
        assert_eq!(found, (CrawlState::Finished, failed), "{uncached} pages, {outage} s");
    }
}

#[tokio::test(start_paused = true)]
async fn a_site_that_stays_down_stops_the_crawl_and_has_no_page_blamed() {
    let (mut answers, up_at) = (0..40, Instant::now() + 60 * MINUTE);
    let audit = Audit::of(move |url| {
        let is_up = answers.next().is_some() || Instant::now() >= up_at;
        if is_up { healthy(url) } else { Some(Reply::status(503)) }
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!(
        (crawl.state, &*crawl.error.as_ref().unwrap().code),
        (CrawlState::Failed, "site_down")
    );
    assert_eq!((crawl.pages.ok, crawl.pages.pending, crawl.pages.total()), (38, 10, 48));
    assert!(audit.requested().len() <= 40 + 35);

    tokio::time::sleep_until(up_at).await;
    let crawl = audit.resume(&crawl).await;
    assert_eq!((crawl.state, crawl.pages.ok, crawl.error), (CrawlState::Finished, 121, None));
}

#[tokio::test(start_paused = true)]
async fn a_ban_stops_the_crawl_and_the_next_keeps_below_the_rate_that_drew_it() {
    let (mut takes, mut banned_until) = (bucket(10.0, 20.0), None);
    let audit = Audit::of(move |url| match banned_until {
        Some(until) if Instant::now() < until => Some(hang_up()),
        _ if takes() => healthy(url),
        _ => {
            banned_until = Some(Instant::now() + 10 * MINUTE);
            Some(Reply::status(429))
        }
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!(crawl.error.as_ref().unwrap().code, "banned");
    assert_eq!(crawl.pages.ok + crawl.pages.pending, crawl.pages.total());
    assert!(crawl.seconds < 70.0 && !advice(&crawl).contains("No page was lost"), "{crawl:?}");

    tokio::time::sleep(10 * MINUTE).await;
    let crawl = audit.resume(&crawl).await;
    assert_eq!((crawl.pages.ok, crawl.refusals), (121, 1));
}
