//! Outages of our own network, a frozen process, and the events of feeds that fail.

use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Error, Reply};
use mannerly_policy::governor::Symptom;
use mannerly_policy::routes::PreferredRoute;
use mannerly_policy::{DAY, HOUR, MINUTE, SECOND, Time};
use mannerly_store::events::EventKind::{FeedFailing, FeedRecovered};
use mannerly_store::feeds::{self, FeedId};
use parking_lot::Mutex;
use tempfile::NamedTempFile;
use tokio::time::{advance, sleep};
use tracing::Dispatch;
use tracing::subscriber::{NoSubscriber, set_default};

use super::world::{FEED, World, feed, items, numbered};
use crate::feeds::{FeedFilter, FeedView, Which};

type Behaviour = fn() -> Reply;

const HEALTHY: Behaviour = || feed(&items("a")).after(Duration::from_millis(20));
const NO_DNS: Behaviour =
    || Reply::failure(Error::Dns { host: "any".into(), cause: "no resolver".into() });
const RESET: Behaviour =
    || Reply::failure(Error::Connection { host: "any".into(), cause: "reset".into() });
const HANGING: Behaviour = || Reply::status(200).after(HOUR);

/// Sites whose feeds are checked every hour, and which all behave alike.
struct Sites {
    world: World,
    behaviour: Arc<Mutex<Behaviour>>,
}

impl Sites {
    /// Each is first read `apart` after the one before.
    async fn new(sites: usize, feeds_each: usize, apart: Duration) -> Self {
        let (world, behaviour) = (World::new().await, Arc::new(Mutex::new(HEALTHY)));
        world.set("me", "pro", None).await;
        for host in (0..sites).map(host) {
            let behaviour = behaviour.clone();
            world.on(&host, move |_, _| behaviour.lock()());
            world.follow("me", numbered(&host, feeds_each)).await;
            world.poll(Which::Due).await;
            sleep(apart).await;
        }
        Self { world, behaviour }
    }

    fn turn(&self, behaviour: Behaviour) -> Time {
        *self.behaviour.lock() = behaviour;
        self.world.now()
    }

    async fn feeds(&self) -> Vec<FeedView> {
        self.world.feeds.list(FeedFilter::All, FeedId(0), 1000).await.unwrap()
    }

    /// A poll every five minutes, each in a new process.
    async fn cron(&mut self, length: Duration) {
        let end = self.world.now() + length;
        while self.world.now() < end {
            let next = self.world.now() + 5 * MINUTE;
            self.world.engine.restart().await;
            self.world.poll(Which::Due).await;
            self.world.clock().sleep_until(next).await;
        }
    }

    /// Returns when each feed was checked.
    async fn assert_unharmed_and_checked_since(&self, since: Time) -> Vec<Time> {
        for kind in [FeedFailing, FeedRecovered] {
            assert_eq!(self.world.events(kind).await.len(), 0, "{kind:?}");
        }
        let feeds = self.feeds().await;
        for feed in &feeds {
            assert!(feed.failures == 0 && feed.last_check > Some(since), "{feed:?}");
            assert!(!waits_for_network(feed));
        }
        feeds.iter().filter_map(|feed| feed.last_check).collect()
    }
}

fn host(number: usize) -> String {
    format!("site{number}.example")
}

fn waits_for_network(feed: &FeedView) -> bool {
    feed.schedule.reasons.iter().any(|reason| reason.code == "network_down")
}

#[tokio::test(start_paused = true)]
async fn an_outage_costs_no_feed_a_failure_and_all_are_checked_soon_after_it() {
    for (outage, sites, feeds_each) in [(NO_DNS, 20, 1), (HANGING, 20, 1), (RESET, 3, 20)] {
        let sites = Sites::new(sites, feeds_each, 2 * MINUTE).await;
        let (world, asked) = (&sites.world, sites.world.log().len());
        sites.turn(outage);
        let serving = world.serve();
        sleep(2 * HOUR).await;
        let asked_at_first = world.log().len();
        sleep(HOUR).await;
        assert!(asked_at_first - asked < 160 && world.log().len() - asked_at_first <= 60);
        for feed in sites.feeds().await {
            let is_overdue = feed.schedule.next_check < Some(world.now() - MINUTE);
            assert!(waits_for_network(&feed) && !is_overdue, "{feed:?}");
        }

        let back = sites.turn(HEALTHY);
        sleep(8 * MINUTE).await;
        serving.stop().await;
        let checked = sites.assert_unharmed_and_checked_since(back).await;
        let (first, last) = (checked.iter().min().unwrap(), checked.iter().max().unwrap());
        assert!(last.since(*first) > MINUTE);
    }
}

