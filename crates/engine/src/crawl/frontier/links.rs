//! Where a link becomes a row.
//!
//! Responses come in any order, so a page may be found by a long way before a short one. Its depth
//! is then lowered, with that of all beneath it: the inventory does not depend on timing, and no
//! depth has to wait for the slowest page of the one above.

use std::collections::VecDeque;
use std::rc::Rc;

use mannerly_policy::crawl::{PageStatus, Skip, UrlKey};
use mannerly_store::crawls::frontier::{self, DiscoveredPage, KnownPage};
use mannerly_store::crawls::{link_graph, variants};
use mannerly_store::{Result, Tx};
use url::Url;

use super::memory::Frontier;
use crate::crawl::link_resolver::{CACHE_ENTRIES, ResolvedLink};
use crate::crawl::page_result::PageResult;
use crate::crawl::pending_page::{PendingPage, RedirectHistory};

/// A page's row, compared with the depth at which a link has found it.
enum TargetRow {
    Missing,
    Deeper(KnownPage),
    NoDeeper,
}

impl Frontier {
    /// Gives the target of a link on the page `from` a pending row at `depth`. If it has a row
    /// already, only its depth may change.
    pub(super) fn add_link(
        &mut self,
        tx: &Tx,
        link: &ResolvedLink,
        depth: u32,
        from: &str,
        history: Option<&RedirectHistory>,
    ) -> Result<()> {
        match self.target_row(tx, link.key, depth)? {
            TargetRow::Missing => self.insert_row(tx, link, depth, from, history),
            TargetRow::Deeper(row) => self.lower_depth(tx, row, depth, from),
            TargetRow::NoDeeper => Ok(()),
        }
    }

    fn insert_row(
        &mut self,
        tx: &Tx,
        link: &ResolvedLink,
        depth: u32,
        from: &str,
        history: Option<&RedirectHistory>,
    ) -> Result<()> {
        let Some(url) = &link.url else { return Ok(()) };
        let Some(site) = &self.door.governors().site_of(url) else { return Ok(()) };
        let skipped = self.bounds.skip(url, depth).map(Skip::note);
        let status = if skipped.is_some() { PageStatus::Skipped } else { PageStatus::Pending };
        let variant_of = if skipped.is_some() { None } else { UrlKey::of_path(url) };
        self.may_have_deferred_variants |= variant_of.is_some();
        self.progress.pages[status] += 1;
        let position = self.next_position(site);
        let linked_from = Some(from);
        let row = DiscoveredPage {
            key: link.key,
            url,
            site,
            depth,
            linked_from,
            skipped,
            redirects: history,
        };
        frontier::insert(tx, self.id, position, &row, variant_of)
    }

    /// Stores which pages `page` links or redirects to, packed into one row.
    pub(super) fn write_link_list(
        &self,
        tx: &Tx,
        page: &PendingPage,
        result: &PageResult,
    ) -> Result<()> {
        let mut targets: Vec<UrlKey> = result.links.iter().map(|link| link.key).collect();
        if result.redirect_is_in_scope {
            targets.extend(result.row.redirects_to.as_ref().map(UrlKey::of));
        }
        targets.retain(|&key| key != page.key);
        targets.sort_unstable();
        targets.dedup();
        if targets.is_empty() {
            return Ok(());
        }
        link_graph::add(tx, self.id, page.position, &targets)
    }

    fn target_row(&mut self, tx: &Tx, key: UrlKey, depth: u32) -> Result<TargetRow> {
        if self.depths.get(&key).is_some_and(|&known| known <= depth) {
            return Ok(TargetRow::NoDeeper);
        }
        let row = frontier::find(tx, self.id, key)?;
        if self.depths.len() >= CACHE_ENTRIES {
            self.depths.clear();
        }
        self.depths.insert(key, row.as_ref().map_or(depth, |row| row.depth.min(depth)));
        Ok(match row {
            None => TargetRow::Missing,
            Some(row) if row.depth > depth => TargetRow::Deeper(row),
            Some(_) => TargetRow::NoDeeper,
        })
    }

    fn lower_depth(&mut self, tx: &Tx, row: KnownPage, depth: u32, from: &str) -> Result<()> {
        let mut to_lower = VecDeque::from([(row, depth, Rc::<str>::from(from))]);
        while let Some((row, depth, from)) = to_lower.pop_front() {
            let key = row.key;
            // An earlier step of this loop may have lowered it further.
            let Some((url, error)) = frontier::lower_depth(tx, self.id, key, depth, &from)? else {
                continue;
            };
            if let Some(page) = self.handed_out.get_mut(&key) {
                page.depth = depth;
            }
            let was_too_deep = error.is_some_and(|error| error.code.parse() == Ok(Skip::MaxDepth));
            if was_too_deep && depth <= self.bounds.max_depth {
                self.requeue(tx, &row, None)?;
                if let Some(path) = Url::parse(&url).ok().as_ref().and_then(UrlKey::of_path) {
                    variants::defer(tx, self.id, key, path)?;
                    self.may_have_deferred_variants = true;
                }
            }
            let url = Rc::<str>::from(url);
            let target_depth = if row.redirects_to.is_some() { depth } else { depth + 1 };
            for target in link_graph::from(tx, self.id, row.position)? {
                if let TargetRow::Deeper(row) = self.target_row(tx, target, target_depth)? {
                    to_lower.push_back((row, target_depth, url.clone()));
                }
            }
        }
        Ok(())
    }
}
