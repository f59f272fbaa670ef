//! Findings by kind and target, so that a dead link in a menu is one item.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use mannerly_engine::crawl::{Finding, FindingCode, FindingCounts};

use crate::excerpt::{Excerpt, Limits, trim_evenly};

/// What a finding is about, or `None` if the fault is the page's own. A fragment counts only where
/// it may be the fault, or is a script's route.
pub fn target_of(finding: &Finding) -> Option<&str> {
    let url = finding.url.as_str();
    match finding.code {
        FindingCode::BrokenFragment | FindingCode::InvalidUrl => Some(url),
        _ if url == finding.page => None,
        _ => match url.split_once('#') {
            Some((target, fragment)) if !fragment.starts_with(['/', '!']) => Some(target),
            _ => Some(url),
        },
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

#[cfg(test)]
mod tests {
    use mannerly_engine::crawl::CrawlId;

    use super::*;

    fn broken_link(page: usize, url: &str) -> Finding {
        let code = FindingCode::BrokenLink;
        Finding {
            code,
            severity: code.severity(),
            page: format!("/page/{page}"),
            file: None,
            line: None,
            text: None,
            url: url.to_owned(),
            http_status: None,
            message: String::new(),
            since: CrawlId(1),
        }
    }

    #[test]
    fn a_route_is_a_target_of_its_own_and_another_fragment_is_not() {
        let findings = ["/a#part", "/#/a", "/#!a"].map(|url| broken_link(0, url));
        assert_eq!(findings.each_ref().map(target_of), [Some("/a"), Some("/#/a"), Some("/#!a")]);
    }

    #[test]
    fn the_commonest_targets_are_kept_wherever_they_come() {
        let mut list = ByTarget::new(Limits { groups: 2, rows: 4, rows_per_group: 3 });
        for (target, pages) in [1, 5, 1, 1, 1, 1, 1, 1, 9, 2].into_iter().enumerate() {
            for page in 0..pages {
                list.add(broken_link(page, &format!("/{target}")));
            }
        }
        list.trim();
        let kind = &list.kinds[&FindingCode::BrokenLink];
        let shown = kind.targets.shown.iter().map(|target| {
            (target.url.as_deref().unwrap(), target.findings.shown.len(), target.findings.total)
        });
        assert_eq!(Vec::from_iter(shown), [("/8", 2, 9), ("/1", 2, 5)]);
        let left_out = (kind.targets.left_out(), kind.findings_of_other_targets(), list.left_out());
        assert_eq!(left_out, (8, 9, 19));
    }
}
