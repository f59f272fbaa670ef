mod atom;
mod json;
mod limits;
mod not_feeds;
mod problems;
mod rss;

use super::*;
use crate::xml::MAX_DEPTH;

fn attempt(bytes: impl AsRef<[u8]>) -> Result<Document, NotAFeed> {
    let url = "https://user:secret@example.org/feeds/main?token=secret".parse().unwrap();
    parse(bytes.as_ref(), None, Some(&url), FeedLimits::default())
}

fn document(bytes: impl AsRef<[u8]>) -> Document {
    attempt(bytes).unwrap()
}

fn only_entry(text: &str) -> ParsedEntry {
    let [entry] = document(text).entries.try_into().unwrap();
    entry
}

fn content(entry: &ParsedEntry) -> String {
    entry.content.as_ref().unwrap().sanitize()
}

fn enclosure(url: &str, media_type: Option<&str>, length: Option<u64>) -> Enclosure {
    let media_type = media_type.map(str::to_owned);
    Enclosure { url: url.to_owned(), media_type, length, ..Enclosure::default() }
}

/// One test for each row: the entry that `$read` makes of the input has this value in this field.
macro_rules! quirks {
    ($read:ident; $($name:ident: $input:literal => $field:ident $expected:expr;)*) => {$(
        #[test]
        fn $name() {
            assert_eq!($read($input).$field.map(|value| value.to_string()).as_deref(), $expected);
        }
    )*};
}
use quirks;
