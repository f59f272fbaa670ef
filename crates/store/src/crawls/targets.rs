//! The queue of the URLs that a crawl checks, and that are no pages.

use std::collections::BTreeSet;

use mannerly_policy::audit::{Anchors, Document};
use mannerly_policy::crawl::{PageStatus, TargetKind, UrlKey};
use mannerly_policy::{Note, Site};
use url::Url;

use super::CrawlId;
use super::documents::pack_document;
use super::frontier::PageOutcome;
use super::indexes::{BY_KEY, BY_STATUS};
use super::pending::PendingRow;
use crate::sql::{Dialect, FromRow, Packed, Rows, SqlRow, params};
use crate::{Result, Tx};

/// The targets of one site that wait together.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueueName {
    pub is_outside: bool,
    pub site: Site,
}

impl FromRow for QueueName {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        Ok(Self { is_outside: row.take()?, site: row.take()? })
    }
}

pub struct DiscoveredTarget<'a> {
    pub position: i64,
    pub key: UrlKey,
    pub url: &'a Url,
    pub queue: QueueName,
    pub depth: u32,
}

pub struct CheckedTarget<'a> {
    pub position: i64,
    pub outcome: &'a PageOutcome,
    /// These two tell of the redirects that were followed for their cookies.
    pub ended_outside: bool,
    pub hops: u32,
    pub anchors: Option<&'a Anchors>,
    pub document: Option<&'a Document>,
}

/// Those of `keys` that have a row.
pub fn known(
    tx: &Tx,
    crawl: CrawlId,
    keys: impl IntoIterator<Item = UrlKey>,
) -> Result<BTreeSet<UrlKey>> {
    let sql = format!(
        "SELECT url_key FROM batch CROSS JOIN crawl_targets
         WHERE {BY_KEY} = id + 0 AND url_key = wanted"
    );
    let found = tx.all_for_rows::<UrlKey>("id, wanted", &sql, Rows::each_after(crawl, keys))?;
    Ok(found.into_iter().collect())
}

pub fn insert(tx: &Tx, crawl: CrawlId, targets: &[DiscoveredTarget]) -> Result<()> {
    let mut rows = Rows::default();
    for DiscoveredTarget { position, key, url, queue, depth } in targets {
        let status = PageStatus::Pending;
        rows.push(params![crawl, position, key, status, queue.is_outside, queue.site, depth, url]);
    }
    let into = "crawl_targets (crawl, turn, url_key, status, is_outside, site, depth, url)";
    tx.insert_rows(into, "", rows)
}

pub fn record(tx: &Tx, crawl: CrawlId, targets: &[CheckedTarget]) -> Result<()> {
    let mut rows = Rows::default();
    for CheckedTarget { position, outcome, ended_outside, hops, anchors, document } in targets {
        rows.push(params![
            crawl,
            position,
            outcome.status,
            outcome.http_status,
            outcome.error,
            outcome.redirects_to,
            outcome.facts,
            ended_outside,
            hops,
            anchors.map(Packed),
            document.map(|document| pack_document(document, &[]))
        ]);
    }
    let columns =
        "status, http_status, error, redirects_to, facts, ended_outside, hops, anchors, document";
    tx.update_rows("crawl_targets", "crawl, turn", columns, rows)
}

pub fn delete(tx: &Tx, crawl: CrawlId, positions: impl IntoIterator<Item = i64>) -> Result<()> {
    let sql = "DELETE FROM crawl_targets WHERE (crawl, turn) IN (SELECT id, wanted FROM batch)";
    tx.execute_for_rows("id, wanted", sql, Rows::each_after(crawl, positions))
}

/// Each queue that has pending targets, and how many.
pub fn queues(tx: &Tx, crawl: CrawlId) -> Result<Vec<(QueueName, u64)>> {
    let sql = format!(
        "SELECT is_outside, site, count(*) FROM crawl_targets
         WHERE {BY_STATUS} = ?1 AND status = 'pending' GROUP BY is_outside, site"
    );
    tx.all(&sql, params![crawl])
}

/// For each queue, up to so many of its pending targets after a position. They are in order.
pub fn pending<C>(
    tx: &Tx,
    crawl: CrawlId,
    wanted: &[(QueueName, i64, usize)],
) -> Result<Vec<PendingRow<C>>> {
    let mut rows = Rows::default();
    for (queue, after, limit) in wanted {
        rows.push(params![crawl, queue.is_outside, queue.site, after, limit]);
    }
    let of_queue = |[id, outside, name, after, most]: [&str; 5]| {
        format!(
            "SELECT is_outside, site, turn, url_key, url, depth FROM crawl_targets
             WHERE {BY_STATUS} = {id} AND status = 'pending' AND is_outside = {outside}
                 AND site = {name} AND turn > {after} ORDER BY turn LIMIT {most}"
        )
    };
    let sql = match tx.dialect() {
        Dialect::Sqlite => of_queue(["?1", "?2", "?3", "?4", "?5"]),
        Dialect::Postgres => format!(
            "SELECT found.* FROM unnest(?1, ?2, ?3, ?4, ?5) AS batch (id, outside, name, read, most),
                 LATERAL ({}) found ORDER BY turn",
            of_queue(["id", "outside", "name COLLATE \"C\"", "read", "most"])
        ),
    };
    let mut found = Vec::new();
    tx.query_for_rows(
        &sql,
        rows,
        |(QueueName { is_outside, site }, (position, key, url, depth))| {
            let kind = if is_outside { TargetKind::Outside } else { TargetKind::Own };
            found.push(PendingRow { kind, position, key, url, site, depth, redirects: None });
        },
    )?;
    Ok(found)
}

/// Makes up to `limit` pending again that had no clear answer, and says how many.
pub fn reopen(tx: &Tx, crawl: CrawlId, limit: usize) -> Result<usize> {
    let unclear = "('rate_limited', 'challenged', 'failed', 'disallowed')";
    change_some(tx, crawl, unclear, limit, PageStatus::Pending, None)
}

/// Ends up to `limit` pending ones as failed, and says how many.
pub fn abandon(tx: &Tx, crawl: CrawlId, why: &Note, limit: usize) -> Result<usize> {
    change_some(tx, crawl, "('pending')", limit, PageStatus::Failed, Some(why))
}

fn change_some(
    tx: &Tx,
    crawl: CrawlId,
    statuses: &str,
    limit: usize,
    status: PageStatus,
    why: Option<&Note>,
) -> Result<usize> {
    let sql = format!(
        "SELECT turn FROM crawl_targets WHERE {BY_STATUS} = ?1 AND status IN {statuses} LIMIT ?2"
    );
    let positions: Vec<i64> = tx.all(&sql, params![crawl, limit])?;
    let mut rows = Rows::default();
    for position in &positions {
        rows.push(params![crawl, position, status, why, None::<u16>]);
    }
    tx.update_rows("crawl_targets", "crawl, turn", "status, error, http_status", rows)?;
    Ok(positions.len())
}
