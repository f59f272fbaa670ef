//! Putting a crawl in the queue, as a part of any write.

use http::StatusCode;
use mannerly_formats::headers;
use mannerly_policy::Note;
use mannerly_policy::crawl::{CrawlState, Key, PageStatus, outage};
use mannerly_store::crawls::frontier::{self, Found};
use mannerly_store::crawls::pages::{self, Page};
use mannerly_store::crawls::{self, Crawl, CrawlId, New, Progress, Stored, sitemaps};
use mannerly_store::{self as store, Tx};
use url::Url;

use super::CrawlOptions;
use super::Crawls;
use super::chain::Chain;
use super::options::Settings;
use crate::{Error, Result};

const PAGES_PER_READ: usize = 1000;

/// A crawl whose options have been checked.
pub(crate) struct NewCrawl(pub(super) New<Settings>);

impl NewCrawl {
    pub fn of(crawls: &Crawls, options: CrawlOptions) -> Result<Self> {
        let url = options.check()?;
        let no_host = || Error::Invalid(Note::new("bad_url", "the URL names no host"));
        let site = crawls.door.sites().of(&url).ok_or_else(no_host)?;
        let settings = Settings::new(options, &crawls.config);
        Ok(Self(New { url, site, settings, at: crawls.clock.now() }))
    }

    pub fn queue(&self, tx: &Tx) -> store::Result<CrawlId> {
        let id = crawls::insert(tx, &self.0)?;
        let New { url, site, .. } = &self.0;
        let (key, chain) = (Key::of(url), None::<&Chain>);
        let start = Found { key, url, site, depth: 0, linked_from: None, skipped: None, chain };
        frontier::insert(tx, id, 1, &start)?;
        let mut progress = Progress { turns: 1, ..Progress::default() };
        progress.pages.pending = 1;
        crawls::queue(tx, id, &progress).map(|()| id)
    }
}

/// Queues a crawl that is not running. One that came to an end tries again what was out of reach.
pub(crate) fn queue_again(tx: &Tx, crawl: &Crawl) -> store::Result<()> {
    let Stored::<Settings> { home, mut progress, .. } = crawls::stored(tx, crawl.id)?;
    if matches!(crawl.state, CrawlState::Finished | CrawlState::GaveUp | CrawlState::Failed) {
        reopen_pages(tx, crawl, &home, &mut progress)?;
        sitemaps::reopen(tx, crawl.id)?;
    }
    crawls::queue(tx, crawl.id, &progress)
}

/// Makes pending what was out of reach. The pages never requested keep their places, and so go first.
fn reopen_pages(tx: &Tx, crawl: &Crawl, home: &Url, progress: &mut Progress) -> store::Result<()> {
    let unreached = frontier::reopen_unreached(tx, crawl.id)?;
    progress.pages.shift(unreached, PageStatus::RateLimited, PageStatus::Pending);

    let mut requeue = |key, status| {
        progress.turns += 1;
        progress.pages.shift(1, status, PageStatus::Pending);
        frontier::requeue(tx, crawl.id, key, progress.turns, None::<&Chain>)
    };
    if let Some(start) = frontier::place(tx, crawl.id, Key::of(home))?
        && crawl.state == CrawlState::Failed
        && matches!(
            start.status,
            PageStatus::NotFound | PageStatus::Failed | PageStatus::Disallowed
        )
    {
        requeue(Key::of(home), start.status)?;
    }
    for status in [PageStatus::RateLimited, PageStatus::Challenged] {
        frontier::keys(tx, crawl.id, status)?
            .into_iter()
            .try_for_each(|key| requeue(key, status))?;
    }
    let mut after = Some(0);
    while let Some(read_to) = after {
        let statuses = [PageStatus::Failed, PageStatus::Disallowed];
        let part = pages::list(tx, crawl.id, &statuses, read_to, PAGES_PER_READ)?;
        for page in part.items.into_iter().filter(may_do_better) {
            if let Ok(url) = page.url.parse() {
                requeue(Key::of(&url), page.status)?;
            }
        }
        after = part.has_more.then_some(part.next);
    }
    Ok(())
}

/// Whether a limiter, an outage or an opt-out may have been the cause.
fn may_do_better(page: &Page) -> bool {
    let status = page.http_status.and_then(|code| StatusCode::from_u16(code).ok());
    let may_pass = |why: &Note| outage::is_outage(why, None) || why.code == outage::OPTED_OUT;
    status.is_some_and(headers::is_suspect) || page.error.as_ref().is_some_and(may_pass)
}
