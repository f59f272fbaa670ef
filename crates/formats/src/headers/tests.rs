use std::time::Duration;

use http::{HeaderName, HeaderValue};
use mannerly_policy::SECOND;
use mannerly_policy::governor::Quota;
use proptest::prelude::*;

use super::*;

const DATE: &str = "Date: Sun, 06 Nov 1994 08:49:37 GMT";

pub(crate) fn headers(lines: &[&str]) -> HeaderMap {
    let header = |line: &&str| {
        let (name, value) = line.split_once(':').unwrap();
        (name.parse::<HeaderName>().unwrap(), HeaderValue::from_bytes(value.as_bytes()).unwrap())
    };
    lines.iter().map(header).collect()
}

fn now() -> Time {
    "2026-03-03T08:15:00Z".parse().unwrap()
}

fn judge(status: u16, lines: &[&str]) -> Verdict {
    verdict(StatusCode::from_u16(status).unwrap(), &headers(lines), now())
}

fn asked(lines: &[&str]) -> Option<Duration> {
    timing::retry_after(&headers(lines), now())
}

fn announced(lines: &[&str]) -> Option<(u64, u64)> {
    quota::read(&headers(lines), now()).map(|quota| (quota.remaining, quota.reset.as_secs()))
}

#[test]
fn a_refusal_is_a_429_or_a_503_with_retry_after() {
    assert_eq!(judge(429, &[]), Verdict::REFUSAL);
    assert_eq!(judge(503, &["Retry-After: soon"]), Verdict::REFUSAL);
    assert_eq!(judge(500, &["Retry-After: 5"]), Verdict::Suspect(Symptom::Status(500)));
    for status in [200, 301, 404] {
        assert_eq!(judge(status, &["Retry-After: 5"]), Verdict::ANSWER);
    }
    assert_eq!(
        judge(429, &["Retry-After: 5", "RateLimit: x;r=0;t=9"]),
        Verdict::Refusal {
            retry_after: Some(5 * SECOND),
            quota: Some(Quota { remaining: 0, reset: 9 * SECOND })
        }
    );
}

#[test]
fn a_403_or_430_is_a_refusal_if_it_asks_to_wait_or_has_no_quota_left() {
    for status in [403, 430] {
        assert!(judge(status, &["Retry-After: 60"]).is_refusal());
        assert!(judge(status, &["RateLimit: x;r=0;t=9"]).is_refusal());
        assert!(!judge(status, &["RateLimit: x;r=1;t=9"]).is_refusal());
    }
}

#[test]
fn a_403_a_5xx_and_an_unassigned_code_are_suspect() {
    for status in [403, 420, 430, 444, 500, 503, 522, 999] {
        assert_eq!(judge(status, &[]), Verdict::Suspect(Symptom::Status(status)));
    }
    for status in [299, 400, 401, 404, 410, 451] {
        assert_eq!(judge(status, &[]), Verdict::ANSWER);
    }
}

#[test]
fn an_answer_from_a_cache_is_not_firsthand() {
    for line in ["Age: 3", "CF-Cache-Status: HIT", "X-Cache: Hit from cloudfront"] {
        assert_eq!(judge(200, &[line]), Verdict::Answer { quota: None, firsthand: false });
    }
    assert_eq!(judge(200, &["Age: 0", "X-Cache: MISS"]), Verdict::ANSWER);
}

#[test]
fn a_bot_check_is_suspect_unless_it_asks_to_wait() {
    assert_eq!(judge(202, &["sg-captcha: challenge"]), Verdict::Suspect(Symptom::BotCheck));
    for line in
        ["cf-mitigated: challenge", "X-Vercel-Mitigated: Challenge", "x-amzn-waf-action: captcha"]
    {
        assert!(is_challenge(&headers(&[line])), "{line}");
        assert_eq!(judge(429, &[line]), Verdict::Suspect(Symptom::BotCheck));
        assert!(judge(429, &[line, "Retry-After: 1"]).is_refusal());
    }
    assert!(judge(429, &["x-vercel-mitigated: deny"]).is_refusal());
}

#[test]
fn retry_after_takes_seconds_and_the_longest_of_several() {
    assert_eq!(asked(&["Retry-After: 4.5"]), Some(Duration::from_millis(4500)));
    assert_eq!(asked(&["Retry-After: 2, 7", "Retry-After: 3"]), Some(7 * SECOND));
    assert_eq!(asked(&["Retry-After: 99999999999999999999999"]), Some(Duration::MAX));
}

