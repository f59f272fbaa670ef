//! Bytes to text, in the encoding that they declare.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// How far into a document its own declaration is looked for.
const HEAD_BYTES: usize = 1024;

#[derive(Debug)]
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    pub encoding: &'static str,
    /// Some bytes were not valid in the encoding, and became U+FFFD.
    pub lossy: bool,
}

impl Decoded<'_> {
    /// Whether it is markup in wider units than it was decoded as, and has more than ASCII, which
    /// alone comes out right once the NULs are dropped.
    pub(crate) fn is_garbled(&self) -> bool {
        let markup = self.text.trim_start_matches(['\0', char::REPLACEMENT_CHARACTER]);
        markup.starts_with("<\0") && markup.split('\0').any(|run| run.len() > 1)
    }
}

/// Decodes by the byte-order mark, else the `Content-Type` header, else the XML declaration or
/// `<meta>` charset, else as UTF-8 (<https://www.rfc-editor.org/rfc/rfc7303#section-3.2>).
pub fn decode<'a>(bytes: &'a [u8], content_type: Option<&str>) -> Decoded<'a> {
    let declared = content_type
        .and_then(|header| label_after("charset", header))
        .or_else(|| declared_within(bytes));
    let (text, encoding, lossy) = declared.unwrap_or(UTF_8).decode(bytes);
    Decoded { text, encoding: encoding.name(), lossy }
}

fn declared_within(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]).to_ascii_lowercase();
    let mut tags = head.split('<').take_while(|tag| !tag.starts_with("![cdata["));
    let encoding = tags.find_map(|tag| match tag.split_once(char::is_whitespace)? {
        ("?xml", rest) => label_after("encoding", rest),
        ("meta", rest) => label_after("charset", rest),
        _ => None,
    })?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    Some(encoding.output_encoding())
}

fn label_after(key: &str, text: &str) -> Option<&'static Encoding> {
    let text = text.to_ascii_lowercase();
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?;
    let mut words = value.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
    Encoding::for_label_no_replacement(words.find(|word| !word.is_empty())?.as_bytes())
}

/// A control character other than a tab or a line end.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() && !matches!(c, '\t' | '\n' | '\r')
}

/// Whether any character [`is_control`]. It has no early exit, so that it compiles to SIMD.
pub(crate) fn has_controls(text: &str) -> bool {
    let bytes = text.as_bytes();
    let ascii = |b: u8| ((b < 0x20) & (b != b'\t') & (b != b'\n') & (b != b'\r')) | (b == 0x7f);
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    pairs.fold(false, |found, (&a, &b)| found | ascii(a) | ((a == 0xc2) & (b < 0xa0)))
        || bytes.last().is_some_and(|&last| ascii(last))
}

/// The text without control characters, and with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split_whitespace().filter(|word| !word.chars().all(char::is_control)) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.extend(word.split(char::is_control));
    }
    line
}

/// The start of somebody else's text, short enough to quote in a message.
pub fn excerpt(text: &str) -> String {
    const MAX_BYTES: usize = 80;
    let text = text.trim();
    let (start, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
    one_line(start) + if rest.is_empty() { "" } else { "…" }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LATIN: &[u8] = b"<?xml version='1.0' encoding = 'ISO-8859-1'?>\xe9";

    #[test]
    fn the_mark_wins_over_the_header_and_the_header_over_the_document() {
        assert_eq!(decode(b"\xff\xfe\xe9\x00", Some("text/xml; charset=utf-8")).text, "é");
        assert!(decode(LATIN, Some("text/xml; Charset=\"KOI8-R\"")).text.ends_with('И'));
        assert!(decode(LATIN, Some("text/xml; charset=unheard-of")).text.ends_with('é'));
    }

    #[test]
    fn a_page_declares_its_encoding_in_a_meta_element() {
        let page = b"<META http-equiv=content-type content='text/html; charset=latin1'>\xe9";
        assert!(decode(page, Some("text/html")).text.ends_with('é'));
    }

    #[test]
    fn a_false_claim_to_be_utf_16_is_ignored() {
        assert_eq!(decode(b"<?xml version='1.0' encoding='utf-16'?>", None).encoding, "UTF-8");
    }

    #[test]
    fn a_bad_byte_costs_one_character() {
        let decoded = decode(b"caf\xc3\xa9\x92s", None);
        assert_eq!((&*decoded.text, decoded.lossy), ("café\u{fffd}s", true));
    }

    #[test]
    fn both_tests_for_controls_agree() {
        for c in '\0'..'\u{200}' {
            assert_eq!(has_controls(&format!("a{c}")), is_control(c), "{c:?}");
            assert_eq!(has_controls(&format!("{c}a")), is_control(c), "{c:?}");
        }
    }

    #[test]
    fn one_line_has_single_spaces_and_no_controls() {
        assert_eq!(one_line(" a\u{a0}\n b\x1b[0m \x07 c "), "a b[0m c");
    }
}
