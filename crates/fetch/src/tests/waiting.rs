use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use mannerly_policy::governor::SiteSettings;
use mannerly_policy::{MINUTE, Rate, SECOND};
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::*;
use crate::{Reply, Run, RunStep, Simulated};

const FEEDS: governor::RunLimits = governor::RunLimits::FEEDS;

/// When each request started, and its URL.
type Log = Arc<Mutex<Vec<(Duration, String)>>>;

fn simulated(limits: Limits, mut reply: impl FnMut(&str) -> Reply + Send + 'static) -> (Door, Log) {
    let (log, start) = (Log::default(), Instant::now());
    let seen = log.clone();
    let network = Simulated::new(move |request| {
        seen.lock().push((start.elapsed(), request.url.to_string()));
        reply(request.url.as_str())
    });
    let options = DoorOptions { limits, ..DoorOptions::default() };
    (network.door(options, Clock::system()), log)
}

fn run_of(door: &Door, count: usize, limits: governor::RunLimits) -> Run<String> {
    let mut run = door.run(&"a.org".parse().unwrap(), limits);
    for number in 0..count {
        run.push(format!("https://a.org/{number}"), governor::RequestState::to("a.org"));
    }
    run
}

/// Starts every entry, and returns the most fetches that were under way at once.
async fn drive(mut run: Run<String>) -> usize {
    let (mut fetches, mut most) = (JoinSet::new(), 0);
    while let RunStep::Start(entry, permit) = run.next().await {
        while fetches.try_join_next().is_some() {}
        fetches.spawn(permit.fetch(request(&entry.item)));
        most = most.max(fetches.len());
    }
    fetches.join_all().await;
    most
}

#[tokio::test(start_paused = true)]
async fn a_dropped_permit_frees_its_connection_and_a_cancelled_wait_loses_nothing() {
    let (door, _) = simulated(Limits::default(), |_| Reply::status(200));
    let mut run = run_of(&door, 2, governor::RunLimits { connections: 1, ..FEEDS });
    let first = run.next().await;
    assert!(run.next().now_or_never().is_none());
    drop(first);
    assert!(matches!(run.next().await, RunStep::Start(entry, _) if entry.item.ends_with("/1")));
}

#[tokio::test(start_paused = true)]
async fn a_hop_that_is_refused_pauses_its_own_site_and_is_tried_again_alone() {
    let mut refused = false;
    let (door, log) = simulated(Limits::default(), move |url| match url {
        "https://a.org/" => Reply::status(301).header("location", "https://b.org/"),
        "https://b.org/" if !std::mem::replace(&mut refused, true) => {
            Reply::status(429).header("retry-after", "60")
        }
        _ => Reply::status(200),
    });
    let later = async |url| {
        tokio::time::sleep(SECOND).await;
        door.fetch(request(url), FEEDS).await
    };
    let moved = door.fetch(request("https://a.org/"), FEEDS);
    let (moved, ..) = tokio::join!(moved, later("https://a.org/x"), later("https://www.b.org/x"));
    assert_eq!((moved.requests, moved.refusals), (3, 1));
    let times: Vec<_> =
        log.lock().iter().map(|(at, url)| (at.as_secs(), url.contains("b.org"))).collect();
    assert_eq!(times, [(0, false), (0, true), (1, false), (60, true), (60, true)]);
}

#[tokio::test(start_paused = true)]
async fn a_pause_past_the_patience_ends_a_fetch_at_once() {
    let (door, log) =
        simulated(Limits::default(), |_| Reply::status(429).header("retry-after", "600"));
    let start = Instant::now();
    for refused in [true, false] {
        let end = door.fetch(request("https://a.org/"), FEEDS).await.end;
        let FetchEnd::RateLimited { status, until: Some(_) } = end else { panic!("{end:?}") };
        assert_eq!(status.is_some(), refused);
    }
    assert_eq!((log.lock().len(), start.elapsed()), (1, Duration::ZERO));
}

