//! Reading a crawl's findings.

use std::collections::BTreeSet;
use std::ops::Range;

use mannerly_policy::audit::{Fault, FindingCode, Severity};
use mannerly_policy::crawl::{SiteFolder, UrlKey, without_placeholder};
use serde::Serialize;
use utoipa::ToSchema;

use super::numbers::{self, GROUP_SHIFT, GroupId};
use crate::crawls::crawl::folder;
use crate::crawls::indexes::{BY_KEY, BY_RANKING};
use crate::crawls::{CrawlId, Part};
use crate::sql::{FromRow, Rows, SqlRow, from_row, params};
use crate::{Result, Tx};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct Finding {
    pub code: FindingCode,
    pub severity: Severity,
    /// The page, stylesheet or sitemap to edit.
    pub page: String,
    /// Its file, if a folder was audited.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The link's text, or an image's alternative.
    pub text: Option<String>,
    /// The target with its fragment, or the page itself.
    pub url: String,
    pub http_status: Option<u16>,
    pub message: String,
    /// The crawl of this start URL since which it has stood.
    pub since: CrawlId,
}

impl Finding {
    /// Its fields, in the order of a spreadsheet.
    pub const COLUMNS: &[&str] = &[
        "code",
        "severity",
        "page",
        "line",
        "text",
        "url",
        "http_status",
        "message",
        "since",
        "file",
    ];

    /// What to edit, as people know it.
    pub fn place(&self) -> &str {
        match &self.file {
            // A router draws many pages from one file.
            Some(file) if !self.page.contains('#') => file,
            _ => without_placeholder(&self.page),
        }
    }

    /// The target, as people know it.
    pub fn shown_url(&self) -> &str {
        without_placeholder(&self.url)
    }
}

/// The findings about one target, or those about their own pages that say the same.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct FindingGroup {
    pub id: GroupId,
    pub code: FindingCode,
    pub severity: Severity,
    pub url: Option<String>,
    pub http_status: Option<u16>,
    pub message: String,
    pub pages: u64,
}

impl FromRow for FindingGroup {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let (id, code, pages): (_, FindingCode, _) = row.take()?;
        let (url, http_status, message) = row.take()?;
        Ok(Self { id, code, severity: code.severity(), url, http_status, message, pages })
    }
}

/// Which findings a list has.
#[derive(Debug, Clone)]
pub struct Selection {
    pub codes: BTreeSet<FindingCode>,
    pub group: Option<GroupId>,
    pub page: Option<UrlKey>,
}

impl Selection {
    /// In order, and joined where no other code lies between them.
    fn ranges(&self) -> Vec<Range<i64>> {
        let is_wanted = |code: &FindingCode| self.codes.contains(code);
        let runs = FindingCode::ALL.split(|code| !is_wanted(code));
        let ranges = runs.filter_map(|run| {
            Some(numbers::of_code(*run.first()?).start..numbers::of_code(*run.last()?).end)
        });
        let within = self.group.map_or(0..i64::MAX, GroupId::numbers);
        ranges.map(|range| range.start.max(within.start)..range.end.min(within.end)).collect()
    }
}

/// A finding as it is stored.
pub(super) struct FindingRow {
    pub number: i64,
    pub page_key: UrlKey,
    pub page: String,
    pub since: CrawlId,
    pub fault: Fault,
}

from_row!(FindingRow: number, page_key, page, since, fault);
from_row!(Fault: line, text, fragment, code, url, http_status, message);

impl FindingRow {
    pub fn url(&self) -> &str {
        self.fault.url.as_ref().unwrap_or(&self.page)
    }

    pub fn into_finding(self, folder: Option<&SiteFolder>) -> Finding {
        let url = match &self.fault.fragment {
            Some(fragment) => format!("{}#{fragment}", self.url()),
            None => self.url().to_owned(),
        };
        let Self {
            page, since, fault: Fault { code, line, text, http_status, message, .. }, ..
        } = self;
        let severity = code.severity();
        let file = folder.and_then(|folder| folder.file_at(&page));
        Finding { code, severity, page, file, line, text, url, http_status, message, since }
    }
}

/// Errors come first.
pub fn list(
    tx: &Tx,
    crawl: CrawlId,
    selection: &Selection,
    after: i64,
    limit: usize,
) -> Result<Part<Finding>> {
    let filter = match selection.page {
        Some(page) => format!("{BY_KEY} = ?1 AND page_key = {}", page.0),
        None => "crawl = ?1".to_owned(),
    };
    let sql = format!(
        "SELECT number FROM crawl_findings WHERE {filter} AND number >= ?2 AND number < ?3
         ORDER BY number LIMIT ?4"
    );
    let numbers = read_ranges(tx, &sql, crawl, selection, after, limit)?;
    let rows = with_numbers(tx, crawl, numbers)?;
    let folder = folder(tx, crawl)?;
    let findings = rows.into_iter().map(|row| (row.number, row.into_finding(folder.as_ref())));
    Ok(Part::of(findings.collect(), after, limit))
}

/// By code, and then the most pages first. The selection's page makes no difference.
pub fn groups(
    tx: &Tx,
    crawl: CrawlId,
    selection: &Selection,
    after: i64,
    limit: usize,
) -> Result<Part<FindingGroup>> {
    let (filter, order) = match selection.group {
        Some(_) => ("crawl = ?1".to_owned(), "number"),
        None => (format!("{BY_RANKING} = ?1"), "ranking"),
    };
    let sql = format!(
        "SELECT {order}, number, code, pages, url, http_status, message FROM crawl_finding_groups
         WHERE {filter} AND {order} >= ?2 AND {order} < ?3 ORDER BY {order} LIMIT ?4"
    );
    Ok(Part::of(read_ranges(tx, &sql, crawl, selection, after, limit)?, after, limit))
}

/// Runs `sql` for one range after another, until it has one row more than `limit`.
fn read_ranges<T: FromRow>(
    tx: &Tx,
    sql: &str,
    crawl: CrawlId,
    selection: &Selection,
    after: i64,
    limit: usize,
) -> Result<Vec<T>> {
    let mut found = Vec::new();
    for Range { start, end } in selection.ranges() {
        let start = start.max(after.saturating_add(1));
        let wanted = limit.saturating_add(1) - found.len();
        if start < end && wanted > 0 {
            found.extend(tx.all(sql, params![crawl, start, end, wanted])?);
        }
    }
    Ok(found)
}

/// In the order of their numbers.
pub(super) fn with_numbers(
    tx: &Tx,
    crawl: CrawlId,
    numbers: impl IntoIterator<Item = i64>,
) -> Result<Vec<FindingRow>> {
    let sql = format!(
        "SELECT own.number, page_key,
             coalesce(page,
                 (SELECT url FROM crawl_pages WHERE {BY_KEY} = id + 0 AND url_key = page_key + 0)),
             since, line, link_text, fragment, code, common.url, http_status, message
         FROM batch CROSS JOIN crawl_findings own CROSS JOIN crawl_finding_groups common
         WHERE own.crawl = id AND own.number = wanted
             AND common.crawl = id AND common.number = ((wanted >> {GROUP_SHIFT}) << {GROUP_SHIFT})"
    );
    let mut rows: Vec<FindingRow> =
        tx.all_for_rows("id, wanted", &sql, Rows::each_after(crawl, numbers))?;
    rows.sort_by_key(|row| row.number);
    Ok(rows)
}
