//! Images that a screen reader has no name for, as far as markup without styles tells
//! (<https://www.w3.org/WAI/standards-guidelines/act/rules/23a2a8/>).

use std::borrow::Cow;

use mannerly_policy::audit::{Anchor, Anchors};

use super::names::{Attribute, Element, is_among};
use super::nesting::Nesting;
use super::tag::Tag;
use crate::references::is_left_out;
use crate::text::LineCounter;

/// They have no content and no end tag.
const VOID_ELEMENTS: [&str; 15] = [
    "area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta", "param",
    "source", "track", "wbr",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnnamedImage {
    pub line: u32,
    /// Its `src` as written, unless that is a data URL or the like.
    pub source: Option<String>,
}

#[derive(Default)]
pub(super) struct ImageCheck<'a> {
    /// The outermost open element that hides its content.
    hiding: Option<Hiding<'a>>,
    suspects: Vec<Suspect<'a>>,
}

struct Hiding<'a> {
    name: &'a str,
    /// How many elements of that name are open, itself included.
    depth: usize,
}

/// An image that has no name unless `labelled_by` gives it one.
struct Suspect<'a> {
    offset: usize,
    source: Option<String>,
    labelled_by: Cow<'a, str>,
}

impl<'a> ImageCheck<'a> {
    pub fn start_tag(&mut self, tag: &Tag<'a>, nesting: &Nesting) {
        if let Some(hiding) = &mut self.hiding {
            if tag.name.raw.eq_ignore_ascii_case(hiding.name) && !tag.closes_itself {
                hiding.depth += 1;
            }
        } else if is_hidden(tag) {
            self.hide_content(tag);
        } else if tag.element == Element::Img || has_role(tag, &["img", "image"]) {
            // The rule is for HTML elements, in a browser that runs scripts.
            let applies =
                tag.element != Element::Svg && !nesting.in_svg() && !nesting.in_noscript();
            if applies && !is_named(tag) && !is_decorative(tag) {
                self.suspects.push(Suspect::of(tag));
            }
            // The parts of an image need no names of their own.
            self.hide_content(tag);
        }
    }

    pub fn end_tag(&mut self, name: &str) {
        if let Some(hiding) = &mut self.hiding
            && name.eq_ignore_ascii_case(hiding.name)
        {
            hiding.depth -= 1;
            self.hiding.take_if(|hiding| hiding.depth == 0);
        }
    }

    pub fn is_hiding(&self) -> bool {
        self.hiding.is_some()
    }

    pub fn finish(self, html: &str, anchors: &Anchors) -> Vec<UnnamedImage> {
        let exists = |id| anchors.as_slice().binary_search(&Anchor::named(id)).is_ok();
        let mut lines = None;
        let mut unnamed = Vec::new();
        for suspect in &self.suspects {
            if !suspect.labelled_by.split_ascii_whitespace().any(exists) {
                let lines = lines.get_or_insert_with(|| LineCounter::new(html));
                let line = lines.short_line_at(suspect.offset);
                unnamed.push(UnnamedImage { line, source: suspect.source.clone() });
            }
        }
        unnamed
    }

    fn hide_content(&mut self, tag: &Tag<'a>) {
        if !tag.closes_itself && !is_among(tag.name.raw, &VOID_ELEMENTS) {
            self.hiding = Some(Hiding { name: tag.name.raw, depth: 1 });
        }
    }
}

impl<'a> Suspect<'a> {
    fn of(tag: &Tag<'a>) -> Self {
        let src = tag.source(Attribute::Src);
        let has_url = src.is_some_and(|src| !is_left_out(src.raw.trim_ascii_start()));
        let source = if has_url { tag.get(Attribute::Src) } else { None };
        Self {
            offset: src.unwrap_or(tag.name).offset,
            source: source.filter(|source| !source.is_empty()).map(Cow::into_owned),
            labelled_by: tag.get(Attribute::AriaLabelledby).unwrap_or_default(),
        }
    }
}

fn is_hidden(tag: &Tag) -> bool {
    tag.has(Attribute::Hidden)
        || tag.is(Attribute::AriaHidden, "true")
        || (tag.element == Element::Dialog && !tag.has(Attribute::Open))
        || tag.source(Attribute::Style).is_some_and(|style| style.raw.split(';').any(hides))
}

fn hides(declaration: &str) -> bool {
    let Some((property, value)) = declaration.split_once(':') else { return false };
    let (property, value) = (property.trim(), value.split('!').next().unwrap_or_default().trim());
    (property.eq_ignore_ascii_case("display") && value.eq_ignore_ascii_case("none"))
        || (property.eq_ignore_ascii_case("visibility") && is_among(value, &["hidden", "collapse"]))
}

/// Of several roles the first counts, and the others are for browsers that do not know it.
fn has_role(tag: &Tag, roles: &[&str]) -> bool {
    let Some(own) = tag.source(Attribute::Role) else { return false };
    own.raw.split_ascii_whitespace().next().is_some_and(|first| is_among(first, roles))
}

fn is_named(tag: &Tag) -> bool {
    let says = |attribute| tag.get(attribute).is_some_and(|name| !name.is_empty());
    let takes_alt = matches!(tag.element, Element::Img | Element::Input | Element::Area);
    (takes_alt && says(Attribute::Alt)) || says(Attribute::AriaLabel) || says(Attribute::Title)
}

fn is_decorative(tag: &Tag) -> bool {
    let has_empty_alt = tag.source(Attribute::Alt).is_some_and(|alt| alt.raw.is_empty());
    // What can take the focus is announced whatever its role.
    (has_role(tag, &["none", "presentation"]) && !tag.has(Attribute::Tabindex))
        || (has_empty_alt && !has_role(tag, &["img", "image"]))
}
