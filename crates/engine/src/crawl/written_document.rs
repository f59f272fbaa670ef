//! A page or stylesheet as it was parsed, before its references are resolved.

use mannerly_formats::css::ParsedStylesheet;
use mannerly_formats::html::{CutShort, ParsedPage, UnnamedImage};
use mannerly_formats::{Base, References, urls};
use mannerly_policy::audit::{Flaw, FlawKind};

use super::flaws::{self, known_line, limit_met, quoted};

/// A stylesheet that answers for every path may import itself without end.
const DEEPEST_STYLESHEET: u32 = 5;

pub(super) struct WrittenDocument {
    pub base: Base,
    pub references: References,
    pub flaws: Vec<Flaw>,
    /// Whether the browser asks by https for what it names with http. A stylesheet does not say.
    pub upgrades_requests: Option<bool>,
}

impl WrittenDocument {
    pub fn of_page(page: ParsedPage) -> Box<Self> {
        let ParsedPage { base, references, unnamed_images, upgrades_requests, cut_short, .. } =
            page;
        if base.url().as_str().len() > urls::MAX_LENGTH {
            let most = urls::MAX_LENGTH;
            let why = format!("Its base URL is longer than {most} bytes, so no link is checked.");
            return Self::unread(base, why);
        }
        // A page's findings name only the first limit.
        let mut flaws = Vec::from_iter(cut_short.into_iter().next().map(limit_met));
        for UnnamedImage { line, source } in unnamed_images {
            flaws::add_with(&mut flaws, || {
                let url = source.map(|source| quoted(&base, &source));
                Flaw {
                    kind: FlawKind::MissingAlt,
                    line: known_line(line),
                    text: String::new(),
                    url,
                }
            });
        }
        Box::new(Self { base, references, flaws, upgrades_requests: Some(upgrades_requests) })
    }

    /// `depth` counts the references and redirects from a page.
    pub fn of_stylesheet(stylesheet: ParsedStylesheet, depth: u32) -> Box<Self> {
        let ParsedStylesheet { base, references, cut_short } = stylesheet;
        if depth > DEEPEST_STYLESHEET && !references.is_empty() {
            let why = format!(
                "It is more than {DEEPEST_STYLESHEET} imports and redirects from a page, so its \
                 URLs are not checked."
            );
            return Self::unread(base, why);
        }
        let flaws = cut_short.into_iter().map(limit_met).collect();
        Box::new(Self { base, references, flaws, upgrades_requests: None })
    }

    /// About the bytes that it takes in memory.
    pub fn size(&self) -> usize {
        let of_flaw = |flaw: &Flaw| size_of::<Flaw>() + flaw.url.as_ref().map_or(0, String::len);
        self.references.size() + self.flaws.iter().map(of_flaw).sum::<usize>()
    }

    fn unread(base: Base, why: String) -> Box<Self> {
        let flaws = vec![limit_met(CutShort { line: 1, why })];
        Box::new(Self { base, references: References::default(), flaws, upgrades_requests: None })
    }
}
