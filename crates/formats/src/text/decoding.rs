//! Bytes to text. The byte-order mark decides, else the `Content-Type` header, else the document's
//! own label, else it is UTF-8 (<https://www.rfc-editor.org/rfc/rfc7303#section-3.2>).

use std::borrow::Cow;

use encoding_rs::{CoderResult, Encoding, UTF_8};

use super::{encoding_named, encoding_of_label};
use crate::{html, xml};

/// How far into a document its own label is looked for.
const HEAD_BYTES: usize = 1024;
/// The most bytes of UTF-8 that one byte becomes.
const MAX_GROWTH: usize = 3;
const PIECE_BYTES: usize = 64 * 1024;

#[derive(Debug)]
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    pub encoding: &'static str,
    /// Some bytes were not valid in the encoding, and became U+FFFD.
    pub lossy: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("in UTF-32, or in UTF-16 without a byte-order mark; it must be saved as UTF-8")]
pub struct WideEncoding;

/// A web page. XHTML may have an XML declaration in place of a `<meta>`.
pub fn decode_html<'a>(bytes: &'a [u8], content_type: Option<&str>) -> Decoded<'a> {
    let encoding = labelled(bytes, content_type, |head| {
        html::meta_charset(head).or_else(|| xml::declared_encoding(head, &["html"]))
    });
    decode(bytes, encoding)
}

/// A stylesheet, whose `@charset` counts only as its very first bytes.
pub(crate) fn decode_css<'a>(bytes: &'a [u8], content_type: Option<&str>) -> Decoded<'a> {
    let encoding = labelled(bytes, content_type, |head| {
        encoding_of_label(head.strip_prefix("@charset \"")?.split_once("\";")?.0)
    });
    decode(bytes, encoding)
}

/// A feed, a sitemap or a list of URLs. `find_in_head` is the format's way to find its own label.
pub(crate) fn decode_file<'a>(
    bytes: &'a [u8],
    content_type: Option<&str>,
    find_in_head: impl FnOnce(&str) -> Option<&'static Encoding>,
) -> Result<Decoded<'a>, WideEncoding> {
    unless_wide(decode(bytes, labelled(bytes, content_type, find_in_head)))
}

/// As [`decode_file`], but `None` if the text would be a copy of more than `max_bytes`.
pub(crate) fn decode_file_within<'a>(
    bytes: &'a [u8],
    content_type: Option<&str>,
    find_in_head: impl FnOnce(&str) -> Option<&'static Encoding>,
    max_bytes: usize,
) -> Result<Option<Decoded<'a>>, WideEncoding> {
    let encoding = labelled(bytes, content_type, find_in_head);
    let surely_fits = bytes.len() <= max_bytes / MAX_GROWTH / 2;
    if surely_fits || (encoding == UTF_8 && str::from_utf8(bytes).is_ok()) {
        return unless_wide(decode(bytes, encoding)).map(Some);
    }
    // Measuring first spares the room that `decode` sets aside for the worst case.
    let mut length = 0;
    decode_in_pieces(bytes, encoding, |piece| length += piece.len());
    if length > max_bytes {
        return Ok(None);
    }
    let mut text = String::with_capacity(length);
    let (encoding, lossy) = decode_in_pieces(bytes, encoding, |piece| text.push_str(piece));
    unless_wide(Decoded { text: text.into(), encoding: encoding.name(), lossy }).map(Some)
}

fn unless_wide(decoded: Decoded<'_>) -> Result<Decoded<'_>, WideEncoding> {
    // Wide text has NULs between its ASCII characters. The XML reader would drop those in silence,
    // and leave all other characters wrong.
    let start = decoded.text.trim_start_matches(['\0', '\t', '\n', '\r', ' ', '\u{fffd}']);
    match start.as_bytes() {
        [first, 0, ..] if first.is_ascii_graphic() => Err(WideEncoding),
        _ => Ok(decoded),
    }
}

fn labelled(
    bytes: &[u8],
    content_type: Option<&str>,
    find_in_head: impl FnOnce(&str) -> Option<&'static Encoding>,
) -> &'static Encoding {
    let of_header = content_type.and_then(|header| encoding_named("charset", header));
    let labelled = of_header.or_else(|| {
        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]);
        // A label that could be read as ASCII is not in UTF-16, whatever it says.
        find_in_head(&head).map(Encoding::output_encoding)
    });
    labelled.unwrap_or(UTF_8)
}

fn decode<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Decoded<'a> {
    let (text, encoding, lossy) = encoding.decode(bytes);
    Decoded { text, encoding: encoding.name(), lossy }
}

