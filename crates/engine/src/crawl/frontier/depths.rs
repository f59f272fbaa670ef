//! Responses come in any order, so a page may be found by a long way before a short one. Its depth
//! is then lowered, with that of all beneath it: the inventory does not depend on timing, and no
//! depth has to wait for the slowest page of the one above.

use mannerly_policy::crawl::Skip;
use mannerly_store::crawls::lowered::{self, LoweredPage};
use mannerly_store::{Result, Tx};

use super::links::{Mention, Mentions};
use super::memory::Frontier;
use crate::crawl::batch::ROWS_PER_STEP;

/// Each goes down by one link, and takes a few queries.
const ROUNDS_PER_WRITE: usize = 4;

impl Frontier {
    /// Takes one step through the pages beneath those that were lowered.
    pub(super) fn lower_depths(&mut self, tx: &Tx) -> Result<()> {
        let mut room = ROWS_PER_STEP;
        for _ in 0..ROUNDS_PER_WRITE {
            if !self.may_have_lowered || room == 0 {
                break;
            }
            let pages = lowered::take(tx, self.id, room)?;
            self.may_have_lowered = !pages.is_empty();
            let mut mentions = Mentions::default();
            for LoweredPage { url: from, target_depth: depth, targets, .. } in &pages {
                room = room.saturating_sub(targets.len());
                for &key in targets {
                    self.mention(&mut mentions, Mention::by_key(key, *depth, from));
                }
            }
            self.add_links(tx, mentions)?;
            let to_read_again = pages.iter().filter(|page| self.now_reaches_unlisted(page));
            self.refetch(tx, &to_read_again.map(|page| page.key).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Only the page itself can tell the URL of a target that was too deep, and got no row.
    fn now_reaches_unlisted(&self, page: &LoweredPage) -> bool {
        let was_too_deep = |&key| self.unlisted.reason_for(key).is_some_and(Skip::depends_on_depth);
        page.target_depth <= self.bounds.max_depth && page.targets.iter().any(was_too_deep)
    }
}
