//! Documents that are past a limit, or that a process did not survive.

use bytes::Bytes;
use mannerly_fetch::Reply;
use mannerly_formats::feed::FeedLimits;
use mannerly_policy::crashes::ParseDecision;
use mannerly_policy::identity::StableHash;
use mannerly_policy::{HOUR, Time};
use mannerly_store::checks::{Check, CheckOutcome};
use mannerly_store::feeds::FeedId;
use mannerly_store::processes::{self, ProcessId};
use mannerly_store::{Result, Tx, nodes, parse_markers};
use tokio::time::timeout;

use super::world::{FEED, World, feed, header, items, rss};
use crate::cpu::CpuPool;
use crate::feeds::intake::{Comparer, Coverage, Intake};

fn code(check: &Check) -> Option<&str> {
    check.error.as_ref().map(|error| &*error.code)
}

/// Large enough to be parsed under a marker.
fn large(words: &str) -> String {
    format!("{}<!--{}-->", items(words), " ".repeat(4 << 20))
}

/// Another process begins to parse the feed, and comes to this `end`.
async fn parse_elsewhere(world: &World, crashes: u32, end: fn(&Tx, ProcessId) -> Result<()>) {
    let now = world.clock().now();
    let write = world.store().write(move |tx| {
        let process = processes::join(tx, now)?;
        let decision = ParseDecision::Parse { crashes };
        parse_markers::set(tx, StableHash::of(FEED), decision, process, now)?;
        end(tx, process)
    });
    write.await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_feed_with_an_entry_that_is_left_out_says_so_and_is_not_read_again_unchanged() {
    let world = World::with_config("limits.entry = '1 KiB'").await;
    world.follow("me", [FEED]).await;
    let listed = items(&format!("a {} b", "x".repeat(1024)));
    let tagged = listed.clone();
    world.on(FEED, move |request, _| match header(request, "if-none-match") {
        Some("1") => Reply::status(304),
        _ => feed(&tagged).header("etag", "1"),
    });
    let check = world.check(FEED).await;
    assert_eq!((check.outcome, code(&check)), (CheckOutcome::Updated, Some("entry_too_large")));
    assert_eq!(world.stored().await.len(), 2);
    assert_eq!(world.check(FEED).await.outcome, CheckOutcome::NotModified);
    assert_eq!(code(&world.check_with(&listed).await), None);
    assert_eq!(code(&world.check_with(&(listed + &items("c"))).await), Some("entry_too_large"));
}

#[tokio::test(start_paused = true)]
async fn a_document_that_waits_to_be_stored_holds_only_the_memory_that_it_takes() {
    let world = World::following().await;
    let limits = FeedLimits { memory: 16 << 20, ..FeedLimits::default() };
    let intake = Intake::new(CpuPool::new(), limits);
    let body = Bytes::from(rss(&format!("{}<!--{}-->", items("a"), " ".repeat(800 << 10))));
    let parse = || timeout(HOUR, intake.parse(body.clone(), None, FEED.parse().unwrap(), None));
    let Ok(Ok(first)) = parse().await else { panic!() };
    assert!(parse().await.is_err());
    let comparer = Comparer::new(world.store().clone());
    let _changes = intake.compare(&comparer, FeedId(1), &first, Coverage::Whole).await.unwrap();
    assert!(matches!(parse().await, Ok(Ok(_))));
}

#[tokio::test(start_paused = true)]
async fn a_document_that_outgrows_its_estimate_is_read_all_the_same() {
    let world = World::following().await;
    let listed: String = (0..1000).map(|n| format!("<item><guid>{n}</guid></item>")).collect();
    assert_eq!(world.check_with(&listed).await.new_entries, 1000);
}

#[tokio::test(start_paused = true)]
async fn one_crash_fails_one_check_and_a_good_one_leaves_no_marker() {
    let world = World::following().await;
    parse_elsewhere(&world, 0, processes::remove).await;
    assert_eq!(code(&world.check_with(&large("a")).await), Some("crashed"));
    assert_eq!(world.check(FEED).await.new_entries, 1);
    let marker = world.store().read(|tx| parse_markers::get(tx, StableHash::of(FEED)));
    assert_eq!(marker.await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn a_second_crash_holds_large_documents_for_an_hour() {
    let world = World::following().await;
    parse_elsewhere(&world, 1, processes::remove).await;
    for words in ["a", "b"] {
        assert_eq!(code(&world.check_with(&large(words)).await), Some("crashed"));
    }
    assert_eq!(world.check_with(&items("c")).await.new_entries, 1);
    tokio::time::sleep(HOUR).await;
    assert_eq!(world.check_with(&large("d")).await.new_entries, 1);
}

#[tokio::test(start_paused = true)]
async fn an_orderly_stop_is_no_crash() {
    let world = World::following().await;
    parse_elsewhere(&world, 0, processes::leave).await;
    assert_eq!(world.check_with(&large("a")).await.new_entries, 1);
}

#[tokio::test(start_paused = true)]
async fn a_lost_lease_is_no_crash_once_the_node_is_back() {
    let world = World::following().await;
    parse_elsewhere(&world, 0, |tx, evicted| {
        processes::remove(tx, evicted)?;
        nodes::transfer_leases(tx, evicted, processes::join(tx, Time::UNIX_EPOCH)?)
    })
    .await;
    assert_eq!(world.check_with(&large("a")).await.new_entries, 1);
}
