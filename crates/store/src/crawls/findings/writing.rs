//! Storing a crawl's findings.

use std::collections::HashMap;

use mannerly_policy::audit::{Fault, FaultKey};
use mannerly_policy::crawl::UrlKey;

use super::numbers::{self, GroupId};
use crate::crawls::CrawlId;
use crate::crawls::indexes::BY_KEY;
use crate::sql::{Rows, params};
use crate::{Result, Tx};

/// A page and a fault: what makes two crawls' findings the same.
pub type Identity = (UrlKey, FaultKey);

pub struct NewFinding {
    pub number: i64,
    pub page_key: UrlKey,
    /// `None` if the crawl's inventory has the page.
    pub page: Option<String>,
    pub fault: Fault,
    pub since: CrawlId,
}

/// The first finding of a group brings the group along.
pub fn insert(tx: &Tx, crawl: CrawlId, findings: &[NewFinding]) -> Result<()> {
    let (mut groups, mut rows) = (Rows::default(), Rows::default());
    for NewFinding { number, page_key, page, fault, since } in findings {
        let Fault { code, line, text, url, fragment, http_status, message } = fault;
        if numbers::group_of(*number).0 == *number {
            groups.push(params![crawl, number, code, url, http_status, message]);
        }
        rows.push(params![crawl, number, page_key, fault.key(), page, line, text, fragment, since]);
    }
    let into = "crawl_finding_groups (crawl, number, code, url, http_status, message)";
    tx.insert_rows(into, "", groups)?;
    let into = "crawl_findings (crawl, number, page_key, fault_key, page, line, link_text, fragment, since)";
    tx.insert_rows(into, "", rows)
}

/// Takes some of the [ranked](super::Numbering::ranked) groups, from the one at index `first`.
pub fn rank_groups(tx: &Tx, crawl: CrawlId, groups: &[(GroupId, u64)], first: usize) -> Result<()> {
    let mut rows = Rows::default();
    for (index, &(id, pages)) in (first..).zip(groups) {
        rows.push(params![crawl, id, pages, numbers::ranking(id, index)]);
    }
    tx.update_rows("crawl_finding_groups", "crawl, number", "pages, ranking", rows)
}

/// For those of these findings that the crawl has or has carried over: since when they stand.
pub fn standing_since(
    tx: &Tx,
    crawl: CrawlId,
    findings: impl IntoIterator<Item = Identity>,
) -> Result<HashMap<Identity, CrawlId>> {
    let found = find(tx, crawl, findings)?;
    Ok(found.into_iter().map(|(identity, _, since)| (identity, since)).collect())
}

/// Each with its number, and the crawl since which it stands.
pub(super) fn find(
    tx: &Tx,
    crawl: CrawlId,
    findings: impl IntoIterator<Item = Identity>,
) -> Result<Vec<(Identity, i64, CrawlId)>> {
    let mut rows = Rows::default();
    for (page, fault) in findings {
        rows.push(params![crawl, page, fault]);
    }
    let sql = format!(
        "SELECT page_key, fault_key, number, since FROM batch CROSS JOIN crawl_findings
         WHERE {BY_KEY} = id + 0 AND page_key = wanted_page AND fault_key = wanted_fault"
    );
    tx.all_for_rows("id, wanted_page, wanted_fault", &sql, rows)
}
