//! Sites that refuse or hang.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use mannerly_fetch::{Error, Purpose, Reply, Request, RunStep};
use mannerly_policy::governor::{self, RunLimits};
use mannerly_policy::{HOUR, MINUTE, SECOND};
use mannerly_store::checks::CheckOutcome::RateLimited;
use mannerly_store::feeds::FeedId;
use tokio::time::sleep;

use super::world::{FEED, World, feed, items, numbered, refusal};
use crate::feeds::{FeedFilter, Which};

const LATENCY: Duration = Duration::from_millis(100);

async fn failures(world: &World) -> u64 {
    let feeds = world.feeds.list(FeedFilter::All, FeedId(0), 100_000).await.unwrap();
    feeds.iter().map(|feed| u64::from(feed.failures)).sum()
}

#[tokio::test(start_paused = true)]
async fn feeds_left_behind_a_pause_stay_due_and_go_first_next_time() {
    let world = World::new().await;
    world.follow("me", numbered("example.org", 30)).await;
    for (round, before) in [(1, 0), (2, 10)] {
        let mut answers = 0..10;
        world.on("example.org", move |_, _| {
            answers.next().map_or(refusal(600), |_| feed("")).after(LATENCY)
        });
        let (start, asked) = (world.now(), world.log().len());
        let failed = failures(&world).await;
        let polled = world.poll(Which::Due).await;
        let refused = polled.checks.rate_limited;
        assert!((1..=4).contains(&refused) && world.now() < start + SECOND, "round {round}");
        assert_eq!((polled.checks.updated, polled.left), (10, 20 - before - failed - refused));
        assert_eq!(failures(&world).await, failed + refused);

        assert_eq!(world.poll(Which::Due).await.left, polled.left);
        assert_eq!(world.log().len() - asked, 10 + refused as usize);
        sleep(600 * SECOND).await;
    }
    let urls: HashSet<_> = world.log().into_iter().map(|(_, url)| url).collect();
    assert_eq!(urls.len(), world.log().len());
}

#[tokio::test(start_paused = true)]
async fn a_check_waits_five_minutes_for_its_retry_and_no_longer() {
    for (seconds, outcome) in [(300, "updated"), (301, "rate_limited")] {
        let world = World::following().await;
        let mut first = Some(refusal(seconds));
        world.on(FEED, move |_, _| first.take().unwrap_or_else(|| feed("")));
        assert_eq!(world.check(FEED).await.outcome.as_ref(), outcome);
    }
}

#[tokio::test(start_paused = true)]
async fn a_check_that_is_refused_to_the_end_doubles_the_wait() {
    for status in [Some(429), None] {
        let world = World::following().await;
        world.on(FEED, move |_, _| match status {
            Some(status) => Reply::status(status),
            None => Reply::failure(Error::EnhanceYourCalm { host: "example.org".into() }),
        });
        let (start, check) = (world.now(), world.check(FEED).await);
        assert_eq!((check.outcome, check.http_status), (RateLimited, status));
        let requests = world.requests(FEED);
        let waits: Vec<_> = requests.iter().map(|at| at.since(start).as_secs()).collect();
        assert_eq!(waits, [0, 30, 90]);
        assert_eq!(world.show(FEED).await.schedule.in_words, "every 2 hours");
    }
}

#[tokio::test(start_paused = true)]
async fn a_poll_waits_five_minutes_in_all_for_one_site() {
    let world = World::new().await;
    world.follow("me", numbered("example.org", 200)).await;
    let mut requests = 0;
    world.on("example.org", move |_, _| {
        requests += 1;
        if requests % 5 == 0 { refusal(120) } else { feed("") }.after(LATENCY)
    });
    let (start, polled) = (world.now(), world.poll(Which::Due).await);
    let took = world.now().since(start);
    assert!((4 * MINUTE..5 * MINUTE + SECOND).contains(&took), "{took:?}");
    assert!(polled.left > 150 && polled.checks.checks() + polled.left == 200, "{polled:?}");
}

