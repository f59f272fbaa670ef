//! Removing crawls: on request, by a schedule, and by their age.

use mannerly_policy::{DAY, HOUR};
use mannerly_store::crawls::{pages, removal};
use tokio::time::sleep;

use super::*;
use crate::crawl::ScheduleId;

const MONTH: Option<Duration> = Some(DAY.saturating_mul(30));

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
async fn crawls_that_fail_do_not_push_out_the_last_that_finished() {
    let mut has_home = [true, true, false, false, true].into_iter();
    let audit = Audit::of(move |url| (url == "/" && has_home.next()?).then(|| html(url))).await;
    let crawls = &audit.engine.crawls;
    let hourly = serde_json::from_value(json!({"url": HOME, "every": "1h", "keep": 1})).unwrap();
    crawls.add_schedule(hourly).await.unwrap();
    for (id, left) in (1..).zip([&[1][..], &[2], &[2, 3], &[2, 4], &[5]]) {
        audit.finish(crawls.claim(CrawlId(id)).await.unwrap().unwrap()).await;
        assert_eq!(ids(&audit).await, left);
        sleep(HOUR).await;
        crawls.queue_due_schedules().await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn retention_takes_the_crawls_that_ended_long_enough_ago() {
    let audit = Audit::of(|url| (url == "/").then(|| html(url))).await;
    let queued = audit.crawl().await.id;
    audit.crawl().await;
    audit.engine.crawls.resume(queued).await.unwrap();
    for (days, age, left) in [(29, MONTH, &[1, 2][..]), (2, None, &[1, 2]), (0, MONTH, &[1])] {
        sleep(days * DAY).await;
        audit.engine.crawls.apply_retention(age).await.unwrap();
        assert_eq!(ids(&audit).await, left);
    }
}

#[tokio::test(start_paused = true)]
async fn a_clock_that_has_leapt_two_months_removes_nothing_until_it_has_kept_to_that() {
    let mut audit = Audit::of(|url| (url == "/").then(|| html(url))).await;
    audit.crawl().await;
    audit.engine.restart_at(audit.engine.now() + 60 * DAY).await;
    for (wait, left) in [(Duration::ZERO, 1), (HOUR, 1), (DAY, 0)] {
        sleep(wait).await;
        audit.engine.crawls.apply_retention(MONTH).await.unwrap();
        assert_eq!(ids(&audit).await.len(), left);
    }
}
