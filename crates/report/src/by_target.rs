//! Findings by kind and target, so that a dead link in a menu is one item.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use mannerly_engine::crawl::{Finding, FindingCode, FindingCounts};

use crate::excerpt::{Excerpt, Limits, trim_evenly};

/// What a finding is about, or `None` if the fault is the page's own. A fragment counts only where
/// it may be the fault.
pub fn target_of(finding: &Finding) -> Option<&str> {
    let url = finding.url.as_str();
    match finding.code {
        FindingCode::BrokenFragment | FindingCode::InvalidUrl => Some(url),
        _ if url == finding.page => None,
        _ => url.split('#').next(),
    }
}

/// The findings about one target, or those about their own pages that say the same.
pub struct Target {
    pub url: Option<String>,
    pub message: String,
    pub findings: Excerpt<Finding>,
}

impl Target {
    fn covers(&self, finding: &Finding) -> bool {
        self.url.as_deref() == target_of(finding) && self.message == finding.message
    }
}

/// The findings with one code.
#[derive(Default)]
pub struct Kind {
    pub findings: u64,
    pub targets: Excerpt<Target>,
}

impl Kind {
    /// The findings of the targets that are not shown.
    pub fn findings_of_other_targets(&self) -> u64 {
        self.findings - self.targets.shown.iter().map(|target| target.findings.total).sum::<u64>()
    }

    fn keep_commonest(&mut self, most: usize) {
        self.targets.shown.sort_by_key(|target| Reverse(target.findings.total));
        self.targets.shown.truncate(most);
    }
}

pub struct ByTarget {
    pub kinds: BTreeMap<FindingCode, Kind>,
    limits: Limits,
}

impl ByTarget {
    pub fn new(limits: Limits) -> Self {
        Self { kinds: BTreeMap::new(), limits }
    }

    /// The findings about one target must follow each other, as they do in a crawl's lists.
    pub fn add(&mut self, finding: Finding) {
        let Limits { groups, rows_per_group, .. } = self.limits;
        let kind = self.kinds.entry(finding.code).or_default();
        kind.findings += 1;
        if let Some(target) = kind.targets.shown.last_mut()
            && target.covers(&finding)
        {
            target.findings.add(finding, rows_per_group);
            return;
        }
        if kind.targets.shown.len() > 2 * groups {
            kind.keep_commonest(groups);
        }
        let mut target = Target {
            url: target_of(&finding).map(str::to_owned),
            message: finding.message.clone(),
            findings: Excerpt::default(),
        };
        target.findings.add(finding, rows_per_group);
        kind.targets.add(target, usize::MAX);
    }

    /// Ends the adding. It leaves the targets that the most pages name, in that order.
    pub fn trim(&mut self) {
        let Limits { groups, rows, .. } = self.limits;
        for kind in self.kinds.values_mut() {
            kind.keep_commonest(groups);
        }
        trim_evenly(self.kinds.values_mut().map(|kind| &mut kind.targets), groups);
        let targets = self.kinds.values_mut().flat_map(|kind| &mut kind.targets.shown);
        trim_evenly(targets.map(|target| &mut target.findings), rows);
    }

    pub fn halve(&mut self) {
        self.limits = self.limits.divided_by(2);
        self.trim();
    }

    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    pub fn counts(&self) -> FindingCounts {
        let mut counts = FindingCounts::default();
        for (code, kind) in &self.kinds {
            counts[code.severity()] += kind.findings;
        }
        counts
    }

    /// How many findings are counted, and not listed.
    pub fn left_out(&self) -> u64 {
        let targets = self.kinds.values().flat_map(|kind| &kind.targets.shown);
        let shown: usize = targets.map(|target| target.findings.shown.len()).sum();
        self.counts().total() - shown as u64
    }
}