/// Returns the encoding, which a byte-order mark may have changed, and whether bytes were replaced.
fn decode_in_pieces(
    mut bytes: &[u8],
    encoding: &'static Encoding,
    mut take: impl FnMut(&str),
) -> (&'static Encoding, bool) {
    let mut decoder = encoding.new_decoder();
    let mut piece = String::with_capacity(PIECE_BYTES);
    let mut lossy = false;
    loop {
        piece.clear();
        let (result, read, replaced) = decoder.decode_to_string(bytes, &mut piece, true);
        take(&piece);
        bytes = &bytes[read..];
        lossy |= replaced;
        if result == CoderResult::InputEmpty {
            return (decoder.encoding(), lossy);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LATIN: &[u8] = b"<?xml version='1.0' encoding = 'ISO-8859-1'?>\xe9";

    fn decode_xml<'a>(bytes: &'a [u8], content_type: Option<&str>) -> Decoded<'a> {
        decode_file(bytes, content_type, |head| xml::declared_encoding(head, &["rss"])).unwrap()
    }

    fn xml_text(bytes: &[u8], content_type: Option<&str>) -> String {
        decode_xml(bytes, content_type).text.into_owned()
    }

    fn xml_encoding(text: &str) -> &'static str {
        decode_xml(text.as_bytes(), None).encoding
    }

    fn page_encoding(html: &str) -> &'static str {
        decode_html(html.as_bytes(), Some("text/html")).encoding
    }

    #[test]
    fn the_byte_order_mark_wins_over_the_header_and_the_header_over_the_document() {
        assert_eq!(xml_text(b"\xff\xfe\xe9\x00", Some("text/xml; charset=utf-8")), "é");
        assert!(xml_text(LATIN, Some("text/xml; Charset=\"KOI8-R\"")).ends_with('И'));
        assert!(xml_text(LATIN, Some("text/xml; charset=unheard-of")).ends_with('é'));
    }

    #[test]
    fn a_page_declares_its_encoding_in_a_meta_element_or_as_xml_does() {
        for html in [
            "<META http-equiv=content-type content='text/html; charset=koi8-r'>",
            "<meta content='text/html CHARSET = \"koi8-r\"; a=b' http-equiv=Content-Type>",
            "<meta charset=unheard-of><meta charset=' KOI8-R '/><meta charset=utf-8>",
            "<?xml version='1.0' encoding='koi8-r'?><html>",
            "<?xml version='1.0' encoding='utf-8'?><html><meta charset=koi8-r>",
        ] {
            assert_eq!(page_encoding(html), "KOI8-R", "{html}");
        }
    }

    #[test]
    fn what_only_looks_like_a_meta_element_declares_nothing() {
        for html in [
            "<!-- <meta charset=koi8-r> -->",
            "<script>write('<meta charset=koi8-r>')</script>",
            "<p title='<meta charset=koi8-r>'>",
            "<meta name=description content='On charset=koi8-r'>",
            "<link charset=koi8-r>",
        ] {
            assert_eq!(page_encoding(html), "UTF-8", "{html}");
        }
    }

    #[test]
    fn only_a_declaration_before_the_root_labels_xml() {
        let declaration = "<?xml version=\"1.0\" encoding=\"koi8-r\"?>";
        assert_eq!(xml_encoding(&format!("\n<b>Warning</b>{declaration}<rss>")), "KOI8-R");
        assert_eq!(xml_encoding(&format!("<!-- {declaration} --><rss>")), "UTF-8");
        assert_eq!(xml_encoding(&format!("<rss><description>{declaration}")), "UTF-8");
        assert_eq!(xml_encoding("<?xml-stylesheet encoding='koi8-r'?><rss>"), "UTF-8");
        assert_eq!(xml_encoding("<?xml version='1.0'?><rss><meta charset='koi8-r'/>"), "UTF-8");
        assert_eq!(xml_encoding("<?xml version=1.0 encoding=koi8-r?><rss>"), "KOI8-R");
    }

    #[test]
    fn a_label_counts_however_badly_it_is_set_off() {
        for header in [
            "text/xml; charset=koi8-r, text/xml",
            "text/xml charset=koi8-r",
            "charset=koi8-r",
            "xml; charset = 'koi8-r' (Cyrillic)",
            r#"text/xml; q="a;charset=x"; Charset="KOI8-R""#,
        ] {
            assert_eq!(decode_xml(b"<rss>", Some(header)).encoding, "KOI8-R", "{header}");
        }
        for html in [
            "<meta charset=koi8-r/>",
            "<meta charset='koi8-r;'>",
            "<meta name=Content-Type content='text/html; charset=koi8-r'>",
        ] {
            assert_eq!(page_encoding(html), "KOI8-R", "{html}");
        }
        for xml in [
            r#"<?xml version="1.0"?><?xml version="1.0" encoding="koi8-r"?><rss>"#,
            r#"<?xml version=\"1.0\" encoding=\"koi8-r\"?><rss>"#,
            r#"<?xml version="1.0 encoding="koi8-r"?><rss>"#,
        ] {
            assert_eq!(xml_encoding(xml), "KOI8-R", "{xml}");
        }
    }

    #[test]
    fn a_false_claim_to_be_utf_16_is_ignored() {
        assert_eq!(xml_encoding("<?xml version='1.0' encoding='utf-16'?>"), "UTF-8");
    }

    #[test]
    fn utf_16_needs_no_byte_order_mark_if_the_header_names_it() {
        assert_eq!(xml_text(b"<\0\xe9\0", Some("text/xml; charset=utf-16le")), "<é");
    }

    #[test]
    fn a_text_that_may_not_fit_is_measured_first() {
        let euros = vec![0x80; PIECE_BYTES];
        let within = |max_bytes| {
            let decoded = decode_file_within(&euros, Some("charset=latin1"), |_| None, max_bytes);
            decoded.unwrap().map(|decoded| decoded.text)
        };
        assert_eq!(within(3 * PIECE_BYTES).unwrap(), "€".repeat(PIECE_BYTES));
        assert_eq!(within(3 * PIECE_BYTES - 1), None);
    }

    #[test]
    fn a_bad_byte_costs_one_character() {
        let decoded = decode_html(b"caf\xc3\xa9\x92s", None);
        assert_eq!((&*decoded.text, decoded.lossy), ("café\u{fffd}s", true));
    }
}
