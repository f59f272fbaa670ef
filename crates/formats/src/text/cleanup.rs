//! Makes other people's text safe to store and print.

use std::borrow::Cow;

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
pub(crate) fn one_line(text: &str) -> String {
    if is_one_line(text) {
        return text.to_owned();
    }
    let mut line = String::with_capacity(text.len());
    for word in text.split_whitespace().filter(|word| !word.chars().all(char::is_control)) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.extend(word.split(char::is_control));
    }
    line
}

/// Most titles and summaries are, and this is far quicker than going word by word.
fn is_one_line(text: &str) -> bool {
    let is_plain = |c: char| matches!(c, ' '..='~') || !(c.is_whitespace() || c.is_control());
    text.trim_matches(' ').len() == text.len() && !text.contains("  ") && text.chars().all(is_plain)
}

/// The start of somebody else's text, short enough to quote in a message.
pub fn excerpt(text: &str) -> String {
    const MAX_BYTES: usize = 80;
    let text = text.trim();
    let (start, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
    one_line(start) + if rest.is_empty() { "" } else { "…" }
}

/// Cuts a text that is longer than `max_bytes`, and marks the cut.
pub(crate) fn shorten(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes));
        text.push('…');
        text.shrink_to_fit();
    }
    text
}

/// The bytes that a text takes beside the one that it may be borrowed from.
#[expect(clippy::ptr_arg, reason = "the variant is what is asked for")]
pub(crate) fn owned_bytes(text: &Cow<'_, str>) -> usize {
    match text {
        Cow::Borrowed(_) => 0,
        Cow::Owned(text) => text.len(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        for text in ["é b", " é b", "é b ", "é  b", "é\u{2003}b", "é\tb", "é \u{9b}b", "é \x7fb"]
        {
            assert_eq!(one_line(text), "é b", "{text:?}");
        }
    }
}
