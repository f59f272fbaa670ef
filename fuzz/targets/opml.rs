//! Whatever list can be imported comes back the same from its export.
#![no_main]

use std::collections::BTreeSet;

use mannerly_formats::subscriptions::{self, ExportedFeed, Folder, ListedFeed};
use mannerly_formats::urls::parse_typed_whole;
use mannerly_formats::xml;

fn exported(feed: &ListedFeed) -> ExportedFeed {
    ExportedFeed {
        url: feed.url.clone(),
        site_url: None,
        feed_title: None,
        title: feed.title.clone(),
        folders: feed.folders.iter().cloned().collect(),
        full_text: feed.full_text,
        private: feed.private,
    }
}

fn places(feeds: &[ListedFeed]) -> BTreeSet<(&str, &Folder)> {
    let mut places = BTreeSet::new();
    for feed in feeds {
        places.extend(feed.folders.iter().map(|folder| (feed.url.as_str(), folder)));
    }
    places
}

fn urls(feeds: &[ListedFeed]) -> BTreeSet<&str> {
    feeds.iter().map(|feed| feed.url.as_str()).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(mut list) = subscriptions::read(bytes, xml::MAX_DEPTH) else { return };
    // Each import mends a URL that looks mistyped, such as one with `&amp;`, or refuses it.
    list.feeds.retain(|feed| parse_typed_whole(feed.url.as_str()).is_ok_and(|url| url == feed.url));
    if list.feeds.is_empty() {
        return;
    }
    let feeds: Vec<_> = list.feeds.iter().map(exported).collect();
    let mut file = Vec::new();
    subscriptions::write_opml(&mut file, "Feeds", &feeds).unwrap();
    let again = subscriptions::read(&file, xml::MAX_DEPTH).unwrap();
    assert_eq!(urls(&again.feeds), urls(&list.feeds));
    assert_eq!(places(&again.feeds), places(&list.feeds));
});
