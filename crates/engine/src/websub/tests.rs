//! The real scheduler and the real job, on a simulated clock and network.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Reply, Request, Simulated};
use mannerly_policy::websub::WebSubState;
use mannerly_policy::{DAY, HOUR, MINUTE, SECOND, Time};
use mannerly_store::feeds::FeedId;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::test_hub::{Asked, LEASE};
use crate::feeds::FeedView;
use crate::testing::{TestEngine, engine};

/// Each feed names the hub in its query. A hub behaves as the start of its name says.
#[derive(Default)]
struct Network {
    posts: Vec<Time>,
    moved: HashMap<String, String>,
    /// The self links that are not their feed's own URL. An empty one is left out.
    topics: HashMap<String, &'static str>,
    checks: usize,
    asked: Vec<Asked>,
}

impl Network {
    fn links(&self, feed: &Url) -> String {
        let hub = format!(r#"<link rel="hub" href="{}"/>"#, feed.query().unwrap());
        match self.topics.get(feed.as_str()).copied().unwrap_or(feed.as_str()) {
            "" => hub,
            topic => format!(r#"{hub}<link rel="self" href="{topic}"/>"#),
        }
    }

    fn answer(&mut self, request: &Request, verifier: &mpsc::UnboundedSender<Asked>) -> Reply {
        let url = &request.url;
        let Some(asked) = Asked::of(request) else {
            self.checks += 1;
            return match self.moved.get(url.as_str()) {
                Some(to) => Reply::status(301).header("location", to),
                None => Reply::ok("text/xml", atom(&self.links(url), &self.posts)),
            };
        };
        self.asked.push(asked.clone());
        match url.host_str().unwrap().split('.').next().unwrap() {
            "failing" => Reply::status(500),
            "paused" => Reply::status(429).header("retry-after", "7200"),
            "dead" => Reply::status(202).after(DAY),
            "leaky" => Reply::status(307).header("location", "http://dead.example/"),
            "shaky" if self.asked.len() == 2 => Reply::status(500),
            "plain" if url.scheme() == "https" => Reply::status(404),
            _ => verifier.send(asked).map(|()| Reply::status(202)).ok().unwrap(),
        }
    }
}

fn atom(links: &str, posts: &[Time]) -> String {
    let entry = |at| format!("<entry><id>urn:{at}</id><published>{at}</published></entry>");
    let entries: String = posts.iter().map(entry).collect();
    format!(r#"<feed xmlns="http://www.w3.org/2005/Atom">{links}{entries}</feed>"#)
}

struct World {
    engine: TestEngine,
    network: Arc<Mutex<Network>>,
    to_verify: mpsc::UnboundedReceiver<Asked>,
}

impl World {
    /// Every feed has one recent post and one reader, which gives a check every 8 hours.
    async fn following(urls: &[&str]) -> Self {
        let network = Arc::new(Mutex::new(Network::default()));
        let (shared, (verifier, to_verify)) = (network.clone(), mpsc::unbounded_channel());
        let simulated = Simulated::new(move |request| shared.lock().answer(request, &verifier));
        let world = Self { engine: engine(simulated).await, network, to_verify };
        world.post();
        for url in urls {
            world.follow(url).await;
        }
        world
    }

    async fn follow(&self, url: &str) {
        self.engine
            .subscriptions
            .add("me", url.parse().unwrap(), Default::default())
            .await
            .unwrap();
    }

    fn post(&self) -> Time {
        self.network.lock().posts.push(self.engine.now());
        self.engine.now()
    }

    async fn run_for(&mut self, span: Duration) {
        let Self { engine, to_verify, .. } = self;
        let (stop, base) = (CancellationToken::new(), Url::parse("https://us.example/").unwrap());
        let look_every = (span / 100).min(10 * MINUTE);
        let hubs = async {
            while let Some(asked) = to_verify.recv().await {
                asked.verify(engine).await;
            }
        };
        let until_the_end = async {
            tokio::select! {
                ended = engine.websub.serve(Some(&base), look_every, &stop) => panic!("{ended:?}"),
                () = hubs => {}
                // Off the beat, so that no verification is cut short.
                () = tokio::time::sleep(span + SECOND / 7) => stop.cancel(),
            }
        };
        tokio::join!(engine.scheduler.serve(look_every, &stop), until_the_end).0.unwrap();
    }

    async fn feed(&self, id: i64) -> FeedView {
        self.engine.feeds.get(FeedId(id).into()).await.unwrap()
    }

    /// The first feed's state, and its interval in hours.
    async fn standing(&self) -> (WebSubState, u64) {
        let feed = self.feed(1).await;
        (feed.websub.state, feed.schedule.interval_seconds.unwrap() / 3600)
    }

    fn asked(&self, hub: &str) -> Vec<Asked> {
        self.network.lock().asked.iter().filter(|asked| asked.hub.contains(hub)).cloned().collect()
    }

    fn modes(&self) -> Vec<String> {
        self.asked("").iter().map(|asked| asked.form["hub.mode"].clone()).collect()
    }

    fn checks(&self) -> usize {
        self.network.lock().checks
    }
}

fn gaps(asked: &[Asked]) -> Vec<u64> {
    asked.windows(2).map(|pair| (pair[1].at - pair[0].at).as_secs()).collect()
}

const FEED: &str = "https://blog.example/feed?https://hub.example/";

#[tokio::test(start_paused = true)]
async fn leases_are_renewed_before_they_end_also_across_restarts() {
    let mut world = World::following(&[FEED]).await;
    for _ in 0..10 {
        world.run_for(DAY).await;
        world.engine.restart().await;
        assert_eq!(world.standing().await, (WebSubState::Active, 18));
    }
    assert_eq!(gaps(&world.asked("hub")), [LEASE.as_secs() / 4 * 3; 6]);
    assert!((13..=15).contains(&world.checks()), "{}", world.checks());
}

#[tokio::test(start_paused = true)]
async fn a_lease_that_ended_while_nothing_ran_is_taken_up_again() {
    let mut world = World::following(&[FEED]).await;
    world.run_for(MINUTE).await;
    tokio::time::sleep(LEASE).await;
    assert_eq!(world.standing().await, (WebSubState::Pending, 8));
    world.run_for(MINUTE).await;
    assert_eq!(world.standing().await, (WebSubState::Active, 18));
}

#[tokio::test(start_paused = true)]
async fn a_silent_hub_is_unreliable_until_it_pushes_again() {
    let mut world = World::following(&[FEED]).await;
    world.run_for(MINUTE).await;
    world.post();
    world.run_for(19 * HOUR).await;
    assert_eq!((world.standing().await, world.checks()), ((WebSubState::Unreliable, 8), 2));
    world.run_for(DAY).await;
    assert_eq!((world.standing().await, world.checks()), ((WebSubState::Unreliable, 8), 5));

    let elsewhere = world.engine.another().await;
    world.asked("hub")[0].push(&elsewhere, atom("", &[world.post()])).await;
    world.run_for(DAY).await;
    assert_eq!(world.standing().await, (WebSubState::Active, 18));
}

#[tokio::test(start_paused = true)]
async fn a_failing_hub_is_tried_ever_more_rarely_while_the_normal_schedule_goes_on() {
    let mut world = World::following(&["https://blog.example/?https://failing.example/"]).await;
    world.run_for(26 * HOUR).await;
    assert_eq!((world.standing().await, world.checks()), ((WebSubState::Pending, 8), 4));
    let doubling: Vec<u64> = (0..11).map(|times| 30 << times).collect();
    let asked = world.asked("failing");
    // The job looks for work at its own beat here, so a wait is at least what it should be.
    assert!(gaps(&asked).iter().zip(&doubling).all(|(gap, least)| gap >= least));
    assert_eq!(asked.len(), 12);
}

#[tokio::test(start_paused = true)]
async fn a_paused_or_dead_hub_holds_up_no_other() {
    let mut world = World::following(&[]).await;
    for (number, hub) in (0..100).zip(["paused.one", "dead.two"].iter().cycle()) {
        world.follow(&format!("https://blog.example/{number}?https://{hub}.example/")).await;
    }
    world.follow(FEED).await;
    world.run_for(10 * SECOND).await;
    assert_eq!(world.feed(101).await.websub.state, WebSubState::Active);

    world.run_for(HOUR).await;
    assert!((1..=4).contains(&world.asked("paused").len()));
}

#[tokio::test(start_paused = true)]
async fn a_hub_is_tried_under_tls_first_and_its_pushes_then_count() {
    let mut world = World::following(&["https://blog.example/?http://hub.example/"]).await;
    world.run_for(MINUTE).await;
    let [asked] = &world.asked("hub")[..] else { panic!("not one request") };
    assert_eq!(asked.hub, "https://hub.example/");
    asked.push(&world.engine, atom("", &[world.engine.now()])).await;
    world.run_for(MINUTE).await;
    assert_eq!((world.feed(1).await.posts_30d, world.checks()), (2, 1));
}

#[tokio::test(start_paused = true)]
async fn a_renewal_that_fails_under_tls_is_not_sent_in_the_clear() {
    let mut world = World::following(&["https://blog.example/?http://shaky.example/"]).await;
    world.run_for(LEASE).await;
    let hubs = Vec::from_iter(world.asked("shaky").into_iter().map(|asked| asked.hub));
    assert_eq!(hubs, ["https://shaky.example/"; 3]);
}

#[tokio::test(start_paused = true)]
async fn a_hub_may_spell_the_topic_with_other_escapes() {
    let mut world = World::following(&["https://blog.example/%7Eall?https://dead.example/"]).await;
    world.run_for(10 * SECOND).await;
    let mut asked = world.asked("dead").remove(0);
    asked.form.insert("hub.topic".into(), asked.form["hub.topic"].replace("%7E", "~"));
    asked.verify(&world.engine).await;
    assert_eq!(world.standing().await.0, WebSubState::Active);
}

#[tokio::test(start_paused = true)]
async fn after_a_secret_in_the_clear_a_push_for_a_feed_under_tls_only_causes_a_check() {
    let mut world = World::following(&["https://blog.example/?http://plain.example/"]).await;
    world.run_for(MINUTE).await;
    let asked = world.asked("plain");
    assert_eq!([&asked[0].hub, &asked[1].hub], ["https://plain.example/", "http://plain.example/"]);
    world.post();
    world.run_for(HOUR).await;

    let (now, engine) = (world.engine.now(), &world.engine);
    asked[1].push(engine, atom("", &[now - SECOND, now])).await;
    assert_eq!(world.feed(1).await.posts_30d, 1);
    world.run_for(MINUTE).await;
    assert_eq!((world.feed(1).await.posts_30d, world.checks()), (2, 2));
    assert_eq!(world.standing().await, (WebSubState::Active, 18));
}

#[tokio::test(start_paused = true)]
async fn a_secret_that_is_redirected_into_the_clear_is_exposed_before_the_hub_answers() {
    let mut world = World::following(&["https://blog.example/?https://leaky.example/"]).await;
    world.run_for(10 * SECOND).await;
    let (asked, engine) = (&world.asked("dead")[0], &world.engine);
    asked.verify(engine).await;
    asked.push(engine, atom("", &[engine.now()])).await;
    assert_eq!(world.feed(1).await.posts_30d, 1);
}

#[tokio::test(start_paused = true)]
async fn a_feed_that_does_not_name_itself_is_not_named_to_its_hub() {
    let mut world = World::following(&[FEED]).await;
    world.network.lock().topics.insert(FEED.to_owned(), "");
    world.run_for(HOUR).await;
    assert_eq!((world.modes(), world.standing().await.0), (vec![], WebSubState::None));
}

#[tokio::test(start_paused = true)]
async fn a_push_for_a_topic_that_is_not_the_feeds_url_only_causes_a_check() {
    for (topic, posts, checks) in [
        ("https://blog.example/feed", 1, 2),
        ("http://www.blog.example/feed/?https://hub.example/", 2, 1),
    ] {
        let mut world = World::following(&[FEED]).await;
        world.network.lock().topics.insert(FEED.to_owned(), topic);
        world.run_for(HOUR).await;
        let asked = world.asked("hub").remove(0);
        assert_eq!(asked.form["hub.topic"], topic);
        asked.push(&world.engine, atom("", &[world.engine.now()])).await;
        world.run_for(MINUTE).await;
        assert_eq!((world.feed(1).await.posts_30d, world.checks()), (posts, checks));
    }
}

#[tokio::test(start_paused = true)]
async fn a_feed_that_merges_into_another_leaves_one_subscription() {
    let old = "https://old.example/feed?https://hub.example/";
    let mut world = World::following(&[old, FEED]).await;
    world.run_for(MINUTE).await;
    world.network.lock().moved.insert(old.to_owned(), FEED.to_owned());
    world.run_for(DAY).await;
    assert_eq!(world.modes(), ["subscribe", "subscribe", "unsubscribe"]);
    assert_eq!(world.asked("hub")[2].form["hub.topic"], old);
    assert_eq!(
        (world.feed(1).await.id, world.standing().await),
        (FeedId(2), (WebSubState::Active, 18))
    );
}

#[tokio::test(start_paused = true)]
async fn an_opt_out_unsubscribes_at_once_and_its_end_subscribes_again() {
    let mut world = World::following(&[FEED]).await;
    world.run_for(MINUTE).await;
    world.engine.optouts.add("blog.example").await.unwrap();
    assert!(world.engine.websub.inbox(world.asked("hub")[0].token()).await.unwrap().is_none());
    world.run_for(MINUTE).await;
    assert_eq!(world.modes(), ["subscribe", "unsubscribe"]);

    world.engine.optouts.remove("blog.example").await.unwrap();
    world.run_for(MINUTE).await;
    assert_eq!(world.standing().await, (WebSubState::Active, 18));
}

#[tokio::test(start_paused = true)]
async fn a_hub_that_is_opted_out_gets_no_request() {
    let mut world = World::following(&["https://blog.example/?http://www.hub.example/"]).await;
    world.engine.optouts.add("hub.example").await.unwrap();
    world.run_for(HOUR).await;
    assert!(world.modes().is_empty());
    assert_eq!(world.feed(1).await.websub.error.unwrap().code, "opted_out");
}
