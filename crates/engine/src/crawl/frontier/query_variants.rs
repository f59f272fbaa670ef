//! Which query variants of a path are requested: the shallowest, and then the shortest.
//!
//! That is known only when no page is left that could lead to one as shallow, so variants wait
//! for those pages. Pages without parameters wait for nothing, and use the connections meanwhile.

use std::collections::{BTreeMap, BTreeSet};

use mannerly_policy::crawl::{PageStatus, Rank, Skip, UrlKey};
use mannerly_store::crawls::pending::{self, CandidatePage};
use mannerly_store::crawls::{frontier, variants};
use mannerly_store::{Result, Tx};
use url::Url;

use super::memory::Frontier;
use crate::crawl::batch::ROWS_PER_STEP;

impl Frontier {
    /// Skips or releases some of the shallowest variants that are deferred, if all of them are
    /// known or the crawl has stalled. Returns whether another step must follow.
    pub(super) fn choose_variants(&mut self, tx: &Tx) -> Result<bool> {
        let Some(depth) = self.depth_to_choose(tx)? else { return Ok(false) };
        let (pages, is_last_step) = self.next_variants(tx, depth)?;
        let paths: BTreeSet<_> = pages.iter().map(|&(path, _)| path).collect();
        let mut counts = variants::counts(tx, self.id, paths)?;
        let (mut released, mut spare) = (Vec::new(), Vec::new());
        for (path, page) in pages {
            let count = counts.entry(path).or_default();
            if *count < self.bounds.max_query_variants {
                *count += 1;
                released.push(page.position);
            } else {
                spare.push(page);
            }
        }
        variants::set_counts(tx, self.id, &counts)?;
        variants::release(tx, self.id, &released)?;
        self.skip(tx, &spare, Skip::QueryVariants)?;
        if let Some(first) = released.iter().min() {
            // The cursors passed over these rows while they were deferred.
            for cursor in self.cursors.values_mut() {
                cursor.read_to = cursor.read_to.min(first - 1);
            }
        }
        self.variants.choosing = (!is_last_step).then_some(depth);
        if is_last_step {
            self.variants.forget(depth);
        }
        // If it released none, the next depth may have nothing to wait for.
        Ok(!is_last_step || released.is_empty())
    }

    /// Whether a new variant is sure not to be chosen. `counts` are those of the paths so far.
    pub(super) fn is_spare_variant(
        &self,
        url: &Url,
        depth: u32,
        path: UrlKey,
        counts: &BTreeMap<UrlKey, u64>,
    ) -> bool {
        let first_spare = self.variants.first_spare.get(&(depth, path));
        counts.get(&path).is_some_and(|&count| count >= self.bounds.max_query_variants)
            || first_spare
                .is_some_and(|first| Rank::of(depth, url.as_str()) >= Rank::of(depth, first))
    }

    /// Skips the variants of a crowded group that have enough shorter ones ahead of them, so that
    /// a trap does not fill the queue while they wait.
    pub(super) fn trim_variants(&mut self, tx: &Tx) -> Result<()> {
        let Some(group @ (depth, path)) = self.variants.crowded.pop() else { return Ok(()) };
        let most = self.bounds.max_query_variants;
        // One batch may have added a step's worth since the group became crowded.
        let spare = variants::of_path(tx, self.id, depth, path, most, 2 * ROWS_PER_STEP)?;
        self.skip(tx, &spare, Skip::QueryVariants)?;
        self.variants.sizes.insert(group, most);
        if let Some(first) = spare.into_iter().next() {
            self.variants.first_spare.insert(group, first.url);
        }
        Ok(())
    }

    fn depth_to_choose(&mut self, tx: &Tx) -> Result<Option<u32>> {
        if self.variants.choosing.is_some() || !self.variants.may_exist {
            return Ok(self.variants.choosing);
        }
        let Some(depth) = variants::next_depth(tx, self.id)? else {
            self.variants.may_exist = false;
            return Ok(None);
        };
        Ok((self.is_stalled || !self.may_find_more(tx, depth)?).then_some(depth))
    }

    /// Whole paths, or else the start of one, each with its shortest URL first. Also returns
    /// whether they are all that `depth` has.
    fn next_variants(&self, tx: &Tx, depth: u32) -> Result<(Vec<(UrlKey, CandidatePage)>, bool)> {
        let mut pages = variants::at_depth(tx, self.id, depth, ROWS_PER_STEP)?;
        let cut_path = pages.get(ROWS_PER_STEP - 1).map(|&(path, _)| path);
        pages.retain(|&(path, _)| Some(path) != cut_path);
        if pages.is_empty()
            && let Some(path) = cut_path
        {
            let shortest = variants::of_path(tx, self.id, depth, path, 0, ROWS_PER_STEP)?;
            pages.extend(shortest.into_iter().map(|page| (path, page)));
        }
        pages.sort_by(|(_, a), (_, b)| Rank::of(depth, &a.url).cmp(&Rank::of(depth, &b.url)));
        Ok((pages, cut_path.is_none()))
    }

    /// Whether the set of variants at `depth` still depends on which response comes next.
    fn may_find_more(&mut self, tx: &Tx, depth: u32) -> Result<bool> {
        // A page of the same depth may redirect to one. Going by depth, none is in flight now.
        let below = if self.goes_by_depth() { depth } else { depth.saturating_add(1) };
        if self.is_reading_sitemap || self.handed_out.values().any(|page| page.depth < below) {
            return Ok(true);
        }
        // The search may read the whole queue, so it is not repeated while that page is pending.
        if let Some(key) = self.variants.wait_for
            && let Some(row) = frontier::find(tx, self.id, [key])?.pop()
            && row.status == PageStatus::Pending
            && row.depth < below
        {
            return Ok(true);
        }
        self.variants.wait_for = pending::last_shallower_than(tx, self.id, below)?;
        Ok(self.variants.wait_for.is_some())
    }
}
