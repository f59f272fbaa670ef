//! Any bytes are a feed or an error, and what is read from them is safe to show.
#![no_main]

use mannerly_formats::feed;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let url = "https://example.org/feed".parse().unwrap();
    let Ok((document, _)) = feed::inspect(bytes, None, Some(&url), feed::FeedLimits::default())
    else {
        return;
    };
    for entry in document.entries {
        assert!(!entry.title.unwrap_or_default().contains(char::is_control));
        assert!(!entry.url.unwrap_or_default().starts_with("javascript:"));
        for html in entry.summary.iter().chain(&entry.content) {
            let html = html.sanitize();
            // A quoted value is text, whatever it spells.
            let mut tags = html.split('<').skip(1).filter_map(|rest| rest.split('"').next());
            assert!(!tags.any(|tag| tag.starts_with("script")), "{html}");
        }
    }
});
