//! Turns faults into numbered findings, and adds them up.

use std::collections::{HashMap, HashSet};

use mannerly_policy::audit::{AuditSummary, Fault, Ignored, Severity};
use mannerly_policy::crawl::UrlKey;
use mannerly_store::crawls::CrawlId;
use mannerly_store::crawls::findings::{GroupId, Identity, Missing, NewFinding, Numbering};

use super::census::Census;
use super::judge::PageFaults;

pub(super) struct Ledger {
    id: CrawlId,
    pub previous: Option<CrawlId>,
    ignored: Ignored,
    /// The pages that frames have led to. A frame's page comes before them in the inventory.
    framed: HashSet<UrlKey>,
    numbering: Numbering,
    pages_with_errors: u64,
    new_findings: u64,
    mended_findings: u64,
}

impl Ledger {
    pub fn new(id: CrawlId, previous: Option<CrawlId>, ignored: Ignored) -> Self {
        let (framed, numbering, pages_with_errors, new_findings, mended_findings) =
            Default::default();
        Self {
            id,
            previous,
            ignored,
            framed,
            numbering,
            pages_with_errors,
            new_findings,
            mended_findings,
        }
    }

    /// Leaves each page the first of each fault that is not ignored, and drops those with none.
    pub fn sift(&mut self, pages: &mut Vec<PageFaults>) {
        pages.retain_mut(|PageFaults { key, url: page, frames, faults, .. }| {
            if self.framed.remove(key) {
                faults.retain(|fault| !fault.code.is_of_whole_windows());
            }
            self.framed.extend(frames.drain(..));
            // The order decides the findings' numbers, which must not depend on timing.
            faults.sort_by(|a, b| place(a).cmp(&place(b)));
            let mut seen = HashSet::new();
            faults.retain(|fault| {
                let url = fault.url.as_deref().unwrap_or(page);
                seen.insert(fault.key()) && !self.ignored.covers(fault.code, page, url)
            });
            !faults.is_empty()
        });
    }

    /// `standing` has those that the previous crawl had too, each with its first crawl.
    pub fn enter(
        &mut self,
        pages: Vec<PageFaults>,
        standing: &HashMap<Identity, CrawlId>,
    ) -> Vec<NewFinding> {
        let mut findings = Vec::new();
        for PageFaults { key, url, is_in_inventory, is_tested_page, faults, .. } in pages {
            let has_error = faults.iter().any(|fault| fault.code.severity() == Severity::Error);
            self.pages_with_errors += u64::from(is_tested_page && has_error);
            for fault in faults {
                let since = standing.get(&(key, fault.key())).copied();
                let is_known = fault.code.severity() != Severity::Unknown;
                self.new_findings += u64::from(since.is_none() && is_known);
                findings.push(NewFinding {
                    number: self.numbering.next(&fault, false),
                    page_key: key,
                    page: (!is_in_inventory).then(|| url.clone()),
                    fault,
                    since: since.unwrap_or(self.id),
                });
            }
        }
        findings
    }

    /// Returns those that are carried over.
    pub fn enter_missing(&mut self, Missing { mended, carried, .. }: Missing) -> Vec<NewFinding> {
        self.mended_findings += mended.len() as u64;
        let carry = |(page, fault, since): (String, _, _)| NewFinding {
            number: self.numbering.next(&fault, true),
            page_key: UrlKey::of_stored(&page),
            page: Some(page),
            fault,
            since,
        };
        carried.into_iter().map(carry).collect()
    }

    /// Also returns the groups in the order of their list, each with its number of pages.
    pub fn close(self, census: &Census) -> (AuditSummary, Vec<(GroupId, u64)>) {
        let (groups, kinds) = self.numbering.ranked();
        let summary = AuditSummary {
            kinds,
            tested_pages: census.tested_pages,
            pages_with_errors: self.pages_with_errors,
            coverage: census.coverage.clone(),
            is_whole: census.is_whole,
            is_blind: census.blindness.is_some(),
            previous: self.previous.map(|previous| previous.0),
            new_findings: self.new_findings,
            mended_findings: self.mended_findings,
        };
        (summary, groups)
    }
}

/// A reference that a reader can see comes before one in the page's head.
fn place(fault: &Fault) -> impl Ord {
    (fault.text.is_none(), fault.line.is_none(), fault.line, fault.url.as_deref())
}