#[tokio::test(start_paused = true)]
async fn hops_go_ahead_of_their_runs_queue() {
    let (door, log) = simulated(Limits::default(), |url| {
        if url.ends_with("?moved") {
            return Reply::status(200).after(SECOND);
        }
        Reply::status(301).header("location", "?moved").after(SECOND)
    });
    assert!(drive(run_of(&door, 200, FEEDS)).await <= 12);
    let log = log.lock();
    assert_eq!(log.len(), 400);
    assert!(log.windows(5).all(|five| five[4].0 - five[0].0 >= SECOND), "four at a time");
}

#[tokio::test(start_paused = true)]
async fn a_fast_pace_is_kept_although_timers_tick_in_milliseconds() {
    let (door, log) = simulated(Limits::default(), |_| Reply::status(200));
    let own = SiteSettings { max_rate: Rate::per_second(450.0), connections: None };
    drive(run_of(&door, 901, governor::RunLimits { own, ..governor::RunLimits::CRAWL })).await;
    let took = log.lock()[900].0.as_secs_f64();
    assert!((1.99..2.05).contains(&took), "{took}");
}

#[tokio::test(start_paused = true)]
async fn waiting_for_a_socket_is_not_a_timeout() {
    let limits = Limits { sockets: NonZeroUsize::new(3), ..Limits::default() };
    let (door, log) = simulated(limits, |_| Reply::status(200).after(20 * SECOND));
    let urls: Vec<_> = (0..20).map(|number| format!("https://site{number}.org/")).collect();
    assert!(join_all(urls.iter().map(|url| get(&door, url))).await.iter().all(Result::is_ok));
    assert_eq!(log.lock()[19].0, 3 * MINUTE);
}

#[tokio::test(start_paused = true)]
async fn an_idle_governor_is_dropped_and_its_pause_is_kept() {
    let (door, _) =
        simulated(Limits::default(), |_| Reply::status(429).header("retry-after", "600"));
    let (sites, site) = (door.governors(), "a.org".parse().unwrap());
    door.fetch(request("https://a.org/"), FEEDS).await;
    let [(_, seen)] = sites.take_activity()[..] else { panic!() };
    assert_eq!((seen.requests, seen.refusals, seen.pauses), (1, 1, 1));

    tokio::time::sleep(MINUTE).await;
    assert!(sites.take_activity().is_empty() && sites.status(&site).is_none());
    assert_eq!(door.fetch(request("https://a.org/"), FEEDS).await.requests, 0);
}

#[tokio::test(start_paused = true)]
async fn an_optout_empties_a_paced_queue_at_once() {
    let (door, log) = simulated(Limits::default(), |_| Reply::status(200));
    let own = SiteSettings { max_rate: Rate::per_second(0.1), connections: None };
    let (run, start) = (run_of(&door, 100, governor::RunLimits { own, ..FEEDS }), Instant::now());
    let opt_out = async {
        tokio::time::sleep(15 * SECOND).await;
        door.set_optouts(["a.org".to_owned()].into());
    };
    tokio::join!(drive(run), opt_out);
    assert_eq!(log.lock().len(), 2);
    assert!(start.elapsed() < MINUTE, "{:?}", start.elapsed());
}

#[tokio::test(start_paused = true)]
async fn a_post_is_not_kept_to_be_sent_again_as_a_control() {
    let door = Simulated::new(|_| Reply::status(200)).door(options(), Clock::system());
    let get = request("https://example.org/");
    let post = Request { body: Some("order".into()), ..get.clone() };
    let mut run =
        door.run(&door.governors().site_of(&get.url).unwrap(), governor::RunLimits::CRAWL);
    for (request, is_kept) in [(post, false), (get, true)] {
        run.push((), governor::RequestState::to("example.org"));
        let RunStep::Start(_, permit) = run.next().await else { panic!("no permit") };
        permit.send(&request).await;
        assert_eq!(run.has_working_url(), is_kept);
    }
}
