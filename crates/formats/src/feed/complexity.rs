//! Spots HTML whose tree would take far more time or memory to build than a post should.
//!
//! An HTML parser searches the open elements at each tag, compares each attribute with those
//! before it, and repeats every unclosed `<b>` or `<a>` in each later paragraph. The sanitiser
//! copies the base into each relative link. No real post comes near these limits.

use html5gum::emitters::callback::CallbackEvent;

use super::html_tokens::for_each_token;

const MAX_DEPTH: usize = 512;
const MAX_ATTRIBUTES: usize = 256;
/// How many times its own length a text may have in repeated tags.
const MAX_GROWTH: usize = 32;
const MAX_TREE_BYTES: usize = 48 << 20;
const USUAL_TREE_BYTES: usize = 2 << 20;
/// What a tag, an attribute or a run of text takes in the tree, beside its own bytes.
const NODE_BYTES: usize = 192;
/// The attributes of all `<html>` tags are compared as those of one.
const MAX_HTML_TAGS: usize = 16;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum TreeSize {
    Usual,
    Large,
    Excessive,
}

impl TreeSize {
    /// `base_bytes` is the length of what its links are relative to.
    pub fn of(html: &str, base_bytes: usize) -> Self {
        let is_small =
            html.len() <= 4096 && memchr::memchr_iter(b'<', html.as_bytes()).count() <= 64;
        if is_small {
            return Self::Usual;
        }
        let mut complexity = Complexity { base_bytes, ..Complexity::default() };
        let mut is_excessive = false;
        for_each_token(html, |event, _| {
            if !is_excessive {
                complexity.add(event);
                is_excessive = complexity.is_excessive(html.len());
            }
        });
        match complexity.tree_bytes() {
            _ if is_excessive => Self::Excessive,
            ..=USUAL_TREE_BYTES => Self::Usual,
            _ => Self::Large,
        }
    }
}

/// An upper estimate: an end tag counts only if it closes the innermost element.
#[derive(Default)]
struct Complexity {
    base_bytes: usize,
    open: Vec<OpenTag>,
    /// How many the latest tag has.
    attributes: usize,
    attribute: AttributeKind,
    /// The latest tag is one that gets repeated.
    in_formatting_tag: bool,
    /// The latest tag is followed by text here, but a parser may find tags in that.
    in_doubtful_text: bool,
    /// A parser may find other tags than were found here, so the counts mean nothing.
    is_ambiguous: bool,
    html_tags: usize,
    nodes: usize,
    repeated_bytes: usize,
    link_bytes: usize,
}

#[derive(Default, Clone, Copy)]
enum AttributeKind {
    Link,
    Links,
    #[default]
    Other,
}

struct OpenTag {
    name: Vec<u8>,
    inherited: Inherited,
}

/// What holds for all from the outermost element down to one.
#[derive(Default, Clone, Copy)]
struct Inherited {
    /// The size of the formatting tags.
    formatting_bytes: usize,
    formatting_nodes: usize,
    is_foreign: bool,
}

impl Complexity {
    fn tree_bytes(&self) -> usize {
        self.nodes * NODE_BYTES + self.repeated_bytes + self.link_bytes
    }

    fn is_excessive(&self, html_bytes: usize) -> bool {
        self.is_ambiguous
            || self.open.len() > MAX_DEPTH
            || self.attributes > MAX_ATTRIBUTES
            || self.html_tags > MAX_HTML_TAGS
            || self.repeated_bytes / MAX_GROWTH > html_bytes
            || self.tree_bytes() > MAX_TREE_BYTES
    }

    fn inherited(&self) -> Inherited {
        self.open.last().map(|last| last.inherited).unwrap_or_default()
    }

    fn add(&mut self, event: CallbackEvent<'_>) {
        match event {
            CallbackEvent::OpenStartTag { name } => self.start(name),
            CallbackEvent::AttributeName { name } => {
                self.attributes += 1;
                self.attribute = match name {
                    b"href" | b"src" | b"poster" | b"cite" => AttributeKind::Link,
                    b"srcset" => AttributeKind::Links,
                    _ => AttributeKind::Other,
                };
                self.count_in_tag(1, name.len());
            }
            CallbackEvent::AttributeValue { value } => {
                let links = match self.attribute {
                    AttributeKind::Link => 1,
                    AttributeKind::Links => value.split(|&byte| byte == b',').count(),
                    AttributeKind::Other => 0,
                };
                self.link_bytes += links * self.base_bytes;
                self.count_in_tag(0, value.len() + links * self.base_bytes);
            }
            CallbackEvent::EndTag { name } => self.end(name),
            CallbackEvent::String { value } => {
                self.nodes += 1;
                self.is_ambiguous |= self.in_doubtful_text && may_hold_tags(value);
            }
            CallbackEvent::Comment { value } => {
                self.nodes += 1;
                self.is_ambiguous |= self.inherited().is_foreign
                    && value.starts_with(b"[CDATA[")
                    && !value.ends_with(b"]]");
            }
            _ => {}
        }
    }

