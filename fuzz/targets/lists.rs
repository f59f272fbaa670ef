//! Files that list URLs: robots.txt, sitemaps and subscriptions.
#![no_main]

use mannerly_formats::robots::Robots;
use mannerly_formats::sitemap::ParsedSitemap;
use mannerly_formats::{subscriptions, urls, xml};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let robots = Robots::parse(bytes, "Mannerly");
    robots.allows(&"https://example.org/a/b%2Fc.html?d=e".parse().unwrap());
    assert!(robots.allows(&"https://example.org/robots.txt".parse().unwrap()));
    _ = ParsedSitemap::parse(bytes, xml::MAX_DEPTH);
    if let Ok(list) = subscriptions::read(bytes, xml::MAX_DEPTH) {
        assert!(list.feeds.iter().all(|listed| urls::is_web(&listed.url)));
    }
});
