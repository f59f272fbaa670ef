//! Which pending pages the crawler gets next.

use std::mem;

use mannerly_policy::Site;
use mannerly_store::crawls::{pending, sitemaps};
use mannerly_store::{Result, Tx};

use super::memory::{Frontier, QueueCursor};
use crate::crawl::batch::Batch;
use crate::crawl::pending_page::PendingPage;

impl Frontier {
    /// Fills `next_work`.
    pub(super) fn hand_out(&mut self, tx: &Tx, batch: &Batch) -> Result<()> {
        for (site, _) in &batch.wanted_samples {
            self.is_stalled |= self.cursor(site).stall.needs_other_pages(batch.refusals);
        }
        self.has_more_to_choose = self.variants.choosing.is_some();
        let is_level_open = !self.handed_out.is_empty() && !self.is_stalled;
        if self.goes_by_depth() && (is_level_open || self.may_have_lowered) {
            return Ok(());
        }
        // Which variants are the shallowest shows only when all depths are right.
        if !self.may_have_lowered {
            self.hand_out_sitemap(tx)?;
            let pending = self.progress.pages.pending;
            self.has_more_to_choose = self.choose_variants(tx)?;
            if self.has_more_to_choose {
                return Ok(());
            }
            if self.progress.pages.pending < pending {
                // The variants that were skipped may have made room for a sitemap.
                self.hand_out_sitemap(tx)?;
            }
            let was_stalled = mem::take(&mut self.is_stalled);
            if self.goes_by_depth() {
                let may_go_on = !self.is_reading_sitemap || was_stalled;
                return if may_go_on { self.hand_out_shallowest(tx) } else { Ok(()) };
            }
        }
        self.hand_out_in_turn(tx, batch)
    }

    fn hand_out_in_turn(&mut self, tx: &Tx, batch: &Batch) -> Result<()> {
        let low =
            self.cursors.iter().filter(|(_, site)| site.handed_out <= self.pages_per_site / 2);
        for site in low.map(|(site, _)| site.clone()).collect::<Vec<_>>() {
            self.refill(tx, &site)?;
        }
        for (site, fraction) in &batch.wanted_samples {
            self.hand_out_sample(tx, site, *fraction)?;
        }
        Ok(())
    }

    fn hand_out_sitemap(&mut self, tx: &Tx) -> Result<()> {
        if self.is_reading_sitemap || self.variants.choosing.is_some() {
            return Ok(());
        }
        let pages = self.progress.pages;
        self.next_work.sitemap = match self.progress.begun_sitemap {
            Some(key) => sitemaps::get(tx, self.id, key)?,
            None if pages.spent() + pages.pending < self.bounds.max_pages => {
                sitemaps::next(tx, self.id)?
            }
            None => None,
        };
        self.is_reading_sitemap = self.next_work.sitemap.is_some();
        Ok(())
    }

    fn hand_out_shallowest(&mut self, tx: &Tx) -> Result<()> {
        let wanted = self.room().min(4 * self.pages_per_site);
        if wanted == 0 {
            return Ok(());
        }
        // After a stall, some of the first ones are still out.
        let limit = wanted + self.handed_out.len();
        let mut pages = PendingPage::of_rows(pending::shallowest(tx, self.id, limit)?);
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
            let wanted = self.pages_per_site.saturating_sub(handed_out).min(self.room());
            if wanted == 0 || read_to >= end {
                return Ok(());
            }
            let pages = PendingPage::of_rows(pending::of_site(tx, self.id, site, read_to, wanted)?);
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
            let page = PendingPage::of_rows(pending::of_site(tx, self.id, site, after, 1)?);
            let page = self.mark_handed_out(page);
            self.next_work.samples.extend(page);
        }
        Ok(())
    }

    pub(super) fn hand_out_pages(&mut self, pages: Vec<PendingPage>) {
        let pages = self.mark_handed_out(pages);
        self.next_work.pages.extend(pages);
    }

    /// How many more pages `max_pages` allows.
    fn room(&self) -> usize {
        let left = self.bounds.max_pages.saturating_sub(self.progress.pages.spent());
        usize::try_from(left).unwrap_or(usize::MAX).saturating_sub(self.handed_out.len())
    }
}
