//! Links in a feed: what they are relative to, and which may be handed to a reader.

use std::borrow::Cow;
use std::sync::Arc;

use url::{ParseError, Url};

use crate::text::one_line;
use crate::urls::{self, is_web, without_credentials};
use crate::xml::{Element, Namespace};

/// Schemes that cannot run a script.
pub(super) const SCHEMES: [&str; 14] = [
    "http", "https", "ftp", "ftps", "gemini", "geo", "gopher", "magnet", "mailto", "mms", "news",
    "rtsp", "tel", "xmpp",
];

/// Every relative link becomes a copy of its base, so a longer one is shortened.
const MAX_BASE_BYTES: usize = 1024;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Base {
    url: Option<Arc<Url>>,
    from_xml_base: bool,
}

impl Base {
    fn new(mut url: Url, from_xml_base: bool) -> Self {
        url.set_fragment(None);
        if url.as_str().len() > MAX_BASE_BYTES {
            url.set_query(None);
        }
        if url.as_str().len() > MAX_BASE_BYTES {
            url.set_path("");
        }
        let url = if url.as_str().len() <= MAX_BASE_BYTES { Some(Arc::new(url)) } else { None };
        Self { url, from_xml_base }
    }

    /// A password or a token in the feed's address must not spread to the links in it.
    pub fn of_document(url: Option<&Url>) -> Self {
        let Some(mut url) = url.cloned().map(without_credentials) else { return Self::default() };
        url.set_query(None);
        Self::new(url, false)
    }

    pub fn url(&self) -> Option<&Url> {
        self.url.as_deref()
    }

    /// How many bytes it may add to a relative link.
    pub fn length(&self) -> usize {
        self.url().map_or(0, |url| url.as_str().len())
    }

    /// <https://www.w3.org/TR/xmlbase/#resolution>
    pub fn within(&self, element: Element) -> Self {
        match element.attribute("base").and_then(|base| self.web_url(&base)) {
            Some(url) => Self::new(url, true),
            None => self.clone(),
        }
    }

    /// An entry's HTML was written for its own page, wherever the feed is served from.
    pub fn for_content(&self, page: Option<&str>) -> Self {
        match page.and_then(|page| self.web_url(page)) {
            Some(url) if !self.from_xml_base => Self::new(url, false),
            _ => self.clone(),
        }
    }

    pub fn web_url(&self, link: &str) -> Option<Url> {
        // Parsing can triple a link, so one that is too long already is spared it.
        let link = Some(link.trim_ascii()).filter(|link| link.len() <= urls::MAX_LENGTH)?;
        let url = Url::options().base_url(self.url()).parse(link).ok()?;
        (is_web(&url) && url.as_str().len() <= urls::MAX_LENGTH).then_some(url)
    }

    pub fn resolve(&self, link: &str) -> Option<String> {
        let link = Some(link.trim()).filter(|link| !link.is_empty())?;
        match Url::options().base_url(self.url()).parse(link) {
            Ok(url) if SCHEMES.contains(&url.scheme()) => Some(url.into()),
            Err(ParseError::RelativeUrlWithoutBase) => Some(one_line(link)),
            _ => None,
        }
    }
}

/// The `<link>`s of `parent` with this relation: its own first, then Atom's within RSS.
pub(super) fn with_relation<'a>(
    parent: Element<'a>,
    relation: &'static str,
) -> impl Iterator<Item = Element<'a>> {
    let own = parent.named(Namespace::Plain, "link");
    let of_atom = parent.named(Namespace::Atom, "link");
    let of_atom = of_atom.filter(move |link| link.namespace() != parent.namespace());
    own.chain(of_atom).filter(move |&link| has_relation(link, relation))
}

/// The page that `parent` stands for: a web page, if there is a choice.
pub(super) fn page(parent: Element, base: &Base) -> Option<String> {
    let links = || with_relation(parent, "alternate");
    let is_html = |link: &Element| link.attribute("type").is_none_or(|one| one.contains("html"));
    links().filter(is_html).chain(links()).find_map(|link| target(link, base))
}

/// <https://www.rfc-editor.org/rfc/rfc4287#section-4.2.7.2>
fn has_relation(link: Element, wanted: &str) -> bool {
    let relations = link.attribute("rel").unwrap_or(Cow::Borrowed("alternate"));
    relations
        .split_whitespace()
        .map(|one| one.trim_start_matches("http://www.iana.org/assignments/relation/"))
        .any(|one| one.eq_ignore_ascii_case(wanted))
}

/// Publishers escape links within CDATA too, and no query has a parameter named `amp;`.
pub(super) fn target(link: Element, base: &Base) -> Option<String> {
    let href = link.attribute("href").unwrap_or_else(|| link.text());
    base.within(link).resolve(&href.replace("&amp;", "&"))
}
