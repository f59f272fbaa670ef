use super::*;

const SMALL: FeedLimits =
    FeedLimits { depth: 9, entries: 50, entry_bytes: 4096, memory: 64 << 10, spare_memory: 0 };

fn within(limits: FeedLimits, bytes: impl AsRef<[u8]>) -> Result<Document, NotAFeed> {
    let url = format!("https://example.org/{}/", "a".repeat(900)).parse().unwrap();
    parse(bytes.as_ref(), None, Some(&url), limits)
}

/// A feed in each format, with an entry for each title.
fn feeds(titles: &[&str]) -> [String; 3] {
    let each = |entry: &str| titles.iter().map(|one| entry.replace('$', one)).collect::<Vec<_>>();
    let items = each(r#"{"title": "$"}"#).join(",");
    [
        format!("<rss><channel>{}</channel></rss>", each("<item><title>$</title></item>").concat()),
        format!("<feed>{}</feed>", each("<entry><title>$</title></entry>").concat()),
        format!(r#"{{"version": "jsonfeed", "items": [{items}]}}"#),
    ]
}

fn titles(document: &Document) -> Vec<&str> {
    document.entries.iter().filter_map(|entry| entry.title.as_deref()).collect()
}

#[test]
fn an_entry_that_is_too_large_is_left_out_and_named() {
    for large in ["x".repeat(4096), "<b/>".repeat(100_000), "<b><i>y</b><br>".repeat(9999)] {
        for feed in feeds(&["a", &large, "b"]) {
            let document = within(SMALL, feed).unwrap();
            assert_eq!(titles(&document), ["a", "b"]);
            let note = document.left_out.unwrap().note();
            assert!(note.message.starts_with("entry 2 ") && note.message.contains("4 KiB"));
        }
    }
}

#[test]
fn too_many_entries_are_refused() {
    for (most, more) in feeds(&["a"; 50]).into_iter().zip(feeds(&["a"; 51])) {
        assert_eq!(within(SMALL, most).unwrap().entries.len(), 50);
        assert_eq!(within(SMALL, more), Err(NotAFeed::TooManyEntries(50)));
    }
}

#[test]
fn whatever_outgrows_the_memory_is_refused() {
    let rss = |inside: String| format!("<rss>{inside}</rss>").into_bytes();
    let enclosures: String = (0..50).map(|n| format!("<enclosure url='{n}'/>")).collect();
    let entity = format!("<!DOCTYPE rss [<!ENTITY e '{}'>]>", "x".repeat(1000));
    let [long_titles, ..] = feeds(&[&*"x".repeat(4000); 10]);
    for (what, feed) in [
        ("elements", rss("<a/>".repeat(3000))),
        ("links", rss(format!("<item>{enclosures}</item>"))),
        ("entries", long_titles.into_bytes()),
        ("entities", [entity.into_bytes(), rss("&e;".repeat(100))].concat()),
        ("bad bytes", [rss(String::new()), vec![0xff; 30_000]].concat()),
    ] {
        assert_eq!(within(SMALL, feed), Err(NotAFeed::TooLarge(SMALL.memory)), "{what}");
    }
}

#[test]
fn sanitised_entries_stay_within_the_memory() {
    let item = format!("<item><description>{}</description></item>", "&lt;img src=a>".repeat(50));
    let sanitised = |limits| {
        let document = within(limits, format!("<rss>{}</rss>", item.repeat(10))).unwrap();
        document.entries.iter().map(content).collect::<String>()
    };
    assert!(sanitised(SMALL).len() < SMALL.memory);
    assert_eq!(
        sanitised(FeedLimits { spare_memory: 1 << 20, ..SMALL }).matches("<img").count(),
        500
    );
}

#[test]
fn the_feeds_own_fields_are_bounded() {
    let feed = |title_bytes| {
        let hubs = "<link rel='hub' href='/'/>".repeat(200);
        format!("<feed><title>{}</title>{hubs}</feed>", "x".repeat(title_bytes))
    };
    let long = document(feed(5000));
    assert_eq!((long.title.unwrap().chars().count(), long.hubs.len()), (4097, 100));
    assert_eq!(within(SMALL, feed(5000)).unwrap().title, None);
}
