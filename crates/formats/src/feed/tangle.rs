//! Spots HTML whose tree would take far more time or memory to build than its length suggests.
//!
//! An HTML parser searches the open elements at each tag, compares each attribute with those
//! before it, and repeats every unclosed `<b>` or `<a>` in each later paragraph. No real post comes
//! near the bounds on these.

use html5gum::emitters::callback::CallbackEvent;

use super::html::visit;

const MAX_DEPTH: usize = 512;
const MAX_ATTRIBUTES: usize = 256;
/// How many times its own length a text may have in repeated tags.
const MAX_GROWTH: usize = 32;

pub(super) fn is_tangled(html: &str) -> bool {
    let is_small = html.len() <= 4096 && memchr::memchr_iter(b'<', html.as_bytes()).count() <= 64;
    if is_small {
        return false;
    }
    let mut load = Load::default();
    let mut tangled = false;
    visit(html, |event, _| {
        if !tangled {
            load.take(event);
            tangled = load.open.len() > MAX_DEPTH
                || load.attributes > MAX_ATTRIBUTES
                || load.repeated_bytes / MAX_GROWTH > html.len();
        }
    });
    tangled
}

/// It errs on the high side: only the innermost element is ever taken to close.
#[derive(Default)]
struct Load {
    open: Vec<Open>,
    /// Those of the latest tag.
    attributes: usize,
    /// The latest tag is one that gets repeated.
    in_formatting_tag: bool,
    repeated_bytes: usize,
}

struct Open {
    name: Vec<u8>,
    /// The size of the formatting tags from the outermost element down to this one.
    formatting_bytes: usize,
}

impl Load {
    fn take(&mut self, event: CallbackEvent<'_>) {
        match event {
            CallbackEvent::OpenStartTag { name } => self.start(name),
            CallbackEvent::AttributeName { name } => {
                self.attributes += 1;
                self.weigh(name);
            }
            CallbackEvent::AttributeValue { value } => self.weigh(value),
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
        self.in_formatting_tag = is_among(FORMATTING, name);
        if !is_among(NEVER_NESTED, name) {
            self.open.push(Open { name: name.to_vec(), formatting_bytes });
        }
        self.weigh(name);
    }

    fn weigh(&mut self, part_of_tag: &[u8]) {
        if let Some(last) = self.open.last_mut().filter(|_| self.in_formatting_tag) {
            last.formatting_bytes += part_of_tag.len() + "<>".len();
        }
    }
}

/// <https://html.spec.whatwg.org/#formatting>
const FORMATTING: &[&str] = &[
    "a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u",
];
const NEVER_NESTED: &[&str] =
    &["p", "td", "th", "tr", "br", "hr", "img", "wbr", "source", "input", "meta", "col"];

fn is_among(names: &[&str], name: &[u8]) -> bool {
    names.iter().any(|one| one.as_bytes() == name)
}
