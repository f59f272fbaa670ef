//! Putting a crawl in the queue, as a part of any write.

use std::collections::HashMap;

use http::StatusCode;
use mannerly_formats::headers;
use mannerly_policy::Note;
use mannerly_policy::crawl::{CrawlState, PageStatus, UrlKey, outage};
use mannerly_store::crawls::frontier::{self, DiscoveredPage, KnownPage, RequeuedPage};
use mannerly_store::crawls::pages::{self, Page};
use mannerly_store::crawls::{
    self, Crawl, CrawlId, CrawlProgress, NewCrawl, StoredCrawl, sitemaps, targets,
};
use mannerly_store::{Result, Tx};

use super::pending_page::RedirectHistory;
use super::settings::CrawlSettings;

/// Few, since the first step is part of a write that all others wait for.
const REOPENED_PER_STEP: usize = 1000;

/// Stores a crawl, with its start page as the only pending row.
pub(super) fn queue_new(tx: &Tx, new: &NewCrawl<CrawlSettings>) -> Result<CrawlId> {
    let id = crawls::insert(tx, new)?;
    let NewCrawl { start_url: url, site, .. } = new;
    let start = DiscoveredPage {
        position: 1,
        key: UrlKey::of(url),
        url,
        site: site.clone(),
        depth: 0,
        linked_from: None,
        skipped: None,
        redirects: None::<&RedirectHistory>,
        variant_of: None,
    };
    frontier::insert(tx, id, &[start])?;
    let mut progress = CrawlProgress { last_position: 1, ..CrawlProgress::default() };
    progress.pages.pending = 1;
    crawls::queue(tx, id, &progress)?;
    Ok(id)
}

/// Queues a crawl that is not running. One that came to an end tries again what was out of reach.
pub(super) fn queue_again(tx: &Tx, crawl: &Crawl) -> Result<()> {
    let StoredCrawl::<CrawlSettings> { start_url, mut progress, .. } =
        crawls::stored(tx, crawl.id)?;
    if crawl.state == CrawlState::Failed
        && let Some(start) = frontier::find(tx, crawl.id, [UrlKey::of(&start_url)])?.pop()
        && matches!(
            start.status,
            PageStatus::NotFound | PageStatus::Failed | PageStatus::Disallowed
        )
    {
        frontier::requeue(tx, crawl.id, &[reopened(&mut progress, &start, false)])?;
    }
    if matches!(crawl.state, CrawlState::Finished | CrawlState::GaveUp | CrawlState::Failed) {
        progress.reopened_to = Some(0);
        reopen_some(tx, crawl.id, &mut progress)?;
    }
    crawls::queue(tx, crawl.id, &progress)
}

/// One step of making pending what was out of reach. The crawler takes those after the first.
pub(super) fn reopen_some(tx: &Tx, id: CrawlId, progress: &mut CrawlProgress) -> Result<()> {
    use PageStatus::{Challenged, Disallowed, Failed, RateLimited};
    let Some(after) = progress.reopened_to else { return Ok(()) };
    let statuses = [RateLimited, Challenged, Failed, Disallowed];
    let part = pages::list(tx, id, &statuses, after, REOPENED_PER_STEP)?;
    let is_unreached: HashMap<UrlKey, bool> = (part.items.iter())
        .filter(|page| matches!(page.status, RateLimited | Challenged) || is_worth_retrying(page))
        .map(|page| {
            (UrlKey::of_stored(&page.url), page.status == RateLimited && page.http_status.is_none())
        })
        .collect();
    let mut rows = frontier::find(tx, id, is_unreached.keys().copied())?;
    rows.sort_by_key(|row| row.position);
    let pages: Vec<_> =
        rows.iter().map(|row| reopened(progress, row, is_unreached[&row.key])).collect();
    frontier::requeue(tx, id, &pages)?;

    let has_more = part.has_more
        || sitemaps::reopen(tx, id, REOPENED_PER_STEP)? == REOPENED_PER_STEP
        || targets::reopen(tx, id, REOPENED_PER_STEP)? == REOPENED_PER_STEP;
    progress.reopened_to = has_more.then_some(part.next);
    Ok(())
}

/// A page that was never requested keeps its position, and so goes first.
fn reopened(
    progress: &mut CrawlProgress,
    row: &KnownPage,
    is_unreached: bool,
) -> RequeuedPage<'static, RedirectHistory> {
    progress.pages.shift(1, row.status, PageStatus::Pending);
    let mut position = row.position;
    if !is_unreached {
        progress.last_position += 1;
        position = progress.last_position;
    }
    RequeuedPage { old_position: row.position, position, redirects: None, variant_of: None }
}

/// Whether a limiter, an outage or an opt-out may have been the cause.
fn is_worth_retrying(page: &Page) -> bool {
    let status = page.http_status.and_then(|code| StatusCode::from_u16(code).ok());
    let is_temporary = |why: &Note| outage::is_outage(why, None) || why.code == outage::OPTED_OUT;
    status.is_some_and(headers::is_suspect) || page.error.as_ref().is_some_and(is_temporary)
}
