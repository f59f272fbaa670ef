//! What leads the page of a crawl that has stopped: what to fix, the score and the coverage.

use askama::Template;
use askama::filters::HtmlSafe;
use mannerly_engine::crawl::{Crawl, Crawls, FindingFilter, FindingGroup, FindingKind, Severity};
use mannerly_report::badge::HasBadge;
use mannerly_report::meaning;
use mannerly_report::names;
use mannerly_report::wording::{NumberWords, Sentences};

use super::findings::{amount, nothing_found, why_unreviewed};
use super::trend::Trend;
use crate::problem::Result;

/// Of each kind of error.
const TARGETS_SHOWN: usize = 3;
const CRAWLS_IN_TREND: usize = 30;

#[derive(Template)]
#[template(path = "parts/audit.html")]
pub struct Audit<'a> {
    crawl: &'a Crawl,
    /// Each with the targets that the most pages name.
    kinds: Vec<(FindingKind, Vec<FindingGroup>)>,
    trend: Option<Trend>,
}

impl HtmlSafe for Audit<'_> {}

impl<'a> Audit<'a> {
    pub async fn read(crawls: &Crawls, crawl: &'a Crawl) -> Result<Self> {
        let mut kinds = Vec::new();
        for &kind in &crawl.kinds {
            let mut groups = Vec::new();
            if kind.code.severity() == Severity::Error {
                let filter = FindingFilter { codes: vec![kind.code], ..FindingFilter::default() };
                groups = crawls.finding_groups(crawl.id, &filter, 0, TARGETS_SHOWN).await?.items;
            }
            kinds.push((kind, groups));
        }
        let trend = Trend::of(&crawls.history(crawl.id, CRAWLS_IN_TREND).await?);
        Ok(Self { crawl, kinds, trend })
    }

    fn unchecked(&self) -> u64 {
        self.crawl.coverage.unchecked.values().sum()
    }
}

fn targets_not_shown(kind: &FindingKind) -> u64 {
    kind.groups.saturating_sub(TARGETS_SHOWN as u64)
}

/// The 200 of a page that lacks a fragment would only puzzle.
fn failing_status(group: &FindingGroup) -> Option<u16> {
    group.http_status.filter(|&status| status >= 300)
}
