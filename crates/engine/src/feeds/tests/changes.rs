//! A reader's change log: edits and withdrawals, each once.

use mannerly_policy::{DAY, HOUR};
use mannerly_store::checks::CheckOutcome;
use mannerly_store::entries::EntryId;
use mannerly_store::events::EventKind::{EntryUpdated, EntryWithdrawn};
use mannerly_store::feeds::{self, FeedId};
use tokio::time::sleep;

use super::client::{Client, mirrored};
use super::world::{FEED, World, dated, error_code, items, numbered, rss};

const B: &str = "https://example.net/b";
const NOTHING: [&str; 0] = [];

fn post(guid: &str, title: &str, text: &str) -> String {
    format!(
        "<item><guid>{guid}</guid><title>{title}</title><description>{text}</description></item>"
    )
}

pub(super) fn tombstone(guid: &str) -> String {
    format!(
        "<at:deleted-entry xmlns:at='http://purl.org/atompub/tombstones/1.0' ref='{guid}' \
         when='2026-02-01T00:00:00Z'/>"
    )
}

#[tokio::test(start_paused = true)]
async fn an_edit_names_its_fields_and_reaches_those_who_had_the_post() {
    let world = World::following().await;
    world.check_with(&post("a", "Pears", "one")).await;
    let mut me = Client::of("me");
    assert_eq!(me.changes(&world).await, ["created Pears"]);

    world.check_with(&post("a", "Plums", "one")).await;
    world.follow("late", [FEED]).await;
    world.check_with(&(items("b") + &post("a", "Plums", "two"))).await;
    let since = ["updated Plums (title)", "updated Plums (content_html)", "created b"];
    assert_eq!(me.changes(&world).await, since);
    assert_eq!(me.changes(&world).await, NOTHING);
    let late = Client::of("late").changes(&world).await;
    assert_eq!(late, ["created Plums", "updated Plums (content_html)", "created b"]);

    let events = world.events(EntryUpdated).await;
    let fields = Vec::from_iter(events.into_iter().map(|event| event.fields));
    assert_eq!(fields, [["title"], ["content_html"]]);
}

#[tokio::test(start_paused = true)]
async fn tokens_in_a_podcasts_files_and_counts_in_other_namespaces_are_no_edit() {
    let world = World::following().await;
    let episode = |number: u32, episode: u32| {
        format!(
            "<item xmlns:p='https://podcastindex.org/namespace/1.0' xmlns:n='urn:counts'>
             <guid>a</guid><title>a</title><n:views>{number}</n:views><p:episode>{episode}</p:episode>
             <enclosure url='https://example.org/a.mp3?t={number}' type='audio/mpeg'/>
             <p:transcript url='https://example.org/a.vtt?t={number}' type='text/vtt'/></item>"
        )
    };
    world.check_with(&episode(1111, 1)).await;
    assert_eq!(world.check_with(&episode(2222, 1)).await.outcome, CheckOutcome::Unchanged);
    assert!(!serde_json::to_string(&world.stored().await).unwrap().contains("1111"));
    world.check_with(&episode(2222, 2)).await;
    assert_eq!(Client::of("me").changes(&world).await, ["created a", "updated a (podcast)"]);
}

#[tokio::test(start_paused = true)]
async fn a_withdrawn_post_leaves_every_list_until_it_is_listed_again() {
    let world = World::following().await;
    world.check_with(&items("b a")).await;
    let mut me = Client::of("me");
    me.changes(&world).await;

    let without_a = items("b") + &tombstone("a") + &tombstone("unknown");
    assert_eq!(world.check_with(&without_a).await.outcome, CheckOutcome::Updated);
    world.check_with(&(items("c") + &without_a)).await;
    world.follow("late", [FEED]).await;
    let mut late = Client::of("late");
    assert_eq!(me.changes(&world).await, ["withdrawn a", "created c"]);
    assert_eq!(late.changes(&world).await, ["created b", "created c"]);
    assert_eq!(world.titles().await, ["b", "c"]);
    assert_eq!(mirrored(&world, &world.show(FEED).await.mirror_url).await.unwrap(), ["b", "c"]);
    let withdrawn = world.entries.get(EntryId(1)).await.unwrap().withdrawn;
    assert_eq!(withdrawn, "2026-02-01T00:00:00Z".parse().ok());
    assert_eq!(world.events(EntryWithdrawn).await.len(), 1);

    assert_eq!(world.check_with(&items("c b a")).await.new_entries, 0);
    assert_eq!(me.changes(&world).await, ["created a"]);
    assert_eq!(late.changes(&world).await, ["created a"]);
    assert_eq!(world.titles().await, ["a", "b", "c"]);
}

#[tokio::test(start_paused = true)]
async fn of_a_post_and_its_tombstone_in_one_document_the_later_counts() {
    let world = World::following().await;
    let early = dated("early", "2026-01-01T00:00:00Z".parse().unwrap());
    let late = dated("late", "2026-02-02T00:00:00Z".parse().unwrap());
    world.check_with(&format!("{late}{early}")).await;
    let both = format!("{late}{early}{}{}", tombstone("early"), tombstone("late"));
    assert!(!world.check_with(&both).await.possible_gap);
    assert_eq!(world.titles().await, ["late"]);
}

#[tokio::test(start_paused = true)]
async fn a_pushed_tombstone_is_not_undone_by_a_cached_document() {
    let world = World::following().await;
    world.check_with(&items("b a")).await;
    let feed = world.store().read(|tx| feeds::get(tx, FeedId(1))).await.unwrap().unwrap();
    let push = world.scheduler.checker.store_push(&feed, rss(&tombstone("a")).into(), None);
    assert!(push.await.unwrap());
    world.check_with(&items("c b a")).await;
    world.check_with(&items("c b a").replace("</item>", "<n:views>7</n:views></item>")).await;
    assert_eq!(world.titles().await, ["b", "c"]);
}

