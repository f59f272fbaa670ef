//! A page or stylesheet as it was parsed, before its references are resolved.

use mannerly_formats::css::ParsedStylesheet;
use mannerly_formats::html::{CutShort, ParsedPage, UnnamedImage};
use mannerly_formats::{Base, References, urls};
use mannerly_policy::audit::{Flaw, FlawKind};

/// The most of a faulty URL that a finding quotes.
const QUOTED_BYTES: usize = 2048;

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
        let missing_alt = |UnnamedImage { line, source }| {
            let url = source.map(|source| quoted(&base, &source));
            Flaw { kind: FlawKind::MissingAlt, line, text: String::new(), url }
        };
        let flaws = unnamed_images.into_iter().map(missing_alt).chain(limits_met(cut_short));
        let flaws = flaws.collect();
        Box::new(Self { base, references, flaws, upgrades_requests: Some(upgrades_requests) })
    }

    pub fn of_stylesheet(stylesheet: ParsedStylesheet) -> Box<Self> {
        let ParsedStylesheet { base, references, cut_short } = stylesheet;
        let flaws = limits_met(cut_short).collect();
        Box::new(Self { base, references, flaws, upgrades_requests: None })
    }

    /// About the bytes that it takes in memory.
    pub fn size(&self) -> usize {
        self.references.size() + size_of_val(self.flaws.as_slice())
    }
}

/// A URL as a finding names it: whole, or else as it was written, and never with a password.
pub(super) fn quoted(base: &Base, written: &str) -> String {
    let mut url = match base.join(written) {
        Ok(url) => urls::without_credentials(url).into(),
        Err(_) => String::from_utf8_lossy(&urls::without_logins(written.as_bytes())).into_owned(),
    };
    url.truncate(url.floor_char_boundary(QUOTED_BYTES));
    url
}

fn limits_met(places: Vec<CutShort>) -> impl Iterator<Item = Flaw> {
    places.into_iter().map(|CutShort { line, why }| Flaw {
        kind: FlawKind::CutShort(why),
        line,
        text: String::new(),
        url: None,
    })
}
