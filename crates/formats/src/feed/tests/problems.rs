use super::*;

fn problems(bytes: &[u8]) -> Vec<String> {
    let (_, problems) = inspect(bytes, None, None, FeedLimits::default()).unwrap();
    problems
        .iter()
        .map(|one| format!("{} {} at {}", one.severity, one.note.code, one.place))
        .collect()
}

#[test]
fn a_sound_feed_has_none() {
    let feed = b"<feed><title>T</title><entry><id>https://a.example/</id><updated>2026</updated></entry></feed>";
    assert_eq!(problems(feed), [""; 0]);
}

#[test]
fn each_has_its_severity_and_place() {
    let feed = b"<rss>\n<item><guid>&</guid><pubDate>soon</pubDate></item>\n\
        <item><guid>&amp;</guid>\xff</item><item/><item/></rss>";
    let expected = [
        "error ill_formed_xml at line 2",
        "error bad_encoding at line 3",
        "warning missing_guid at entries 3, 4",
        "error repeated_guid at entry 2",
        "warning unreadable_date at entry 1",
        "info missing_date at entries 2, 3, 4",
        "info missing_link at entries 1, 2, 3 and 1 more",
        "warning missing_title at feed",
    ];
    assert_eq!(problems(feed), expected);
}
