//! New pages, and their depths.
//!
//! Responses come in any order, so a page may be found by a long way before a short one. Its depth
//! is then lowered, with that of all beneath it: the inventory does not depend on timing, and no
//! level has to wait for the slowest page of the one above.

use std::collections::VecDeque;
use std::rc::Rc;

use mannerly_policy::crawl::{Key, PageStatus, Skip};
use mannerly_store::crawls::frontier::{self, Found, Place};
use mannerly_store::crawls::{links, variants};
use mannerly_store::{Result, Tx};
use url::Url;

use super::Frontier;
use crate::crawl::chain::Chain;
use crate::crawl::links::{CACHE_ENTRIES, Link};

impl Frontier {
    /// The page at `from` leads to `link`, which so lies no deeper than `depth`.
    pub(super) fn arrive(
        &mut self,
        tx: &Tx,
        link: &Link,
        depth: u32,
        from: &str,
        chain: Option<&Chain>,
    ) -> Result<()> {
        match (self.deeper_than(tx, link.key, depth)?, &link.url) {
            (Stands::Deeper(place), _) => self.lift(tx, link.key, place, depth, from),
            (Stands::Nowhere, Some(url)) => self.insert(tx, link.key, url, depth, from, chain),
            _ => Ok(()),
        }
    }

    fn deeper_than(&mut self, tx: &Tx, key: Key, depth: u32) -> Result<Stands> {
        if self.depths.get(&key).is_some_and(|&known| known <= depth) {
            return Ok(Stands::NoDeeper);
        }
        let place = frontier::place(tx, self.id, key)?;
        if self.depths.len() >= CACHE_ENTRIES {
            self.depths.clear();
        }
        self.depths.insert(key, place.as_ref().map_or(depth, |place| place.depth.min(depth)));
        Ok(match place {
            None => Stands::Nowhere,
            Some(place) if place.depth > depth => Stands::Deeper(place),
            Some(_) => Stands::NoDeeper,
        })
    }

    fn insert(
        &mut self,
        tx: &Tx,
        key: Key,
        url: &Url,
        depth: u32,
        from: &str,
        chain: Option<&Chain>,
    ) -> Result<()> {
        let Some(site) = self.door.sites().of(url) else { return Ok(()) };
        let skipped = self.bounds.skip(url, depth).map(Skip::note);
        let status = if skipped.is_some() { PageStatus::Skipped } else { PageStatus::Pending };
        let path = if skipped.is_some() { None } else { Key::of_path(url) };
        self.may_have_deferred |= path.is_some();
        self.progress.pages[status] += 1;
        let turn = self.next_turn(&site);
        let found = Found { key, url, site: &site, depth, linked_from: Some(from), skipped, chain };
        frontier::insert_deferred(tx, self.id, turn, &found, path)
    }

    fn lift(&mut self, tx: &Tx, key: Key, place: Place, depth: u32, from: &str) -> Result<()> {
        let mut lifted = VecDeque::from([(key, place, depth, Rc::<str>::from(from))]);
        while let Some((key, place, depth, from)) = lifted.pop_front() {
            // It may have been lifted further while it stood in line.
            let Some((url, error)) = frontier::lift(tx, self.id, key, depth, &from)? else {
                continue;
            };
            if let Some(held) = self.held.get_mut(&key) {
                held.depth = depth;
            }
            let was_too_deep = error.is_some_and(|error| error.code.parse() == Ok(Skip::MaxDepth));
            if was_too_deep && depth <= self.bounds.max_depth {
                self.requeue(tx, key, &place, None)?;
                if let Some(path) = Url::parse(&url).ok().as_ref().and_then(Key::of_path) {
                    variants::defer(tx, self.id, key, path)?;
                    self.may_have_deferred = true;
                }
            }
            let (url, below) =
                (Rc::<str>::from(url), depth + u32::from(place.redirects_to.is_none()));
            for target in links::from(tx, self.id, place.turn)? {
                if let Stands::Deeper(place) = self.deeper_than(tx, target, below)? {
                    lifted.push_back((target, place, below, url.clone()));
                }
            }
        }
        Ok(())
    }
}

enum Stands {
    Nowhere,
    Deeper(Place),
    NoDeeper,
}
