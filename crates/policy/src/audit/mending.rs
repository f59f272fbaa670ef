//! Whether a baseline's finding that a crawl lacks is mended.

use std::collections::BTreeSet;

use url::Url;

use super::{AuditExtent, Check, FindingCode, PrintedFinding, Targets, origin_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retest {
    Mended,
    NotTested,
}

/// What one crawl can say about findings that it lacks.
#[derive(Debug)]
pub struct Retester {
    extent: AuditExtent,
    /// The same, with only those checks left out that can hide a document.
    documents: AuditExtent,
    /// Those at which the crawl has read something.
    origins: BTreeSet<String>,
    is_folder: bool,
}

impl Retester {
    pub fn new(extent: AuditExtent, origins: BTreeSet<String>, is_folder: bool) -> Self {
        let mut documents = extent.clone();
        documents.left_out.retain(|&check| check == Check::Assets);
        Self { extent, documents, origins, is_folder }
    }

    /// `former_url` is the finding's target as the baseline has it. `targets` has the crawl's
    /// results for that and for the finding's own URLs, as far as there are any.
    pub fn judge(&self, finding: PrintedFinding, former_url: &str, targets: &Targets) -> Retest {
        let PrintedFinding { code, page, url } = finding;
        let has_tested = |url| self.extent.has_tested(code, page, url, targets);
        // A link that names its host still leads to where the site was.
        let [_, former_target] = AuditExtent::keys_to_test(page, former_url);
        let is_still_named = targets.results.contains_key(&former_target);
        let is_tested = has_tested(url) && (!is_still_named || has_tested(former_url));
        // A removed page is mended by a redirect, not by staying away.
        if is_tested || (code != FindingCode::RemovedPage && self.has_lost(page, targets)) {
            Retest::Mended
        } else {
            Retest::NotTested
        }
    }

    fn has_lost(&self, page: &str, targets: &Targets) -> bool {
        let is_on_site = origin_of(page).is_some_and(|origin| self.origins.contains(origin))
            && Url::parse(page).is_ok_and(|url| self.extent.scope.contains(&url));
        is_on_site && (self.documents.has_lost(page, targets) || self.is_deleted(page, targets))
    }

    /// Every HTML file of a folder gets a row, however little of the folder is read.
    fn is_deleted(&self, page: &str, targets: &Targets) -> bool {
        let [key, _] = AuditExtent::keys_to_test(page, page);
        let is_html = [".html", ".htm"].iter().any(|end| page.ends_with(end));
        self.is_folder && is_html && !targets.results.contains_key(&key)
    }
}
