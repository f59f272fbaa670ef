//! Errors and warnings by the page to edit.

use std::cmp::Reverse;
use std::collections::HashMap;

use mannerly_engine::Result;
use mannerly_engine::crawl::{CrawlId, Crawls, Finding, FindingCounts, FindingFilter, Severity};

use crate::excerpt::{Excerpt, Limits, trim_evenly};
use crate::parts::each;

pub struct PageToEdit {
    pub counts: FindingCounts,
    pub findings: Excerpt<Finding>,
}

/// The pages with the most errors, and then the most warnings.
pub async fn read(crawls: &Crawls, id: CrawlId, limits: Limits) -> Result<Excerpt<PageToEdit>> {
    let severities = vec![Severity::Error, Severity::Warning];
    let filter = FindingFilter { severities, ..FindingFilter::default() };
    let findings = |after, limit| crawls.findings(id, &filter, after, limit);

    let mut counts = HashMap::<String, FindingCounts>::new();
    each(findings, |finding| counts.entry(finding.page).or_default()[finding.severity] += 1)
        .await?;
    let total = counts.len() as u64;
    let mut ranked = Vec::from_iter(counts);
    let badness = |counts: &FindingCounts| Reverse((counts.error, counts.warning));
    ranked.sort_unstable_by(|(a, of_a), (b, of_b)| (badness(of_a), a).cmp(&(badness(of_b), b)));
    ranked.truncate(limits.groups);

    let mut shown = Vec::new();
    let mut ranks = HashMap::new();
    for (page, counts) in ranked {
        ranks.insert(page, shown.len());
        shown.push(PageToEdit { counts, findings: Excerpt::default() });
    }
    let add = |finding: Finding| {
        if let Some(&rank) = ranks.get(&finding.page) {
            shown[rank].findings.add(finding, limits.rows_per_group);
        }
    };
    each(findings, add).await?;

    trim_evenly(shown.iter_mut().map(|page| &mut page.findings), limits.rows);
    for page in &mut shown {
        page.findings.shown.sort_by_key(|finding| (finding.severity, finding.line));
    }
    Ok(Excerpt { shown, total })
}
