//! What PostgreSQL reads for a crawl that its statistics know nothing of.

use mannerly_policy::Site;
use mannerly_policy::audit::{Fault, FindingCode};
use mannerly_policy::crawl::{PageStatus, UrlKey};
use mannerly_testkit::Postgres;
use url::Url;

use super::documents::{self, PageDocument, SourceKind};
use super::findings::{self, NewFinding};
use super::frontier::{self, DiscoveredPage, PageOutcome, RequeuedPage};
use super::sitemaps::{self, KnownSitemap, SitemapSource, SitemapState};
use super::targets::{self, CheckedTarget, DiscoveredTarget, QueueName};
use super::{CrawlId, link_graph, lowered, pages, pending, results, variants};
use crate::{Result, Store, Tx};

const PAGES_PER_WRITE: i64 = 50;
const WRITES: i64 = 100;
/// Each page is looked up a dozen times, and has a few dead versions.
const MOST_READS_PER_PAGE: i64 = 40;

fn rows_read(tx: &Tx) -> Result<i64> {
    let sql = "SELECT CAST(sum(pg_stat_get_xact_tuples_returned(oid)) AS BIGINT) FROM pg_class
               WHERE relname LIKE 'crawl%'";
    tx.one(sql, &[])
}

/// Takes new pages through each query of a running crawl.
fn crawl_some(tx: &Tx, crawl: CrawlId, after: i64) -> Result<()> {
    let site = Site::from_stored("example.org");
    let positions: Vec<i64> = (after + 1..=after + PAGES_PER_WRITE).collect();
    let url = |position| format!("https://example.org/?{position}").parse().unwrap();
    let urls: Vec<Url> = positions.iter().map(url).collect();
    let keys: Vec<_> = urls.iter().map(UrlKey::of).collect();
    let path = keys[0];

    frontier::find(tx, crawl, keys.clone())?;
    let found = positions.iter().zip(&urls).map(|(&position, url)| DiscoveredPage {
        position,
        key: UrlKey::of(url),
        url,
        site: site.clone(),
        depth: 2,
        linked_from: None,
        skipped: None,
        redirects: None::<&()>,
        variant_of: Some(path),
    });
    frontier::insert(tx, crawl, &Vec::from_iter(found))?;
    variants::next_depth(tx, crawl)?;
    variants::at_depth(tx, crawl, 2, 1000)?;
    variants::of_path(tx, crawl, 2, path, 0, 1000)?;
    variants::counts(tx, crawl, [path])?;
    variants::set_counts(tx, crawl, &[(path, 1)].into())?;
    variants::release(tx, crawl, &positions)?;
    let again = RequeuedPage {
        old_position: after + 1,
        position: after + 1,
        redirects: None::<&()>,
        variant_of: None,
    };
    frontier::requeue(tx, crawl, &[again])?;
    pending::of_site::<()>(tx, crawl, &site, after, 1000)?;
    pending::at::<()>(tx, crawl, [after + 1])?;
    pending::shallowest::<()>(tx, crawl, 1000)?;

    let ok = PageOutcome::new(PageStatus::Ok, None);
    frontier::record(tx, crawl, &Vec::from_iter(positions.iter().map(|&at| (at, &ok))))?;
    link_graph::add(tx, crawl, &mut positions.iter().map(|&at| (at, vec![path])).collect())?;
    let read = |&position| PageDocument { position, links: &[], anchors: None, document: None };
    documents::record(tx, crawl, &Vec::from_iter(positions.iter().map(read)))?;
    documents::sources(tx, crawl, SourceKind::Page, after)?;
    frontier::set_depths(tx, crawl, &[(after + 1, 1, "https://example.org/")])?;
    lowered::add(tx, crawl, &[(keys[0], 1)])?;
    lowered::take(tx, crawl, 1000)?;
    pages::get(tx, crawl, keys[0])?;
    frontier::delete(tx, crawl, [after + 2])?;

    sitemaps::add(
        tx,
        crawl,
        &[KnownSitemap { url: urls[0].clone(), source: SitemapSource::Guessed }],
    )?;
    sitemaps::next(tx, crawl)?;
    sitemaps::record(tx, crawl, &urls[0], SitemapState::Done, None)
}

/// Takes new targets through each query of their check, and gives each a finding.
fn audit_some(tx: &Tx, crawl: CrawlId, after: i64) -> Result<()> {
    let queue = QueueName { is_outside: true, site: Site::from_stored("example.net") };
    let positions: Vec<i64> = (after + 1..=after + PAGES_PER_WRITE).collect();
    let url = |position| format!("https://example.net/{position}").parse().unwrap();
    let urls: Vec<Url> = positions.iter().map(url).collect();
    let keys: Vec<_> = urls.iter().map(UrlKey::of).collect();

    assert!(targets::known(tx, crawl, keys.clone())?.is_empty());
    let found = positions.iter().zip(&urls).map(|(&position, url)| DiscoveredTarget {
        position,
        key: UrlKey::of(url),
        url,
        queue: queue.clone(),
        depth: 1,
    });
    targets::insert(tx, crawl, &Vec::from_iter(found))?;
    assert_eq!(targets::pending::<()>(tx, crawl, &[(queue, after, 1000)])?.len(), keys.len());
    let outcome = &PageOutcome::new(PageStatus::NotFound, None);
    let checked = positions.iter().map(|&position| CheckedTarget {
        position,
        outcome,
        ended_outside: true,
        hops: 0,
        anchors: None,
        document: None,
    });
    targets::record(tx, crawl, &Vec::from_iter(checked))?;
    targets::delete(tx, crawl, [after + 2])?;
    documents::sources(tx, crawl, SourceKind::Stylesheet, after)?;
    documents::each_anchors(tx, crawl, keys.iter().copied(), |_, _| {})?;
    let results = results::following_redirects(tx, crawl, keys.clone(), true)?.results;
    assert_eq!(results.len(), keys.len() - 1);

    let fault = Fault::of_page(FindingCode::RemovedPage, "gone");
    let new = positions.iter().zip(&keys).map(|(&number, &page_key)| NewFinding {
        number,
        page_key,
        page: None,
        fault: fault.clone(),
        since: crawl,
    });
    findings::insert(tx, crawl, &Vec::from_iter(new))?;
    let standing = findings::standing_since(tx, crawl, keys.iter().map(|&key| (key, fault.key())))?;
    assert_eq!(standing.len(), keys.len());
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL; run scripts/test"]
async fn a_crawl_reads_in_proportion_to_its_pages_whatever_the_statistics() {
    assert_reads_in_proportion(crawl_some).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL; run scripts/test"]
async fn an_audit_reads_in_proportion_to_its_targets_whatever_the_statistics() {
    assert_reads_in_proportion(audit_some).await;
}

async fn assert_reads_in_proportion(work: fn(&Tx, CrawlId, i64) -> Result<()>) {
    let postgres = Postgres::start();
    let database = postgres.database();
    let store = Store::open(database.address().parse().unwrap()).await.unwrap();
    for crawl in [CrawlId(1), CrawlId(2)] {
        let mut read = 0;
        for write in 0..WRITES {
            let write = store.write_own(move |tx| {
                let before = rows_read(tx)?;
                work(tx, crawl, write * PAGES_PER_WRITE)?;
                Ok(rows_read(tx)? - before)
            });
            read += write.await.unwrap();
        }
        let per_page = read / (WRITES * PAGES_PER_WRITE);
        assert!((1..MOST_READS_PER_PAGE).contains(&per_page), "crawl {crawl}: {per_page}");
        database.sql("ANALYZE");
    }
}
