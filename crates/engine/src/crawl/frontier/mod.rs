//! The part of a crawl that runs inside a write: results go in, and pending pages come out.

mod hand_out;
mod links;
mod memory;
mod query_variants;
mod redirects;

use std::mem;

use mannerly_policy::crawl::{PageStatus, UrlKey};
use mannerly_store::crawls::listings::{self, SitemapListing};
use mannerly_store::crawls::{self, frontier, sitemaps};
use mannerly_store::{Result, Tx};

pub(super) use self::memory::Frontier;
use super::batch::{Batch, BatchItem, NextWork};
use super::page_result::PageResult;
use super::pending_page::PendingPage;
use super::silent_refusals::Refetch;
use super::sitemaps::SitemapResult;

impl Frontier {
    /// One write of a crawl: results become rows, their links become pending rows (in
    /// [`Frontier::add_link`]), and the next pending pages are handed out.
    ///
    /// `None` if another process has the crawl by now; then nothing was written.
    pub fn write_batch(&mut self, tx: &Tx, batch: Batch) -> Result<Option<NextWork>> {
        let Some(cancel_requested) = crawls::cancel_requested(tx, self.id, self.process)? else {
            return Ok(None);
        };
        if let Some(url) = &batch.new_start_url {
            crawls::set_start_url(tx, self.id, url)?;
        }
        for sitemap in &batch.new_sitemaps {
            sitemaps::add(tx, self.id, sitemap)?;
        }
        for item in &batch.items {
            match item {
                BatchItem::Page(page, result) => self.write_page(tx, page, result)?,
                BatchItem::Sitemap(result) => self.write_sitemap(tx, result)?,
                BatchItem::Refetch(urls) => self.make_pending_again(tx, urls)?,
            }
        }
        self.hand_out(tx, &batch)?;
        crawls::save(tx, self.id, &self.progress, &batch.live)?;
        Ok(Some(NextWork { cancel_requested, ..mem::take(&mut self.next_work) }))
    }

    fn write_page(&mut self, tx: &Tx, page: &PendingPage, result: &PageResult) -> Result<()> {
        let status = result.row.status;
        let returned = self.mark_returned(page, status);
        frontier::record(tx, self.id, page.position, &result.row)?;
        self.progress.pages.shift(1, PageStatus::Pending, status);
        self.write_link_list(tx, page, result)?;
        for link in &result.links {
            self.add_link(tx, link, returned.depth + 1, page.url.as_str(), None)?;
        }

        // A redirect may have brought cookies for this page while it was requested without them.
        let may_need_cookies =
            result.row.http_status.is_some() && status.is_fetched() && status != PageStatus::Ok;
        if may_need_cookies && let Some(history) = &returned.late_redirect {
            return self.retry_now(tx, page.key, history);
        }
        self.follow_redirect(tx, page, returned.depth, result)
    }

    fn write_sitemap(&mut self, tx: &Tx, result: &SitemapResult) -> Result<()> {
        self.is_reading_sitemap = false;
        sitemaps::record(tx, self.id, &result.url, result.state, result.error.as_ref())?;
        let listing = SitemapListing {
            answer: result.evidence,
            sitemaps: result.sitemaps.iter().map(|sitemap| UrlKey::of(&sitemap.url)).collect(),
            pages: result.links.iter().map(|link| link.key).collect(),
        };
        listings::record(tx, self.id, UrlKey::of(&result.url), &listing)?;
        for sitemap in &result.sitemaps {
            sitemaps::add(tx, self.id, sitemap)?;
        }
        for link in &result.links {
            self.add_link(tx, link, 1, result.url.as_str(), None)?;
        }
        Ok(())
    }

    fn make_pending_again(&mut self, tx: &Tx, urls: &Refetch) -> Result<()> {
        for &key in &urls.pages {
            if let Some(row) = frontier::find(tx, self.id, key)? {
                self.requeue(tx, &row, None)?;
            }
        }
        for url in &urls.sitemaps {
            sitemaps::record(tx, self.id, url, sitemaps::SitemapState::Pending, None)?;
        }
        Ok(())
    }
}
