use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Reply, Simulated};
use mannerly_policy::{HOUR, MINUTE, SECOND};
use mannerly_store::events;
use mannerly_store::webhooks::backlog;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::*;
use crate::Engine;
use crate::events::{EventKind, EventPosition};
use crate::testing::{engine, engine_with};

#[derive(Debug, Clone)]
struct Seen {
    host: String,
    id: String,
    number: u64,
    after: Duration,
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<Seen>>>);

impl Log {
    fn network(&self, mut reply: impl FnMut(&Seen) -> Reply + Send + 'static) -> Simulated {
        let (log, start) = (self.clone(), Instant::now());
        Simulated::new(move |request| {
            let event: Value = serde_json::from_slice(request.body.as_ref().unwrap()).unwrap();
            let seen = Seen {
                host: request.url.host_str().unwrap().to_owned(),
                id: request.headers["webhook-id"].to_str().unwrap().to_owned(),
                number: event["data"]["number"].as_u64().unwrap(),
                after: start.elapsed(),
            };
            log.0.lock().push(seen.clone());
            reply(&seen)
        })
    }

    fn those(&self, wanted: impl Fn(&Seen) -> bool) -> Vec<Seen> {
        self.0.lock().iter().filter(|seen| wanted(seen)).cloned().collect()
    }

    fn numbers_at(&self, host: &str) -> Vec<u64> {
        let mut numbers: Vec<_> =
            self.those(|seen| seen.host == host).iter().map(|seen| seen.number).collect();
        numbers.sort_unstable();
        numbers
    }
}

/// Dropping the handle is a kill: nothing gets to finish.
fn deliver(engine: &Engine) -> AbortOnDropHandle<()> {
    let (engine, stop) = (engine.clone(), CancellationToken::new());
    AbortOnDropHandle::new(tokio::spawn(async move {
        tokio::try_join!(engine.outbox.watch(&stop), send_all(&engine.webhooks, &stop)).unwrap();
    }))
}

async fn add(engine: &Engine, host: &str, types: &[EventKind]) -> WebhookId {
    let new = NewWebhook { url: format!("https://{host}/hook"), types: Some(types.to_vec()) };
    engine.webhooks.add(new).await.unwrap().id
}

