//! The queue of the URLs that are checked, and are no pages.
//!
//! Outside URLs are handed out as they are found. The site's own wait until its pages are done:
//! under a rate limit the pages matter most, and a URL that is also a page needs no second request.

use std::collections::BTreeSet;

use mannerly_policy::Note;
use mannerly_policy::audit::{LONGEST_CHAIN, OUT_OF_TIME};
use mannerly_policy::crawl::{PageStatus, TargetKind, UrlKey};
use mannerly_store::crawls::frontier;
use mannerly_store::crawls::targets::{self, CheckedTarget, DiscoveredTarget, QueueName};
use mannerly_store::{Result, Tx};

use super::memory::{Frontier, Stage};
use super::target_queues::TargetQueues;
use crate::crawl::batch::{FoundTarget, ROWS_PER_STEP};
use crate::crawl::page_result::PageResult;
use crate::crawl::pending_page::PendingPage;

/// Ends redirects and imports that never would, after more of each than any browser follows.
const DEEPEST_TARGET: u32 = 2 * LONGEST_CHAIN;

impl Frontier {
    pub fn targets_left(&self) -> u64 {
        self.targets.left()
    }

    /// Gives each a pending row, unless it has a row.
    pub fn add_targets(&mut self, tx: &Tx, found: &[FoundTarget]) -> Result<()> {
        let keys: Vec<_> = found.iter().map(|target| UrlKey::of(&target.url)).collect();
        let mut known = targets::known(tx, self.id, keys.iter().copied())?;
        let mut rows = Vec::new();
        for (&FoundTarget { ref url, kind, depth }, key) in found.iter().zip(keys) {
            let Some(site) = self.door.governors().site_of(url) else { continue };
            if depth > DEEPEST_TARGET || !known.insert(key) {
                continue;
            }
            if self.progress.last_target.unsigned_abs() >= self.bounds.max_targets {
                self.progress.has_spare_targets = true;
                break;
            }
            self.progress.last_target += 1;
            let queue = QueueName { is_outside: kind == TargetKind::Outside, site };
            self.targets.add(queue.clone(), 1);
            rows.push(DiscoveredTarget {
                position: self.progress.last_target,
                key,
                url,
                queue,
                depth,
            });
        }
        targets::insert(tx, self.id, &rows)
    }

    /// For the end of a crawl: gives up some of the targets that it could wait for no longer, and
    /// returns whether any are left.
    pub fn abandon_some_targets(&mut self, tx: &Tx) -> Result<bool> {
        let why = "that site had not let it be checked when the crawl could wait no longer";
        let abandoned = targets::abandon(tx, self.id, &Note::new(OUT_OF_TIME, why), ROWS_PER_STEP)?;
        self.targets = TargetQueues::default();
        Ok(abandoned == ROWS_PER_STEP)
    }

    pub(super) fn write_targets(
        &mut self,
        tx: &Tx,
        checked: &[(PendingPage, Box<PageResult>)],
    ) -> Result<()> {
        let mut rows = Vec::new();
        for (target, result) in checked {
            self.targets.mark_returned(target.position);
            let ended_outside = target.kind == TargetKind::Outside;
            self.progress.is_online |= ended_outside && result.had_answer();
            rows.push(CheckedTarget {
                position: target.position,
                outcome: &result.row,
                ended_outside,
                hops: result.hops,
                anchors: result.anchors_to_store(),
                document: result.document_to_store(),
            });
        }
        targets::record(tx, self.id, &rows)
    }

    pub(super) fn hand_out_targets(&mut self, tx: &Tx) -> Result<()> {
        let pages_are_done = self.stage == Stage::Targets;
        let own_are_done = pages_are_done && !self.targets.has_own();
        let (refills, is_cut_short) = self.targets.refills(|queue| match queue.is_outside {
            // Another host of the audited site shares its governor, and must not upset it.
            true => own_are_done || !self.cursors.contains_key(&queue.site),
            false => pages_are_done,
        });
        let found = PendingPage::of_rows(targets::pending(tx, self.id, &refills)?);

        let own = found.iter().filter(|target| target.kind == TargetKind::Own);
        let pages = frontier::find(tx, self.id, own.map(|target| target.key))?.into_iter();
        let pages = pages.filter(|page| page.status != PageStatus::Skipped);
        let pages: BTreeSet<_> = pages.map(|page| page.key).collect();
        let mut spare = Vec::new();
        for target in found {
            let is_outside = target.kind == TargetKind::Outside;
            let queue = QueueName { is_outside, site: target.site.clone() };
            self.targets.mark_handed_out(queue, target.position);
            if pages.contains(&target.key) {
                self.targets.mark_returned(target.position);
                spare.push(target.position);
            } else {
                self.next_work.targets.push(target);
            }
        }
        self.may_have_more_targets = is_cut_short || !spare.is_empty();
        targets::delete(tx, self.id, spare)
    }
}
