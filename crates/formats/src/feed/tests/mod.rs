mod atom;
mod corpus;
mod details;
mod extensions;
mod json;
mod limits;
mod media;
mod not_feeds;
mod podcasts;
mod problems;
mod rss;
mod writing;

use serde::Serialize;
use serde_json::{Value, json};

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

fn item(fields: &str) -> ParsedEntry {
    only_entry(&format!("<rss><channel><item>{fields}</item></channel></rss>"))
}

/// As the API shows it, without what is null or empty.
fn stated(value: impl Serialize) -> Value {
    match serde_json::to_value(value).unwrap() {
        Value::Array(list) => list.into_iter().map(stated).collect(),
        Value::Object(mut members) => {
            members.retain(|_, value| ![json!(null), json!([]), json!({})].contains(value));
            members.into_iter().map(|(key, value)| (key, stated(value))).collect()
        }
        other => other,
    }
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
