//! Any bytes are a page, and a stylesheet.
#![no_main]

use mannerly_formats::{css, html};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let url = "https://example.org/".parse().unwrap();
    let page = html::ParsedPage::read(bytes, &Default::default(), &url);
    let stylesheet = css::ParsedStylesheet::read(bytes, &Default::default(), &url);
    for reference in page.references.iter().chain(stylesheet.references.iter()) {
        assert!(!reference.url.contains('#'));
        assert!((1..=bytes.len()).contains(&(reference.line as usize)));
        assert!(reference.text.chars().count() <= 80);
        assert!(!reference.text.contains(char::is_control));
        _ = page.base.join(reference.url);
    }
    assert!(!page.title.unwrap_or_default().contains(char::is_control));
    html::discover(&String::from_utf8_lossy(bytes), &url);
});
