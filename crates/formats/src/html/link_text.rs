//! The words by which a reader knows a link.

use super::names::{Attribute, Element};
use super::short_text::ShortText;
use super::tag::{Source, Tag};
use crate::References;

/// Gathers the text of the `<a>` that is open. Links do not nest, so there is one at most.
#[derive(Default)]
pub(super) struct LinkText<'a> {
    /// The link's place among the references.
    index: Option<usize>,
    text: ShortText,
    /// What stands in for a text, best first: an image's `alt`, `aria-label` and `title`.
    substitutes: [Option<Source<'a>>; 3],
}

impl<'a> LinkText<'a> {
    pub fn open(&mut self, index: usize, tag: &Tag<'a>) {
        self.index = Some(index);
        self.text.clear();
        self.substitutes = [None, tag.source(Attribute::AriaLabel), tag.source(Attribute::Title)];
        self.take_alt(tag);
    }

    pub fn is_open(&self) -> bool {
        self.index.is_some()
    }

    pub fn text(&mut self, raw: &str) {
        if self.is_open() {
            self.text.push_raw(raw);
        }
    }

    pub fn start_tag(&mut self, tag: &Tag<'a>) {
        if self.is_open() {
            self.take_alt(tag);
            self.pass(tag.element);
        }
    }

    /// Goes past a start tag or an end tag.
    pub fn pass(&mut self, element: Element) {
        if matches!(element, Element::Block | Element::H1) {
            self.text.push_space();
        }
    }

    pub fn close(&mut self, references: &mut References) {
        let Some(index) = self.index.take() else { return };
        for substitute in self.substitutes.iter().flatten() {
            if self.text.is_empty() {
                self.text.push(&substitute.value());
            }
        }
        references.set_text(index, self.text.as_str());
    }

    fn take_alt(&mut self, tag: &Tag<'a>) {
        let [alt, ..] = &mut self.substitutes;
        if matches!(tag.element, Element::Img | Element::Area) && alt.is_none() {
            *alt = tag.source(Attribute::Alt).filter(|alt| !alt.raw.trim().is_empty());
        }
    }
}
