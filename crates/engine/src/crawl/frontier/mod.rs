//! The part of a crawl that runs inside a write: results go in, and pending pages come out.
//!
//! A write makes a fixed few queries however many pages it has. Work that one write cannot hold is
//! left in the database, and the frontier [is behind](Frontier::is_behind) until it is done.

mod deferred_variants;
mod depths;
mod facets;
mod files;
mod hand_out;
mod links;
mod memory;
mod query_variants;
mod redirects;
mod skipping;
mod target_queues;
mod targets;

use std::collections::BTreeMap;
use std::mem;

use mannerly_policy::crawl::{PageStatus, UrlKey};
use mannerly_store::crawls::documents::{self, PageDocument};
use mannerly_store::crawls::sitemaps::{self, SitemapState};
use mannerly_store::crawls::{self, Live, frontier, link_graph, listings, unlisted};
use mannerly_store::{Result, Tx};

use self::links::Mentions;
pub(super) use self::memory::{Frontier, Stage};
use super::batch::{Batch, LinkSource, NextWork};
use super::page_result::PageResult;
use super::pending_page::PendingPage;

/// What a write of the frontier gave.
pub(super) struct Written<T> {
    pub value: T,
    pub cancel_requested: bool,
    /// As it was stored.
    pub live: Live,
}

impl Frontier {
    /// Does `work`, and saves the progress with it. `None` if another process has the crawl by now;
    /// then nothing was written.
    pub fn write<T>(
        &mut self,
        tx: &Tx,
        live: &Live,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<Written<T>>> {
        let Some(cancel_requested) = crawls::cancel_requested(tx, self.id, self.process)? else {
            return Ok(None);
        };
        let value = work(self)?;
        unlisted::save(tx, self.id, &mut self.unlisted)?;
        self.progress.pages.skipped = self.skipped_rows() + self.unlisted.total();
        self.progress.unlisted = self.unlisted.total();
        let live = Live { targets_left: self.targets.left(), ..live.clone() };
        crawls::save(tx, self.id, self.process, &self.progress, &live)?;
        Ok(Some(Written { value, cancel_requested, live }))
    }

    /// One write of a running crawl: results become rows, their links become pending rows (in
    /// [`Frontier::add_links`]), and the next pending pages are handed out.
    pub fn write_batch(&mut self, tx: &Tx, batch: &Batch) -> Result<NextWork> {
        let mut mentions = Mentions::default();
        self.mention_links(&mut mentions, batch);
        let mut redirects = self.load_redirects(tx, batch)?;
        let mut lowered = Vec::new();
        for (page, result) in &batch.pages {
            let returned = self.mark_returned(page, result.row.status);
            if returned.depth < page.depth {
                // Some of its links may have been stored at the old depth.
                lowered.push((page.key, returned.depth));
            }
            self.follow_redirect(&mut redirects, &mut mentions, page, result, returned);
        }
        self.write_pages(tx, &batch.pages)?;
        self.write_sitemaps(tx, batch)?;
        self.queue_lowered(tx, &lowered)?;
        self.add_links(tx, mentions)?;
        self.write_redirects(tx, redirects)?;
        self.refetch(tx, &batch.refused_pages)?;
        self.write_targets(tx, &batch.checked_targets)?;
        self.add_targets(tx, &batch.found_targets)?;

        if self.stage == Stage::Pages {
            self.lower_depths(tx)?;
            self.trim_variants(tx)?;
            self.trim_pending(tx)?;
            self.hand_out(tx, batch)?;
        }
        self.hand_out_targets(tx)?;
        // The crawl's own row comes last: a request to cancel waits for its lock.
        self.write_crawl(tx, batch)?;
        Ok(mem::take(&mut self.next_work))
    }

    fn write_pages(&mut self, tx: &Tx, pages: &[(PendingPage, Box<PageResult>)]) -> Result<()> {
        let mut outcomes = Vec::new();
        let mut link_lists = BTreeMap::new();
        for (page, result) in pages {
            outcomes.push((page.position, &result.row));
            self.progress.pages.shift(1, PageStatus::Pending, result.row.status);
            sitemaps::add(tx, self.id, &result.sitemaps)?;

            let redirect = result.row.redirects_to.as_ref().filter(|_| result.redirect_is_in_scope);
            let targets = result.targets.iter().copied().chain(redirect.map(UrlKey::of));
            let mut targets: Vec<_> = targets.collect();
            targets.retain(|&key| key != page.key);
            if !targets.is_empty() {
                link_lists.insert(page.position, targets);
            }
        }
        frontier::record(tx, self.id, &outcomes)?;
        link_graph::add(tx, self.id, &mut link_lists)?;

        let read = pages.iter().filter(|(_, result)| result.row.status == PageStatus::Ok);
        let documents = read.map(|(page, result)| PageDocument {
            position: page.position,
            links: link_lists.get(&page.position).map_or(&[], Vec::as_slice),
            anchors: result.anchors_to_store(),
            document: result.document_to_store(),
        });
        documents::record(tx, self.id, &Vec::from_iter(documents))
    }

    fn write_sitemaps(&mut self, tx: &Tx, batch: &Batch) -> Result<()> {
        sitemaps::add(tx, self.id, &batch.new_sitemaps)?;
        if let Some(part) =
            batch.links.iter().find(|part| matches!(part.source, LinkSource::Sitemap))
        {
            self.progress.begun_sitemap = Some(UrlKey::of(&part.from));
        }
        for result in &batch.sitemaps {
            self.is_reading_sitemap = false;
            self.progress.begun_sitemap = None;
            self.progress.error_page = self.progress.error_page.or(result.error_page);
            sitemaps::record(tx, self.id, &result.url, result.state, result.error.as_ref())?;
            listings::record(tx, self.id, UrlKey::of(&result.url), &result.listing)?;
        }
        for url in &batch.refused_sitemaps {
            sitemaps::record(tx, self.id, url, SitemapState::Pending, None)?;
        }
        Ok(())
    }

    fn write_crawl(&mut self, tx: &Tx, batch: &Batch) -> Result<()> {
        if let Some(url) = &batch.new_start_url {
            crawls::set_start_url(tx, self.id, url)?;
        }
        let has_results = !(batch.pages.is_empty()
            && batch.sitemaps.is_empty()
            && batch.checked_targets.is_empty());
        if has_results && mem::take(&mut self.has_deaths) {
            crawls::forget_deaths(tx, self.id)?;
        }
        Ok(())
    }
}
