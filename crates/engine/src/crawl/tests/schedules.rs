use mannerly_fetch::{Error as FetchError, Reply, Simulated};
use mannerly_policy::crawl::outage::{BANNED, SITE_DOWN};
use mannerly_policy::crawl::{CrawlState, PageStatus};
use mannerly_policy::{HOUR, MINUTE};
use mannerly_store::crawls::CrawlEnd;
use mannerly_store::crawls::frontier::{self, PageOutcome};
use serde_json::json;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use mannerly_policy::{Note, SECOND};
use mannerly_store::crawls::{self, CrawlId};

use crate::crawl::ScheduleId;
use crate::testing::{TestEngine, engine};

const CRAWL: CrawlId = CrawlId(1);

async fn scheduled(network: Simulated) -> TestEngine {
    let engine = engine(network).await;
    let daily = json!({"url": "https://example.org/", "every": "24h"});
    engine.crawls.add_schedule(serde_json::from_value(daily).unwrap()).await.unwrap();
    engine
}

/// Does the service's work for half a day, and returns how each run of the crawl ended.
async fn endings(engine: &TestEngine) -> Vec<CrawlState> {
    let (start, mut endings) = (Instant::now(), Vec::new());
    while start.elapsed() < 12 * HOUR {
        engine.crawls.queue_due_schedules().await.unwrap();
        if let Some(crawler) = engine.crawls.claim(CRAWL).await.unwrap() {
            endings.push(crawler.run(CancellationToken::new()).await.unwrap().state);
        }
        sleep(10 * MINUTE).await;
    }
    endings
}

fn refused_connection() -> Reply {
    Reply::failure(FetchError::ConnectionRefused { host: "example.org".into(), port: 443 })
}

#[tokio::test(start_paused = true)]
async fn a_crawl_of_a_site_that_stays_down_is_resumed_three_times() {
    let engine = scheduled(Simulated::new(|_| refused_connection())).await;
    assert_eq!(endings(&engine).await, [CrawlState::Failed; 4]);
}

#[tokio::test(start_paused = true)]
async fn a_crawl_finishes_once_its_start_url_or_robots_txt_is_back() {
    let failures = [
        ("/", refused_connection as fn() -> Reply),
        ("/robots.txt", refused_connection),
        ("/robots.txt", || Reply::status(500)),
    ];
    for (path, failure) in failures {
        let back_at = Instant::now() + 55 * MINUTE;
        let network = Simulated::new(move |request| match request.url.path() {
            asked if asked == path && Instant::now() < back_at => failure(),
            "/" => Reply::ok("text/html", "home"),
            _ => Reply::status(404),
        });
        let engine = scheduled(network).await;
        assert_eq!(endings(&engine).await, [CrawlState::Failed, CrawlState::Finished]);
    }
}

#[tokio::test(start_paused = true)]
async fn only_an_outage_is_resumed_and_only_after_an_hour() {
    for (code, start_status, resumes) in [
        (SITE_DOWN, None, 1),
        (BANNED, None, 1),
        ("http_error", Some(500), 1),
        ("http_error", Some(499), 0),
        ("opted_out", None, 0),
        ("redirect_loop", Some(302), 0),
    ] {
        let engine = scheduled(Simulated::new(|_| Reply::status(404))).await;
        let (error, at) = (Some(Note::new(code, "it failed")), engine.now());
        let fail = engine.store().write(move |tx| {
            let start = PageOutcome::new(PageStatus::Failed, error.clone());
            let start = PageOutcome { http_status: start_status, ..start };
            frontier::record(tx, CRAWL, &[(1, &start)])?;
            let ending =
                CrawlEnd { audit: None, state: CrawlState::Failed, advice: Vec::new(), error, at };
            crawls::end(tx, CRAWL, &ending)
        });
        fail.await.unwrap();
        for (wait, expected) in [(HOUR - SECOND, 0), (SECOND, resumes)] {
            sleep(wait).await;
            engine.crawls.queue_due_schedules().await.unwrap();
            let schedule = engine.crawls.schedule(ScheduleId(1)).await.unwrap();
            assert_eq!(schedule.resumes, expected, "{code} {start_status:?}");
        }
    }
}
