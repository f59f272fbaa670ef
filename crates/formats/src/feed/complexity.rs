//! Spots HTML whose tree would take far more time or memory to build than its length suggests.
//!
//! An HTML parser searches the open elements at each tag, compares each attribute with those
//! before it, and repeats every unclosed `<b>` or `<a>` in each later paragraph. No real post comes
//! near these limits.

use html5gum::emitters::callback::CallbackEvent;

use super::html_tokens::for_each_token;

const MAX_DEPTH: usize = 512;
const MAX_ATTRIBUTES: usize = 256;
/// How many times its own length a text may have in repeated tags.
const MAX_GROWTH: usize = 32;

pub(super) fn is_too_complex(html: &str) -> bool {
    let is_small = html.len() <= 4096 && memchr::memchr_iter(b'<', html.as_bytes()).count() <= 64;
    if is_small {
        return false;
    }
    let mut complexity = Complexity::default();
    let mut too_complex = false;
    for_each_token(html, |event, _| {
        if !too_complex {
            complexity.add(event);
            too_complex = complexity.open.len() > MAX_DEPTH
                || complexity.attributes > MAX_ATTRIBUTES
                || complexity.repeated_bytes / MAX_GROWTH > html.len();
        }
    });
    too_complex
}

/// An upper estimate: an end tag counts only if it closes the innermost element.
#[derive(Default)]
struct Complexity {
    open: Vec<OpenTag>,
    /// How many the latest tag has.
    attributes: usize,
    /// The latest tag is one that gets repeated.
    in_formatting_tag: bool,
    repeated_bytes: usize,
}

struct OpenTag {
    name: Vec<u8>,
    /// The size of the formatting tags from the outermost element down to this one.
    formatting_bytes: usize,
}

impl Complexity {
    fn add(&mut self, event: CallbackEvent<'_>) {
        match event {
            CallbackEvent::OpenStartTag { name } => self.start(name),
            CallbackEvent::AttributeName { name } => {
                self.attributes += 1;
                self.count_bytes(name);
            }
            CallbackEvent::AttributeValue { value } => self.count_bytes(value),
            CallbackEvent::EndTag { name } => {
                self.attributes = 0;
                self.open.pop_if(|last| last.name == b"li" && matches!(name, b"ul" | b"ol"));
                self.open.pop_if(|last| last.name == name);
            }
            _ => {}
        }
    }

    fn start(&mut self, name: &[u8]) {
        self.open.pop_if(|last| last.name == name && matches!(name, b"li" | b"a"));
        let formatting_bytes = self.open.last().map_or(0, |last| last.formatting_bytes);
        self.repeated_bytes += formatting_bytes;
        self.attributes = 0;
        self.in_formatting_tag = FORMATTING.contains(&name);
        if !NEVER_NESTED.contains(&name) {
            self.open.push(OpenTag { name: name.to_vec(), formatting_bytes });
        }
        self.count_bytes(name);
    }

    fn count_bytes(&mut self, part_of_tag: &[u8]) {
        if self.in_formatting_tag
            && let Some(last) = self.open.last_mut()
        {
            last.formatting_bytes += part_of_tag.len() + "<>".len();
        }
    }
}

/// <https://html.spec.whatwg.org/#formatting>
const FORMATTING: &[&[u8]] = &[
    b"a", b"b", b"big", b"code", b"em", b"font", b"i", b"nobr", b"s", b"small", b"strike",
    b"strong", b"tt", b"u",
];
const NEVER_NESTED: &[&[u8]] = &[
    b"p", b"td", b"th", b"tr", b"br", b"hr", b"img", b"wbr", b"source", b"input", b"meta", b"col",
];
