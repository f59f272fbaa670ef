//! Gathers a page's references, each with its line and its text.

use http::HeaderMap;
use mannerly_policy::audit::Role;
use url::Url;

use super::directives::refresh_target;
use super::link_text::LinkText;
use super::names::{Attribute, Element};
use super::roles::{Value, value_of};
use super::short_text::ShortText;
use super::tag::{Source, Tag};
use super::{CutShort, srcset};
use crate::references::is_left_out;
use crate::text::LineCounter;
use crate::{Reference, References, css, headers};

const MAX_CANDIDATES: usize = 100;

pub(super) struct Collector<'a> {
    lines: LineCounter<'a>,
    link_text: LinkText<'a>,
    alt: ShortText,
    collected: Collected,
}

#[derive(Default)]
pub(super) struct Collected {
    pub references: References,
    pub cut_short: Vec<CutShort>,
    /// Where the first refresh with a target leads, as it is written.
    pub refresh: Option<String>,
}

impl<'a> Collector<'a> {
    pub fn new(html: &'a str) -> Self {
        Self {
            lines: LineCounter::new(html),
            link_text: LinkText::default(),
            alt: ShortText::default(),
            collected: Collected {
                references: References::for_page_of(html.len()),
                ..Collected::default()
            },
        }
    }

    /// A `<base>` does not hold for headers, so their URLs are made absolute.
    pub fn headers(&mut self, headers: &HeaderMap, url: &Url) {
        let absolute = |target: &str| url.join(target).map_or(target.to_owned(), String::from);
        for refresh in headers::values(headers, "refresh") {
            if let Some(target) = refresh_target(&refresh) {
                self.push_refresh(&absolute(target), 1);
            }
        }
        for target in headers::link_targets(headers, "canonical") {
            self.push(Role::Canonical, &absolute(&target), 1);
        }
        for target in headers::translation_targets(headers) {
            self.push(Role::Hreflang, &absolute(&target), 1);
        }
    }

    pub fn start_tag(&mut self, tag: &Tag<'a>) {
        if matches!(tag.element, Element::A | Element::Area) {
            self.close_link();
        }
        self.link_text.start_tag(tag);
        for &(attribute, source) in tag.attributes() {
            match value_of(tag, attribute) {
                Some(Value::Url(role)) => self.read_url(tag, role, source),
                Some(Value::Srcset) => self.read_srcset(tag, source),
                Some(Value::Css) => self.read_css(&source.value(), source.offset),
                Some(Value::Refresh) => self.read_refresh(source),
                None => {}
            }
        }
        match tag.element {
            Element::Style if is_css(tag) => self.read_css(tag.content.raw, tag.content.offset),
            Element::A if tag.closes_itself => self.close_link(),
            Element::Area => self.close_link(),
            _ => {}
        }
    }

    pub fn end_tag(&mut self, element: Element) {
        match element {
            Element::A => self.close_link(),
            _ => self.link_text.pass(element),
        }
    }

    pub fn text(&mut self, raw: &str) {
        self.link_text.text(raw);
    }

    pub fn is_in_link(&self) -> bool {
        self.link_text.is_open()
    }

    pub fn finish(mut self) -> Collected {
        self.close_link();
        self.collected
    }

    fn read_url(&mut self, tag: &Tag<'a>, role: Role, source: Source) {
        // Unescaping would copy a data URL, which may have megabytes.
        if is_left_out(source.raw.trim_ascii_start()) {
            return;
        }
        let line = self.lines.short_line_at(source.offset);
        let written = source.value();
        let Some(mut reference) = Reference::new(role, &written, line) else { return };
        if role == Role::Link {
            reference.nofollow = tag.lists(Attribute::Rel, &["nofollow"]);
            self.link_text.open(self.collected.references.push(reference), tag);
        } else {
            self.read_alt(tag);
            self.collected.references.push(Reference { text: self.alt.as_str(), ..reference });
        }
    }

    fn read_srcset(&mut self, tag: &Tag, source: Source) {
        let line = self.lines.short_line_at(source.offset);
        self.read_alt(tag);
        let value = source.value();
        let mut candidates = srcset::candidates(&value);
        for url in candidates.by_ref().take(MAX_CANDIDATES) {
            if let Some(reference) = Reference::new(Role::Asset, url, line) {
                self.collected.references.push(Reference { text: self.alt.as_str(), ..reference });
            }
        }
        if candidates.next().is_some() {
            let why = format!("Only the first {MAX_CANDIDATES} images of a srcset are checked.");
            self.collected.cut_short.push(CutShort { line, why });
        }
    }

    fn read_alt(&mut self, tag: &Tag) {
        self.alt.clear();
        if let Some(alt) = tag.source(Attribute::Alt) {
            self.alt.push(&alt.value());
        }
    }

    fn read_css(&mut self, css: &str, offset: usize) {
        if css::may_hold_urls(css) {
            let line = self.lines.short_line_at(offset);
            let Collected { references, cut_short, .. } = &mut self.collected;
            cut_short.extend(css::find_urls(css, line, references));
        }
    }

    fn read_refresh(&mut self, content: Source) {
        if let Some(target) = refresh_target(&content.value()) {
            let line = self.lines.short_line_at(content.offset);
            self.push_refresh(target, line);
        }
    }

    fn push_refresh(&mut self, target: &str, line: u32) {
        if self.push(Role::Link, target, line).is_some() {
            self.collected.refresh.get_or_insert_with(|| target.to_owned());
        }
    }

    fn push(&mut self, role: Role, written: &str, line: u32) -> Option<usize> {
        Some(self.collected.references.push(Reference::new(role, written, line)?))
    }

    fn close_link(&mut self) {
        self.link_text.close(&mut self.collected.references);
    }
}

/// A browser ignores a `<style>` in another language, such as Less.
fn is_css(style: &Tag) -> bool {
    style
        .get(Attribute::Type)
        .is_none_or(|kind| kind.is_empty() || kind.eq_ignore_ascii_case("text/css"))
}
