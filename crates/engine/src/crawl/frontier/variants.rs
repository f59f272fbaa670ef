//! Which query variants of a path are requested: the shallowest, and then the shortest.
//!
//! That is known only when no page is left that could lead to one as shallow, so variants wait
//! for those pages. Pages without parameters wait for nothing, and use the connections meanwhile.

use mannerly_policy::crawl::{PageStatus, Skip};
use mannerly_store::crawls::{frontier, variants};
use mannerly_store::{Result, Tx};

use super::Frontier;

impl Frontier {
    /// Skips or releases the shallowest variants that are deferred, if their time has come or
    /// `at_once`. Returns whether it did.
    pub(super) fn settle_variants(&mut self, tx: &Tx, at_once: bool) -> Result<bool> {
        if !self.may_have_deferred {
            return Ok(false);
        }
        let Some(depth) = variants::next_depth(tx, self.id)? else {
            self.may_have_deferred = false;
            return Ok(false);
        };
        if !at_once && self.may_find_more(tx, depth)? {
            return Ok(false);
        }
        let (most, why) = (self.bounds.max_query_variants, Skip::QueryVariants.note());
        let skipped = variants::count(tx, self.id, depth, most, &why)?;
        self.progress.pages.shift(skipped, PageStatus::Pending, PageStatus::Skipped);
        if let Some(turn) = variants::release(tx, self.id, depth)? {
            self.rewind_to(turn);
        }
        Ok(true)
    }

    /// Whether the set of variants at `depth` still depends on which response comes next.
    fn may_find_more(&mut self, tx: &Tx, depth: u32) -> Result<bool> {
        // A page of the same depth may redirect to one. Between levels, none is on its way.
        let below = if self.goes_by_level() { depth } else { depth.saturating_add(1) };
        if self.reading_sitemap || self.held.values().any(|page| page.depth < below) {
            return Ok(true);
        }
        // The search may read the whole queue, so it is not repeated while its find is pending.
        if let Some(key) = self.awaited
            && let Some(place) = frontier::place(tx, self.id, key)?
            && place.status == PageStatus::Pending
            && place.depth < below
        {
            return Ok(true);
        }
        self.awaited = frontier::last_shallower_than(tx, self.id, below)?;
        Ok(self.awaited.is_some())
    }
}
