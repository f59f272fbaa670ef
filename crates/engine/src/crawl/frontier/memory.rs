//! What the frontier keeps in memory between writes.

use std::collections::BTreeMap;

use foldhash::HashMap;
use mannerly_fetch::Door;
use mannerly_policy::Site;
use mannerly_policy::crawl::{Bounds, PageStatus, SkipTally, Stall, UrlKey};
use mannerly_store::crawls::frontier::{self, KnownPage, RequeuedPage};
use mannerly_store::crawls::pending::{self, CandidatePage};
use mannerly_store::crawls::{CrawlId, CrawlProgress, StoredCrawl, targets, unlisted};
use mannerly_store::processes::ProcessId;
use mannerly_store::{Result, Tx};

use super::deferred_variants::DeferredVariants;
use super::target_queues::TargetQueues;
use crate::crawl::batch::{NextWork, ROWS_PER_STEP};
use crate::crawl::pending_page::{PendingPage, RedirectHistory};
use crate::crawl::settings::CrawlSettings;

/// How many of a site's pages are out at once, which also bounds the results not yet written.
const PAGES_PER_SITE: usize = 1024;
/// Each holds its response until it has a tab, and the tabs' requests queue behind them.
const RENDERED_PAGES_PER_SITE: usize = 16;
/// Up to this `max_pages`, sorting the pending pages for each write costs little.
const MOST_PAGES_BY_DEPTH: u64 = 100_000;

/// A crawl's pending rows, as a queue.
pub(in crate::crawl) struct Frontier {
    pub(super) id: CrawlId,
    pub(super) process: ProcessId,
    pub(super) bounds: Bounds,
    pub(super) pages_per_site: usize,
    pub(super) door: Door,
    pub progress: CrawlProgress,
    pub stage: Stage,
    /// The depths of pages that are stored, as far as memory allows: most links need no query.
    pub(super) depths: HashMap<UrlKey, u32>,
    /// The pages whose results have not come back.
    pub(super) handed_out: HashMap<UrlKey, HandedOutPage>,
    pub(super) cursors: BTreeMap<Site, QueueCursor>,
    pub(super) is_reading_sitemap: bool,
    /// A site refuses all that is being waited for, so the next depth may go ahead.
    pub(super) is_stalled: bool,
    pub(super) variants: DeferredVariants,
    pub(super) has_more_to_choose: bool,
    pub(super) may_have_lowered: bool,
    /// The skipped URLs that have no row.
    pub unlisted: SkipTally,
    /// The foremost page that lost its row because `max_pages` would never reach it.
    pub(super) first_past_reach: Option<CandidatePage>,
    pub(super) targets: TargetQueues,
    pub(super) may_have_more_targets: bool,
    pub(super) has_deaths: bool,
    pub(super) next_work: NextWork,
}

/// What the audited site is asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::crawl) enum Stage {
    Pages,
    Targets,
}

pub(super) struct HandedOutPage {
    pub depth: u32,
    /// A redirect with cookies, which led here after the page was handed out without them.
    pub late_redirect: Option<RedirectHistory>,
}

/// How far one site's pending rows have been read, by their positions in the queue.
#[derive(Default)]
pub(super) struct QueueCursor {
    pub read_to: i64,
    pub end: i64,
    pub handed_out: usize,
    pub stall: Stall,
}

impl Frontier {
    /// [`Frontier::load`] must follow, before pages are handed out.
    pub fn new(
        id: CrawlId,
        process: ProcessId,
        stored: &StoredCrawl<CrawlSettings>,
        door: Door,
    ) -> Self {
        let bounds = stored.settings.bounds;
        let renders = stored.settings.options.render;
        let crowd = bounds.max_query_variants.saturating_add(ROWS_PER_STEP as u64);
        Self {
            id,
            process,
            bounds,
            pages_per_site: if renders { RENDERED_PAGES_PER_SITE } else { PAGES_PER_SITE },
            door,
            progress: stored.progress.clone(),
            stage: Stage::Pages,
            depths: HashMap::default(),
            handed_out: HashMap::default(),
            cursors: BTreeMap::new(),
            is_reading_sitemap: false,
            is_stalled: false,
            variants: DeferredVariants::new(crowd),
            has_more_to_choose: false,
            may_have_lowered: true,
            unlisted: SkipTally::default(),
            first_past_reach: None,
            targets: TargetQueues::default(),
            may_have_more_targets: false,
            has_deaths: stored.deaths > 0,
            next_work: NextWork::default(),
        }
    }

