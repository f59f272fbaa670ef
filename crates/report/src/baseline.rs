//! A crawl's comparison with its baseline, as a report asks about it.

use std::collections::HashSet;

use mannerly_engine::crawl::{BaselineComparison, Finding, FindingCode};

use crate::by_target::{ByTarget, target_of};
use crate::excerpt::Limits;

pub struct Baseline<'a> {
    pub comparison: &'a BaselineComparison,
    new: HashSet<(FindingCode, &'a str, &'a str)>,
}

impl<'a> Baseline<'a> {
    pub fn new(comparison: &'a BaselineComparison) -> Self {
        Self { comparison, new: comparison.new_findings.iter().map(identity).collect() }
    }

    pub fn knows(&self, finding: &Finding) -> bool {
        !self.new.contains(&identity(finding))
    }

    pub fn mended(&self, limits: Limits) -> ByTarget {
        // A file that people have edited or merged is in no order.
        let mut mended = Vec::from_iter(&self.comparison.mended);
        mended.sort_by_key(|&finding| (finding.code, target_of(finding), &finding.message));
        let mut list = ByTarget::new(limits);
        for finding in mended {
            list.add(finding.clone());
        }
        list.trim();
        list
    }
}

fn identity(finding: &Finding) -> (FindingCode, &str, &str) {
    (finding.code, &finding.page, &finding.url)
}
