//! Any bytes are a page.
#![no_main]

use mannerly_formats::{html, notice};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let url = "https://example.org/".parse().unwrap();
    let page = html::ParsedPage::read(bytes, &Default::default(), &url);
    for reference in page.references.iter() {
        assert!(!reference.url.contains('#'));
        assert!((1..=bytes.len()).contains(&(reference.line as usize)));
        assert!(reference.text.chars().count() <= 80);
        assert!(!reference.text.contains(char::is_control));
        _ = page.base.join(reference.url);
    }
    let text = String::from_utf8_lossy(bytes);
    html::ParsedPage::rendered(&text, &Default::default(), &url, &page);
    assert!(!page.title.unwrap_or_default().contains(char::is_control));
    html::discover(&text, &url);
    html::FeedLinks::read(bytes, &Default::default(), &url);
    notice::symptom(bytes);
});
