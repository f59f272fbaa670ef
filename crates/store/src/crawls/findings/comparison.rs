//! Two crawls, finding by finding. What is only unverified is luck, and never new or mended.

use std::collections::HashSet;
use std::ops::Range;

use mannerly_policy::audit::{self, AuditExtent, Fault, FindingCode, Scores, Targets};
use mannerly_policy::crawl::{PageStatus, UrlKey};
use serde::Serialize;
use strum::Display;
use utoipa::ToSchema;

use super::lists::{Finding, FindingRow, with_numbers};
use super::numbers::{self, CARRIED};
use super::writing::{Identity, find};
use crate::crawls::crawl::folder;
use crate::crawls::diff::side::next_pages;
use crate::crawls::part::STEP;
use crate::crawls::{CrawlId, Part, results};
use crate::sql::params;
use crate::{Result, Tx};

/// A crawl whose findings have been worked out.
#[derive(Debug, Clone)]
pub struct AuditedCrawl {
    pub id: CrawlId,
    pub extent: AuditExtent,
    pub is_online: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct FindingChange {
    pub change: FindingChangeKind,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FindingChangeKind {
    New,
    Mended,
}

/// What became of some findings that a newer crawl lacks.
#[derive(Default)]
pub struct Missing {
    pub mended: Vec<(i64, Finding)>,
    /// Those that it did not test, each with its page and the crawl since which it stands.
    pub carried: Vec<(String, Fault, CrawlId)>,
    /// Where to go on.
    pub read_to: i64,
}

/// First the new findings, with their numbers as cursors; then the mended, with theirs negated.
/// With no `older`, all are new.
pub fn changes(
    tx: &Tx,
    older: Option<CrawlId>,
    newer: &AuditedCrawl,
    after: i64,
    limit: usize,
) -> Result<Part<FindingChange>> {
    let change = |change, finding| FindingChange { change, finding };
    Part::search(after, limit, |after| {
        if after >= 0
            && let Some(step) = next_step(tx, newer.id, after..first_unverified())?
        {
            let standing = match older {
                Some(older) => identities_in(tx, older, &step, i64::MAX)?,
                None => HashSet::new(),
            };
            let rows = step.rows_not_in(tx, newer.id, &standing)?.into_iter();
            let folder = folder(tx, newer.id)?;
            let new = rows.map(|row| (row.number, row.into_finding(folder.as_ref())));
            let new = new.map(|(number, found)| (number, change(FindingChangeKind::New, found)));
            return Ok(Some((new.collect(), step.read_to)));
        }
        let Some(older) = older else { return Ok(None) };
        let Some(found) = missing(tx, older, newer, after.min(0).saturating_neg())? else {
            return Ok(None);
        };
        let mended = found.mended.into_iter();
        let mended = mended.map(|(number, old)| (-number, change(FindingChangeKind::Mended, old)));
        Ok(Some((mended.collect(), -found.read_to)))
    })
}

/// Takes one step through the older crawl's findings, also those that it carried over itself.
pub fn missing(
    tx: &Tx,
    older: CrawlId,
    newer: &AuditedCrawl,
    after: i64,
) -> Result<Option<Missing>> {
    let step = match next_step(tx, older, after..first_unverified())? {
        None => next_step(tx, older, after.max(CARRIED)..i64::MAX)?,
        listed => listed,
    };
    let Some(step) = step else { return Ok(None) };
    let rows = step.rows_not_in(tx, older, &identities_in(tx, newer.id, &step, CARRIED)?)?;
    let targets = newer.results_for(tx, &rows)?;
    let folder = folder(tx, older)?;
    let mut found = Missing { read_to: step.read_to, ..Missing::default() };
    for row in rows {
        if newer.has_tested(&row, &targets) {
            found.mended.push((row.number, row.into_finding(folder.as_ref())));
        } else if !newer.extent.has_lost(&row.page, &targets) {
            found.carried.push((row.page, row.fault, row.since));
        }
    }
    Ok(Some(found))
}

pub fn scores(tx: &Tx, older: &AuditedCrawl, newer: &AuditedCrawl) -> Result<Scores> {
    let columns = "own.turn, own.url_key, own.status, other.status";
    let columns = format!("{columns}, CAST(length(own.facts) * length(other.facts) AS BIGINT)");
    type Pair = ((i64, UrlKey), PageStatus, Option<PageStatus>, Option<i64>);
    let mut tested = Vec::new();
    let mut after = 0;
    loop {
        let pairs: Vec<Pair> = next_pages(tx, [older.id, newer.id], &columns, after)?;
        let Some(&((last, _), ..)) = pairs.last() else { break };
        after = last;
        for ((_, key), own, other, both_facts) in pairs {
            if own == PageStatus::Ok && other == Some(own) && both_facts.is_some() {
                tested.push(key);
            }
        }
    }
    tested.sort_unstable();
    let pages = tested.len() as u64;
    let old = audit::score(pages, pages_with_errors(tx, older.id, newer, &tested)?);
    let new = audit::score(pages, pages_with_errors(tx, newer.id, older, &tested)?);
    Ok(Scores { old, new, pages })
}

/// How many of the `tested` pages have an error in `own` that `other` has tested for.
fn pages_with_errors(
    tx: &Tx,
    own: CrawlId,
    other: &AuditedCrawl,
    tested: &[UrlKey],
) -> Result<u64> {
    let mut has_error = vec![false; tested.len()];
    let first_warning = numbers::of_code(FindingCode::Soft404).start;
    let mut after = 0;
    while let Some(step) = next_step(tx, own, after..first_warning)? {
        after = step.read_to;
        let in_both = identities_in(tx, other.id, &step, CARRIED)?;
        let rows = step.rows_not_in(tx, own, &in_both)?;
        let targets = other.results_for(tx, &rows)?;
        let in_one = rows.iter().filter(|row| other.has_tested(row, &targets));
        for page in in_both.iter().map(|&(page, _)| page).chain(in_one.map(|row| row.page_key)) {
            if let Ok(index) = tested.binary_search(&page) {
                has_error[index] = true;
            }
        }
    }
    Ok(has_error.into_iter().map(u64::from).sum())
}

impl AuditedCrawl {
    fn results_for(&self, tx: &Tx, rows: &[FindingRow]) -> Result<Targets> {
        let keys = rows.iter().flat_map(|row| AuditExtent::keys_to_test(&row.page, row.url()));
        results::following_redirects(tx, self.id, keys, self.is_online)
    }

    fn has_tested(&self, row: &FindingRow, targets: &Targets) -> bool {
        self.extent.has_tested(row.fault.code, &row.page, row.url(), targets)
    }
}

/// Some findings in a row, each with its number.
struct Step {
    findings: Vec<(i64, Identity)>,
    read_to: i64,
}

impl Step {
    fn rows_not_in(
        &self,
        tx: &Tx,
        crawl: CrawlId,
        known: &HashSet<Identity>,
    ) -> Result<Vec<FindingRow>> {
        let others = self.findings.iter().filter(|(_, identity)| !known.contains(identity));
        with_numbers(tx, crawl, others.map(|&(number, _)| number))
    }
}

/// The first findings after the start of `numbers`, and before its end.
fn next_step(tx: &Tx, crawl: CrawlId, numbers: Range<i64>) -> Result<Option<Step>> {
    let findings: Vec<(i64, Identity)> = tx.all(
        "SELECT number, page_key, fault_key FROM crawl_findings
         WHERE crawl = ?1 AND number > ?2 AND number < ?3 ORDER BY number LIMIT ?4",
        params![crawl, numbers.start, numbers.end, STEP],
    )?;
    let read_to = findings.last().map(|&(number, _)| number);
    Ok(read_to.map(|read_to| Step { findings, read_to }))
}

/// Those of the step's findings that `crawl` has too, with a number below `end`.
fn identities_in(tx: &Tx, crawl: CrawlId, step: &Step, end: i64) -> Result<HashSet<Identity>> {
    let found = find(tx, crawl, step.findings.iter().map(|&(_, identity)| identity))?.into_iter();
    Ok(found.filter(|&(_, number, _)| number < end).map(|(identity, ..)| identity).collect())
}

fn first_unverified() -> i64 {
    numbers::of_code(FindingCode::Unverified).start
}
