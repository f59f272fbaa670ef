//! What is kept of a feed and of its entries, beside the posts' words.

use mannerly_formats::feed::FeedDetails;
use mannerly_store::events::EventKind;
use mannerly_store::feeds::{FeedId, details};

use super::world::{FEED, World, backup_holds, items};
use crate::feeds::FeedChange;

async fn description(world: &World) -> Option<String> {
    let stored = world.store().read(|tx| details::of_all(tx, [FeedId(1)])).await.unwrap();
    stored.into_values().find_map(|details: FeedDetails| details.description)
}

fn described(description: &str) -> String {
    format!("<description>{description}</description>{}", items("a"))
}

fn post(fields: &str) -> String {
    format!("<item><guid>a</guid><title>a</title>{fields}</item>")
}

#[tokio::test(start_paused = true)]
async fn details_are_those_of_the_last_document_that_was_read() {
    let world = World::following().await;
    for text in ["Pears", "Plums", "Plums"] {
        world.check_with(&described(text)).await;
        assert_eq!(description(&world).await.unwrap(), text);
    }
    world.check_with(&items("a")).await;
    assert_eq!(description(&world).await, None);
}

#[tokio::test(start_paused = true)]
async fn details_go_with_a_move_and_with_an_erasure() {
    let world = World::following().await;
    world.check_with(&described("for-members")).await;
    let url = "https://example.net/other";
    let change = FeedChange { url: Some(url.to_owned()), new_mirror: false };
    world.feeds.edit(FeedId(1).into(), change).await.unwrap();
    assert_eq!(description(&world).await, None);

    world.publish(url, &described("for-members"));
    world.check(url).await;
    assert!(backup_holds(&world, "for-members").await);
    world.feeds.erase(FeedId(1).into()).await.unwrap();
    assert!(!backup_holds(&world, "for-members").await);
}

#[tokio::test(start_paused = true)]
async fn an_extension_is_stored_without_an_edit_and_each_other_field_is_one() {
    let world = World::following().await;
    for count in ["1", "2"] {
        world.check_with(&post(&format!("<slash:comments>{count}</slash:comments>"))).await;
        assert_eq!(world.stored().await[0].post.extensions[0].text.as_deref(), Some(count));
    }
    assert!(world.events(EventKind::EntryUpdated).await.is_empty());

    let steps = [
        "<comments>/c</comments>",
        "<feedburner:origLink>/o</feedburner:origLink>",
        "<itunes:season>1</itunes:season>",
        "<media:content url='/a.png'/>",
        "<enclosure url='/a.mp3'/>",
        "<media:content url='/a.mp3' duration='5' height='1'/>",
    ];
    for count in 1..=steps.len() {
        world.check_with(&post(&steps[..count].concat())).await;
        assert_eq!(world.events(EventKind::EntryUpdated).await.len(), count);
    }
    let enclosures = world.stored().await.remove(0).post.enclosures;
    let urls: Vec<_> = enclosures.into_iter().map(|file| file.url).collect();
    assert_eq!(urls, ["a.mp3", "a.png"].map(|name| FEED.replace("feed", name)));
}
