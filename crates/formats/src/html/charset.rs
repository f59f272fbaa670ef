use encoding_rs::Encoding;

use super::tags::{Attribute, TagName, scan};

/// The first known encoding that a `<meta>` names.
pub(crate) fn meta_charset(html: &str) -> Option<&'static Encoding> {
    let mut found = None;
    scan(html, |element, tag| {
        if element != TagName::Meta || found.is_some() {
            return;
        }
        let mut label = tag.get(Attribute::Charset);
        if label.is_none() && tag.has(Attribute::HttpEquiv, "content-type") {
            label = tag.get(Attribute::Content).and_then(charset_parameter);
        }
        found = label.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    });
    found
}

/// Browsers read this more loosely than the header: the media type and its `;` may be missing.
fn charset_parameter(content: &str) -> Option<&str> {
    let end_of_name = content.to_ascii_lowercase().find("charset")? + "charset".len();
    let value = content[end_of_name..].trim_start().strip_prefix('=')?;
    value.split([' ', '"', '\'', ';']).find(|word| !word.is_empty())
}
