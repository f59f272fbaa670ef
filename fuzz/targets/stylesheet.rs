//! Any bytes are a stylesheet.
#![no_main]

use mannerly_formats::css::ParsedStylesheet;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let url = "https://example.org/site.css".parse().unwrap();
    let stylesheet = ParsedStylesheet::read(bytes, &Default::default(), &url);
    for reference in stylesheet.references.iter() {
        assert!(!reference.url.is_empty() && !reference.url.contains('#'));
        assert!((1..=bytes.len()).contains(&(reference.line as usize)));
        _ = stylesheet.base.join(reference.url);
    }
});
