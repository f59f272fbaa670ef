//! Two crawls: their scores, the findings that are new or mended, and the pages that differ.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Engine;
use mannerly_engine::crawl::{
    Crawl, CrawlId, CrawlName, Crawls, PageChange, PageStatus, Scores, Severity,
};
use mannerly_report::badge::{Badge, HasBadge};
use mannerly_report::meaning;
use mannerly_report::names;
use mannerly_report::wording::{NumberWords, TimeWords};
use serde::Deserialize;

use super::finding_list::{FindingList, Item};
use super::findings::why_unreviewed;
use crate::extract::Query;
use crate::named_crawl::NamedCrawl;
use crate::pages::PageLayout;
use crate::pages::pager::{Pager, ROWS};
use crate::problem::Result;

/// More than a page's rows, since those about one target are folded.
const FINDINGS_AT_ONCE: usize = 500;
/// The targets that the comparison's first page shows.
const FIRST_TARGETS: usize = 12;
/// Scoring reads every page and error, so past this many it waits to be asked for.
const SCORED_UNASKED: u64 = 20_000;

const FAULTS: &[(&str, Severity)] = &[("Errors", Severity::Error), ("Warnings", Severity::Warning)];
const NO_FINDING_DIFFERS: (&str, &str) =
    ("No finding is new or mended", "One that could not be tested again counts as neither.");

#[derive(Deserialize)]
pub struct CompareQuery {
    with: CrawlName,
    #[serde(default)]
    scores: bool,
    #[serde(default)]
    after: i64,
}

#[derive(Template)]
#[template(path = "compare.html")]
struct ComparePage<'a> {
    older: &'a Crawl,
    newer: &'a Crawl,
    /// Only on the first page, and if both crawls have findings.
    audit: Option<AuditChanges<'a>>,
    changes: Vec<PageChange>,
    pager: Pager,
}

struct AuditChanges<'a> {
    scores: Option<Scores>,
    first: FindingList<'a>,
    has_more: bool,
}

#[derive(Template)]
#[template(path = "finding_changes.html")]
struct FindingChangesPage<'a> {
    older: &'a Crawl,
    newer: &'a Crawl,
    list: FindingList<'a>,
    pager: Pager,
}

pub async fn show(
    State(engine): State<Engine>,
    layout: PageLayout,
    NamedCrawl(id): NamedCrawl,
    Query(CompareQuery { with, scores, after }): Query<CompareQuery>,
) -> Result<Response> {
    let [older, newer] = &in_order(&engine.crawls, id, with).await?;
    let mut audit = None;
    if after == 0 && unreviewed(older, newer).is_none() {
        audit = Some(AuditChanges::read(&engine.crawls, older, newer, scores).await?);
    }
    let part = engine.crawls.diff(older.id, newer.id, after, ROWS).await?;
    let hint = "Each has the same status, title and target in both crawls.";
    let pager = Pager::of(&layout, &part).if_empty("No page differs", hint);
    let title = format!("Comparison of crawls {} and {}", older.id, newer.id);
    Ok(layout.render(&title, &ComparePage { older, newer, audit, changes: part.items, pager }))
}

pub async fn show_findings(
    State(engine): State<Engine>,
    layout: PageLayout,
    NamedCrawl(id): NamedCrawl,
    Query(CompareQuery { with, after, .. }): Query<CompareQuery>,
) -> Result<Response> {
    let [older, newer] = &in_order(&engine.crawls, id, with).await?;
    let part = engine.crawls.finding_changes(older.id, newer.id, after, FINDINGS_AT_ONCE).await?;
    let (heading, hint) = NO_FINDING_DIFFERS;
    let pager = Pager::of(&layout, &part).if_empty(heading, hint);
    let list = FindingList { crawl: newer, items: Item::of_changes(part.items) };
    let title = format!("Findings of crawls {} and {}", older.id, newer.id);
    Ok(layout.render(&title, &FindingChangesPage { older, newer, list, pager }))
}

async fn in_order(crawls: &Crawls, one: CrawlId, other: CrawlName) -> Result<[Crawl; 2]> {
    let other = crawls.named(other).await?;
    Ok([crawls.get(one.min(other)).await?, crawls.get(one.max(other)).await?])
}

fn unreviewed<'a>(older: &'a Crawl, newer: &'a Crawl) -> Option<&'a Crawl> {
    [newer, older].into_iter().find(|crawl| !crawl.is_reviewed)
}

impl<'a> AuditChanges<'a> {
    async fn read(
        crawls: &Crawls,
        older: &Crawl,
        newer: &'a Crawl,
        must_score: bool,
    ) -> Result<Self> {
        let is_small = |crawl: &Crawl| crawl.pages.total() + crawl.findings.error <= SCORED_UNASKED;
        let mut scores = None;
        if must_score || (is_small(older) && is_small(newer)) {
            scores = Some(crawls.scores(older.id, newer.id).await?);
        }
        let part = crawls.finding_changes(older.id, newer.id, 0, FINDINGS_AT_ONCE).await?;
        let mut items = Item::of_changes(part.items);
        let has_more = part.has_more || items.len() > FIRST_TARGETS;
        items.truncate(FIRST_TARGETS);
        Ok(Self { scores, first: FindingList { crawl: newer, items }, has_more })
    }
}

impl ComparePage<'_> {
    fn sides(&self, scores: &Scores) -> [(&str, CrawlId, Option<f64>); 2] {
        [("Score before", self.older.id, scores.old), ("Score after", self.newer.id, scores.new)]
    }

    /// Whether the newer crawl's counts of new and mended findings are against the older.
    fn is_counted(&self) -> bool {
        self.newer.previous == Some(self.older.id)
    }

    /// Each status that either crawl has, with both counts.
    fn counts(&self) -> impl Iterator<Item = (Badge, u64, u64)> {
        let both = |&status: &PageStatus| {
            (status.badge(), self.older.pages[status], self.newer.pages[status])
        };
        PageStatus::ALL.iter().map(both).filter(|&(_, older, newer)| older + newer > 0)
    }
}
