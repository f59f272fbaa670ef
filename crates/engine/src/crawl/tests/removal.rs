//! Removing crawls: on request, by a schedule, and by their age.

use mannerly_policy::{DAY, HOUR};
use mannerly_store::crawls::{pages, removal};
use tokio::time::sleep;

use super::*;
use crate::crawl::ScheduleId;

async fn ids(audit: &Audit) -> Vec<i64> {
    let crawls = audit.engine.crawls.list(0, 100).await.unwrap().items;
    crawls.iter().rev().map(|crawl| crawl.id.0).collect()
}

async fn rows(audit: &Audit, id: CrawlId) -> usize {
    let read = audit.engine.store().read(move |tx| pages::list(tx, id, &[], 0, usize::MAX));
    read.await.unwrap().items.len()
}

#[tokio::test(start_paused = true)]
async fn a_large_crawl_is_gone_at_once_and_a_later_process_frees_its_rows() {
    let mut audit = Audit::of(|url| (url == "/").then(|| index(6000))).await;
    let only_home = json!({"max_depth": 0});
    let (gone, kept) =
        (audit.crawl_with(only_home.clone()).await, audit.crawl_with(only_home).await);
    audit.engine.crawls.remove(gone.id).await.unwrap();
    assert_eq!(ids(&audit).await, [kept.id.0]);
    assert!(rows(&audit, gone.id).await > 0, "one write took it all");

    audit.engine.restart().await;
    audit.engine.crawls.finish_removals().await.unwrap();
    assert_eq!((rows(&audit, gone.id).await, rows(&audit, kept.id).await), (0, 6001));
    assert_eq!(audit.engine.store().read(removal::next).await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn a_schedule_keeps_its_last_crawls_and_touches_no_others() {
    let audit = Audit::of(|url| (url == "/").then(|| html(url))).await;
    let crawls = &audit.engine.crawls;
    audit.crawl().await;
    let hourly = serde_json::from_value(json!({"url": HOME, "every": "1h"})).unwrap();
    assert_eq!(crawls.add_schedule(hourly).await.unwrap().keep, Some(30));
    for id in 2..=33 {
        audit.finish(crawls.claim(CrawlId(id)).await.unwrap().unwrap()).await;
        sleep(HOUR).await;
        crawls.queue_due_schedules().await.unwrap();
    }
    assert_eq!(ids(&audit).await, Vec::from_iter([1].into_iter().chain(4..=34)));

    crawls.resume(CrawlId(5)).await.unwrap();
    for (keep, left) in [(json!(null), 32), (json!(1), 4)] {
        let change = serde_json::from_value(json!({"keep": keep})).unwrap();
        crawls.change_schedule(ScheduleId(1), change).await.unwrap();
        assert_eq!(ids(&audit).await.len(), left);
    }
    assert_eq!(ids(&audit).await, [1, 5, 33, 34]);
}

#[tokio::test(start_paused = true)]
async fn retention_takes_ended_crawls_but_not_on_the_word_of_a_clock_that_has_leapt() {
    let audit = Audit::of(|url| (url == "/").then(|| html(url))).await;
    let (store, start) = (audit.engine.store(), audit.engine.now());
    let queued = audit.crawl().await.id;
    audit.crawl().await;
    audit.engine.crawls.resume(queued).await.unwrap();
    let month = Some(30 * DAY);
    for (age, day, left) in [(month, 365, 2), (None, 40, 2), (month, 29, 2), (month, 31, 1)] {
        crate::crawl::removal::remove_expired(store, age, start + day * DAY).await.unwrap();
        assert_eq!(ids(&audit).await.len(), left, "on day {day}");
    }
    assert_eq!(ids(&audit).await, [queued.0]);
}
