//! Any bytes are a page that may have an article.
#![no_main]

use mannerly_formats::article;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(html) = article::extract(bytes, None, &"https://example.org/".parse().unwrap()) {
        assert!(!html.contains('\0'));
    }
});
