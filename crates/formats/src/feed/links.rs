//! Links in a feed: what they are relative to, and which may be handed to a reader.

use std::borrow::Cow;
use std::sync::Arc;

use url::{ParseError, Url};

use crate::text::one_line;
use crate::urls::{self, is_web, without_credentials};
use crate::xml::{Element, Namespace};

/// Schemes that lead somewhere and run nothing.
pub(super) const SCHEMES: [&str; 14] = [
    "http", "https", "ftp", "ftps", "gemini", "geo", "gopher", "magnet", "mailto", "mms", "news",
    "rtsp", "tel", "xmpp",
];

/// Every relative link becomes a copy of its base, so a longer one is cut back.
const MAX_BASE_BYTES: usize = 1024;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Base {
    url: Option<Arc<Url>>,
    /// It comes from `xml:base`.
    stated: bool,
}

impl Base {
    fn new(mut url: Url, stated: bool) -> Self {
        url.set_fragment(None);
        if url.as_str().len() > MAX_BASE_BYTES {
            url.set_query(None);
        }
        if url.as_str().len() > MAX_BASE_BYTES {
            url.set_path("");
        }
        Self { url: (url.as_str().len() <= MAX_BASE_BYTES).then(|| Arc::new(url)), stated }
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

    /// <https://www.w3.org/TR/xmlbase/#resolution>
    pub fn within(&self, element: Element) -> Self {
        match element.attribute("base").and_then(|base| self.web_url(&base)) {
            Some(url) => Self::new(url, true),
            None => self.clone(),
        }
    }

    /// An entry's HTML was written for its own page, wherever the feed is served from.
    pub fn for_content(&self, page: Option<&str>) -> Self {
        match page.filter(|_| !self.stated).and_then(|page| self.web_url(page)) {
            Some(url) => Self::new(url, false),
            None => self.clone(),
        }
    }

    pub fn web_url(&self, link: &str) -> Option<Url> {
        let url = Url::options().base_url(self.url()).parse(link).ok()?;
        (is_web(&url) && url.as_str().len() <= urls::MAX_LENGTH).then_some(url)
    }

    pub fn resolve(&self, link: &str) -> Option<String> {
        let link = Some(link.trim()).filter(|link| !link.is_empty())?;
        match Url::options().base_url(self.url()).parse(link) {
            Ok(url) => SCHEMES.contains(&url.scheme()).then(|| url.into()),
            Err(ParseError::RelativeUrlWithoutBase) => Some(one_line(link)),
            Err(_) => None,
        }
    }
}

/// A `<link>` in the manner of Atom or of RSS.
#[derive(Clone, Copy)]
pub(super) struct Link<'a>(pub Element<'a>);

impl<'a> Link<'a> {
    /// The links of `parent` with this relation: its own first, then Atom's within RSS.
    pub fn all(parent: Element<'a>, relation: &'static str) -> impl Iterator<Item = Self> {
        let borrowed = parent.named(Namespace::Atom, "link");
        let borrowed = borrowed.filter(move |_| parent.namespace() != Namespace::Atom);
        let links = parent.named(Namespace::Plain, "link").chain(borrowed).map(Self);
        links.filter(move |link| link.has_relation(relation))
    }

    /// The page that `parent` stands for: a web page, if there is a choice.
    pub fn page(parent: Element<'a>, base: &Base) -> Option<String> {
        let links = || Self::all(parent, "alternate");
        let is_html = |link: &Self| link.0.attribute("type").is_none_or(|one| one.contains("html"));
        links().filter(is_html).chain(links()).find_map(|link| link.resolve(base))
    }

    /// <https://www.rfc-editor.org/rfc/rfc4287#section-4.2.7.2>
    fn has_relation(self, wanted: &str) -> bool {
        let relations = self.0.attribute("rel").unwrap_or(Cow::Borrowed("alternate"));
        relations
            .split_whitespace()
            .map(|one| one.trim_start_matches("http://www.iana.org/assignments/relation/"))
            .any(|one| one.eq_ignore_ascii_case(wanted))
    }

    /// Publishers escape links within CDATA too, and no query has a parameter named `amp;`.
    pub fn resolve(self, base: &Base) -> Option<String> {
        let link = self.0.attribute("href").unwrap_or_else(|| self.0.text());
        base.within(self.0).resolve(&link.replace("&amp;", "&"))
    }
}
