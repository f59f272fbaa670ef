//! Which pending pages are in memory.

use std::mem;

use mannerly_policy::Site;
use mannerly_policy::crawl::{Key, PageStatus, Stall};
use mannerly_store::crawls::frontier::{self, Place};
use mannerly_store::crawls::{links, sitemaps};
use mannerly_store::{Result, Tx};

use super::Frontier;
use crate::crawl::Pending;
use crate::crawl::chain::Chain;

/// How many of a site's pages are out at once, which also bounds the results not yet written.
const WINDOW: usize = 1024;
/// Up to this `max_pages`, sorting the pending pages for each round costs little.
const MOST_PAGES_BY_LEVEL: u64 = 100_000;

/// How far one site's queue has been read.
#[derive(Default)]
pub(super) struct Window {
    read_to: i64,
    last_turn: i64,
    held: usize,
    stall: Stall,
}

impl Window {
    pub fn up_to(last_turn: i64) -> Self {
        Self { last_turn, ..Self::default() }
    }
}

pub(super) struct Held {
    pub depth: u32,
    /// A redirect with cookies, which came here after the page was handed out without them.
    pub late_chain: Option<Chain>,
}

impl Frontier {
    pub(super) fn next_turn(&mut self, site: &Site) -> i64 {
        self.progress.turns += 1;
        self.window(site).last_turn = self.progress.turns;
        self.progress.turns
    }

    pub(super) fn requeue(
        &mut self,
        tx: &Tx,
        key: Key,
        place: &Place,
        chain: Option<&Chain>,
    ) -> Result<()> {
        self.progress.pages.shift(1, place.status, PageStatus::Pending);
        let turn = self.next_turn(&place.site);
        if place.redirects_to.is_some() {
            links::move_to(tx, self.id, place.turn, turn)?;
        }
        frontier::requeue(tx, self.id, key, turn, chain)
    }

    /// Hands a page out again at once, so that no other takes its share of `max_pages`.
    pub(super) fn try_again(&mut self, tx: &Tx, key: Key, chain: Option<&Chain>) -> Result<()> {
        let Some(place) = frontier::place(tx, self.id, key)? else { return Ok(()) };
        self.requeue(tx, key, &place, chain)?;
        let page = frontier::pending(tx, self.id, &place.site, self.progress.turns - 1, 1)?;
        self.deliver(page);
        Ok(())
    }

    pub(super) fn release(&mut self, page: &Pending, status: PageStatus) -> Held {
        let window = self.window(&page.site);
        window.held -= 1;
        if status.is_fetched() {
            window.stall = Stall::default();
        } else if status == PageStatus::RateLimited {
            window.stall.lose_page();
        }
        self.held.remove(&page.key).unwrap_or(Held { depth: page.depth, late_chain: None })
    }

    /// Pages from `turn` on can be handed out that could not when the windows passed them.
    pub(super) fn rewind_to(&mut self, turn: i64) {
        for window in self.windows.values_mut() {
            window.read_to = window.read_to.min(turn - 1);
        }
    }

    /// One depth at a time, so that a crawl cut short by `max_pages` has the same pages each time.
    pub(super) fn goes_by_level(&self) -> bool {
        self.bounds.max_pages <= MOST_PAGES_BY_LEVEL
    }

    pub(super) fn hand_out(&mut self, tx: &Tx, draws: &[(Site, f64)], refusals: u64) -> Result<()> {
        let mut is_stalled = false;
        for (site, _) in draws {
            is_stalled |= self.window(site).stall.needs_other_pages(refusals);
        }
        if self.goes_by_level() && !self.held.is_empty() && !is_stalled {
            return Ok(());
        }
        self.hand_out_sitemap(tx)?;
        let mut at_once = is_stalled;
        while self.settle_variants(tx, mem::take(&mut at_once))? {
            // The variants that were skipped may have made room for one.
            self.hand_out_sitemap(tx)?;
        }
        if self.goes_by_level() {
            if !self.reading_sitemap || is_stalled {
                self.hand_out_level(tx)?;
            }
            return Ok(());
        }
        let low = self.windows.iter().filter(|(_, window)| window.held <= WINDOW / 2);
        for site in low.map(|(site, _)| site.clone()).collect::<Vec<_>>() {
            self.refill(tx, &site)?;
        }
        draws.iter().try_for_each(|(site, position)| self.draw(tx, site, *position))
    }

    fn hand_out_sitemap(&mut self, tx: &Tx) -> Result<()> {
        let pages = self.progress.pages;
        if !self.reading_sitemap && pages.spent() + pages.pending < self.bounds.max_pages {
            self.delivery.sitemap = sitemaps::next(tx, self.id)?;
            self.reading_sitemap = self.delivery.sitemap.is_some();
        }
        Ok(())
    }

    fn hand_out_level(&mut self, tx: &Tx) -> Result<()> {
        let wanted = self.room().min(4 * WINDOW);
        // After a stall, some of the foremost are still out.
        let mut pages: Vec<Pending> = frontier::foremost(tx, self.id, wanted + self.held.len())?;
        pages.retain(|page| !self.held.contains_key(&page.key));
        pages.truncate(wanted);
        let level = pages.first().map(|page| page.depth);
        pages.retain(|page| Some(page.depth) == level);
        self.deliver(pages);
        Ok(())
    }

    fn refill(&mut self, tx: &Tx, site: &Site) -> Result<()> {
        loop {
            let (id, room) = (self.id, self.room());
            let window = self.window(site);
            let wanted = WINDOW.saturating_sub(window.held).min(room);
            if wanted == 0 || window.read_to >= window.last_turn {
                return Ok(());
            }
            let pages: Vec<Pending> = frontier::pending(tx, id, site, window.read_to, wanted)?;
            window.read_to = pages.get(wanted - 1).map_or(window.last_turn, |page| page.turn);
            self.deliver(pages);
        }
    }

    /// A page from beyond the window, if `position` falls there.
    fn draw(&mut self, tx: &Tx, site: &Site, position: f64) -> Result<()> {
        let &mut Window { read_to, last_turn, held, .. } = self.window(site);
        let first = read_to - held as i64;
        let after = first + (position * (last_turn - first) as f64) as i64;
        if after >= read_to && self.room() > 0 {
            let mut page = frontier::pending(tx, self.id, site, after, 1)?;
            page.retain(|page| self.hold(page));
            self.delivery.drawn.extend(page);
        }
        Ok(())
    }

    fn deliver(&mut self, mut pages: Vec<Pending>) {
        pages.retain(|page| self.hold(page));
        self.delivery.pages.extend(pages);
    }

    /// False if it is out already.
    fn hold(&mut self, page: &Pending) -> bool {
        let is_new = !self.held.contains_key(&page.key);
        if is_new {
            self.held.insert(page.key, Held { depth: page.depth, late_chain: None });
            self.window(&page.site).held += 1;
        }
        is_new
    }

    /// How many more pages `max_pages` allows.
    fn room(&self) -> usize {
        let left = self.bounds.max_pages.saturating_sub(self.progress.pages.spent());
        usize::try_from(left).unwrap_or(usize::MAX).saturating_sub(self.held.len())
    }

    fn window(&mut self, site: &Site) -> &mut Window {
        self.windows.entry(site.clone()).or_default()
    }
}
