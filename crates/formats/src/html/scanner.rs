//! Splits a page into tags and text, without copying any of it.
//!
//! Tags begin and end where <https://html.spec.whatwg.org/multipage/parsing.html#tokenization>
//! says. A full tokenizer would be a third of a crawl's cost; the tests compare this with one.

use memchr::{memchr, memchr_iter, memchr2_iter};

use super::names::{Attribute, Element};
use super::tag::{Source, Tag};

/// How many words of 8 bytes [`find`] tries by itself.
const NEAR_WORDS: usize = 8;

/// Takes a page's parts in document order.
pub(super) trait Visitor<'a> {
    fn start_tag(&mut self, tag: &Tag<'a>);

    fn end_tag(&mut self, _element: Element, _name: &str) {}

    /// Its character references are not resolved. [`Tag::content`] does not come here.
    fn text(&mut self, _raw: &'a str) {}
}

pub(super) fn scan<'a>(html: &'a str, visitor: &mut impl Visitor<'a>) {
    Scanner { html, at: 0 }.scan(visitor);
}

pub(super) fn start_tags<'a>(html: &'a str, visit: impl FnMut(&Tag<'a>)) {
    struct StartTags<F>(F);

    impl<'a, F: FnMut(&Tag<'a>)> Visitor<'a> for StartTags<F> {
        fn start_tag(&mut self, tag: &Tag<'a>) {
            self.0(tag);
        }
    }

    scan(html, &mut StartTags(visit));
}

/// Its methods return `None` where the page ends. The page is only ever cut next to an ASCII byte.
struct Scanner<'a> {
    html: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    fn scan(&mut self, visitor: &mut impl Visitor<'a>) -> Option<()> {
        let mut tag = Tag::new();
        loop {
            let start = self.at;
            self.skip_text();
            if self.at > start {
                visitor.text(self.since(start).raw);
            }
            match self.rest() {
                [] => return None,
                [_, first, ..] if first.is_ascii_alphabetic() => {
                    self.at += "<".len();
                    self.read_tag(&mut tag)?;
                    self.read_content(&mut tag);
                    visitor.start_tag(&tag);
                }
                [_, b'/', first, ..] if first.is_ascii_alphabetic() => {
                    self.at += "</".len();
                    self.read_tag(&mut tag)?;
                    visitor.end_tag(tag.element, tag.name.raw);
                }
                [_, b'!', b'-', b'-', ..] => self.skip_comment()?,
                _ => self.at += memchr(b'>', self.rest())? + 1,
            }
        }
    }

    /// Stops at the `<` of a tag, a comment or a declaration.
    fn skip_text(&mut self) {
        loop {
            match self.rest() {
                [] | [b'<', b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'!' | b'?', ..] => return,
                [_, rest @ ..] => self.at += 1 + find(b'<', rest).unwrap_or(rest.len()),
            }
        }
    }

    #[inline(always)]
    fn read_tag(&mut self, tag: &mut Tag<'a>) -> Option<()> {
        let start = self.at;
        let element = self.read_name(start, ends_name, Element::named);
        tag.begin(element, self.since(start));
        if self.peek()? == b'>' {
            (tag.closes_itself, self.at) = (false, self.at + 1);
            return Some(());
        }
        loop {
            let gap_start = self.at;
            self.skip_until(|byte| !byte.is_ascii_whitespace() && byte != b'/');
            let start = self.at;
            match self.peek()? {
                b'>' => {
                    tag.closes_itself = start > gap_start && self.bytes()[start - 1] == b'/';
                    self.at += 1;
                    return Some(());
                }
                // A name may begin with it.
                b'=' => self.at += 1,
                _ => {}
            }
            let ends = |byte| ends_name(byte) || byte == b'=';
            let attribute = self.read_name(start, ends, Attribute::named);
            let value = self.read_value()?;
            if let Some(attribute) = attribute {
                tag.add(attribute, value);
            }
        }
    }

    /// Looks the name up in lower case, which nearly all are written in.
    #[inline(always)]
    fn read_name<T>(
        &mut self,
        start: usize,
        ends: impl Fn(u8) -> bool,
        look_up: fn(&[u8]) -> T,
    ) -> T {
        self.skip_until(|byte| !byte.is_ascii_lowercase());
        if !self.peek().is_none_or(&ends) {
            self.skip_until(ends);
            let name = &self.bytes()[start..self.at];
            if name.iter().any(u8::is_ascii_uppercase) {
                return look_up(&name.to_ascii_lowercase());
            }
        }
        look_up(&self.bytes()[start..self.at])
    }

    #[inline(always)]
    fn read_value(&mut self) -> Option<Source<'a>> {
        self.skip_until(|byte| !byte.is_ascii_whitespace());
        if self.peek()? != b'=' {
            return Some(self.since(self.at));
        }
        self.at += 1;
        self.skip_until(|byte| !byte.is_ascii_whitespace());
        let start = self.at;
        match self.peek()? {
            quote @ (b'"' | b'\'') => {
                self.at += 1;
                self.at += find(quote, self.rest())?;
                let value = self.since(start + 1);
                self.at += 1;
                Some(value)
            }
            _ => {
                self.skip_until(|byte| byte.is_ascii_whitespace() || byte == b'>');
                Some(self.since(start))
            }
        }
    }

    /// Reads up to the end tag of an element that holds only text.
    fn read_content(&mut self, tag: &mut Tag<'a>) {
        let rest = self.rest();
        let length = match tag.element {
            // XHTML writes `<script/>`. Reading on for its end tag would lose every later link.
            _ if tag.closes_itself => return,
            Element::Title | Element::Style | Element::Iframe | Element::RawText => {
                memchr_iter(b'<', rest).find(|&at| is_tag(&rest[at..], b"</", tag.name.raw))
            }
            Element::Script => script_length(rest),
            Element::Plaintext => None,
            _ => return,
        };
        let start = self.at;
        self.at += length.unwrap_or(rest.len());
        tag.content = self.since(start);
    }

    /// Starts at `<!--`. Those dashes may also close the comment, as in `<!-->`.
    fn skip_comment(&mut self) -> Option<()> {
        let bytes = self.rest();
        let closes = |&at: &usize| bytes[..at].ends_with(b"--") || bytes[4..at].ends_with(b"--!");
        self.at += memchr_iter(b'>', bytes).find(closes)? + 1;
        Some(())
    }

    fn bytes(&self) -> &'a [u8] {
        self.html.as_bytes()
    }

    fn rest(&self) -> &'a [u8] {
        &self.bytes()[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.bytes().get(self.at).copied()
    }

    #[inline(always)]
    fn since(&self, start: usize) -> Source<'a> {
        Source { raw: &self.html[start..self.at], offset: start }
    }

    fn skip_until(&mut self, stop: impl Fn(u8) -> bool) {
        while self.peek().is_some_and(|byte| !stop(byte)) {
            self.at += 1;
        }
    }
}

