//! Which pending pages the crawler gets next.

use mannerly_policy::Site;
use mannerly_policy::crawl::UrlKey;
use mannerly_store::crawls::{frontier, sitemaps};
use mannerly_store::{Result, Tx};

use super::memory::{Frontier, QueueCursor};
use crate::crawl::batch::Batch;
use crate::crawl::pending_page::{PendingPage, RedirectHistory};

/// How many of a site's pages are out at once, which also bounds the results not yet written.
const PAGES_PER_SITE: usize = 1024;

impl Frontier {
    /// Fills `next_work`.
    pub(super) fn hand_out(&mut self, tx: &Tx, batch: &Batch) -> Result<()> {
        let mut is_stalled = false;
        for (site, _) in &batch.wanted_samples {
            is_stalled |= self.cursor(site).stall.needs_other_pages(batch.refusals);
        }
        if self.goes_by_depth() && !self.handed_out.is_empty() && !is_stalled {
            return Ok(());
        }
        self.hand_out_sitemap(tx)?;
        let mut at_once = is_stalled;
        while self.choose_variants(tx, at_once)? {
            at_once = false;
            // The variants that were skipped may have made room for a sitemap.
            self.hand_out_sitemap(tx)?;
        }
        if self.goes_by_depth() {
            if !self.is_reading_sitemap || is_stalled {
                self.hand_out_shallowest(tx)?;
            }
            return Ok(());
        }
        let low = self.cursors.iter().filter(|(_, site)| site.handed_out <= PAGES_PER_SITE / 2);
        for site in low.map(|(site, _)| site.clone()).collect::<Vec<_>>() {
            self.refill(tx, &site)?;
        }
        for (site, fraction) in &batch.wanted_samples {
            self.hand_out_sample(tx, site, *fraction)?;
        }
        Ok(())
    }

    /// Hands a page out again at once, so that no other takes its share of `max_pages`.
    pub(super) fn retry_now(
        &mut self,
        tx: &Tx,
        key: UrlKey,
        history: &RedirectHistory,
    ) -> Result<()> {
        let Some(row) = frontier::find(tx, self.id, key)? else { return Ok(()) };
        self.requeue(tx, &row, Some(history))?;
        let page = frontier::pending(tx, self.id, &row.site, self.progress.last_position - 1, 1)?;
        self.hand_out_pages(page);
        Ok(())
    }

    fn hand_out_sitemap(&mut self, tx: &Tx) -> Result<()> {
        let pages = self.progress.pages;
        if !self.is_reading_sitemap && pages.spent() + pages.pending < self.bounds.max_pages {
            self.next_work.sitemap = sitemaps::next(tx, self.id)?;
            self.is_reading_sitemap = self.next_work.sitemap.is_some();
        }
        Ok(())
    }

    fn hand_out_shallowest(&mut self, tx: &Tx) -> Result<()> {
        let wanted = self.room().min(4 * PAGES_PER_SITE);
        // After a stall, some of the first ones are still out.
        let limit = wanted + self.handed_out.len();
        let mut pages: Vec<PendingPage> = frontier::shallowest_pending(tx, self.id, limit)?;
        pages.retain(|page| !self.handed_out.contains_key(&page.key));
        pages.truncate(wanted);
        let depth = pages.first().map(|page| page.depth);
        pages.retain(|page| Some(page.depth) == depth);
        self.hand_out_pages(pages);
        Ok(())
    }

    fn refill(&mut self, tx: &Tx, site: &Site) -> Result<()> {
        loop {
            let &mut QueueCursor { read_to, end, handed_out, .. } = self.cursor(site);
            let wanted = PAGES_PER_SITE.saturating_sub(handed_out).min(self.room());
            if wanted == 0 || read_to >= end {
                return Ok(());
            }
            let pages: Vec<PendingPage> = frontier::pending(tx, self.id, site, read_to, wanted)?;
            self.cursor(site).read_to = pages.get(wanted - 1).map_or(end, |page| page.position);
            self.hand_out_pages(pages);
        }
    }

    /// The page at `fraction` of the site's queue, unless the cursor has passed it.
    fn hand_out_sample(&mut self, tx: &Tx, site: &Site, fraction: f64) -> Result<()> {
        let &mut QueueCursor { read_to, end, handed_out, .. } = self.cursor(site);
        let first = read_to - handed_out as i64;
        let after = first + (fraction * (end - first) as f64) as i64;
        if after >= read_to && self.room() > 0 {
            let page = self.mark_handed_out(frontier::pending(tx, self.id, site, after, 1)?);
            self.next_work.samples.extend(page);
        }
        Ok(())
    }

    fn hand_out_pages(&mut self, pages: Vec<PendingPage>) {
        let pages = self.mark_handed_out(pages);
        self.next_work.pages.extend(pages);
    }

    /// How many more pages `max_pages` allows.
    fn room(&self) -> usize {
        let left = self.bounds.max_pages.saturating_sub(self.progress.pages.spent());
        usize::try_from(left).unwrap_or(usize::MAX).saturating_sub(self.handed_out.len())
    }
}
