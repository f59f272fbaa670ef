//! Which query variants of a path are requested: the shallowest, and then the shortest.
//!
//! That is known only when no page is left that could lead to one as shallow, so variants wait
//! for those pages. Pages without parameters wait for nothing, and use the connections meanwhile.

use mannerly_policy::crawl::{PageStatus, Skip};
use mannerly_store::crawls::{frontier, variants};
use mannerly_store::{Result, Tx};

use super::memory::Frontier;

impl Frontier {
    /// Skips or releases the shallowest variants that are deferred, if all of them are known or
    /// `at_once`. Returns whether it did.
    pub(super) fn choose_variants(&mut self, tx: &Tx, at_once: bool) -> Result<bool> {
        if !self.may_have_deferred_variants {
            return Ok(false);
        }
        let Some(depth) = variants::next_depth(tx, self.id)? else {
            self.may_have_deferred_variants = false;
            return Ok(false);
        };
        if !at_once && self.may_find_more(tx, depth)? {
            return Ok(false);
        }
        let why = Skip::QueryVariants.note();
        let skipped = variants::count(tx, self.id, depth, self.bounds.max_query_variants, &why)?;
        self.progress.pages.shift(skipped, PageStatus::Pending, PageStatus::Skipped);
        if let Some(first_released) = variants::release(tx, self.id, depth)? {
            // The cursors passed over these rows while they were deferred.
            for cursor in self.cursors.values_mut() {
                cursor.read_to = cursor.read_to.min(first_released - 1);
            }
        }
        Ok(true)
    }

    /// Whether the set of variants at `depth` still depends on which response comes next.
    fn may_find_more(&mut self, tx: &Tx, depth: u32) -> Result<bool> {
        // A page of the same depth may redirect to one. Going by depth, none is in flight now.
        let below = if self.goes_by_depth() { depth } else { depth.saturating_add(1) };
        if self.is_reading_sitemap || self.handed_out.values().any(|page| page.depth < below) {
            return Ok(true);
        }
        // The search may read the whole queue, so it is not repeated while that page is pending.
        if let Some(key) = self.variants_wait_for
            && let Some(row) = frontier::find(tx, self.id, key)?
            && row.status == PageStatus::Pending
            && row.depth < below
        {
            return Ok(true);
        }
        self.variants_wait_for = frontier::last_shallower_than(tx, self.id, below)?;
        Ok(self.variants_wait_for.is_some())
    }
}
