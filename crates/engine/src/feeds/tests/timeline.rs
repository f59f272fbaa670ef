//! Entries by their post's time, newest first.

use mannerly_policy::{DAY, HOUR};
use tokio::time::sleep;

use super::changes::tombstone;
use super::client::timeline;
use super::world::{FEED, World, dated, items, numbered};
use crate::readers::EntryFilter;

const B: &str = "https://example.net/b";

fn of_reader(name: &str) -> EntryFilter {
    EntryFilter { reader: Some(name.to_owned()), ..EntryFilter::default() }
}

async fn titles(world: &World, filter: EntryFilter) -> String {
    let entries = timeline(world, filter).await;
    Vec::from_iter(entries.into_iter().map(|entry| entry.post.title.unwrap())).join(" ")
}

#[tokio::test(start_paused = true)]
async fn a_post_with_no_date_or_one_in_the_future_counts_from_when_it_was_first_seen() {
    let world = World::following().await;
    world.follow("me", [B]).await;
    let start = world.now();
    world.check_with(&(dated("future", start + 9 * DAY) + &dated("old", start - 9 * DAY))).await;
    sleep(HOUR).await;
    world.publish(B, &(items("z y x") + &dated("older", start - 10 * DAY)));
    world.check(B).await;
    sleep(HOUR).await;
    world.check_with(&dated("new", world.now())).await;

    assert_eq!(titles(&world, of_reader("me")).await, "new z y x future old older");
    assert_eq!(titles(&world, EntryFilter::default()).await, "new z y x future old older");
    let of_feed = EntryFilter { feed: B.parse().ok(), ..EntryFilter::default() };
    assert_eq!(titles(&world, of_feed).await, "z y x older");
}

#[tokio::test(start_paused = true)]
async fn the_number_of_a_readers_feeds_makes_no_difference() {
    let world = World::new().await;
    for (reader, feeds) in [("few", 0), ("many", 300), ("very many", 20_000)] {
        world.follow(reader, [FEED]).await;
        world.follow(reader, numbered("example.com", feeds)).await;
    }
    world.follow("other", [B]).await;
    let hours_ago = |hours: u32| dated(&hours.to_string(), world.now() - hours * HOUR);
    world.publish(B, &(4..400).map(hours_ago).collect::<String>());
    world.check(B).await;
    world.check_with(&[1, 2, 3, 200, 500].map(hours_ago).concat()).await;
    for reader in ["few", "many", "very many"] {
        assert_eq!(titles(&world, of_reader(reader)).await, "1 2 3 200 500", "{reader}");
    }
}

#[tokio::test(start_paused = true)]
async fn feeds_whose_newest_post_is_withdrawn_keep_no_others_off_the_page() {
    let world = World::new().await;
    let hours_ago = |hours: u32| dated(&hours.to_string(), world.now() - hours * HOUR);
    for feed in 1..=8 {
        let url = format!("https://example.org/{feed}");
        world.follow("me", [&*url]).await;
        world.publish(&url, &(hours_ago(feed) + &hours_ago(20 - feed)));
        world.check(&url).await;
        if feed <= 4 {
            world.publish(&url, &tombstone(&feed.to_string()));
            world.check(&url).await;
        }
    }
    assert_eq!(titles(&world, of_reader("me")).await, "5 6 7 8 12 13 14 15 16 17 18 19");
}
