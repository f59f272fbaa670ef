//! The outlines in the pieces of a file, also those that have lost their `<outline`.

use super::attributes::{OutlineAttributes, Unclear, find_attribute};
use super::extension;
use super::pieces::{Piece, PieceKind};

pub(super) enum OutlineTag<'a> {
    Start(Outline<'a>),
    End,
    /// Something outside the outlines that may have cost a feed.
    Stray {
        offset: usize,
        fault: &'static str,
    },
}

pub(super) struct Outline<'a> {
    pub offset: usize,
    /// The spaces and tabs before it.
    pub indent: usize,
    source: &'a str,
    attributes: OutlineAttributes<'a>,
}

impl<'a> Outline<'a> {
    /// Some readers write `url` in place of `xmlUrl`.
    pub fn feed_url(&self) -> Result<Option<&'a str>, Unclear> {
        match self.attributes.get("xmlUrl")? {
            None if self.has_feed_type() => self.attributes.get("url"),
            url => Ok(url),
        }
    }

    pub fn title(&self) -> &'a str {
        self.attributes.words("text").or(self.attributes.words("title")).unwrap_or_default()
    }

    /// Its title, unless that is only the feed's own.
    pub fn readers_title(&self) -> Option<&'a str> {
        let feed_title = self.attributes.words(extension::FEED_TITLE);
        let mut titles =
            ["text", "title"].into_iter().filter_map(|name| self.attributes.words(name));
        titles.find(|&title| Some(title) != feed_title)
    }

    /// Paths, with commas between them.
    pub fn categories(&self) -> &'a str {
        self.attributes.words("category").unwrap_or_default()
    }

    pub fn is_private(&self) -> bool {
        self.is_true(extension::PRIVATE)
    }

    pub fn wants_full_text(&self) -> bool {
        self.is_true(extension::FULL_TEXT)
    }

    pub fn is_of_type(&self, kind: &str) -> bool {
        self.value("type").is_some_and(|value| value.eq_ignore_ascii_case(kind))
    }

    pub fn is_comment(&self) -> bool {
        self.is_true("isComment")
    }

    /// As opposed to an empty folder or a note.
    pub fn looks_like_a_feed(&self) -> bool {
        let is_damaged = matches!(self.attributes, OutlineAttributes::Damaged(_));
        self.has_feed_type()
            || self.source.contains("://")
            || (is_damaged && self.source.to_ascii_lowercase().contains("xmlurl"))
    }

    pub fn is_folder(&self) -> bool {
        !self.closes_itself() && matches!(self.feed_url(), Ok(None))
    }

    pub fn closes_itself(&self) -> bool {
        self.source.ends_with("/>")
    }

    pub fn is_cut_off(&self) -> bool {
        !self.source.ends_with('>')
    }

    fn has_feed_type(&self) -> bool {
        self.is_of_type("rss") || self.is_of_type("atom")
    }

    fn is_true(&self, name: &str) -> bool {
        self.value(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    fn value(&self, name: &str) -> Option<&'a str> {
        self.attributes.get(name).ok().flatten()
    }
}

pub(super) fn tags<'a>(pieces: &[Piece<'a>]) -> Vec<OutlineTag<'a>> {
    let mut tags = Vec::new();
    let mut indent = 0;
    for &Piece { kind, offset, text } in pieces {
        let tag_length = match kind {
            PieceKind::Outline => {
                let (outline, length) = leading_outline(text, offset, indent);
                tags.push(OutlineTag::Start(outline));
                length
            }
            PieceKind::OutlineEnd => {
                tags.push(OutlineTag::End);
                text.find(['>', '\n']).map_or(text.len(), |at| at + 1)
            }
            PieceKind::OpenComment => {
                let fault = "a comment is never closed, so it ends with this line; add its -->";
                tags.push(OutlineTag::Stray { offset, fault });
                text.len()
            }
            PieceKind::Root | PieceKind::RootEnd | PieceKind::Other => 0,
        };
        add_outlines_without_tags(&mut tags, &text[tag_length..], offset + tag_length);
        indent = text.len() - text.trim_end_matches([' ', '\t']).len();
    }
    tags
}

/// The outline that `text` starts with, and its length.
fn leading_outline(text: &str, offset: usize, indent: usize) -> (Outline<'_>, usize) {
    if let Some((attributes, length)) = OutlineAttributes::well_formed(text) {
        // In `text="a">b" xmlUrl="…"/>`, the tag only seems to end early.
        let (source, after) = text.split_at(length);
        let beside = after.split(['\n', '<']).next().unwrap_or_default();
        if !beside.contains(['"', '\'']) {
            return (Outline { offset, indent, source, attributes }, length);
        }
    }
    damaged_outline(text, offset, indent)
}

fn damaged_outline(text: &str, offset: usize, indent: usize) -> (Outline<'_>, usize) {
    let length = damaged_length(text);
    let source = text[..length].trim_end();
    (Outline { offset, indent, source, attributes: OutlineAttributes::Damaged(source) }, length)
}

/// A damaged outline runs on through any markup in its title, but not into the next `xmlUrl`.
fn damaged_length(text: &str) -> usize {
    let mut urls = find_attribute(text, "xmlUrl").map(|(at, _)| at);
    let Some(mut previous) = urls.next() else { return text.len() };
    for next in urls {
        let between = &text[previous..next];
        if let Some(end) = between.find('>').or(between.rfind('\n')) {
            return previous + end + 1;
        }
        previous = next;
    }
    text.len()
}

/// Looks through text between the tags for what is left of outlines.
fn add_outlines_without_tags<'a>(
    tags: &mut Vec<OutlineTag<'a>>,
    mut text: &'a str,
    mut offset: usize,
) {
    if find_attribute(text, "xmlUrl").next().is_none() {
        return add_strays(tags, text, offset);
    }
    while let Some((url_at, _)) = find_attribute(text, "xmlUrl").next() {
        let (outline, length) = damaged_outline(text, offset + url_at, 0);
        tags.push(OutlineTag::Start(outline));
        text = &text[length..];
        offset += length;
    }
}

fn add_strays(tags: &mut Vec<OutlineTag>, text: &str, mut offset: usize) {
    // From the next `<` on it is some other element, such as the head with its own URLs.
    let loose = text.split('<').next().unwrap_or_default();
    for line in loose.split_inclusive('\n') {
        let words = line.trim();
        if words.ends_with("/>") || (words.ends_with('>') && words.contains("://")) {
            let fault = "this is only the end of an outline; complete it or remove it";
            tags.push(OutlineTag::Stray { offset, fault });
        } else if words.starts_with("http://") || words.starts_with("https://") {
            let fault = "this URL is in no outline; write it as <outline xmlUrl=\"…\"/>";
            tags.push(OutlineTag::Stray { offset, fault });
        }
        offset += line.len();
    }
}
