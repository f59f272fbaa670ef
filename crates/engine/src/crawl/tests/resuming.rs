use mannerly_store::events::{self, EventKind};

use super::*;
use crate::Error;

/// A hundred pages that take a second each.
async fn slow_site() -> Audit {
    Audit::of(|url| {
        if url == "/" { Some(index(99)) } else { number(url).map(|_| html(url).after(SECOND)) }
    })
    .await
}

async fn endings(audit: &Audit) -> Vec<Value> {
    let read = audit.engine.store().read(|tx| {
        let found = events::scan(tx, Default::default(), &[EventKind::CrawlFinished], 10)?.found;
        let state = |event: events::StoredEvent| event.data.unwrap()["state"].clone();
        events::get_many(tx, &found).map(|all| all.into_iter().map(|(_, one)| state(one)).collect())
    });
    read.await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn an_interrupted_crawl_continues_with_its_own_settings_and_repeats_no_page() {
    let audit = slow_site().await;
    let interrupt = CancellationToken::new();
    let crawler = audit.start(json!({"connections": 2, "exclude": "p98"})).await;
    let (crawl, ()) = tokio::join!(crawler.run(interrupt.clone()), async {
        tokio::time::sleep(SECOND * 21 / 2).await;
        interrupt.cancel();
    });
    let crawl = crawl.unwrap();
    assert_eq!((crawl.state, crawl.pages.ok), (CrawlState::Interrupted, 23));
    assert!(advice(&crawl).contains("crawls resume 1"));
    let claimable = audit.engine.store().read(mannerly_store::crawls::claimable).await;
    assert_eq!(claimable.unwrap(), [], "it waits for its user");

    let crawl = audit.resume(&crawl).await;
    assert_eq!((crawl.pages.total(), crawl.seconds.round()), (99, 49.0));
    assert_eq!(audit.requested().iter().filter_map(|url| number(url)).count(), 98);
    assert_eq!(endings(&audit).await, ["finished"]);
}

#[tokio::test(start_paused = true)]
async fn another_process_can_cancel_a_running_crawl_but_not_take_or_remove_it() {
    let audit = slow_site().await;
    let other = audit.engine.another().await;
    let options = serde_json::from_value(json!({"url": HOME, "connections": 1})).unwrap();
    let id = other.crawls.queue(options).await.unwrap().id;
    let crawler = audit.engine.crawls.claim(id).await.unwrap().unwrap();

    let (crawl, ()) = tokio::join!(audit.finish(crawler), async {
        tokio::time::sleep(5 * SECOND).await;
        assert!(other.crawls.claim(id).await.unwrap().is_none());
        assert!(matches!(other.crawls.resume(id).await, Err(Error::Conflict(_))));
        assert!(matches!(other.crawls.remove(id).await, Err(Error::Conflict(_))));
        assert_eq!(other.crawls.cancel(id).await.unwrap().live.unwrap().connections, 1);
    });
    assert!(crawl.state == CrawlState::Cancelled && crawl.seconds < 8.0, "{crawl:?}");
    assert_eq!(endings(&audit).await, ["cancelled"]);

    assert_eq!(audit.resume(&crawl).await.pages.ok, 100);
    other.crawls.remove(id).await.unwrap();
    assert!(matches!(other.crawls.pages(id, &[], 0, 1).await, Err(Error::NotFound(_))));
}

#[tokio::test(start_paused = true)]
async fn a_crawl_that_is_cancelled_while_it_stops_stays_cancelled() {
    let audit = slow_site().await;
    let (crawler, interrupt) = (audit.start(json!({})).await, CancellationToken::new());
    let id = crate::crawl::CrawlId(1);
    let (crawl, ()) = tokio::join!(crawler.run(interrupt.clone()), async {
        tokio::time::sleep(SECOND * 5 / 2).await;
        interrupt.cancel();
        audit.engine.crawls.cancel(id).await.unwrap();
    });
    assert_eq!(crawl.unwrap().state, CrawlState::Cancelled);
}