#[tokio::test(start_paused = true)]
async fn a_site_that_answers_nothing_rests_and_its_other_feeds_count_no_failure() {
    let world = World::new().await;
    world.follow("me", numbered("example.org", 100)).await;
    world.on("example.org", |_, _| refusal(1).after(LATENCY));
    let serving = world.serve();
    sleep(2 * HOUR).await;
    serving.stop().await;

    let requests = world.requests("https://example.org/");
    let gaps = requests.windows(2).map(|pair| pair[1].since(pair[0]).as_secs() / 60);
    assert_eq!(gaps.filter(|&minutes| minutes >= 15).take(2).collect::<Vec<_>>(), [15, 30]);
    let reached: HashSet<_> = world.log().into_iter().map(|(_, url)| url).collect();
    let feeds = world.feeds.list(FeedFilter::All, FeedId(0), 100).await.unwrap();
    assert!(feeds.iter().all(|feed| reached.contains(&feed.url) || feed.last_check.is_none()));
}

#[tokio::test(start_paused = true)]
async fn a_long_pause_holds_only_the_host_that_asked_for_it() {
    let world = World::new().await;
    world.follow("me", numbered("a.example.org", 50).chain(numbered("b.example.org", 50))).await;
    let mut first = Some(refusal(7200));
    world.on("a.example.org", move |_, _| first.take().unwrap_or_else(|| feed("").after(LATENCY)));
    world.publish("b.example.org", "");
    let (start, serving) = (world.now(), world.serve());
    sleep(6 * MINUTE).await;
    assert_eq!(world.requests("https://b.").len(), 50);
    assert!(world.requests("https://b.")[0] >= start + 5 * MINUTE);
    assert!(world.requests("https://a.").len() <= 4);
    sleep(2 * HOUR).await;
    assert!(world.requests("https://a.").len() >= 50);
    serving.stop().await;
}

#[tokio::test(start_paused = true)]
async fn a_paused_site_with_ten_thousand_feeds_due_delays_no_other() {
    let world = World::new().await;
    world.follow("me", numbered("paused.example", 10_000)).await;
    world.on("paused.example", |_, _| refusal(86_400).after(LATENCY));
    world.set("pro", "pro", None).await;
    world.follow("pro", [FEED]).await;
    world.publish(FEED, &items("a"));

    let (start, serving) = (world.now(), world.serve());
    sleep(5 * HOUR + MINUTE).await;
    serving.stop().await;
    let late = |(hour, at): (u32, mannerly_policy::Time)| at.since(start + hour * HOUR).as_secs();
    assert_eq!((0..).zip(world.requests(FEED)).map(late).collect::<Vec<_>>(), [0; 6]);
    assert!(world.requests("https://paused.").len() <= 4);
}

#[tokio::test(start_paused = true)]
async fn more_hanging_sites_than_places_hold_the_others_up_for_seconds_only() {
    let world = World::with_config("[limits]\nsockets = 2000").await;
    for number in 0..1100 {
        world.on(&format!("hang{number}.example"), |_, _| feed("").after(HOUR));
    }
    world.follow("me", (0..1100).map(|number| format!("https://hang{number}.example/"))).await;
    sleep(SECOND).await;
    world.follow("me", [FEED]).await;
    let start = world.now();
    assert_eq!(world.poll(Which::Due).await.checks.failed, 1101);
    assert!(world.requests(FEED)[0] < start + 3 * SECOND);
}

#[tokio::test(start_paused = true)]
async fn a_crawl_and_the_sites_feeds_share_its_connections() {
    let world = World::new().await;
    world.follow("me", numbered("example.org", 40)).await;
    world.on("example.org", |_, _| feed("").after(SECOND));
    let crawl = async {
        let mut run = world.door().run(&"example.org".parse().unwrap(), RunLimits::CRAWL);
        (0..400).for_each(|_| run.push((), governor::RequestState::to("example.org")));
        let mut requests = Vec::new();
        while let RunStep::Start(_, permit) = run.next().await {
            let request = Request::get("https://example.org/page".parse().unwrap(), Purpose::Audit);
            requests.push(tokio::spawn(async move { drop(permit.send(&request).await) }));
        }
        join_all(requests).await;
    };
    let start = world.now();
    let ((), took) = tokio::join!(crawl, async {
        assert_eq!(world.poll(Which::Due).await.checks.updated, 40);
        world.now().since(start)
    });
    assert!(took < 20 * SECOND, "the crawl starved the feeds for {took:?}");
    let starts = world.requests("https://example.org/");
    assert!(starts.windows(9).all(|nine| nine[8].since(nine[0]) >= SECOND));
}
