//! Telling a crawl's findings from those that a baseline knows already.

use std::collections::HashMap;

use super::{Fault, FaultKey, FindingCode, Relocation};
use crate::crawl::UrlKey;

/// What tells a finding from all others, as a list of findings prints it.
#[derive(Debug, Clone, Copy)]
pub struct PrintedFinding<'a> {
    pub code: FindingCode,
    pub page: &'a str,
    /// The target with the link's fragment, or the page itself.
    pub url: &'a str,
}

/// Pairs each known finding with at most one of a crawl's.
#[derive(Debug)]
pub struct KnownFindings {
    /// The index of the known finding that each identity stands for.
    indexes: HashMap<(UrlKey, FaultKey), usize>,
    /// By index: it is no repetition of another, and the crawl has not given it yet.
    is_missing: Vec<bool>,
    has_routes: bool,
}

impl KnownFindings {
    /// `has_routes`: to this crawl, `#/about` is a page of its own.
    pub fn new(known: &[PrintedFinding], moved: Option<&Relocation>, has_routes: bool) -> Self {
        let mut new = Self { indexes: HashMap::new(), is_missing: Vec::new(), has_routes };
        let mut as_written = Vec::new();
        for (index, finding) in known.iter().enumerate() {
            let page = Relocation::apply(moved, finding.page);
            let url = Relocation::apply(moved, finding.url);
            let identity = new.identity(PrintedFinding { page: &page, url: &url, ..*finding });
            let first = *new.indexes.entry(identity).or_insert(index);
            new.is_missing.push(first == index);
            let from_root = Relocation::apply_to_origin(moved, finding.url);
            if from_root != url {
                let from_root = PrintedFinding { page: &page, url: &from_root, ..*finding };
                as_written.push((new.identity(from_root), first));
            }
            // A link that names its host, as a canonical URL does, has not moved with its page.
            if url != finding.url {
                as_written.push((new.identity(PrintedFinding { page: &page, ..*finding }), first));
            }
        }
        for (identity, index) in as_written {
            new.indexes.entry(identity).or_insert(index);
        }
        new
    }

    /// Whether a finding of the crawl is known.
    pub fn tick_off(&mut self, finding: PrintedFinding) -> bool {
        match self.indexes.get(&self.identity(finding)) {
            Some(&index) => std::mem::take(&mut self.is_missing[index]),
            None => false,
        }
    }

    /// Whether the known finding at this index has not been ticked off.
    pub fn is_missing(&self, index: usize) -> bool {
        self.is_missing.get(index) == Some(&true)
    }

    fn identity(&self, PrintedFinding { code, page, url }: PrintedFinding) -> (UrlKey, FaultKey) {
        let is_route = self.has_routes && (url.contains("#/") || url.contains("#!"));
        let url = if is_route { url } else { code.url_at_fault(url) };
        // Which side of the site's border a dead URL is on depends on where the site is served.
        let code = match code {
            FindingCode::BrokenOutsideLink => FindingCode::BrokenLink,
            other => other,
        };
        let fault = Fault { url: Some(url.to_owned()), ..Fault::of_page(code, "") };
        (UrlKey::of_stored(page), fault.key())
    }
}

impl FindingCode {
    /// A finding's `url` without the link's fragment, where that makes no difference.
    pub fn url_at_fault(self, url: &str) -> &str {
        match self {
            // The last three quote the markup, and have no target that was requested.
            Self::BrokenFragment | Self::InvalidUrl | Self::MissingAlt | Self::MixedContent => url,
            _ => url.split_once('#').map_or(url, |(target, _)| target),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::FindingCode::*;
    use super::*;

    fn on_home(code: FindingCode, url: &str) -> PrintedFinding<'_> {
        PrintedFinding { code, page: "https://e.org/", url }
    }

    fn is_known(known: PrintedFinding, found: PrintedFinding) -> bool {
        KnownFindings::new(&[known], None, false).tick_off(found)
    }

    #[test]
    fn code_page_and_target_must_all_agree() {
        let known = on_home(BrokenLink, "https://e.org/a");
        assert!(is_known(known, known));
        assert!(is_known(known, PrintedFinding { code: BrokenOutsideLink, ..known }));
        assert!(!is_known(known, PrintedFinding { code: BrokenAsset, ..known }));
        assert!(!is_known(known, PrintedFinding { page: "https://e.org/b", ..known }));
        assert!(!is_known(known, PrintedFinding { url: "https://e.org/a?b", ..known }));
    }

    #[test]
    fn a_fragment_counts_only_where_it_is_at_fault() {
        let (one, other) = ("https://e.org/a#/one", "https://e.org/a#/other");
        assert!(is_known(on_home(BrokenLink, one), on_home(BrokenLink, other)));
        assert!(!is_known(on_home(BrokenFragment, one), on_home(BrokenFragment, other)));

        let mut with_routes = KnownFindings::new(&[on_home(BrokenLink, one)], None, true);
        assert!(!with_routes.tick_off(on_home(BrokenLink, other)));
    }

    #[test]
    fn a_finding_that_is_listed_twice_is_not_missing_once_it_is_found() {
        let finding = on_home(BrokenLink, "https://e.org/a");
        let mut known = KnownFindings::new(&[finding, finding], None, false);
        assert!(known.is_missing(0) && known.tick_off(finding));
        assert!(!known.is_missing(0) && !known.is_missing(1));
    }

    #[test]
    fn a_target_moves_with_its_page_or_stays_but_never_excuses_two_findings() {
        let moved = Relocation { from: "https://e.org/".into(), to: "http://localhost/".into() };
        let found = |url| PrintedFinding { code: BrokenAsset, page: "http://localhost/", url };
        let urls = ["https://e.org/a.png", "http://localhost/a.png"];
        for [first, second] in [urls, [urls[1], urls[0]]] {
            let known = [on_home(BrokenAsset, "https://e.org/a.png")];
            let mut known = KnownFindings::new(&known, Some(&moved), false);
            assert!(known.tick_off(found(first)) && !known.tick_off(found(second)));
        }
    }
}
