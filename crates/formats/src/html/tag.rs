//! A start tag. Its values are neither copied nor unescaped until they are asked for.

use std::borrow::Cow;

use super::names::{Attribute, Element, is_among};

/// Text as it stands in the page.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Source<'a> {
    pub raw: &'a str,
    pub offset: usize,
}

impl<'a> Source<'a> {
    /// As an attribute's value, with character references resolved.
    #[inline]
    pub fn value(self) -> Cow<'a, str> {
        htmlize::unescape_attribute(self.raw)
    }
}

pub(super) struct Tag<'a> {
    pub element: Element,
    pub name: Source<'a>,
    /// It ends in `/>`.
    pub closes_itself: bool,
    /// The text of a `<title>`, a `<style>` or the like. For others it is empty.
    pub content: Source<'a>,
    attributes: Vec<(Attribute, Source<'a>)>,
    /// A bit for each of `attributes`.
    present: u64,
}

impl<'a> Tag<'a> {
    pub fn new() -> Self {
        Self {
            element: Element::Other,
            name: Source::default(),
            closes_itself: false,
            content: Source::default(),
            attributes: Vec::new(),
            present: 0,
        }
    }

    /// Makes it the next tag, and keeps its memory.
    pub fn begin(&mut self, element: Element, name: Source<'a>) {
        (self.element, self.name, self.content) = (element, name, Source::default());
        self.attributes.clear();
        self.present = 0;
    }

    /// Of two attributes with one name, the first counts.
    pub fn add(&mut self, attribute: Attribute, value: Source<'a>) {
        if !self.has(attribute) {
            self.present |= 1 << attribute as u8;
            self.attributes.push((attribute, value));
        }
    }

    /// In the order in which they are written.
    pub fn attributes(&self) -> &[(Attribute, Source<'a>)] {
        &self.attributes
    }

    /// Neither its name nor any attribute has a meaning of its own to us.
    pub fn is_plain(&self) -> bool {
        self.present == 0 && matches!(self.element, Element::Block | Element::Other)
    }

    pub fn has(&self, attribute: Attribute) -> bool {
        self.present & (1 << attribute as u8) != 0
    }

    pub fn source(&self, wanted: Attribute) -> Option<Source<'a>> {
        if !self.has(wanted) {
            return None;
        }
        self.attributes.iter().find(|(attribute, _)| *attribute == wanted).map(|&(_, value)| value)
    }

    /// With character references resolved, and trimmed.
    #[inline]
    pub fn get(&self, attribute: Attribute) -> Option<Cow<'a, str>> {
        self.source(attribute).map(|source| match source.value() {
            Cow::Borrowed(value) => Cow::Borrowed(value.trim_ascii()),
            Cow::Owned(value) => Cow::Owned(value.trim_ascii().to_owned()),
        })
    }

    #[inline]
    pub fn is(&self, attribute: Attribute, value: &str) -> bool {
        self.get(attribute).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }

    /// Whether a list such as `rel` holds one of `words`.
    #[inline]
    pub fn lists(&self, attribute: Attribute, words: &[&str]) -> bool {
        self.get(attribute).is_some_and(|list| {
            let mut listed = list.split(|c: char| c.is_ascii_whitespace() || c == ',');
            listed.any(|word| is_among(word, words))
        })
    }

    /// Whether it is a `<script>` that a browser runs, and no block of data.
    // https://mimesniff.spec.whatwg.org/#javascript-mime-type
    pub fn is_script(&self) -> bool {
        if self.element != Element::Script {
            return false;
        }
        let kind = self.get(Attribute::Type).unwrap_or_default().to_ascii_lowercase();
        match kind.split_once('/') {
            Some(("text" | "application", language)) => matches!(
                language.trim_start_matches("x-").split("1.").next(),
                Some("javascript" | "ecmascript" | "jscript" | "livescript")
            ),
            _ => matches!(kind.as_str(), "" | "module"),
        }
    }
}
