//! A finding before it is stored: what is wrong on one page.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{FindingCode, Flaw, FlawKind, PageFacts, Reference};

pub(super) const DEAD_FRAGMENT: &str = "the page has no element with this id or name";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub code: FindingCode,
    pub line: Option<u32>,
    pub text: Option<String>,
    /// The target, or `None` for the page itself. It has a fragment only if that is the fault.
    pub url: Option<String>,
    /// The link's, if it makes no difference.
    pub fragment: Option<String>,
    pub http_status: Option<u16>,
    pub message: String,
}

/// Stands for a code with a target. Databases depend on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FaultKey(pub i64);

impl Fault {
    pub fn of_page(code: FindingCode, message: impl Into<String>) -> Self {
        let (line, text, url, fragment, http_status) = Default::default();
        Self { code, line, text, url, fragment, http_status, message: message.into() }
    }

    pub(super) fn at(reference: &Reference, code: FindingCode, url: &str, message: String) -> Self {
        let (url, fragment) = match reference.fragment {
            Some(dead) if code == FindingCode::BrokenFragment => (format!("{url}#{dead}"), None),
            fragment => (url.to_owned(), fragment.map(str::to_owned)),
        };
        let text = (!reference.text.is_empty()).then(|| reference.text.to_owned());
        Self {
            line: reference.line,
            text,
            url: Some(url),
            fragment,
            ..Self::of_page(code, message)
        }
    }

    /// Those of a page's markup as a whole.
    pub fn of_facts(page: PageFacts, is_in_sitemap: bool) -> impl Iterator<Item = Self> {
        // Scripts give a shell its title and language.
        let is_final = !page.traits.is_script_shell;
        let faults = [
            (
                page.traits.lacks_title && is_final,
                FindingCode::MissingTitle,
                "the page has no <title>, or an empty one",
            ),
            (
                page.traits.lacks_lang && is_final,
                FindingCode::MissingLang,
                "the page's <html> has no lang attribute, or an empty one",
            ),
            (
                page.traits.is_noindex && is_in_sitemap,
                FindingCode::NoindexInSitemap,
                "a sitemap offers the page to search engines, and the page says noindex",
            ),
        ];
        let found = faults.into_iter().filter(|&(is_found, ..)| is_found);
        found.map(|(_, code, message)| Self::of_page(code, message))
    }

    /// With its page, this tells a finding from all others, in every crawl and on whatever line.
    pub fn key(&self) -> FaultKey {
        self.key_with(self.url.as_deref().unwrap_or_default())
    }

    /// What the findings have in common that are listed as one item.
    pub fn group_key(&self) -> FaultKey {
        self.key_with(self.url.as_ref().unwrap_or(&self.message))
    }

    fn key_with(&self, text: &str) -> FaultKey {
        FaultKey(xxh3_64_with_seed(text.as_bytes(), self.code as u64).cast_signed())
    }
}

impl From<Flaw> for Fault {
    fn from(Flaw { kind, line, text, url }: Flaw) -> Self {
        let (code, message) = match kind {
            FlawKind::InvalidUrl(cause) => {
                (FindingCode::InvalidUrl, format!("no browser can follow it: {cause}"))
            }
            FlawKind::MixedContent => {
                (FindingCode::MixedContent, "a page that came by https loads it by http".into())
            }
            FlawKind::MissingAlt => (
                FindingCode::MissingAlt,
                "the image has no text alternative; give it an alt, empty if it only decorates"
                    .into(),
            ),
            FlawKind::DeadFragment => (FindingCode::BrokenFragment, DEAD_FRAGMENT.into()),
            FlawKind::CutShort(limit) => (FindingCode::Unverified, limit),
        };
        let text = (!text.is_empty()).then_some(text);
        Self { line, text, url, ..Self::of_page(code, message) }
    }
}
