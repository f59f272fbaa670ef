//! A date that is read at all is the same after it has been written and read again.
#![no_main]

use mannerly_formats::feed;
use mannerly_policy::Time;

fn read(date: &str) -> Option<Time> {
    let text = format!("<rss><channel><item><title>A</title><pubDate><![CDATA[{date}]]></pubDate>");
    feed::parse(text.as_bytes(), None, None, feed::FeedLimits::default())
        .ok()?
        .entries
        .first()?
        .published
}

libfuzzer_sys::fuzz_target!(|date: &str| {
    if let Some(written) = read(date).map(|time| time.to_string()) {
        assert_eq!(read(&written).map(|time| time.to_string()), Some(written));
    }
});