#[tokio::test(start_paused = true)]
async fn a_post_that_was_published_again_outlasts_its_old_tombstone() {
    let world = World::following().await;
    world.check_with(&items("a")).await;
    world.check_with(&tombstone("a")).await;
    sleep(60 * DAY).await;
    let again = dated("a", world.now() - HOUR);
    world.check_with(&(again + &tombstone("a"))).await;
    world.check_with(&(items("b") + &tombstone("a"))).await;
    assert_eq!(world.titles().await, ["a", "b"]);
}

#[tokio::test(start_paused = true)]
async fn more_tombstones_than_one_write_takes_are_all_heeded() {
    let world = World::following().await;
    let guids = Vec::from_iter((0..900).map(|number| number.to_string()));
    world.check_with(&items(&guids.join(" "))).await;
    let tombstones: String = guids.iter().map(|guid| tombstone(guid)).collect();
    world.check_with(&(items("a") + &tombstones)).await;
    assert_eq!(world.titles().await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn a_merge_brings_a_post_whose_old_copy_was_withdrawn() {
    let world = World::following().await;
    world.follow("other", [B]).await;
    world.check_with(&items("b a")).await;
    world.check_with(&(tombstone("a") + &tombstone("b"))).await;
    let mut me = Client::of("me");
    me.changes(&world).await;

    world.publish(B, &items("a"));
    world.check(B).await;
    world.redirect(FEED, 301, B);
    world.check(FEED).await;
    world.publish(B, &items("b a"));
    world.check(B).await;
    assert_eq!(me.changes(&world).await, ["created a", "created b"]);
}

#[tokio::test(start_paused = true)]
async fn after_a_merge_changes_reach_the_copy_that_the_reader_has() {
    let world = World::following().await;
    world.follow("other", [B]).await;
    let paid = post("b", "Paid", "All of a long article");
    world.check_with(&(paid + &post("a", "Pears", "one"))).await;
    world.publish(B, &(post("b", "Paid", "Teaser") + &post("a", "Pears", "one")));
    world.check(B).await;
    world.redirect(FEED, 301, B);
    world.check(FEED).await;
    let mut me = Client::of("me");
    assert_eq!(me.changes(&world).await, ["created Pears", "created Paid"]);

    world.publish(B, &(post("b", "Paid", "Teaser!") + &post("a", "Pears", "2")));
    world.check(B).await;
    let changes = me.try_follow(&world).await.unwrap();
    let [change] = &changes[..] else { panic!("{changes:?}") };
    assert_eq!(change.entry.id, EntryId(1));
    assert_eq!(change.entry.post.content_html.as_deref(), Some("2"));

    world.publish(B, &(post("b", "Paid", "Teaser!") + &tombstone("a")));
    world.check(B).await;
    assert_eq!(me.changes(&world).await, ["withdrawn Pears"]);
}

#[tokio::test(start_paused = true)]
async fn a_withheld_post_is_new_and_not_edited_for_those_who_came_after_the_move() {
    let world = World::following().await;
    world.check_with(&(items("b") + &post("a", "Pears", "one"))).await;
    world.redirect(FEED, 301, B);
    world.publish(B, &items("c"));
    world.check(FEED).await;
    world.follow("late", [B]).await;
    let mut me = Client::of("me");
    me.changes(&world).await;

    world.publish(B, &(post("a", "Pears", "two") + &tombstone("b")));
    world.check(B).await;
    assert_eq!(me.changes(&world).await, ["updated Pears (content_html)", "withdrawn b"]);
    assert_eq!(Client::of("late").changes(&world).await, ["created c", "created Pears"]);
}

#[tokio::test(start_paused = true)]
async fn old_edits_give_way_to_a_newer_one_and_go_with_their_entry() {
    let world = World::with_config("[retention]\nentries = '90d'").await;
    world.follow("me", [FEED]).await;
    world.check_with(&post("a", "a", "")).await;
    let mut behind = Client::of("me");
    behind.changes(&world).await;
    for (text, wait) in [("one", HOUR), ("two", 31 * DAY), ("three", HOUR)] {
        world.check_with(&post("a", "a", text)).await;
        sleep(wait).await;
    }
    assert_eq!(Client::of("me").changes(&world).await, ["created a", "updated a (content_html)"]);

    world.check_with(&items("b")).await;
    sleep(91 * DAY).await;
    world.feeds.apply_retention().await.unwrap();
    world.check_with(&items("e d c")).await;
    assert_eq!(error_code(behind.try_follow(&world).await), "cursor_too_old");
    let page = world.entries.changes("me", Default::default(), 1).await.unwrap();
    assert_eq!(page[0].entry.post.title.as_deref(), Some("c"));
}

#[tokio::test(start_paused = true)]
async fn a_reader_of_many_feeds_finds_their_changes_among_those_of_others() {
    let world = World::following().await;
    world.follow("me", numbered("example.com", 300)).await;
    world.follow("other", [B]).await;
    let mut expected = Vec::new();
    for round in 0..3 {
        let others = (0..200).map(|number| post(&number.to_string(), "other", &round.to_string()));
        world.publish(B, &others.collect::<String>());
        world.check(B).await;
        world
            .check_with(&(items(&format!("new{round}")) + &post("a", "a", &round.to_string())))
            .await;
        expected.push(if round == 0 { "created a" } else { "updated a (content_html)" }.to_owned());
        expected.push(format!("created new{round}"));
    }
    assert_eq!(Client::of("me").changes(&world).await, expected);
}