#[tokio::test(start_paused = true)]
async fn without_a_witness_a_waiting_feed_finds_the_end_of_an_outage() {
    let sites = Sites::new(6, 2, MINUTE).await;
    let world = &sites.world;
    sites.turn(NO_DNS);
    let serving = world.serve();
    sleep(2 * HOUR).await;
    let route = PreferredRoute { route: "relay".to_owned(), direct_tried: world.now() };
    let reroute = world.store().write(move |tx| {
        let mut all = feeds::get_all(tx, (1..=12).map(FeedId))?;
        all.values_mut().for_each(|feed| feed.preferred_route = Some(route.clone()));
        feeds::save_all(tx, all.values())
    });
    reroute.await.unwrap();
    let asked = world.log().len();
    sleep(HOUR).await;
    assert!((1..=60).contains(&(world.log().len() - asked)));

    let back = sites.turn(HEALTHY);
    sleep(8 * MINUTE).await;
    serving.stop().await;
    sites.assert_unharmed_and_checked_since(back).await;
}

#[tokio::test(start_paused = true)]
async fn the_log_says_how_the_sites_fail_in_an_outage() {
    let log = NamedTempFile::new().unwrap();
    // With only one subscriber, tracing lets another test's thread switch a line off for all.
    let _second = Dispatch::new(NoSubscriber::new());
    let _logging =
        set_default(tracing_subscriber::fmt().with_writer(log.reopen().unwrap()).finish());
    let mut sites = Sites::new(4, 1, SECOND).await;
    sites.turn(NO_DNS);
    sites.cron(90 * MINUTE).await;
    let log = std::fs::read_to_string(log.path()).unwrap();
    for news in ["network has begun", "network goes on"] {
        let line = log.lines().find(|line| line.contains(news)).unwrap();
        assert!(line.contains("no resolver"), "{line}");
    }
}

#[tokio::test(start_paused = true)]
async fn polls_from_cron_see_an_outage_through() {
    for (outage, apart) in [(NO_DNS, 7 * MINUTE), (HANGING, Duration::ZERO), (RESET, SECOND)] {
        let mut sites = Sites::new(6, 5, apart).await;
        sites.turn(outage);
        sites.cron(90 * MINUTE).await;
        let back = sites.turn(HEALTHY);
        sites.cron(10 * MINUTE).await;
        sites.assert_unharmed_and_checked_since(back).await;
    }
}

#[tokio::test(start_paused = true)]
async fn checks_that_were_asked_for_in_an_outage_are_made_after_it() {
    let mut sites = Sites::new(4, 2, SECOND).await;
    sites.turn(RESET);
    for _ in 0..2 {
        let polled = sites.world.poll(Which::All).await;
        assert_eq!((polled.checks.checks(), polled.left, polled.waiting_for_network), (0, 0, 8));
        sites.world.engine.restart().await;
    }
    let back = sites.turn(HEALTHY);
    let serving = sites.world.serve();
    sleep(6 * MINUTE).await;
    serving.stop().await;
    sites.assert_unharmed_and_checked_since(back).await;
}

#[tokio::test(start_paused = true)]
async fn an_outage_is_no_ban_by_a_site_that_refuses_with_resets() {
    let sites = Sites::new(4, 8, 10 * MINUTE).await;
    let world = &sites.world;
    let run = world.door().run::<()>(&host(0).parse().unwrap(), world.config().feeds.limits());
    run.learn_limit(Symptom::Reset, 0);
    drop(run);
    sites.turn(RESET);
    let serving = world.serve();
    sleep(2 * HOUR).await;
    let back = sites.turn(HEALTHY);
    sleep(8 * MINUTE).await;
    serving.stop().await;
    sites.assert_unharmed_and_checked_since(back).await;
}

#[tokio::test(start_paused = true)]
async fn timeouts_that_outlast_an_outage_are_not_taken_for_a_limit() {
    let sites = Sites::new(4, 1, SECOND).await;
    let (world, late) = (&sites.world, "late.example");
    sites.turn(NO_DNS);
    let serving = world.serve();
    sleep(2 * HOUR).await;
    world.on(late, |_, _| HANGING());
    world.follow("me", numbered(late, 4)).await;
    sleep(5 * SECOND).await;
    let back = sites.turn(HEALTHY);
    world.on(late, |_, _| HEALTHY());
    assert!(world.scheduler.await_check("1".parse().unwrap(), SECOND).await.unwrap().1);
    sleep(8 * MINUTE).await;
    serving.stop().await;
    sites.assert_unharmed_and_checked_since(back).await;
    let run = world.door().run::<()>(&late.parse().unwrap(), world.config().feeds.limits());
    assert_eq!(run.observations().refuses_with, []);
}

