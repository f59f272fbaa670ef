//! The part of a crawl that runs inside a write: results go in, and pending pages come out.

mod graph;
mod redirects;
mod variants;
mod window;

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use foldhash::HashMap;
use mannerly_fetch::Door;
use mannerly_policy::Site;
use mannerly_policy::crawl::{Bounds, Key, PageStatus};
use mannerly_store::crawls::frontier::{self, Outcome};
use mannerly_store::crawls::listings::{self, Listing};
use mannerly_store::crawls::sitemaps::{self, Sitemap};
use mannerly_store::crawls::{self, CrawlId, Live, Progress, links};
use mannerly_store::processes::ProcessId;
use mannerly_store::{Result, Tx};
use url::Url;

pub(super) use self::redirects::Redirect;
use self::window::{Held, Window};
use super::Pending;
use super::doubts::Reopened;
use super::errands::Reading;
use super::links::Link;

/// What has happened since the last write.
#[derive(Default)]
pub(super) struct Batch {
    pub records: Vec<Record>,
    pub new_sitemaps: Vec<Sitemap>,
    pub new_home: Option<Url>,
    /// Sites that want a page from elsewhere in the queue, and from where, between 0 and 1.
    pub draws: Vec<(Site, f64)>,
    pub requests: u64,
    pub refusals: u64,
    pub elapsed: Duration,
    pub warc_length: u64,
    pub live: Live,
}

pub(super) enum Record {
    Page { page: Box<Pending>, outcome: Outcome, links: Vec<Link>, redirect: Option<Box<Redirect>> },
    Sitemap { reading: Reading, links: Vec<Link> },
    Reopened(Reopened),
}

/// What to do next.
#[derive(Default)]
pub(super) struct Delivery {
    pub pages: Vec<Pending>,
    pub drawn: Vec<Pending>,
    pub sitemap: Option<Sitemap>,
    pub cancel_requested: bool,
}

pub(super) struct Frontier {
    id: CrawlId,
    process: ProcessId,
    bounds: Bounds,
    door: Door,
    pub progress: Progress,
    /// The depths of pages that are stored, as far as memory allows: most links need no query.
    depths: HashMap<Key, u32>,
    /// The pages that were handed out, and whose results have not come back.
    held: HashMap<Key, Held>,
    windows: BTreeMap<Site, Window>,
    reading_sitemap: bool,
    /// False spares a crawl without query variants the search for them.
    may_have_deferred: bool,
    /// A page that the deferred variants were last found to wait for.
    awaited: Option<Key>,
    delivery: Delivery,
}

impl Frontier {
    pub fn open(
        tx: &Tx,
        id: CrawlId,
        process: ProcessId,
        bounds: Bounds,
        door: Door,
        progress: Progress,
    ) -> Result<Self> {
        let sites = frontier::pending_sites(tx, id)?.into_iter();
        let windows = sites.map(|site| (site, Window::up_to(progress.turns))).collect();
        let (depths, held, reading_sitemap, delivery) = Default::default();
        Ok(Self {
            id,
            process,
            bounds,
            door,
            progress,
            depths,
            held,
            windows,
            reading_sitemap,
            may_have_deferred: true,
            awaited: None,
            delivery,
        })
    }

    /// Nothing is handed out, and so nothing more can be found.
    pub fn is_exhausted(&self) -> bool {
        self.held.is_empty() && !self.reading_sitemap
    }

    /// `None` if another process has the crawl by now; then nothing was written.
    pub fn exchange(&mut self, tx: &Tx, batch: Batch) -> Result<Option<Delivery>> {
        let Some(cancel_requested) = crawls::cancel_requested(tx, self.id, self.process)? else {
            return Ok(None);
        };
        self.progress.requests += batch.requests;
        self.progress.refusals += batch.refusals;
        self.progress.elapsed = batch.elapsed;
        self.progress.warc_length = batch.warc_length;
        if let Some(home) = &batch.new_home {
            crawls::set_home(tx, self.id, home)?;
        }
        for sitemap in &batch.new_sitemaps {
            sitemaps::add(tx, self.id, sitemap)?;
        }
        for record in batch.records {
            match record {
                Record::Page { page, outcome, links, redirect } => {
                    self.record_page(tx, &page, &outcome, &links, redirect)?;
                }
                Record::Sitemap { reading, links } => self.record_sitemap(tx, &reading, &links)?,
                Record::Reopened(reopened) => self.reopen(tx, &reopened)?,
            }
        }
        self.hand_out(tx, &batch.draws, batch.refusals)?;
        crawls::save(tx, self.id, &self.progress, &batch.live)?;
        Ok(Some(Delivery { cancel_requested, ..mem::take(&mut self.delivery) }))
    }

    fn record_page(
        &mut self,
        tx: &Tx,
        page: &Pending,
        outcome: &Outcome,
        links: &[Link],
        redirect: Option<Box<Redirect>>,
    ) -> Result<()> {
        let Held { depth, late_chain } = self.release(page, outcome.status);
        frontier::record(tx, self.id, page.turn, outcome)?;
        self.progress.pages.shift(1, PageStatus::Pending, outcome.status);
        self.record_links(tx, page, links, redirect.as_deref())?;
        for link in links {
            self.arrive(tx, link, depth + 1, page.url.as_str(), None)?;
        }

        let may_need_cookies = outcome.http_status.is_some()
            && outcome.status.is_fetched()
            && outcome.status != PageStatus::Ok;
        if let Some(chain) = late_chain.filter(|_| may_need_cookies) {
            self.try_again(tx, page.key, Some(&chain))
        } else if let Some(redirect) = redirect {
            self.follow(tx, page, depth, *redirect)
        } else {
            Ok(())
        }
    }

    fn record_links(
        &self,
        tx: &Tx,
        page: &Pending,
        links: &[Link],
        redirect: Option<&Redirect>,
    ) -> Result<()> {
        let target = redirect.filter(|redirect| redirect.in_scope).map(|to| Key::of(&to.target));
        let mut targets: Vec<Key> = links.iter().map(|link| link.key).chain(target).collect();
        targets.retain(|&key| key != page.key);
        targets.sort_unstable();
        targets.dedup();
        if targets.is_empty() {
            return Ok(());
        }
        links::add(tx, self.id, page.turn, &targets)
    }

    fn reopen(&mut self, tx: &Tx, Reopened { pages, sitemaps }: &Reopened) -> Result<()> {
        for &key in pages {
            if let Some(place) = frontier::place(tx, self.id, key)? {
                self.requeue(tx, key, &place, None)?;
            }
        }
        for url in sitemaps {
            sitemaps::record(tx, self.id, url, sitemaps::State::Pending, None)?;
        }
        Ok(())
    }

    fn record_sitemap(&mut self, tx: &Tx, reading: &Reading, links: &[Link]) -> Result<()> {
        self.reading_sitemap = false;
        sitemaps::record(tx, self.id, &reading.url, reading.state, reading.error.as_ref())?;
        let listing = Listing {
            answer: reading.evidence,
            sitemaps: reading.sitemaps.iter().map(|sitemap| Key::of(&sitemap.url)).collect(),
            pages: links.iter().map(|link| link.key).collect(),
        };
        listings::record(tx, self.id, Key::of(&reading.url), &listing)?;
        for sitemap in &reading.sitemaps {
            sitemaps::add(tx, self.id, sitemap)?;
        }
        links.iter().try_for_each(|link| self.arrive(tx, link, 1, reading.url.as_str(), None))
    }
}
