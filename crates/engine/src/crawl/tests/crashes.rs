//! Documents that kill the process which reads them.

use mannerly_policy::crawl::UrlKey;
use mannerly_store::crawls::parses;

use super::*;

async fn queued() -> Audit {
    let audit = Audit::of(|url| match url {
        "/" => Some(index(2)),
        "/robots.txt" => Some(text("Sitemap: /map.txt")),
        "/map.txt" => Some(text("/p2")),
        _ => number(url).map(|_| html(url)),
    })
    .await;
    let options = serde_json::from_value(json!({"url": HOME})).unwrap();
    audit.engine.crawls.queue(options).await.unwrap();
    audit
}

/// The crawl, after its process has died `deaths` times while it parsed `path`.
async fn after_deaths(path: &str, deaths: usize) -> (Audit, Crawl) {
    let mut audit = queued().await;
    let document = UrlKey::of_stored(&format!("{HOME}{path}"));
    for _ in 0..deaths {
        audit.engine.crawls.claim(FIRST).await.unwrap().unwrap();
        audit.engine.store().write(move |tx| parses::begin(tx, FIRST, document)).await.unwrap();
        audit.engine.restart().await;
    }
    let crawl = audit.finish(audit.engine.crawls.claim(FIRST).await.unwrap().unwrap()).await;
    (audit, crawl)
}

#[tokio::test(start_paused = true)]
async fn a_page_fails_alone_once_it_has_killed_two_processes() {
    for (deaths, status) in [(1, Ok), (2, Failed)] {
        let (audit, crawl) = after_deaths("/p0", deaths).await;
        audit
            .assert_inventory(&crawl, &[("/", Ok), ("/p0", status), ("/p1", Ok), ("/p2", Ok)])
            .await;
    }
}

#[tokio::test(start_paused = true)]
async fn such_a_sitemap_is_named_and_such_a_robots_txt_allows_nothing() {
    let (_, crawl) = after_deaths("/map.txt", 2).await;
    assert_eq!((crawl.state, crawl.pages.ok), (CrawlState::Finished, 3));
    assert!(advice(&crawl).contains("/map.txt was not read"));

    let (audit, crawl) = after_deaths("/robots.txt", 2).await;
    assert_eq!((&*crawl.error.unwrap().code, audit.hits("/")), ("crashed", 0));
}

#[tokio::test(start_paused = true)]
async fn a_service_gives_up_a_crawl_that_only_ever_dies() {
    let mut audit = queued().await;
    for _ in 0..10 {
        audit.engine.crawls.claim(FIRST).await.unwrap().unwrap();
        audit.engine.restart().await;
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