#[tokio::test(start_paused = true)]
async fn dead_sites_among_healthy_ones_fail_at_once_for_one_more_request_each() {
    let sites = Sites::new(12, 1, 4 * MINUTE).await;
    let (world, asked) = (&sites.world, sites.world.log().len());
    for dead in 0..4 {
        world.on(&host(dead), |_, _| NO_DNS());
    }
    let serving = world.serve();
    sleep(HOUR).await;
    serving.stop().await;

    let events = world.events(FeedFailing).await;
    assert_eq!(events.len(), 4);
    let log = world.log().split_off(asked);
    let to_healthy = |url: &str| (4..12).any(|number| url.contains(&host(number)));
    assert_eq!(log.iter().filter(|(_, url)| to_healthy(url)).count(), 8 + 4);
    for event in events {
        assert!(log.iter().any(|&(at, _)| at <= event.at && event.at.since(at) < SECOND));
    }
}

#[tokio::test(start_paused = true)]
async fn a_site_that_died_during_an_outage_fails_after_it() {
    let sites = Sites::new(6, 1, MINUTE).await;
    sites.turn(RESET);
    sites.world.on(&host(0), |_, _| RESET());
    let serving = sites.world.serve();
    sleep(2 * HOUR).await;
    sites.turn(HEALTHY);
    sleep(12 * MINUTE).await;
    serving.stop().await;
    let failures: Vec<_> = sites.feeds().await.iter().map(|feed| feed.failures).collect();
    assert_eq!(failures, [1, 0, 0, 0, 0, 0]);
}

#[tokio::test(start_paused = true)]
async fn the_sites_of_a_small_installation_fail_at_once_or_after_two_days() {
    for (count, excused_for) in [(1, None), (2, None), (3, Some(2 * DAY))] {
        let mut sites = Sites::new(count, 1, MINUTE).await;
        sites.turn(NO_DNS);
        sites.cron(70 * MINUTE).await;
        if let Some(length) = excused_for {
            assert_eq!(sites.world.events(FeedFailing).await.len(), 0);
            sleep(length).await;
            sites.cron(MINUTE).await;
        }
        assert_eq!(sites.world.events(FeedFailing).await.len(), count);
    }
}

#[tokio::test(start_paused = true)]
async fn requests_that_a_freeze_made_time_out_count_against_no_feed_and_no_site() {
    for feeds in [1, 4] {
        let sites = Sites::new(1, feeds, 2 * HOUR).await;
        let world = &sites.world;
        sites.turn(HANGING);
        let serving = world.serve();
        sleep(5 * SECOND).await;
        let frozen = sites.turn(HEALTHY);
        advance(10 * MINUTE).await;
        sleep(5 * SECOND).await;
        serving.stop().await;
        sites.assert_unharmed_and_checked_since(frozen).await;
        assert_eq!(world.door().governors().memory(&host(0).parse().unwrap()), Default::default());
    }
}

#[tokio::test(start_paused = true)]
async fn events_tell_of_each_new_cause_and_of_the_recovery() {
    let mut world = World::following().await;
    let (missing, broken): (Behaviour, Behaviour) = (|| Reply::status(404), || Reply::status(500));
    let behaviours =
        [HEALTHY, missing, missing, broken, NO_DNS, RESET, NO_DNS, HEALTHY, HEALTHY, NO_DNS];
    for behaviour in behaviours {
        world.on(FEED, move |_, _| behaviour());
        world.check(FEED).await;
        world.engine.restart().await;
        sleep(HOUR).await;
    }
    let failing = world.events(FeedFailing).await;
    let codes = failing.iter().map(|event| event.data.as_ref().unwrap()["error"]["code"].clone());
    assert_eq!(Vec::from_iter(codes), ["not_found", "http_error", "dns", "connection", "dns"]);
    let recovered = world.events(FeedRecovered).await;
    let data = Vec::from_iter(recovered.into_iter().filter_map(|event| event.data));
    assert_eq!(data, [serde_json::json!({ "feed_id": 1, "url": FEED })]);
}
