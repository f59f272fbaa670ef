//! Picks the few tags that matter out of a page, and skips the rest without copying it.
//!
//! Tags begin and end where <https://html.spec.whatwg.org/multipage/parsing.html#tokenization>
//! says. A full tokenizer would be a third of a crawl's cost; the tests compare this with one.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2_iter};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TagName {
    /// `<a>` or `<area>`.
    Anchor,
    Base,
    Link,
    Meta,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Attribute {
    Href,
    Rel,
    Type,
    Content,
    HttpEquiv,
    Title,
    Charset,
}

const ATTRIBUTE_NAMES: [&str; 7] =
    ["href", "rel", "type", "content", "http-equiv", "title", "charset"];

/// The attributes of one tag, with character references resolved.
#[derive(Default)]
pub(super) struct TagAttributes<'a>([Option<Cow<'a, str>>; ATTRIBUTE_NAMES.len()]);

impl<'a> TagAttributes<'a> {
    pub fn get(&self, attribute: Attribute) -> Option<&str> {
        self.0[attribute as usize].as_deref().map(str::trim_ascii)
    }

    pub fn has(&self, attribute: Attribute, value: &str) -> bool {
        self.get(attribute).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }

    /// Of two attributes with one name, the first counts.
    fn add(&mut self, name: &str, value: &'a str) {
        let known = ATTRIBUTE_NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
        if let Some(index) = known {
            self.0[index].get_or_insert_with(|| htmlize::unescape_attribute(value));
        }
    }
}

/// What a tag's name means for the scan.
#[derive(Clone, Copy, PartialEq)]
enum TagRole {
    Wanted(TagName),
    Title,
    Svg,
    /// A browser that runs no scripts reads its content as text.
    Text,
    Script,
    /// All the rest of the page is text.
    Plaintext,
    Other,
}

impl TagRole {
    fn of(name: &str) -> Self {
        let mut lower = [0; "plaintext".len()];
        let Some(lower) = lower.get_mut(..name.len()) else { return Self::Other };
        for (to, from) in lower.iter_mut().zip(name.bytes()) {
            *to = from.to_ascii_lowercase();
        }
        match &*lower {
            b"a" | b"area" => Self::Wanted(TagName::Anchor),
            b"base" => Self::Wanted(TagName::Base),
            b"link" => Self::Wanted(TagName::Link),
            b"meta" => Self::Wanted(TagName::Meta),
            b"title" => Self::Title,
            b"svg" => Self::Svg,
            b"style" | b"textarea" | b"iframe" | b"noembed" | b"noframes" | b"xmp" => Self::Text,
            b"script" => Self::Script,
            b"plaintext" => Self::Plaintext,
            _ => Self::Other,
        }
    }
}

/// Calls `visit` for each wanted start tag, and returns the text of the document's `<title>`.
pub(super) fn scan(html: &str, mut visit: impl FnMut(TagName, &TagAttributes)) -> Option<String> {
    let mut scanner = Scanner(html);
    let mut title = None;
    // An `<svg>` has titles of its own.
    let mut open_svgs = 0_usize;
    while let Some((name, is_end_tag)) = scanner.next_tag() {
        let role = TagRole::of(name);
        if let TagRole::Wanted(element) = role
            && !is_end_tag
        {
            let mut attributes = TagAttributes::default();
            let Some(_) = scanner.finish_tag(|name, value| attributes.add(name, value)) else {
                break;
            };
            visit(element, &attributes);
            continue;
        }
        let Some(closes_itself) = scanner.finish_tag(|_, _| {}) else { break };
        match role {
            TagRole::Svg if is_end_tag => open_svgs = open_svgs.saturating_sub(1),
            // XHTML writes `<script/>`. Reading on for its end tag would lose every later link.
            _ if is_end_tag || closes_itself => {}
            TagRole::Svg => open_svgs += 1,
            TagRole::Title if title.is_none() && open_svgs == 0 => {
                title = Some(htmlize::unescape(scanner.text_of(name)).into_owned());
            }
            TagRole::Title | TagRole::Text => _ = scanner.text_of(name),
            TagRole::Script => scanner.skip_script(),
            TagRole::Plaintext => break,
            TagRole::Wanted(_) | TagRole::Other => {}
        }
    }
    title
}

