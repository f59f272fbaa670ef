use http::HeaderMap;
use mannerly_policy::audit::{Anchor, Anchors, PageTraits};
use url::{Position, Url};

use super::collector::{Collected, Collector};
use super::content::Content;
use super::images::ImageCheck;
use super::metadata::Metadata;
use super::names::{Attribute, Element};
use super::nesting::Nesting;
use super::scanner::{Visitor, scan};
use super::tag::Tag;
use super::{CutShort, UnnamedImage};
use crate::base::resolve_base;
use crate::headers::{self, ContentType};
use crate::{Base, References, text};

/// A longer title is cut: an unclosed `<title>` holds the whole rest of the page.
const MAX_TITLE_BYTES: usize = 2048;

/// What a crawl takes from a page.
#[derive(Debug)]
pub struct ParsedPage {
    pub title: Option<String>,
    pub base: Base,
    /// Those of the headers come first, on line 1.
    pub references: References,
    pub anchors: Anchors,
    pub traits: PageTraits,
    pub unnamed_images: Vec<UnnamedImage>,
    /// Its Content Security Policy has `upgrade-insecure-requests`.
    pub upgrades_requests: bool,
    pub cut_short: Vec<CutShort>,
}

impl ParsedPage {
    /// Reads the response that came from `url`.
    pub fn read(body: &[u8], headers: &HeaderMap, url: &Url) -> Self {
        let html = text::decode_html(body, headers::content_type_text(headers));
        let mut reader = PageReader::new(&html.text);
        reader.metadata.read_headers(headers);
        reader.collector.headers(headers, url);
        scan(&html.text, &mut reader);

        let PageReader { metadata, collector, anchors, images, content, .. } = reader;
        let Collected { references, cut_short, refresh } = collector.finish();
        let base = Base::in_encoding(resolve_base(metadata.base.as_deref(), url), html.encoding);
        let title = metadata.first_title.map(tidy).filter(|title| !title.is_empty());
        let anchors = Anchors::new(anchors);
        let content_type = ContentType::of(headers);
        let traits = PageTraits {
            lacks_title: !metadata.has_title()
                && content_type.as_ref().is_some_and(ContentType::is_html),
            lacks_lang: !metadata.has_lang()
                && content_type.is_some_and(|kind| kind.media_type == "text/html"),
            is_noindex: metadata.is_noindex,
            has_scripts: metadata.has_scripts,
            is_script_shell: metadata.has_scripts && refresh.is_none() && content.is_blank(),
            is_sign_in_form: content.is_sign_in_form(),
            says_not_found: content.says_not_found(title.as_deref().unwrap_or_default()),
            moves_on: refresh.is_some_and(|target| leads_away(&target, &base, url)),
        };
        Self {
            title,
            base,
            references,
            unnamed_images: images.finish(&html.text, &anchors),
            anchors,
            traits,
            upgrades_requests: metadata.upgrades_requests,
            cut_short,
        }
    }
}

/// Hands each part of a page to those that want it.
struct PageReader<'a> {
    nesting: Nesting,
    metadata: Metadata<'a>,
    collector: Collector<'a>,
    anchors: Vec<Anchor>,
    images: ImageCheck<'a>,
    content: Content,
}

impl<'a> PageReader<'a> {
    fn new(html: &'a str) -> Self {
        Self {
            nesting: Nesting::default(),
            metadata: Metadata::default(),
            collector: Collector::new(html),
            anchors: Vec::new(),
            images: ImageCheck::default(),
            content: Content::default(),
        }
    }

    fn read_anchors(&mut self, tag: &Tag) {
        let name = if tag.element == Element::A { tag.source(Attribute::Name) } else { None };
        for name in [tag.source(Attribute::Id), name].into_iter().flatten() {
            self.anchors.push(Anchor::named(&name.value()));
        }
    }

    fn measures_content(&self) -> bool {
        !self.content.is_long() && !self.nesting.in_noscript()
    }
}

impl<'a> Visitor<'a> for PageReader<'a> {
    fn start_tag(&mut self, tag: &Tag<'a>) {
        // Most tags are so, and matter only within a link, a hidden part or a short page.
        let is_plain = tag.is_plain() && !self.collector.is_in_link() && !self.images.is_hiding();
        if is_plain && !self.measures_content() {
            return;
        }
        self.metadata.start_tag(tag, &self.nesting);
        if !self.nesting.in_template() {
            self.collector.start_tag(tag);
            self.read_anchors(tag);
            self.images.start_tag(tag, &self.nesting);
            if self.measures_content() {
                self.content.start_tag(tag, &self.nesting);
            }
        }
        self.nesting.enter(tag);
    }

    fn end_tag(&mut self, element: Element, name: &str) {
        self.nesting.leave(element);
        if !self.nesting.in_template() {
            self.collector.end_tag(element);
            self.images.end_tag(name);
            self.content.end_tag(element);
        }
    }

    fn text(&mut self, raw: &'a str) {
        if !self.nesting.in_template() {
            self.collector.text(raw);
            if self.measures_content() {
                self.content.text(raw, &self.nesting);
            }
        }
    }
}

fn leads_away(target: &str, base: &Base, url: &Url) -> bool {
    let is_other = |target: Url| target[..Position::AfterQuery] != url[..Position::AfterQuery];
    !target.is_empty() && base.join(target).is_ok_and(is_other)
}

fn tidy(raw_title: &str) -> String {
    let mut title = text::one_line(&htmlize::unescape(raw_title));
    title.truncate(title.floor_char_boundary(MAX_TITLE_BYTES));
    title
}