/// Most values and texts are so short that choosing a vector routine would cost more than it saves.
#[inline(always)]
fn find(byte: u8, bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let mut passed = 0;
    for word in bytes.as_chunks().0.iter().take(NEAR_WORDS) {
        // Where `byte` stands this has a zero, and the first zero gets its highest bit set.
        let word = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
        let zeros = word.wrapping_sub(ONES) & !word & (ONES << 7);
        if zeros != 0 {
            return Some(passed + zeros.trailing_zeros() as usize / 8);
        }
        passed += 8;
    }
    memchr(byte, &bytes[passed..]).map(|at| passed + at)
}

/// A script within `<!--` can write another, whose end tag does not end it.
fn script_length(bytes: &[u8]) -> Option<usize> {
    let mut in_comment = false;
    let mut in_written_script = false;
    memchr2_iter(b'<', b'>', bytes).find(|&at| {
        let (before, from) = bytes.split_at(at);
        if is_tag(from, b"</", "script") {
            return !std::mem::take(&mut in_written_script);
        } else if from.starts_with(b">") && before.ends_with(b"--") {
            in_comment = false;
            in_written_script = false;
        }
        in_comment |= from.starts_with(b"<!--");
        in_written_script |= in_comment && is_tag(from, b"<", "script");
        false
    })
}

fn ends_name(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'/' || byte == b'>'
}

fn is_tag(bytes: &[u8], opening: &[u8], name: &str) -> bool {
    match bytes.strip_prefix(opening).and_then(|rest| rest.split_at_checked(name.len())) {
        Some((found, [next, ..])) => {
            found.eq_ignore_ascii_case(name.as_bytes()) && ends_name(*next)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use html5gum::{DefaultEmitter, Token, Tokenizer};
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Separated by `|`.
    const PIECES: &str = "<|</|>|/|=| |\n|\"|'|-|--|!|?|é|x|&amp;|&copy|&#65|<!--|-->|--!>|<!doctype\
        |<![CDATA[|<a |<A href=|<area href='| href=\"y\"| HREF | id=|<a href=z>|</a|<p |<script>\
        |<SCRIPT |</script>|</script|<style>|</style |<textarea>|</textarea>|<title>|</title>";

    /// `None` where the two differ on purpose.
    fn by_tokenizer(html: &str) -> Option<Vec<Option<String>>> {
        let mut emitter = DefaultEmitter::default();
        emitter.naively_switch_states(true);
        let mut links = Vec::new();
        for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
            let Token::StartTag(tag) = token else { continue };
            if tag.self_closing && html5gum::naive_next_state(&tag.name).is_some() {
                return None;
            } else if matches!(&**tag.name, b"a" | b"area") {
                let href = tag.attributes.get(b"href".as_slice());
                links.push(href.map(|href| String::from_utf8_lossy(href).trim().to_owned()));
            }
        }
        Some(links)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default()
        })]

        #[test]
        fn finds_the_links_that_a_full_tokenizer_does(
            pieces in prop::collection::vec(select(Vec::from_iter(PIECES.split('|'))), 0..24),
        ) {
            let html = pieces.concat();
            let mut links = Vec::new();
            start_tags(&html, |tag| {
                if matches!(tag.element, Element::A | Element::Area) {
                    links.push(tag.get(Attribute::Href).map(String::from));
                }
            });
            if let Some(expected) = by_tokenizer(&html) {
                prop_assert_eq!(links, expected, "{:?}", html);
            }
        }
    }
}
