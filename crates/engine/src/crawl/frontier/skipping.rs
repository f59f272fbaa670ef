//! Keeping the rows of pages that are never requested within bounds.
//!
//! A skipped URL gets a row while there are fewer than `max_skipped_rows` of those, and is only
//! counted from then on. As many pending rows are kept beyond what `max_pages` allows, since a page
//! that robots.txt disallows leaves its turn to another.

use mannerly_policy::crawl::{PageStatus, Rank, Skip, UrlKey};
use mannerly_store::crawls::frontier;
use mannerly_store::crawls::pending::{self, CandidatePage, PendingOrder};
use mannerly_store::{Result, Tx};
use url::Url;

use super::memory::Frontier;
use crate::crawl::batch::ROWS_PER_STEP;

impl Frontier {
    /// For the end of a crawl: skips some of the pages that `max_pages` has left pending, and
    /// returns whether any are left.
    pub fn skip_some_pending(&mut self, tx: &Tx) -> Result<bool> {
        let all_get_rows = self.progress.pages.pending <= self.room_for_skipped();
        let is_ranked = self.goes_by_depth() && !all_get_rows;
        let order = if is_ranked { PendingOrder::Rank } else { PendingOrder::Queue };
        let pages = pending::first(tx, self.id, order, ROWS_PER_STEP)?;
        self.skip(tx, &pages, Skip::MaxPages)?;
        Ok(pages.len() == ROWS_PER_STEP)
    }

    pub(super) fn skipped_rows(&self) -> u64 {
        self.progress.pages.skipped.saturating_sub(self.progress.unlisted)
    }

    /// For a URL that is skipped as soon as it is found.
    pub(super) fn gets_row(&self, key: UrlKey, reason: Skip) -> bool {
        reason != Skip::MaxPages
            && self.room_for_skipped() > 0
            && self.unlisted.reason_for(key).is_none()
    }

    /// Whether enough pending pages are ahead of this one to fill both limits.
    pub(super) fn is_past_reach(&self, url: &Url, depth: u32) -> bool {
        let is_behind = |first: &CandidatePage| {
            Rank::of(depth, url.as_str()) >= Rank::of(first.depth, &first.url)
        };
        self.progress.pages.pending >= self.most_pending()
            && (!self.goes_by_depth() || self.first_past_reach.as_ref().is_some_and(is_behind))
    }

    /// Going by depth, a new page may be ahead of those that have rows. Then the last give way.
    pub(super) fn trim_pending(&mut self, tx: &Tx) -> Result<()> {
        let excess = self.progress.pages.pending.saturating_sub(self.most_pending());
        if !self.goes_by_depth() || excess < ROWS_PER_STEP as u64 {
            return Ok(());
        }
        let mut pages = pending::first(tx, self.id, PendingOrder::ReverseRank, ROWS_PER_STEP)?;
        pages.retain(|page| !self.handed_out.contains_key(&page.key));
        self.unlist(tx, &pages, Skip::MaxPages)?;
        self.first_past_reach = pages.pop();
        Ok(())
    }

    pub(super) fn skip(&mut self, tx: &Tx, pages: &[CandidatePage], reason: Skip) -> Result<()> {
        let room = usize::try_from(self.room_for_skipped()).unwrap_or(usize::MAX);
        let (listed, rest) = pages.split_at(room.min(pages.len()));
        self.progress.pages.shift(listed.len() as u64, PageStatus::Pending, PageStatus::Skipped);
        frontier::skip(tx, self.id, listed.iter().map(|page| page.position), &reason.note())?;
        self.unlist(tx, rest, reason)
    }

    fn unlist(&mut self, tx: &Tx, pages: &[CandidatePage], reason: Skip) -> Result<()> {
        let pending = &mut self.progress.pages.pending;
        *pending = pending.saturating_sub(pages.len() as u64);
        for page in pages {
            self.unlisted.set(page.key, Some(reason));
        }
        frontier::delete(tx, self.id, pages.iter().map(|page| page.position))
    }

    fn room_for_skipped(&self) -> u64 {
        self.bounds.max_skipped_rows.saturating_sub(self.skipped_rows())
    }

    fn most_pending(&self) -> u64 {
        let left = self.bounds.max_pages.saturating_sub(self.progress.pages.spent());
        left.saturating_add(self.bounds.max_skipped_rows)
    }
}