/// Holds what has not been read yet. It is only ever cut next to an ASCII byte.
struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    /// Goes past text and comments, and reads a tag's name. Also says whether it is an end tag.
    fn next_tag(&mut self) -> Option<(&'a str, bool)> {
        loop {
            self.take_past(b'<')?;
            match self.0.as_bytes() {
                [first, ..] if first.is_ascii_alphabetic() => {
                    return Some((self.take_until(ends_name), false));
                }
                [b'/', first, ..] if first.is_ascii_alphabetic() => {
                    self.take(1);
                    return Some((self.take_until(ends_name), true));
                }
                [b'!', b'-', b'-', ..] => self.skip_comment()?,
                [b'!' | b'?' | b'/', ..] => _ = self.take_past(b'>')?,
                _ => {}
            }
        }
    }

    /// Reads the attributes, and says whether the tag ends in `/>`. `None` if the page ends first.
    fn finish_tag(&mut self, mut attribute: impl FnMut(&'a str, &'a str)) -> Option<bool> {
        loop {
            let gap = self.take_until(|byte| !byte.is_ascii_whitespace() && byte != b'/');
            let first = *self.0.as_bytes().first()?;
            if first == b'>' {
                self.take(1);
                return Some(gap.ends_with('/'));
            }
            // A name may begin with `=`.
            let start = self.0;
            if first == b'=' {
                self.take(1);
            }
            self.take_until(|byte| ends_name(byte) || byte == b'=');
            let name = &start[..start.len() - self.0.len()];
            attribute(name, self.value()?);
        }
    }

    fn value(&mut self) -> Option<&'a str> {
        let Some(value) = self.0.trim_ascii_start().strip_prefix('=') else { return Some("") };
        self.0 = value.trim_ascii_start();
        match *self.0.as_bytes().first()? {
            quote @ (b'"' | b'\'') => {
                self.take(1);
                self.take_past(quote)
            }
            _ => Some(self.take_until(|byte| byte.is_ascii_whitespace() || byte == b'>')),
        }
    }

    /// Starts at `!--`. Those dashes may also close the comment, as in `<!-->`.
    fn skip_comment(&mut self) -> Option<()> {
        let bytes = self.0.as_bytes();
        let closes = |&at: &usize| bytes[..at].ends_with(b"--") || bytes[3..at].ends_with(b"--!");
        self.take(memchr_iter(b'>', bytes).find(closes)? + 1);
        Some(())
    }

    /// All up to the element's end tag.
    fn text_of(&mut self, name: &str) -> &'a str {
        let bytes = self.0.as_bytes();
        let end = memchr_iter(b'<', bytes).find(|&at| is_tag(&bytes[at..], b"</", name));
        self.take(end.unwrap_or(bytes.len()))
    }

    /// A script within `<!--` can write another, whose end tag does not end it.
    fn skip_script(&mut self) {
        let bytes = self.0.as_bytes();
        let mut in_comment = false;
        let mut in_written_script = false;
        let end = memchr2_iter(b'<', b'>', bytes).find(|&at| {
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
        });
        self.take(end.unwrap_or(bytes.len()));
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.0.bytes().position(stop).unwrap_or(self.0.len()))
    }

    /// What stands before the byte, which is dropped.
    fn take_past(&mut self, byte: u8) -> Option<&'a str> {
        let taken = self.take(memchr(byte, self.0.as_bytes())?);
        self.take(1);
        Some(taken)
    }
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
                scan(&html, |_, tag| links.push(tag.get(Attribute::Href).map(str::to_owned)));
                if let Some(expected) = by_tokenizer(&html) {
                    prop_assert_eq!(links, expected, "{:?}", html);
                }
            }
        }
}
