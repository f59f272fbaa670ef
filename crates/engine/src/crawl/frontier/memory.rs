//! What the frontier keeps in memory between writes.

use std::collections::BTreeMap;

use foldhash::HashMap;
use mannerly_fetch::Door;
use mannerly_policy::Site;
use mannerly_policy::crawl::{Bounds, PageStatus, Stall, UrlKey};
use mannerly_store::crawls::frontier::{self, KnownPage};
use mannerly_store::crawls::{CrawlId, CrawlProgress, StoredCrawl, link_graph};
use mannerly_store::processes::ProcessId;
use mannerly_store::{Result, Tx};

use crate::crawl::batch::NextWork;
use crate::crawl::options::CrawlSettings;
use crate::crawl::pending_page::{PendingPage, RedirectHistory};

/// Up to this `max_pages`, sorting the pending pages for each write costs little.
const MOST_PAGES_BY_DEPTH: u64 = 100_000;

/// A crawl's pending rows, as a queue.
pub(in crate::crawl) struct Frontier {
    pub(super) id: CrawlId,
    pub(super) process: ProcessId,
    pub(super) bounds: Bounds,
    pub(super) door: Door,
    pub progress: CrawlProgress,
    /// The depths of pages that are stored, as far as memory allows: most links need no query.
    pub(super) depths: HashMap<UrlKey, u32>,
    /// The pages whose results have not come back.
    pub(super) handed_out: HashMap<UrlKey, HandedOutPage>,
    pub(super) cursors: BTreeMap<Site, QueueCursor>,
    pub(super) is_reading_sitemap: bool,
    /// False spares a crawl without query variants the search for them.
    pub(super) may_have_deferred_variants: bool,
    /// A page that the deferred variants were last found to wait for.
    pub(super) variants_wait_for: Option<UrlKey>,
    pub(super) next_work: NextWork,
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
    pub fn load(
        tx: &Tx,
        id: CrawlId,
        process: ProcessId,
        stored: &StoredCrawl<CrawlSettings>,
        door: Door,
    ) -> Result<Self> {
        let cursor =
            || QueueCursor { end: stored.progress.last_position, ..QueueCursor::default() };
        let sites = frontier::pending_sites(tx, id)?;
        Ok(Self {
            id,
            process,
            bounds: stored.settings.bounds,
            door,
            progress: stored.progress,
            depths: HashMap::default(),
            handed_out: HashMap::default(),
            cursors: sites.into_iter().map(|site| (site, cursor())).collect(),
            is_reading_sitemap: false,
            may_have_deferred_variants: true,
            variants_wait_for: None,
            next_work: NextWork::default(),
        })
    }

    /// Nothing is handed out, and so nothing more can be found.
    pub fn is_exhausted(&self) -> bool {
        self.handed_out.is_empty() && !self.is_reading_sitemap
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

    /// Makes a page pending again, at the end of the queue.
    pub(super) fn requeue(
        &mut self,
        tx: &Tx,
        row: &KnownPage,
        history: Option<&RedirectHistory>,
    ) -> Result<()> {
        self.progress.pages.shift(1, row.status, PageStatus::Pending);
        let position = self.next_position(&row.site);
        if row.redirects_to.is_some() {
            link_graph::move_to(tx, self.id, row.position, position)?;
        }
        frontier::requeue(tx, self.id, row.key, position, history)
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
