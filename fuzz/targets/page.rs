//! Any text is a page.
#![no_main]

use mannerly_formats::html;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let page = html::ParsedPage::read(text);
    assert!(page.links().all(|link| !link.contains('#')));
    assert!(!page.title.unwrap_or_default().contains(char::is_control));
    html::discover(text, &"https://example.org/".parse().unwrap());
});