    fn start(&mut self, name: &[u8]) {
        let is_foreign = self.inherited().is_foreign || FOREIGN.contains(&name);
        self.open.pop_if(|last| !is_foreign && last.name == name && matches!(name, b"li" | b"a"));
        let inherited = Inherited { is_foreign, ..self.inherited() };
        self.repeated_bytes += inherited.formatting_bytes;
        self.nodes += inherited.formatting_nodes;
        self.attributes = 0;
        self.html_tags += usize::from(name == b"html");
        self.in_formatting_tag = FORMATTING.contains(&name);
        self.in_doubtful_text = is_foreign && html5gum::naive_next_state(name).is_some();
        // The tokenizer takes each of these for the other.
        self.is_ambiguous |= matches!(name, b"noframe" | b"noframes");
        if is_foreign || !NEVER_NESTED.contains(&name) {
            self.open.push(OpenTag { name: name.to_vec(), inherited });
        }
        self.count_in_tag(1, name.len());
    }

    fn end(&mut self, name: &[u8]) {
        self.attributes = 0;
        self.in_formatting_tag = false;
        self.in_doubtful_text = false;
        // Without their start tags, these two make elements.
        self.nodes += usize::from(matches!(name, b"p" | b"br"));
        self.open.pop_if(|last| last.name == b"li" && matches!(name, b"ul" | b"ol"));
        let is_closed_too = |open: &OpenTag| open.name != name && LEAVES.contains(&&*open.name);
        if let Some(depth) = self.open.iter().rposition(|open| !is_closed_too(open))
            && self.open[depth].name == name
        {
            self.open.truncate(depth);
        }
    }

    fn count_in_tag(&mut self, nodes: usize, bytes: usize) {
        self.nodes += nodes;
        if self.in_formatting_tag
            && let Some(last) = self.open.last_mut()
        {
            last.inherited.formatting_nodes += nodes;
            last.inherited.formatting_bytes += bytes + "<>".len();
        }
    }
}

fn may_hold_tags(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let data = text.strip_prefix(b"<![CDATA[").and_then(|rest| rest.strip_suffix(b"]]>"));
    data.unwrap_or(text).contains(&b'<')
}

/// <https://html.spec.whatwg.org/#formatting>
const FORMATTING: &[&[u8]] = &[
    b"a", b"b", b"big", b"code", b"em", b"font", b"i", b"nobr", b"s", b"small", b"strike",
    b"strong", b"tt", b"u",
];
const NEVER_NESTED: &[&[u8]] = &[
    b"p", b"td", b"th", b"tr", b"br", b"hr", b"img", b"wbr", b"source", b"input", b"meta", b"col",
];
/// Within these, any element may nest, and `<style>` and its like may hold tags.
const FOREIGN: &[&[u8]] = &[b"svg", b"math", b"template", b"select"];
/// These mostly have no end tag, and end with their parent at the latest.
const LEAVES: &[&[u8]] = &[
    b"circle",
    b"ellipse",
    b"image",
    b"line",
    b"mspace",
    b"option",
    b"path",
    b"polygon",
    b"polyline",
    b"rect",
    b"stop",
    b"use",
];

#[cfg(test)]
mod tests {
    use super::*;

    fn size(html: &str) -> TreeSize {
        TreeSize::of(&format!("{html}{}", " ".repeat(4096)), 1000)
    }

    #[test]
    fn long_posts_are_large_and_dense_ones_excessive() {
        assert_eq!(size(&"<p>a</p>".repeat(50_000)), TreeSize::Large);
        for dense in ["<p>a", "</p>", "<!---->", "<img src=a>"] {
            assert_eq!(size(&dense.repeat(300_000)), TreeSize::Excessive, "{dense}");
        }
    }

    #[test]
    fn each_relative_link_counts_with_its_base() {
        assert_eq!(size(&format!("<img srcset='{}'>", "a, ".repeat(60_000))), TreeSize::Excessive);
    }

    #[test]
    fn no_tag_hides_from_the_count() {
        for html in [
            format!("<svg>{}", "<td>".repeat(600)),
            format!("<svg>{}", "<a>".repeat(600)),
            format!("<svg><style>{}", "<div>".repeat(600)),
            format!("<math><![CDATA[><!--]]>{}", "<div>".repeat(600)),
            format!("<noframes><!--</noframes>{}", "<div>".repeat(600)),
            "<html a></html>".repeat(20),
        ] {
            assert_eq!(size(&html), TreeSize::Excessive, "{html:.40}");
        }
    }

    #[test]
    fn icons_are_no_reason_to_doubt() {
        let icon =
            "<svg><title>a</title><style><![CDATA[a>b{}]]></style><g><path/><path/></g></svg>";
        let html = icon.repeat(300) + "<noscript><img src=a></noscript>";
        assert_eq!(size(&html), TreeSize::Usual);
    }
}
