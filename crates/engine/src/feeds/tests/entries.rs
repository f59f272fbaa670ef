//! Which entries are new, through the store.

use mannerly_policy::{DAY, SECOND};
use mannerly_store::checks::CheckOutcome::{Unchanged, Updated};
use mannerly_store::events::EventKind::{EntryCreated, EntryUpdated};
use mannerly_store::feeds::{self, FeedId};
use tokio::time::sleep;

use super::world::{FEED, World, dated, items, rss};

#[tokio::test(start_paused = true)]
async fn an_edit_keeps_the_entry_and_only_the_first_fetch_is_backfill() {
    let world = World::following().await;
    world.check_with(&items("a")).await;
    let before = world.stored().await.remove(0);
    let edited = "<item><guid>a</guid><title>A!</title></item>";
    let check = world.check_with(&(items("b") + edited)).await;
    assert_eq!((check.outcome, check.new_entries), (Updated, 1));
    assert_eq!(world.titles().await, ["A!", "b"]);
    assert_eq!(world.stored().await[0].cursor, before.cursor);

    let backfill: Vec<_> = world.events(EntryCreated).await.iter().map(|e| e.backfill).collect();
    assert_eq!(backfill, [true, false]);
    assert_eq!(world.events(EntryUpdated).await[0].subject, before.id.0);
    assert_eq!(world.show(FEED).await.posts_30d, 1);
}

#[tokio::test(start_paused = true)]
async fn links_that_swing_to_www_and_back_bring_nothing_new() {
    let world = World::following().await;
    for round in 0..=10 {
        let www = ["", "www."][round % 2];
        let item = |n| {
            format!("<item><title>{n}</title><link>https://{www}example.org/p/{n}</link></item>")
        };
        let check = world.check_with(&[1, 2, 3].map(item).concat()).await;
        assert_eq!((check.outcome == Unchanged, check.possible_gap), (round > 0, false));
    }
    assert_eq!((world.stored().await.len(), world.events(EntryUpdated).await.len()), (3, 0));
}

#[tokio::test(start_paused = true)]
async fn a_very_long_link_is_kept_whole_and_known_again() {
    let world = World::following().await;
    let letters: String = std::iter::repeat_with(fastrand::alphabetic).take(5000).collect();
    let link = format!("https://example.org/play#{letters}");
    let document = format!("<item><link>{link}</link></item>{}", items("b c"));
    assert_eq!(world.check_with(&document).await.new_entries, 3);
    assert_eq!(world.stored().await[2].post.url, Some(link));
    assert_eq!(world.check_with(&format!("{document} ")).await.outcome, Unchanged);
}

#[tokio::test(start_paused = true)]
async fn a_document_that_shares_no_entry_with_the_last_may_hide_a_gap() {
    let world = World::following().await;
    for (words, new, gap) in
        [("b a", 2, false), ("c b", 1, false), ("", 0, false), ("e d", 2, true), ("a", 0, true)]
    {
        let check = world.check_with(&items(words)).await;
        assert_eq!((check.new_entries, check.possible_gap), (new, gap), "{words}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_post_from_the_future_counts_from_when_it_was_first_seen() {
    let world = World::following().await;
    world.check_with(&dated("a", world.now() + 400 * DAY)).await;
    sleep(30 * DAY - SECOND).await;
    assert_eq!(world.show(FEED).await.posts_30d, 1);
    sleep(SECOND).await;
    assert_eq!(world.show(FEED).await.schedule.in_words, "every day");
    world.check_with(&items("b")).await;
    assert_eq!(world.show(FEED).await.schedule.in_words, "every 8 hours");
}

#[tokio::test(start_paused = true)]
async fn an_entry_that_retention_removed_is_not_new_when_it_is_edited() {
    let world = World::with_config("[retention]\nentries = '90d'").await;
    world.follow("me", [FEED]).await;
    let old = dated("a7", world.now() - 730 * DAY);
    world.check_with(&old).await;
    for (wait, kept) in [(90 * DAY, 1), (SECOND, 0)] {
        sleep(wait).await;
        world.feeds.apply_retention().await.unwrap();
        assert_eq!(world.stored().await.len(), kept);
    }
    for text in ["edited", "edited again"] {
        let edited = old.replace("</item>", &format!("<description>{text}</description></item>"));
        assert_eq!(world.check_with(&edited).await.outcome, Unchanged);
    }
    assert_eq!((world.stored().await, world.events(EntryCreated).await), (vec![], vec![]));
}

#[tokio::test(start_paused = true)]
async fn checks_are_kept_for_a_week_events_for_a_month_and_entries_for_good() {
    let world = World::following().await;
    let start = world.check_with(&items("a")).await.at;
    for (wait, checks, events) in
        [(7 * DAY, 1, 1), (SECOND, 0, 1), (23 * DAY - SECOND, 0, 1), (SECOND, 0, 0)]
    {
        sleep(wait).await;
        world.feeds.apply_retention().await.unwrap();
        let log = world.store().read(move |tx| mannerly_store::checks::since(tx, FeedId(1), start));
        assert_eq!(log.await.unwrap().len(), checks);
        assert_eq!(
            (world.events(EntryCreated).await.len(), world.stored().await.len()),
            (events, 1)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn pushes_and_a_check_that_race_store_each_post_once() {
    let world = World::following().await;
    world.check_with(&items("0")).await;
    let feed =
        world.store().read(|tx| feeds::get_even_if_merged(tx, FeedId(1))).await.unwrap().unwrap();
    for post in 1..=20 {
        let push =
            || world.websub.checker.store_push(&feed, rss(&items(&post.to_string())).into(), None);
        let listed = items(&format!("{post} {}", post - 1));
        let (polled, first, second) = tokio::join!(world.check_with(&listed), push(), push());
        assert!(first.is_ok() && second.is_ok() && !polled.possible_gap);
    }
    assert_eq!(world.events(EntryCreated).await.len(), 21);
    assert_eq!(world.stored().await.len(), 21);
}
