use mannerly_fetch::{Reply, Request, Simulated};
use mannerly_policy::MINUTE;
use url::Url;

use super::*;
use crate::testing::engine;

const FEED: &str = "<rss><channel><title>T</title><item><guid>https://a.example/1</guid>\
                    <pubDate>27 Feb 2026</pubDate></item></channel></rss>";

/// A feed that is served as it should be.
fn sound(request: &Request) -> Reply {
    match request.headers.get("if-none-match") {
        Some(tag) if tag == "v 1" => Reply::status(304),
        _ => Reply::ok("application/rss+xml", FEED).header("etag", "v 1"),
    }
}

async fn report(url: &str, server: impl FnMut(&Request) -> Reply + Send + 'static) -> Report {
    let engine = engine(Simulated::new(server)).await;
    engine.validator.validate(url.parse().unwrap(), Asker::Public).await.unwrap()
}

fn codes(report: &Report) -> Vec<&str> {
    report.problems.iter().map(|problem| &*problem.note.code).collect()
}

#[tokio::test(start_paused = true)]
async fn a_sound_feed_gets_the_schedule_of_three_free_readers() {
    let report = report("https://a.example/feed", sound).await;
    assert_eq!(codes(&report), [""; 0]);
    assert_eq!(report.schedule.unwrap().in_words, "every 4 hours");
}

#[tokio::test(start_paused = true)]
async fn faults_of_the_headers_are_named() {
    let bare = report("https://a.example/", |_| Reply::ok("text/html", FEED)).await;
    assert_eq!(codes(&bare), ["wrong_content_type", "no_validators"]);

    let deaf = |_: &Request| {
        let reply = Reply::ok("text/xml", FEED).header("last-modified", "then");
        reply.header("link", "<https://hub.example/>; rel=hub")
    };
    let deaf = report("https://a.example/", deaf).await;
    assert_eq!(codes(&deaf), ["hub_without_self", "never_304"]);
    assert_eq!(deaf.hub.unwrap(), "https://hub.example/");
}

#[tokio::test(start_paused = true)]
async fn only_permanent_redirects_change_the_address_and_no_secret_is_shown() {
    let report =
        report("https://user:secret@a.example/1?key=secret", |request| match request.url.path() {
            "/1" => Reply::status(301).header("location", "/2?key=secret"),
            "/2" => Reply::status(302).header("location", "/3?key=secret"),
            _ => sound(request),
        })
        .await;
    assert_eq!(report.url, "https://a.example/2?key=***");
    assert_eq!(codes(&report), ["temporary_redirect", "permanent_redirect"]);
    assert!(!format!("{report:?}").contains("secret"));
}

#[tokio::test(start_paused = true)]
async fn a_page_leads_to_its_first_link_that_is_a_feed() {
    let page = "<link rel=alternate type=application/json href=/search>\
                <link rel=alternate type=application/rss+xml href=/posts>";
    let report = report("https://a.example/", move |request| match request.url.path() {
        "/" => Reply::ok("text/html", page),
        "/search" => Reply::ok("application/json", "{}"),
        _ => sound(request),
    })
    .await;
    assert_eq!(
        (&*report.url, codes(&report)),
        ("https://a.example/posts", vec!["found_through_page"])
    );
}

#[tokio::test(start_paused = true)]
async fn a_refusal_of_the_second_request_is_no_fault_of_the_feed() {
    let report =
        report("https://a.example/", |request| match request.headers.get("if-none-match") {
            Some(_) => Reply::status(429),
            None => sound(request),
        })
        .await;
    assert_eq!((codes(&report), report.entries.len()), (vec![], 1));
}

#[tokio::test(start_paused = true)]
async fn only_the_operator_waits_out_a_pause() {
    let mut replies = [Reply::status(429).header("retry-after", "60")].into_iter();
    let engine =
        engine(Simulated::new(move |request| replies.next().unwrap_or(sound(request)))).await;
    let (url, start) = (Url::parse("https://a.example/").unwrap(), engine.now());

    let public = engine.validator.validate(url.clone(), Asker::Public).await.unwrap();
    assert_eq!(codes(&public), ["rate_limited"]);
    let own = engine.validator.validate(url, Asker::Operator).await.unwrap();
    assert_eq!(own.error, None);
    assert!(engine.now() >= start + MINUTE);
}

#[tokio::test(start_paused = true)]
async fn a_public_report_holds_no_huge_field() {
    let feed = FEED.replace("<guid>", &format!("<title>{}</title><guid>", "x".repeat(100_000)));
    let report = report("https://a.example/", move |_| Reply::ok("text/xml", feed.clone())).await;
    assert_eq!((&report.entries[0].title, report.entries[0].guid.is_some()), (&None, true));
}

#[tokio::test(start_paused = true)]
async fn a_panic_ends_in_a_report() {
    let report = report("https://a.example/", |_| panic!("on purpose")).await;
    assert_eq!(codes(&report), ["internal_error"]);
}
