//! Retry-After, quotas, Link and Content-Type, from lines of `name: value`.
#![no_main]

use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use mannerly_formats::{headers, urls, websub};
use mannerly_policy::Time;

fn header(line: &[u8]) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_at(line.iter().position(|&byte| byte == b':')?);
    Some((name.try_into().ok()?, value[1..].trim_ascii().try_into().ok()?))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let map: HeaderMap = bytes.split(|&byte| byte == b'\n').filter_map(header).collect();
    let now = Time::from_unix_seconds(1_800_000_000);
    headers::verdict(StatusCode::TOO_MANY_REQUESTS, &map, now);
    headers::ContentType::of(&map);
    assert!(
        headers::retry_after(&map, now).is_none_or(|wait| now + wait >= now && !wait.is_zero())
    );
    let links = websub::header_links(&map, &"https://example.org/feed".parse().unwrap());
    assert!(links.hubs.iter().chain(&links.topic).all(urls::is_web));
});
