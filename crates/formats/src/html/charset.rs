use encoding_rs::Encoding;

use super::names::{Attribute, Element};
use super::scanner::start_tags;
use crate::text::{encoding_named, encoding_of_label};

/// The first known encoding that a `<meta>` names.
pub(crate) fn meta_charset(html: &str) -> Option<&'static Encoding> {
    let mut found = None;
    start_tags(html, |tag| {
        if tag.element != Element::Meta || found.is_some() {
            return;
        }
        let content = tag.get(Attribute::Content).unwrap_or_default();
        if let Some(label) = tag.get(Attribute::Charset) {
            found = encoding_of_label(&label);
        } else if tag.is(Attribute::HttpEquiv, "content-type") || content.starts_with("text/html") {
            found = encoding_named("charset", &content);
        }
    });
    found
}
