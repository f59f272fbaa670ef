//! Putting a crawl in the queue, as a part of any write.

use http::StatusCode;
use mannerly_formats::headers;
use mannerly_policy::Note;
use mannerly_policy::crawl::{CrawlState, PageStatus, UrlKey, outage};
use mannerly_store::crawls::frontier::{self, DiscoveredPage};
use mannerly_store::crawls::pages::{self, Page};
use mannerly_store::crawls::{
    self, Crawl, CrawlId, CrawlProgress, NewCrawl, StoredCrawl, sitemaps,
};
use mannerly_store::{Result, Tx};

use super::options::CrawlSettings;
use super::pending_page::RedirectHistory;

const PAGES_PER_READ: usize = 1000;

/// Stores a crawl, with its start page as the only pending row.
pub(super) fn queue_new(tx: &Tx, new: &NewCrawl<CrawlSettings>) -> Result<CrawlId> {
    let id = crawls::insert(tx, new)?;
    let NewCrawl { url, site, .. } = new;
    let key = UrlKey::of(url);
    let redirects = None::<&RedirectHistory>;
    let start =
        DiscoveredPage { key, url, site, depth: 0, linked_from: None, skipped: None, redirects };
    frontier::insert(tx, id, 1, &start, None)?;
    let mut progress = CrawlProgress { last_position: 1, ..CrawlProgress::default() };
    progress.pages.pending = 1;
    crawls::queue(tx, id, &progress)?;
    Ok(id)
}

/// Queues a crawl that is not running. One that came to an end tries again what was out of reach.
pub(super) fn queue_again(tx: &Tx, crawl: &Crawl) -> Result<()> {
    let mut stored = crawls::stored(tx, crawl.id)?;
    if matches!(crawl.state, CrawlState::Finished | CrawlState::GaveUp | CrawlState::Failed) {
        reopen_pages(tx, crawl, &mut stored)?;
        sitemaps::reopen(tx, crawl.id)?;
    }
    crawls::queue(tx, crawl.id, &stored.progress)
}

/// Makes pending what was out of reach. The pages never requested keep their positions, and so go first.
fn reopen_pages(tx: &Tx, crawl: &Crawl, stored: &mut StoredCrawl<CrawlSettings>) -> Result<()> {
    let StoredCrawl { start_url, progress, .. } = stored;
    let unreached = frontier::reopen_unreached(tx, crawl.id)?;
    progress.pages.shift(unreached, PageStatus::RateLimited, PageStatus::Pending);

    let mut requeue = |key, status| {
        progress.last_position += 1;
        progress.pages.shift(1, status, PageStatus::Pending);
        frontier::requeue(tx, crawl.id, key, progress.last_position, None::<&RedirectHistory>)
    };
    if let Some(row) = frontier::find(tx, crawl.id, UrlKey::of(start_url))?
        && crawl.state == CrawlState::Failed
        && matches!(row.status, PageStatus::NotFound | PageStatus::Failed | PageStatus::Disallowed)
    {
        requeue(row.key, row.status)?;
    }
    for status in [PageStatus::RateLimited, PageStatus::Challenged] {
        for key in frontier::keys(tx, crawl.id, status)? {
            requeue(key, status)?;
        }
    }
    let mut after = 0;
    loop {
        let statuses = [PageStatus::Failed, PageStatus::Disallowed];
        let part = pages::list(tx, crawl.id, &statuses, after, PAGES_PER_READ)?;
        for page in part.items.into_iter().filter(is_worth_retrying) {
            if let Ok(url) = page.url.parse() {
                requeue(UrlKey::of(&url), page.status)?;
            }
        }
        if !part.has_more {
            return Ok(());
        }
        after = part.next;
    }
}

/// Whether a limiter, an outage or an opt-out may have been the cause.
fn is_worth_retrying(page: &Page) -> bool {
    let status = page.http_status.and_then(|code| StatusCode::from_u16(code).ok());
    let is_temporary = |why: &Note| outage::is_outage(why, None) || why.code == outage::OPTED_OUT;
    status.is_some_and(headers::is_suspect) || page.error.as_ref().is_some_and(is_temporary)
}
