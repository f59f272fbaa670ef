//! Documents that change in ways that could double a post, or overwrite one.

use mannerly_policy::DAY;
use mannerly_store::checks::CheckOutcome::Unchanged;
use mannerly_store::events::EventKind::EntryUpdated;
use tokio::time::sleep;

use super::world::World;

#[tokio::test(start_paused = true)]
async fn a_guid_that_is_a_link_may_be_corrected() {
    let item = |link: String, day| {
        format!(
            "<item><guid>{link}</guid><link>{link}</link><title>Day {day}</title>\
             <pubDate>2026-02-0{day}T08:00:00Z</pubDate><description>Of day {day}</description></item>"
        )
    };
    let world = World::following().await;
    for pattern in [
        "https://example.org/dya-N",
        "https://example.org/day-N",
        "https://example.org/day-N/",
        "https://example.net/day-N/",
    ] {
        let link = |day: u8| pattern.replace('N', &day.to_string());
        world.check_with(&[2, 1].map(|day| item(link(day), day)).concat()).await;
        let links: Vec<_> = world.stored().await.into_iter().map(|entry| entry.post.url).collect();
        assert_eq!(links, [1, 2].map(|day| Some(link(day))));
    }
}

#[tokio::test(start_paused = true)]
async fn a_story_that_is_listed_twice_with_two_guids_is_one() {
    let item = |place| {
        format!(
            "<item><guid isPermaLink='false'>https://example.org/story#{place}</guid>\
             <link>https://example.org/story</link><title>Story</title>\
             <pubDate>2026-02-01T08:00:00Z</pubDate><description>Text</description></item>"
        )
    };
    let world = World::following().await;
    for places in [&[1, 4][..], &[4], &[0, 2], &[2, 1, 4]] {
        world.check_with(&places.iter().map(item).collect::<String>()).await;
        assert_eq!(world.titles().await, ["Story"]);
    }
}

#[tokio::test(start_paused = true)]
async fn one_item_with_a_fixed_link_that_is_rewritten_each_day_is_a_post_a_day() {
    let world = World::following().await;
    for word in ["ash", "birch", "cedar"] {
        let item = format!(
            "<item><link>https://example.org/today</link><title>{word}</title>\
             <pubDate>{}</pubDate><description>About {word}</description></item>",
            world.now() - DAY / 2
        );
        world.check_with(&item).await;
        sleep(DAY).await;
    }
    assert_eq!(world.titles().await, ["ash", "birch", "cedar"]);
}

#[tokio::test(start_paused = true)]
async fn an_alert_that_is_issued_again_in_the_same_words_is_new() {
    let world = World::following().await;
    for number in 1..=3 {
        let item = format!(
            "<item><guid>alert-{number}</guid><link>https://example.org/alerts</link>\
             <title>Frost</title><pubDate>{}</pubDate><description>Cover plants</description></item>",
            world.now() - DAY / 24
        );
        assert_eq!(world.check_with(&item).await.new_entries, 1);
        sleep(3 * DAY).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_token_in_the_url_of_an_enclosure_is_stored_and_is_no_edit() {
    let world = World::following().await;
    for time in 1..=3 {
        let item = |number| {
            format!(
                "<item><guid>{number}</guid><title>Episode {number}</title><enclosure \
                 url='https://example.org/{number}.mp3?token-time={time}' type='audio/mpeg'/></item>"
            )
        };
        let check = world.check_with(&(0..300).map(item).collect::<String>()).await;
        assert_eq!(check.outcome == Unchanged, time > 1);
    }
    let stored = world.stored().await;
    assert_eq!((stored.len(), world.events(EntryUpdated).await.len()), (300, 0));
    assert!(stored.iter().all(|entry| entry.post.enclosures[0].url.ends_with("time=3")));
}
