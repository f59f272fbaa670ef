//! The results of pages and other targets, as an audit sees them.

use std::collections::{BTreeSet, HashMap};

use mannerly_policy::Site;
use mannerly_policy::audit::{Facts, LONGEST_CHAIN, TargetResult, Targets};
use mannerly_policy::crawl::{PageStatus, UrlKey};
use mannerly_policy::governor::Fingerprint;
use url::Url;

use super::CrawlId;
use super::indexes::{BY_KEY, BY_STATUS};
use crate::sql::{Rows, from_row, params};
use crate::{Result, Tx};

pub(super) const PAGE_COLUMNS: &str = "url_key, url, CAST(1 AS BIGINT), CAST(0 AS BIGINT), status, \
                                       http_status, error, redirects_to, CAST(0 AS BIGINT), facts";
pub(super) const TARGET_COLUMNS: &str = "url_key, url, CAST(0 AS BIGINT), \
                                         coalesce(ended_outside, is_outside), status, http_status, \
                                         error, redirects_to, hops, facts";

from_row!(TargetResult:
    key, url, is_page, is_outside, status, http_status, error, redirects_to, hops, facts);

/// Those of `keys` that have a row, and all that their redirects lead to.
pub fn following_redirects(
    tx: &Tx,
    crawl: CrawlId,
    keys: impl IntoIterator<Item = UrlKey>,
    is_online: bool,
) -> Result<Targets> {
    let mut results = HashMap::new();
    let mut wanted = BTreeSet::from_iter(keys);
    for _ in 0..=LONGEST_CHAIN {
        let found = find(tx, crawl, wanted)?;
        wanted = found.iter().filter_map(TargetResult::next_hop).collect();
        results.extend(found.into_iter().map(|result| (result.key, result)));
        wanted.retain(|key| !results.contains_key(key));
    }
    Ok(Targets { results, is_online })
}

/// A page that was skipped may have been checked as an asset. That result then comes later.
fn find(tx: &Tx, crawl: CrawlId, mut keys: BTreeSet<UrlKey>) -> Result<Vec<TargetResult>> {
    let read = |table, columns, keys: &BTreeSet<UrlKey>| {
        let sql = format!(
            "SELECT {columns} FROM batch CROSS JOIN {table}
             WHERE {BY_KEY} = id + 0 AND url_key = wanted"
        );
        tx.all_for_rows::<TargetResult>("id, wanted", &sql, Rows::each_after(crawl, keys))
    };
    let mut found = read("crawl_pages", PAGE_COLUMNS, &keys)?;
    for page in found.iter().filter(|page| page.status != PageStatus::Skipped) {
        keys.remove(&page.key);
    }
    found.extend(read("crawl_targets", TARGET_COLUMNS, &keys)?);
    Ok(found)
}

/// Each comes with its title.
pub fn each_page(
    tx: &Tx,
    crawl: CrawlId,
    visit: impl FnMut((TargetResult, Option<String>)),
) -> Result<()> {
    let sql = format!("SELECT {PAGE_COLUMNS}, title FROM crawl_pages WHERE crawl = ?1");
    tx.each(&sql, params![crawl], visit)
}

/// Those that are no pages.
pub fn each_target(tx: &Tx, crawl: CrawlId, visit: impl FnMut(TargetResult)) -> Result<()> {
    let sql = format!("SELECT {TARGET_COLUMNS} FROM crawl_targets WHERE crawl = ?1");
    tx.each(&sql, params![crawl], visit)
}

/// The first pages that are `ok`, which are those that menus lead to.
pub fn first_working_pages(
    tx: &Tx,
    crawl: CrawlId,
    limit: usize,
) -> Result<Vec<(UrlKey, Option<Facts>)>> {
    let sql = format!(
        "SELECT url_key, facts FROM crawl_pages WHERE {BY_STATUS} = ?1 AND status = 'ok'
         ORDER BY turn LIMIT ?2"
    );
    tx.all(&sql, params![crawl, limit])
}

/// A page that is `ok`, and yet may be a rate limiter's notice.
pub struct PossibleNotice {
    pub position: i64,
    pub site: Site,
    pub url: Url,
    pub fingerprint: Fingerprint,
}

from_row!(PossibleNotice: position, site, url, fingerprint);

/// In the order of the queue.
pub fn possible_notices(
    tx: &Tx,
    crawl: CrawlId,
    after: i64,
    limit: usize,
) -> Result<Vec<PossibleNotice>> {
    let sql = "SELECT turn, site, url, fingerprint FROM crawl_pages
               WHERE crawl = ?1 AND turn > ?2 AND status = 'ok' AND fingerprint IS NOT NULL
               ORDER BY turn LIMIT ?3";
    tx.all(sql, params![crawl, after, limit])
}

/// The last page of the site that is `ok` and links to others.
pub fn last_page_with_links(tx: &Tx, crawl: CrawlId, site: &Site) -> Result<Option<Url>> {
    let sql = "SELECT url FROM crawl_pages page
               WHERE crawl = ?1 AND status = 'ok' AND site = ?2 AND fingerprint IS NULL
                   AND (SELECT 1 FROM crawl_links WHERE crawl = ?1 AND turn = page.turn) = 1
               ORDER BY turn DESC LIMIT 1";
    tx.optional(sql, params![crawl, site])
}