#[test]
fn a_date_is_measured_against_the_servers_clock() {
    for date in [
        "Sun, 06 Nov 1994 08:50:07 GMT",
        "Mon, 06 Nov 1994 08:50:07 GMT",
        "Sun, 6 Nov 1994 09:50:07 +0100",
        "Sun, 06 Nov 1994 08:50:07 UTC",
        "Sunday, 06-Nov-94 08:50:07 GMT",
        "Sun Nov  6 08:50:07 1994",
        "1994-11-06T08:50:07Z",
    ] {
        assert_eq!(asked(&[DATE, &format!("Retry-After: {date}")]), Some(30 * SECOND), "{date}");
    }
    assert_eq!(asked(&["Retry-After: Tue, 03 Mar 2026 08:16:00 GMT"]), Some(60 * SECOND));
}

#[test]
fn a_zero_past_or_unreadable_retry_after_asks_nothing() {
    for value in ["0", "0.0", "-5", "", ".", "NaN", "inf", "1e9", "Sun, 06 Nov 1994 08:49:36 GMT"] {
        assert_eq!(asked(&[DATE, &format!("Retry-After: {value}")]), None, "{value}");
    }
}

#[test]
fn every_form_of_quota_is_read() {
    let forms: [&[&str]; 10] = [
        &["X-RateLimit-Remaining: 5", "X-RateLimit-Reset: 2026-03-03T08:15:30Z"],
        &["X-RateLimit-Remaining: 5", "X-RateLimit-Reset: Sun, 06 Nov 1994 08:50:07 GMT", DATE],
        &[r#"RateLimit: "default";r=5;t=30"#],
        &[r#"RateLimit: "a,r=1;t=2"; a=5; w=30; pk=:YQ==:"#],
        &["RateLimit: limit=100, remaining=5, reset=30"],
        &["RateLimit-Remaining: 5", "RateLimit-Reset: 30"],
        &["X-RateLimit-Remaining: 5.0", "X-RateLimit-Reset: 30.2"],
        &["X-RateLimit-Remaining: 5", "X-RateLimit-Reset: 1772525730", "Age: 0"],
        &["X-RateLimit-Remaining: 5", "X-RateLimit-Reset: 1772525730000"],
        &[
            "X-RateLimit-Remaining: 5",
            "X-RateLimit-Reset: 1000000030",
            "Date: Sun, 09 Sep 2001 01:46:40 GMT",
        ],
    ];
    for lines in forms {
        assert_eq!(announced(lines), Some((5, 30)), "{lines:?}");
    }
}

#[test]
fn a_reset_is_a_unix_time_only_above_a_billion() {
    let reset =
        |value| announced(&["RateLimit-Remaining: -1", &format!("RateLimit-Reset: {value}")]);
    assert_eq!(reset(1_000_000_000), Some((0, 1_000_000_000)));
    assert_eq!(reset(1_000_000_001), Some((0, 0)));
}

#[test]
fn the_tightest_quota_counts() {
    let lines = ["RateLimit: day;r=90;t=9000, second;r=0;t=1", "RateLimit: minute;r=0;t=40"];
    assert_eq!(announced(&lines), Some((0, 40)));
}

#[test]
fn a_cached_or_partial_quota_announces_nothing() {
    assert_eq!(announced(&["RateLimit: x;r=0;t=30", "Age: 1"]), None);
    assert_eq!(announced(&["RateLimit: x;r=0"]), None);
    assert_eq!(announced(&["X-RateLimit-Remaining: NaN", "X-RateLimit-Reset: 3"]), None);
}

#[test]
fn links_keep_their_commas_and_every_relation() {
    let headers = headers(&[
        r#"Link: <https://hub.example/?a=1,2;b>; title="x\", <y>; rel=no"; REL="Hub self", junk"#,
        r#"Link: </feed>;rel=self, </other>; rel=hub; anchor="/elsewhere", </bare>"#,
    ]);
    assert_eq!(link_targets(&headers, "hub"), ["https://hub.example/?a=1,2;b"]);
    assert_eq!(link_targets(&headers, "self"), ["https://hub.example/?a=1,2;b", "/feed"]);
    assert_eq!(link_targets(&headers, "no"), [""; 0]);
}

#[test]
fn content_type_gives_the_last_media_type() {
    for (value, expected) in [
        (r#"Text/HTML ; q="a,b/c"; Charset="UTF-8""#, Some("text/html")),
        ("text/plain, application/rss+xml;charset=", Some("application/rss+xml")),
        ("charset=utf-8", None),
    ] {
        let found = ContentType::of(&headers(&[&format!("Content-Type: {value}")]));
        assert_eq!(found.as_ref().map(|found| &*found.media_type), expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_429_is_a_refusal_whatever_its_headers_hold(value in r#"[<>";=,\\ 0-9.rté-]{0,30}"#) {
        let names = ["Retry-After", "Date", "RateLimit", "RateLimit-Remaining", "RateLimit-Reset"];
        let lines = names.map(|name| format!("{name}: {value}"));
        prop_assert!(judge(429, &lines.each_ref().map(String::as_str)).is_refusal());
    }
}