async fn announce(engine: &Engine, kind: EventKind, numbers: std::ops::Range<u64>) {
    let at = engine.now();
    let write = engine.store().write(move |tx| {
        numbers.into_iter().try_for_each(|number| {
            let data = Some(json!({ "number": number }));
            events::append(
                tx,
                &events::StoredEvent { data, ..events::StoredEvent::new(kind, 0, at) },
            )
        })
    });
    write.await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_receiver_gets_each_later_event_of_its_types_once() {
    let log = Log::default();
    let engine = engine(log.network(|_| Reply::status(204))).await;
    announce(&engine, EventKind::FeedMoved, 0..5).await;
    add(&engine, "all.example", &[]).await;
    add(&engine, "some.example", &[EventKind::FeedFailing]).await;
    let _jobs = deliver(&engine);
    announce(&engine, EventKind::FeedMoved, 5..1500).await;
    announce(&engine, EventKind::FeedFailing, 1500..1502).await;
    sleep(MINUTE).await;

    assert_eq!(log.numbers_at("all.example"), Vec::from_iter(5..1502));
    assert_eq!(log.numbers_at("some.example"), [1500, 1501]);
    assert_eq!(
        *engine.webhooks.counts.lock(),
        DeliveryCounts { delivered: 1499, ..DeliveryCounts::default() }
    );
}

#[tokio::test(start_paused = true)]
async fn a_failing_event_is_retried_under_one_id_until_the_period_ends() {
    let log = Log::default();
    let network = log.network(|seen| match seen.number {
        0 => Reply::status(302).header("location", "https://elsewhere.example/"),
        _ => Reply::status(200),
    });
    let engine = engine_with("webhooks.retry_for = '1m'", network).await;
    let id = add(&engine, "a.example", &[]).await;
    announce(&engine, EventKind::FeedMoved, 0..200).await;
    let _jobs = deliver(&engine);
    sleep(3 * MINUTE).await;

    let tries = log.those(|seen| seen.number == 0);
    let seconds = Vec::from_iter(tries.iter().map(|seen| seen.after.as_secs()));
    assert!(matches!(seconds[..], [0, 5..=6, 15..=18, 35..=43, 60]), "{seconds:?}");
    assert!(tries.iter().all(|seen| seen.id == tries[0].id && seen.host == "a.example"));
    assert_eq!(log.those(|seen| seen.number > 0 && seen.after < SECOND).len(), 199);
    assert_eq!(
        *engine.webhooks.counts.lock(),
        DeliveryCounts { delivered: 199, postponed: 4, abandoned: 1 }
    );
    let webhook = engine.webhooks.get(id).await.unwrap();
    assert!(webhook.pending == 0 && webhook.error.unwrap().message.contains("302"));
}

#[tokio::test(start_paused = true)]
async fn a_receiver_can_ask_for_a_longer_wait_with_any_failure() {
    let log = Log::default();
    let engine = engine(log.network(|_| Reply::status(502).header("retry-after", "40"))).await;
    add(&engine, "a.example", &[]).await;
    announce(&engine, EventKind::FeedMoved, 0..1).await;
    let _jobs = deliver(&engine);
    sleep(MINUTE).await;
    assert_eq!(
        Vec::from_iter(log.those(|_| true).iter().map(|seen| seen.after.as_secs())),
        [0, 40]
    );
}

#[tokio::test(start_paused = true)]
async fn an_overloaded_receiver_gets_nothing_until_it_said_and_then_all() {
    let log = Log::default();
    let network = log.network(|seen| match (&*seen.host, seen.after < 30 * SECOND) {
        ("says.example", true) => Reply::status(429).header("retry-after", "30"),
        ("bare.example", true) => Reply::status(502),
        _ => Reply::status(204),
    });
    let engine = engine(network).await;
    let ids = [add(&engine, "says.example", &[]).await, add(&engine, "bare.example", &[]).await];
    announce(&engine, EventKind::FeedMoved, 0..400).await;
    let _jobs = deliver(&engine);
    sleep(5 * MINUTE).await;

    let early = |host| log.those(|seen| seen.host == host && seen.after < 30 * SECOND).len();
    assert_eq!([early("says.example"), early("bare.example")], [8, 8 * 30]);
    assert_eq!(engine.webhooks.counts.lock().delivered, 400 * ids.len() as u64);
}

#[tokio::test(start_paused = true)]
async fn a_hanging_receiver_holds_up_no_other_and_loses_nothing() {
    let log = Log::default();
    let network = log.network(|seen| match &*seen.host {
        "hangs.example" if seen.after < 2 * MINUTE => Reply::status(200).after(HOUR),
        _ => Reply::status(200),
    });
    let engine = engine(network).await;
    let hanging = add(&engine, "hangs.example", &[]).await;
    add(&engine, "well.example", &[]).await;
    announce(&engine, EventKind::FeedMoved, 0..500).await;
    let _jobs = deliver(&engine);

    sleep(10 * SECOND).await;
    assert_eq!(log.numbers_at("well.example"), Vec::from_iter(0..500));
    assert_eq!(log.numbers_at("hangs.example").len(), 8);
    assert_eq!(engine.webhooks.get(hanging).await.unwrap().pending, 500);

    sleep(5 * MINUTE).await;
    let taken = log.those(|seen| seen.host == "hangs.example" && seen.after >= 2 * MINUTE);
    assert_eq!(BTreeSet::from_iter(taken.iter().map(|seen| seen.number)).len(), 500);
    assert_eq!(engine.webhooks.get(hanging).await.unwrap().pending, 0);
}

#[tokio::test(start_paused = true)]
async fn what_was_in_flight_at_a_kill_is_sent_again_under_its_id() {
    let log = Log::default();
    let engine = engine(log.network(|_| Reply::status(200).after(2 * SECOND))).await;
    add(&engine, "a.example", &[]).await;
    announce(&engine, EventKind::FeedMoved, 0..20).await;
    let jobs = deliver(&engine);
    sleep(SECOND).await;
    drop(jobs);
    let _jobs = deliver(&engine);
    sleep(MINUTE).await;

    let all = log.those(|_| true);
    assert_eq!(all.len(), 8 + 20);
    assert_eq!(BTreeSet::from_iter(all.iter().map(|seen| (seen.number, &seen.id))).len(), 20);
    assert_eq!(BTreeSet::from_iter(all.iter().map(|seen| &seen.id)).len(), 20);
}

#[tokio::test(start_paused = true)]
async fn a_receiver_that_is_gone_or_removed_gets_nothing_more() {
    let log = Log::default();
    let network =
        log.network(|seen| Reply::status(if seen.host == "gone.example" { 410 } else { 500 }));
    let engine = engine(network).await;
    let (gone, removed) =
        (add(&engine, "gone.example", &[]).await, add(&engine, "b.example", &[]).await);
    let _jobs = deliver(&engine);
    announce(&engine, EventKind::FeedMoved, 0..1).await;
    sleep(2 * SECOND).await;
    engine.webhooks.remove(removed).await.unwrap();
    announce(&engine, EventKind::FeedMoved, 1..2).await;
    sleep(MINUTE).await;

    assert_eq!([log.numbers_at("gone.example"), log.numbers_at("b.example")], [[0], [0]]);
    assert!(engine.webhooks.get(gone).await.unwrap().disabled);
}

#[tokio::test(start_paused = true)]
async fn a_backlog_is_not_thrown_at_a_receiver_that_is_down() {
    let log = Log::default();
    let engine = engine(log.network(|_| Reply::status(500))).await;
    add(&engine, "down.example", &[]).await;
    announce(&engine, EventKind::FeedMoved, 0..5000).await;
    let _jobs = deliver(&engine);
    sleep(4 * SECOND).await;
    assert!((500..1000).contains(&log.numbers_at("down.example").len()));
}

#[tokio::test(start_paused = true)]
async fn events_that_failed_together_are_not_retried_together() {
    let log = Log::default();
    let engine = engine(log.network(|_| Reply::status(500))).await;
    add(&engine, "down.example", &[]).await;
    announce(&engine, EventKind::FeedMoved, 0..50).await;
    let _jobs = deliver(&engine);
    sleep(10 * SECOND).await;
    let retries = log.those(|seen| seen.after >= 5 * SECOND);
    assert_eq!(retries.len(), 50);
    assert!(retries[49].after > retries[0].after + SECOND);
}

#[tokio::test(start_paused = true)]
async fn pending_counts_a_long_backlog_of_the_wanted_types_while_it_shrinks() {
    let log = Log::default();
    let network = log.network(|seen| match seen.number {
        0..100 => Reply::status(200),
        _ => Reply::status(429).header("retry-after", "3600"),
    });
    let engine = engine_with("retention.events = '1m'", network).await;
    let all = add(&engine, "all.example", &[]).await;
    let some = add(&engine, "some.example", &[EventKind::FeedFailing]).await;
    let pending = async || {
        let of = async |id| engine.webhooks.get(id).await.unwrap().pending;
        [of(all).await, of(some).await]
    };
    announce(&engine, EventKind::FeedFailing, 0..12_000).await;
    engine.feeds.apply_retention().await.unwrap();
    assert_eq!(pending().await, [12_000, 12_000]);

    let _jobs = deliver(&engine);
    sleep(2 * MINUTE).await;
    announce(&engine, EventKind::FeedMoved, 12_000..31_000).await;
    announce(&engine, EventKind::FeedFailing, 31_000..31_007).await;
    sleep(MINUTE).await;
    assert!(engine.store().read(backlog::untallied).await.unwrap().is_none());
    assert_eq!(pending().await, [30_907, 11_907]);

    // A dead receiver keeps no event beyond its time. What it had taken counts until its next try.
    engine.feeds.apply_retention().await.unwrap();
    assert_eq!(pending().await, [19_007 + 28, 7 + 28]);
    engine.webhooks.remove(all).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_backlog_takes_a_write_for_each_batch() {
    let log = Log::default();
    let engine = engine(log.network(|_| Reply::status(200).after(SECOND / 200))).await;
    add(&engine, "a.example", &[]).await;
    announce(&engine, EventKind::FeedMoved, 0..640).await;
    let (mut commits, mut writes) = (engine.store().commits(), 0);
    let _jobs = deliver(&engine);
    while timeout(SECOND, commits.changed()).await.is_ok() {
        writes += 1;
    }
    assert_eq!(log.numbers_at("a.example").len(), 640);
    assert!(writes < 20, "{writes}");
}

#[tokio::test(start_paused = true)]
async fn a_follower_resumes_after_its_position_or_starts_with_what_is_to_come() {
    let engine = engine(Log::default().network(|_| unreachable!())).await;
    announce(&engine, EventKind::FeedMoved, 0..3).await;
    let _jobs = deliver(&engine);
    let follow = |after: Option<i64>| engine.outbox.follow(after.map(EventPosition), Vec::new());
    let followers = [follow(Some(1)).await, follow(None).await];
    assert!(matches!(follow(Some(99)).await, Err(crate::Error::Gone(_))));
    announce(&engine, EventKind::FeedMoved, 3..4).await;

    for (follower, expected) in followers.into_iter().zip([&[2, 3, 4][..], &[4]]) {
        let events = follower.unwrap().next().await.unwrap();
        assert_eq!(Vec::from_iter(events.iter().map(|event| event.position.0)), expected);
    }
}
