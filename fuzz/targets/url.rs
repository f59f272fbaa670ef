//! A URL has one normal form, which survives being stored.
#![no_main]

use mannerly_formats::urls;
use url::Url;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(url) = urls::parse_typed(text) else { return };
    assert!(urls::is_web(&url));
    urls::masked(&url);
    let ignored = ["sid".to_owned(), "utm_*".to_owned()];
    let normal = urls::normalise(url, &ignored);
    let stored = Url::parse(normal.as_str()).unwrap();
    assert_eq!(urls::normalise(stored, &ignored).as_str(), normal.as_str());
});
