use std::collections::BTreeMap;

use mannerly_policy::crawl::{
    ChangeKind, CrawlExtent, CrawlScope, CrawlState, PageStatus, ReadState, ScopeRules, UrlKey,
};
use mannerly_policy::{Site, Time};
use url::Url;

use super::diff::{ComparedCrawl, CrawlComparison};
use super::frontier::{DiscoveredPage, PageOutcome};
use super::listings::SitemapListing;
use super::sitemaps::{KnownSitemap, SitemapSource, SitemapState};
use super::*;
use crate::testing::TestDatabase;
use crate::{Result, Tx, processes};

fn url(page: i64) -> Url {
    format!("https://example.org/{page}").parse().unwrap()
}

/// A crawl in which each page links to the next.
fn crawl_of(tx: &Tx, pages: impl Iterator<Item = (i64, PageStatus)>) -> Result<CrawlId> {
    let site = Site::from_stored("example.org");
    let id = insert(
        tx,
        &NewCrawl {
            url: url(0),
            start_url: url(0),
            site: site.clone(),
            settings: serde_json::json!({}),
            at: Time::UNIX_EPOCH,
        },
    )?;
    for (position, (page, status)) in (1..).zip(pages) {
        let own = url(page);
        let found = DiscoveredPage {
            position,
            key: UrlKey::of(&own),
            url: &own,
            site: site.clone(),
            depth: 1,
            linked_from: Some("https://example.org/"),
            skipped: None,
            redirects: None::<&()>,
            variant_of: None,
        };
        frontier::insert(tx, id, &[found])?;
        frontier::record(tx, id, &[(position, &PageOutcome::new(status, None))])?;
        link_graph::add(tx, id, &mut list_of(position, page + 1))?;
    }
    Ok(id)
}

fn list_of(position: i64, target: i64) -> BTreeMap<i64, Vec<UrlKey>> {
    [(position, vec![UrlKey::of(&url(target))])].into()
}

fn side(id: CrawlId) -> ComparedCrawl {
    let scope = CrawlScope::new(&url(0), &ScopeRules::default()).unwrap();
    let (ignored_parameters, bounds, pages) = Default::default();
    ComparedCrawl { id, extent: CrawlExtent { scope, ignored_parameters, bounds, pages } }
}

fn whole<T>(read: impl Fn(i64) -> Result<Part<T>>) -> Result<Vec<T>> {
    let (mut items, mut after) = (Vec::new(), 0);
    loop {
        let part = read(after)?;
        items.extend(part.items);
        after = part.next;
        if !part.has_more {
            return Ok(items);
        }
    }
}

#[tokio::test]
async fn lists_come_whole_and_in_order_whatever_their_parts() {
    use PageStatus::{Failed, NotFound, Ok};
    let database = TestDatabase::new().await;
    let read = database.write(|tx| {
        let older = crawl_of(tx, (0..1100).map(|page| (page, Ok)))?;
        let status = |page| [NotFound, Failed].get(page as usize % 500).copied().unwrap_or(Ok);
        let newer = crawl_of(tx, (3..1102).map(|page| (page, status(page))))?;
        let comparison = CrawlComparison::new(side(older), side(newer));
        Result::Ok((
            whole(|after| pages::list(tx, newer, &[Failed, NotFound, Failed], after, 3))?,
            whole(|after| link_graph::to(tx, newer, UrlKey::of(&url(1050)), after, 1))?,
            whole(|after| comparison.changes(tx, after, 2))?,
        ))
    });
    let (failed, linking, changes) = read.await.unwrap();

    let urls = |pages: Vec<pages::Page>| pages.into_iter().map(|page| page.url).collect::<Vec<_>>();
    assert_eq!(urls(failed), [500, 501, 1000, 1001].map(|page| url(page).to_string()));
    assert_eq!(urls(linking), [url(1049).to_string()]);
    let changes: Vec<_> = changes.iter().map(|page| page.change).collect();
    use ChangeKind::{Broken, Gone, New, Unlinked};
    assert_eq!(changes, [Gone, Broken, Gone, Broken, New, New, Unlinked, Unlinked, Unlinked]);
}

