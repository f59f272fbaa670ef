//! Whether a baseline's finding that a crawl lacks is mended.

use std::collections::BTreeSet;

use url::Url;

use super::{AuditExtent, Check, FindingCode, PrintedFinding, Targets, origin_of};
use crate::crawl::is_placeholder;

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

    /// `other_urls` are where the link leads if it has not moved with its page, which depends on
    /// how it is written. `targets` has the crawl's results for those and for the finding's own
    /// URLs, as far as there are any.
    pub fn judge(
        &self,
        finding: PrintedFinding,
        other_urls: &[String],
        targets: &Targets,
    ) -> Retest {
        let PrintedFinding { code, page, url } = finding;
        let has_tested = |url: &str| self.extent.has_tested(code, page, url, targets);
        let has_result = |url: &str| {
            let [_, target] = AuditExtent::keys_to_test(page, url);
            targets.results.contains_key(&target)
        };
        // A link that a new base URL has put outside may have been passed over without a trace.
        let may_have_left = self.is_folder && !has_result(url);
        let may_be_named = |url: &str| has_result(url) || (may_have_left && !is_placeholder(url));
        let is_tested = has_tested(url)
            && other_urls.iter().all(|other| !may_be_named(other) || has_tested(other));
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