    pub fn load(&mut self, tx: &Tx) -> Result<()> {
        self.unlisted = unlisted::load(tx, self.id)?;
        for site in pending::sites(tx, self.id)? {
            self.cursor(&site).end = self.progress.last_position;
        }
        self.targets = TargetQueues::default();
        for (queue, pending) in targets::queues(tx, self.id)? {
            self.targets.add(queue, pending);
        }
        Ok(())
    }

    /// It needs another write, with or without results.
    pub fn is_behind(&self) -> bool {
        self.is_behind_with_pages() || self.may_have_more_targets
    }

    /// Nothing of its stage is handed out, and so nothing more can be found.
    pub fn is_exhausted(&self) -> bool {
        match self.stage {
            Stage::Pages => {
                self.handed_out.is_empty()
                    && !self.is_reading_sitemap
                    && !self.is_behind_with_pages()
            }
            Stage::Targets => self.targets.left() == 0,
        }
    }

    pub fn forget_links(&mut self) {
        self.depths = HashMap::default();
    }

    fn is_behind_with_pages(&self) -> bool {
        self.may_have_lowered || self.has_more_to_choose
    }

    /// One depth at a time, so that a crawl cut short by `max_pages` has the same pages each time.
    pub(super) fn goes_by_depth(&self) -> bool {
        self.bounds.max_pages <= MOST_PAGES_BY_DEPTH
    }

    pub(super) fn cursor(&mut self, site: &Site) -> &mut QueueCursor {
        self.cursors.entry(site.clone()).or_default()
    }

    /// Takes the position at the end of the queue.
    pub(super) fn next_position(&mut self, site: &Site) -> i64 {
        self.progress.last_position += 1;
        self.cursor(site).end = self.progress.last_position;
        self.progress.last_position
    }

    /// Counts a page as pending again, at the end of the queue. The caller stores that.
    pub(super) fn requeued<'a>(
        &mut self,
        row: &KnownPage,
        redirects: Option<&'a RedirectHistory>,
    ) -> RequeuedPage<'a, RedirectHistory> {
        self.progress.pages.shift(1, row.status, PageStatus::Pending);
        let position = self.next_position(&row.site);
        RequeuedPage { old_position: row.position, position, redirects, variant_of: None }
    }

    /// Makes pages pending again, unless they are.
    pub(super) fn refetch(&mut self, tx: &Tx, pages: &[UrlKey]) -> Result<()> {
        let mut rows = frontier::find(tx, self.id, pages.iter().copied())?;
        rows.retain(|row| row.status != PageStatus::Pending);
        rows.sort_by_key(|row| row.position);
        rows.dedup_by_key(|row| row.position);
        let pages: Vec<_> = rows.iter().map(|row| self.requeued(row, None)).collect();
        frontier::requeue(tx, self.id, &pages)
    }

    /// Returns those of `pages` that were not handed out already.
    pub(super) fn mark_handed_out(&mut self, mut pages: Vec<PendingPage>) -> Vec<PendingPage> {
        pages.retain(|page| !self.handed_out.contains_key(&page.key));
        for page in &pages {
            let entry = HandedOutPage { depth: page.depth, late_redirect: None };
            self.handed_out.insert(page.key, entry);
            self.cursor(&page.site).handed_out += 1;
        }
        pages
    }

    pub(super) fn mark_returned(
        &mut self,
        page: &PendingPage,
        status: PageStatus,
    ) -> HandedOutPage {
        let cursor = self.cursor(&page.site);
        cursor.handed_out -= 1;
        if status.is_fetched() {
            cursor.stall = Stall::default();
        } else if status == PageStatus::RateLimited {
            cursor.stall.lose_page();
        }
        let unchanged = HandedOutPage { depth: page.depth, late_redirect: None };
        self.handed_out.remove(&page.key).unwrap_or(unchanged)
    }
}
