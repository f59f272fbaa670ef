//! Documents that kill the process which reads them.

use mannerly_policy::crashes::ParseDecision;
use mannerly_policy::identity::StableHash;
use mannerly_policy::{HOUR, Time};
use mannerly_store::{crawls, nodes, parse_markers};

use super::*;
use crate::crawl::parse_guard::MARKED_FROM;

/// Its `/p0` and its sitemap are large.
async fn queued() -> Audit {
    let large = |start: &str| format!("{start}\n{}", " ".repeat(MARKED_FROM));
    let audit = Audit::of(move |url| match url {
        "/" => Some(index(2)),
        "/robots.txt" => Some(text("Sitemap: /map.txt")),
        "/map.txt" => Some(text(&large("/p2"))),
        "/p0" => Some(html(large(url))),
        _ => number(url).map(|_| html(url)),
    })
    .await;
    let options = serde_json::from_value(json!({"url": HOME})).unwrap();
    audit.engine.crawls.queue(options).await.unwrap();
    audit
}

fn hash(path: &str) -> StableHash {
    StableHash::of(format!("{HOME}{path}"))
}

/// The crawl, after `deaths` processes in a row have died while they parsed `path`.
async fn after_deaths(path: &str, deaths: u32) -> (Audit, Crawl) {
    let audit = queued().await;
    let (url, now) = (hash(path), audit.engine.now());
    let die = audit.engine.store().write(move |tx| {
        let process = processes::join(tx, now)?;
        parse_markers::set(tx, url, ParseDecision::Parse { crashes: deaths - 1 }, process, now)?;
        processes::remove(tx, process)
    });
    die.await.unwrap();
    let crawl = audit.finish(audit.engine.crawls.claim(FIRST).await.unwrap().unwrap()).await;
    (audit, crawl)
}

#[tokio::test(start_paused = true)]
async fn one_death_costs_no_page_and_a_page_that_was_read_leaves_no_marker() {
    let (audit, crawl) = after_deaths("/p0", 1).await;
    assert_eq!(crawl.pages.ok, 4);
    let marker = audit.engine.store().read(|tx| parse_markers::get(tx, hash("/p0")));
    assert_eq!(marker.await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn a_page_that_has_killed_two_processes_fails_alone_in_each_crawl_for_a_while() {
    let (audit, first) = after_deaths("/p0", 2).await;
    for crawl in [first, audit.crawl().await] {
        let expected = [("/", Ok), ("/p0", Failed), ("/p1", Ok), ("/p2", Ok)];
        audit.assert_inventory(&crawl, &expected).await;
    }
    tokio::time::sleep(HOUR).await;
    assert_eq!(audit.crawl().await.pages.ok, 4);
}

#[tokio::test(start_paused = true)]
async fn such_a_sitemap_is_named_and_no_small_document_is_blamed() {
    let (_, crawl) = after_deaths("/map.txt", 2).await;
    assert_eq!((crawl.state, crawl.pages.ok), (CrawlState::Finished, 3));
    assert!(advice(&crawl).contains("/map.txt was not read"));

    for small in ["/robots.txt", "/p1"] {
        assert_eq!(after_deaths(small, 2).await.1.pages.ok, 4);
    }
}

#[tokio::test(start_paused = true)]
async fn a_node_that_starts_its_jobs_over_has_not_died() {
    let audit = queued().await;
    let (store, mut old) = (audit.engine.store(), None);
    for _ in 0..12 {
        let register = store.write(move |tx| {
            let new = nodes::join(tx, &HOME.parse().unwrap(), Time::UNIX_EPOCH, None)?;
            old.map_or(Result::Ok(()), |old| nodes::transfer_leases(tx, old, new)).map(|()| new)
        });
        let node = register.await.unwrap();
        assert_eq!(store.read(crawls::claimable).await.unwrap().len(), 1);
        audit.engine.fenced(node).crawls.claim(FIRST).await.unwrap().unwrap();
        old = Some(node);
    }
}

#[tokio::test(start_paused = true)]
async fn a_process_that_stops_in_good_order_has_not_died() {
    let mut audit = queued().await;
    for _ in 0..12 {
        audit.engine.crawls.claim(FIRST).await.unwrap().unwrap();
        audit.engine.restart().await;
    }
    let crawl = audit.finish(audit.engine.crawls.claim(FIRST).await.unwrap().unwrap()).await;
    assert_eq!(crawl.state, CrawlState::Finished);
}

#[tokio::test(start_paused = true)]
async fn a_service_gives_up_a_crawl_that_only_ever_dies() {
    let mut audit = queued().await;
    for _ in 0..10 {
        audit.engine.crawls.claim(FIRST).await.unwrap().unwrap();
        audit.die().await;
    }
    assert!(audit.engine.crawls.claim(FIRST).await.is_err());
    let crawl = audit.engine.crawls.get(FIRST).await.unwrap();
    assert_eq!(crawl.state, CrawlState::Failed);
    assert_eq!(audit.resume(&crawl).await.pages.ok, 4);
}

#[tokio::test(start_paused = true)]
async fn kills_do_not_count_against_a_crawl_that_gets_on() {
    let mut audit = Audit::of(|url| {
        let page = if url == "/" { 0 } else { number(url)? };
        Some(links([format!("/p{}", page + 1)]).after(SECOND))
    })
    .await;
    let options = serde_json::from_value(json!({"url": HOME})).unwrap();
    audit.engine.crawls.queue(options).await.unwrap();
    for done in 0..12 {
        let crawler = audit.engine.crawls.claim(FIRST).await.unwrap().unwrap();
        audit.kill(crawler, |pages| pages.ok > done).await;
    }
}
