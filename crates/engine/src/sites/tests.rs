use std::num::NonZeroU32;
use std::sync::Arc;

use mannerly_fetch::{Error, FetchEnd, Purpose, Reply, Request, Simulated};
use mannerly_policy::governor::RunLimits;
use mannerly_policy::{DAY, HOUR, MINUTE, SECOND, Site};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::SiteChange;
use crate::testing::{engine, engine_with};
use crate::{Config, Engine};

type Log = Arc<Mutex<Vec<Instant>>>;

/// `/refuse` asks for ten minutes; all else is answered.
fn network() -> (Simulated, Log) {
    let log = Log::default();
    let starts = log.clone();
    let network = Simulated::new(move |request| {
        starts.lock().push(Instant::now());
        match request.url.path() {
            "/refuse" => Reply::status(429).header("retry-after", "600"),
            _ => Reply::status(200),
        }
    });
    (network, log)
}

async fn get(engine: &Engine, url: &str) -> FetchEnd {
    let request = Request::get(url.parse().unwrap(), Purpose::Audit);
    engine.door().fetch(request, RunLimits { attempts: 1, cap: DAY, ..RunLimits::CRAWL }).await.end
}

fn example() -> Site {
    "example.org".parse().unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_pause_survives_a_restart() {
    let (network, log) = network();
    let mut engine = engine(network).await;
    get(&engine, "https://example.org/refuse").await;
    let until = engine.now() + 10 * MINUTE;
    engine.restart().await;

    let report = engine.sites.get(&example()).await.unwrap();
    assert_eq!((report.paused_until, report.refusals_24h), (Some(until), 1));
    get(&engine, "https://www.example.org/").await;
    let log = log.lock();
    assert_eq!(log[1] - log[0], 10 * MINUTE);
}

#[tokio::test(start_paused = true)]
async fn a_pause_is_stored_at_once_for_other_processes() {
    let (network, log) = network();
    let engine = engine(network).await;
    let other = engine.another().await;
    get(&engine, "https://example.org/refuse").await;
    sleep(SECOND).await;

    other.sites.sync.catch_up().await.unwrap();
    get(&other, "https://example.org/").await;
    let log = log.lock();
    assert_eq!(log[1] - log[0], 10 * MINUTE);
}

#[tokio::test(start_paused = true)]
async fn refusals_count_for_a_day() {
    let engine = engine(network().0).await;
    get(&engine, "https://example.org/refuse").await;
    engine.sites.sync.flush().await.unwrap();
    sleep(23 * HOUR).await;
    assert_eq!(engine.sites.list(None, 9).await.unwrap()[0].refusals_24h, 1);
    sleep(HOUR).await;
    assert_eq!(engine.sites.list(None, 9).await.unwrap()[0].refusals_24h, 0);
}

#[tokio::test(start_paused = true)]
async fn a_stored_setting_wins_over_the_configuration_until_it_is_cleared() {
    let config =
        "[sites.'example.org']\nconnections = 2\nmax_rate = '1/min'\ndomains = ['example.net']";
    let (network, log) = network();
    let engine = engine_with(config, network).await;
    let gap = async || {
        get(&engine, "https://example.org/").await;
        get(&engine, "https://cdn.example.net/").await;
        let log = log.lock();
        (log[log.len() - 1] - log[log.len() - 2]).as_secs_f64().round()
    };
    assert_eq!(gap().await, 60.0);

    let faster = SiteChange { max_rate: Some("1/s".parse().ok()), connections: None };
    let report = engine.sites.set(&"example.net".parse().unwrap(), faster).await.unwrap();
    assert_eq!((report.site, report.max_connections), (example(), 2));
    assert_eq!(gap().await, 1.0);

    let cleared = SiteChange { max_rate: Some(None), connections: Some(NonZeroU32::new(5)) };
    assert_eq!(engine.sites.set(&example(), cleared).await.unwrap().max_connections, 5);
    assert_eq!(gap().await, 60.0);
}

#[tokio::test(start_paused = true)]
async fn an_optout_stops_a_request_that_is_already_waiting() {
    let (network, log) = network();
    let engine = engine(network).await;
    get(&engine, "https://example.org/refuse").await;
    let opt_out = async {
        sleep(MINUTE).await;
        engine.optouts.add("example.org").await.unwrap();
    };
    let (end, ()) = tokio::join!(get(&engine, "https://a.example.org./"), opt_out);
    assert!(matches!(end, FetchEnd::Failed(Error::OptedOut { .. })), "{end:?}");
    assert_eq!(log.lock().len(), 1);

    assert!(matches!(get(&engine, "https://notexample.org/").await, FetchEnd::Answered(_)));
    engine.optouts.remove("example.org").await.unwrap();
    assert!(matches!(get(&engine, "https://a.example.org/").await, FetchEnd::Answered(_)));
}

#[test]
fn a_site_stands_once_in_the_configuration() {
    for config in [
        "[sites.'a.org']\n[sites.'www.a.org']",
        "[sites.'a.org']\ndomains = ['b.org']\n[sites.'b.org']",
        "[sites.'a.org']\ndomains = ['c.org']\n[sites.'b.org']\ndomains = ['c.org']",
    ] {
        assert!(toml::from_str::<Config>(config).unwrap_err().message().contains("twice"));
    }
}

#[test]
fn the_configuration_names_no_registry_and_no_part_of_a_platform_that_it_names() {
    for (config, message) in [
        ("[sites.com]", "registry's suffix"),
        ("[sites.'a.org']\ndomains = ['co.uk']", "registry's suffix"),
        ("[sites.'github.io']\n[sites.'a.github.io']", "part of github.io"),
        ("[sites.'a.github.io']\ndomains = ['github.io']", "part of github.io"),
    ] {
        assert!(toml::from_str::<Config>(config).unwrap_err().message().contains(message));
    }
}
