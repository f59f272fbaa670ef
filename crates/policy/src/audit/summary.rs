//! What a crawl's findings add up to.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Coverage, FindingCode, FindingCounts};

/// Stored with a crawl that has come to an end.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AuditSummary {
    pub kinds: Vec<FindingKind>,
    /// The HTML pages that were read.
    pub tested_pages: u64,
    pub pages_with_errors: u64,
    pub coverage: Coverage,
    /// It read every page of the site.
    pub is_whole: bool,
    /// It saw only script shells or a sign-in form, or its session opened nothing.
    pub is_blind: bool,
    /// The id of the crawl that the next two are counted against.
    pub previous: Option<i64>,
    pub new_findings: u64,
    pub mended_findings: u64,
}

/// The findings with one code, and the items that they are listed as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingKind {
    pub code: FindingCode,
    pub findings: u64,
    pub groups: u64,
}

impl AuditSummary {
    pub fn counts(&self) -> FindingCounts {
        let mut counts = FindingCounts::default();
        for kind in &self.kinds {
            counts[kind.code.severity()] += kind.findings;
        }
        counts
    }
}

/// Two crawls' scores, over the pages and targets that both tested.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct Scores {
    pub old: Option<f64>,
    pub new: Option<f64>,
    /// How many pages both tested.
    pub pages: u64,
}

/// The share of tested pages without an error, in percent to one decimal.
pub fn score(tested_pages: u64, pages_with_errors: u64) -> Option<f64> {
    if tested_pages == 0 {
        return None;
    }
    let sound = tested_pages.saturating_sub(pages_with_errors) as f64 / tested_pages as f64;
    let best = if pages_with_errors > 0 { 99.9 } else { 100.0 };
    Some(((sound * 1000.0).round() / 10.0).min(best))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_site_without_errors_scores_100() {
        let scores = [(0, 0), (3, 0), (3, 1), (3, 3), (1_000_000, 1)].map(|(n, bad)| score(n, bad));
        assert_eq!(scores, [None, Some(100.0), Some(66.7), Some(0.0), Some(99.9)]);
    }
}