#[test]
fn a_long_search_comes_back_between_its_finds() {
    let step = |after| {
        Ok((after < 50).then(|| (Vec::from_iter((after == 45).then_some((46, "find"))), after + 1)))
    };
    let first = Part::search(0, 10, step).unwrap();
    assert_eq!((first.items.len(), first.next, first.has_more), (0, 20, true));
    assert_eq!(whole(|after| Part::search(after, 10, step)).unwrap(), ["find"]);
}

#[tokio::test]
async fn one_process_holds_a_crawl_until_it_ends() {
    let database = TestDatabase::new().await;
    let check = database.write(|tx| {
        let id = crawl_of(tx, [].into_iter())?;
        let join = || {
            processes::join(tx, Time::UNIX_EPOCH)
                .map(|process| CrawlOwner { process, is_command: false })
        };
        let (first, second) = (join()?, join()?);
        assert!(claim(tx, id, first)? && !claim(tx, id, second)?);

        processes::remove(tx, first.process)?;
        assert_eq!(get(tx, id)?.unwrap().state, CrawlState::Interrupted);
        assert!(claim(tx, id, second)?);
        assert_eq!(cancel_requested(tx, id, first.process)?, None);
        Ok(())
    });
    check.await.unwrap();
}

/// A start page that links nowhere, `pages` at depth 1, and a sitemap as release 0.1.0 stored it.
fn crawl_with_sitemap(
    tx: &Tx,
    pages: &[i64],
    source: SitemapSource,
    state: SitemapState,
) -> Result<CrawlId> {
    let all = [0].iter().chain(pages).map(|&page| (page, PageStatus::Ok));
    let id = crawl_of(tx, all)?;
    sitemaps::add(tx, id, &[KnownSitemap { url: url(-1), source }])?;
    sitemaps::record(tx, id, &url(-1), state, None)?;
    Ok(id)
}

#[tokio::test]
async fn a_sitemap_whose_list_was_not_stored_makes_no_false_claim() {
    use ChangeKind::{New, NotReached, Reached, Unlinked};
    let named = SitemapSource::Named { indexes: 0 };
    let cases = [
        (named, SitemapState::Done, ReadState::Read, [New, Unlinked]),
        (named, SitemapState::Done, ReadState::Unknown, [New, NotReached]),
        (named, SitemapState::OutOfReach, ReadState::Read, [Reached, Unlinked]),
        (SitemapSource::Guessed, SitemapState::Done, ReadState::Read, [Reached, Unlinked]),
    ];
    let database = TestDatabase::new().await;
    for (source, state, answer, expected) in cases {
        let read = database.write(move |tx| {
            let older = crawl_with_sitemap(tx, &[10], source, state)?;
            let newer = crawl_with_sitemap(tx, &[20], source, SitemapState::Done)?;
            let listing = SitemapListing {
                pages: vec![UrlKey::of(&url(20))],
                ..SitemapListing::empty(answer)
            };
            listings::record(tx, newer, UrlKey::of(&url(-1)), &listing)?;
            CrawlComparison::new(side(older), side(newer)).changes(tx, 0, 10)
        });
        let changes: Vec<_> = read.await.unwrap().items.iter().map(|page| page.change).collect();
        assert_eq!(changes, expected, "{source:?} {state:?} {answer:?}");
    }
}

#[tokio::test]
async fn links_that_lost_their_page_make_nothing_unlinked() {
    let database = TestDatabase::new().await;
    let read = database.write(|tx| {
        let older = crawl_of(tx, [0, 10, 20].map(|page| (page, PageStatus::Ok)).into_iter())?;
        let newer = crawl_of(tx, [(0, PageStatus::Ok)].into_iter())?;
        link_graph::add(tx, older, &mut list_of(99, 10))?;
        CrawlComparison::new(side(older), side(newer)).changes(tx, 0, 10)
    });
    let changes: Vec<_> = read.await.unwrap().items.iter().map(|page| page.change).collect();
    assert_eq!(changes, [ChangeKind::NotReached, ChangeKind::Unlinked]);
}
