//! Creating, claiming, resuming, cancelling, removing and reading crawls.

use std::num::NonZeroUsize;
use std::path;
use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::{Clock, Door, Purpose};
use mannerly_policy::Note;
use mannerly_policy::crawl::recurrence::Resuming;
use mannerly_policy::crawl::{CrawlState, PageStatus, UrlKey};
use mannerly_store::crawls::diff::{CrawlComparison, PageChange};
use mannerly_store::crawls::failures::{self, PageFailure};
use mannerly_store::crawls::pages::{self, Page};
use mannerly_store::crawls::{
    self, Crawl, CrawlEnd, CrawlId, CrawlOwner, Part, StoredCrawl, link_graph,
};
use mannerly_store::{self as store, Store, Tx};
use url::Url;

use super::archive::ArchiveId;
use super::comparison_cache::ComparisonCache;
use super::enqueue::{queue_again, queue_new};
use super::extents::compared;
use super::session::Secrets;
use super::settings::CrawlSettings;
use super::{CrawlConfig, CrawlOptions, Crawler, LocalOptions, ending, removal};
use crate::process::Process;
use crate::{Error, Result};

/// The job of auditing sites. Clones are cheap.
///
/// Lists come in parts: `after` is 0 for the first, then the last one's `next`.
#[derive(Clone)]
pub struct Crawls {
    pub(crate) config: Arc<CrawlConfig>,
    /// How many crawls a service runs at once.
    pub(crate) at_once: NonZeroUsize,
    pub(crate) resuming: Resuming,
    pub(crate) door: Door,
    pub(crate) store: Store,
    pub(crate) process: Process,
    pub(crate) clock: Clock,
    pub(crate) comparisons: Arc<ComparisonCache>,
}

impl Crawls {
    /// Queues a crawl for a service to [claim](Crawls::claim).
    pub async fn queue(&self, options: CrawlOptions) -> Result<Crawl> {
        options.check_for_service()?;
        let new = self.new_crawl(options)?;
        let id = self.store.write(move |tx| queue_new(tx, &new)).await?;
        self.get(id).await
    }

    /// Creates a crawl for this command to run. The host that was typed passes the address guard.
    pub async fn start(&self, options: CrawlOptions, local: LocalOptions) -> Result<Crawler> {
        let mut new = match local.site_folder(&options)? {
            Some(folder) => self.new_folder_crawl(options, folder).await?,
            None => self.new_typed_crawl(options, local.base_url.as_deref())?,
        };
        new.settings.cookie_file = local.cookies.map(|file| path::absolute(&file).unwrap_or(file));
        let secrets = new.settings.sign_in()?.read(self.clock.now())?;
        let runner = self.runner(true).await?;
        if let Some(path) = &local.warc {
            let user_agent = self.door.bot().user_agent(Purpose::Audit);
            new.settings.archive = Some(ArchiveId::new(path, self.clock.now(), &user_agent)?);
        }
        // Claimed in the same write, before any service can see it.
        let claim = self.store.write(move |tx| {
            let id = queue_new(tx, &new)?;
            crawls::claim(tx, id, runner)?;
            Ok(id)
        });
        let id = claim.await?;
        self.crawler(id, runner, secrets).await
    }

    /// `None` if another process was quicker.
    pub async fn claim(&self, id: CrawlId) -> Result<Option<Crawler>> {
        let runner = self.runner(false).await?;
        if !self.store.write(move |tx| crawls::claim(tx, id, runner)).await? {
            return Ok(None);
        }
        Ok(Some(self.crawler(id, runner, None).await?))
    }

    /// Queues a crawl that has stopped, for a service to claim.
    pub async fn resume(&self, id: CrawlId) -> Result<Crawl> {
        self.stored_crawl(id).await?.1.settings.sign_in()?.check_for_service()?;
        self.unless_running(id, queue_again).await?;
        self.get(id).await
    }

    /// Takes up a crawl that has stopped or is queued, for this command to run.
    pub async fn resume_here(&self, id: CrawlId) -> Result<Crawler> {
        let secrets = self.stored_crawl(id).await?.1.settings.sign_in()?.read(self.clock.now())?;
        let runner = self.runner(true).await?;
        let claim = self.unless_running(id, move |tx, crawl| {
            queue_again(tx, crawl)?;
            crawls::claim(tx, id, runner).map(drop)
        });
        claim.await?;
        self.crawler(id, runner, secrets).await
    }

    /// A running crawl stops within a few seconds, whichever process has it. One that has ended
    /// stays as it is.
    pub async fn cancel(&self, id: CrawlId) -> Result<Crawl> {
        self.process.free_dead_claims().await?;
        let at = self.clock.now();
        let cancel = self.store.write(move |tx| {
            let Some(crawl) = crawls::get(tx, id)? else { return Ok(None) };
            match crawl.state {
                CrawlState::Running => crawls::request_cancel(tx, id)?,
                CrawlState::Queued | CrawlState::Interrupted => {
                    let cancelled = CrawlEnd::plain(CrawlState::Cancelled, at);
                    let ending = CrawlEnd { advice: crawl.advice, ..cancelled };
                    return ending::record(tx, id, &ending);
                }
                _ => {}
            }
            Ok(Some(crawl))
        });
        cancel.await?.ok_or_else(|| unknown(id))
    }

    /// Returns the crawl as it was. It is gone at once, but a large one takes up space until
    /// [`Crawls::finish_removals`]. Its WARC file stays.
    pub async fn remove(&self, id: CrawlId) -> Result<Crawl> {
        let crawl = self.unless_running(id, move |tx, _| crawls::removal::begin(tx, &[id])).await?;
        self.store.write_own(move |tx| crawls::removal::step(tx, id)).await?;
        Ok(crawl)
    }

    /// Deletes what is left of removed crawls, in short writes. Cancelling this loses nothing.
    pub async fn finish_removals(&self) -> Result<()> {
        Ok(removal::finish_all(&self.store).await?)
    }

    /// Removes the crawls that ended longer ago than `age`, if there is one. They take up space
    /// until [`Crawls::finish_removals`].
    pub async fn apply_retention(&self, age: Option<Duration>) -> Result<()> {
        let Some(age) = age else { return Ok(()) };
        Ok(removal::remove_expired(&self.store, age, self.clock).await?)
    }

    pub async fn get(&self, id: CrawlId) -> Result<Crawl> {
        self.store.read(move |tx| crawls::get(tx, id)).await?.ok_or_else(|| unknown(id))
    }

    /// Newest first.
    pub async fn list(&self, after: i64, limit: usize) -> Result<Part<Crawl>> {
        Ok(self.store.read(move |tx| crawls::list(tx, after, limit)).await?)
    }

    /// What it takes to crawl the same again. They may hold credentials.
    pub async fn options(&self, id: CrawlId) -> Result<CrawlOptions> {
        let (_, stored) = self.stored_crawl(id).await?;
        Ok(stored.settings.options)
    }

    /// The pages with any of `statuses`, or all if there are none.
    pub async fn pages(
        &self,
        id: CrawlId,
        statuses: &[PageStatus],
        after: i64,
        limit: usize,
    ) -> Result<Part<Page>> {
        self.get(id).await?;
        let statuses = statuses.to_vec();
        Ok(self.store.read(move |tx| pages::list(tx, id, &statuses, after, limit)).await?)
    }

    /// The pages that link or redirect to `target`.
    pub async fn links(
        &self,
        id: CrawlId,
        target: &Page,
        after: i64,
        limit: usize,
    ) -> Result<Part<Page>> {
        let key = UrlKey::of_stored(&target.url);
        Ok(self.store.read(move |tx| link_graph::to(tx, id, key, after, limit)).await?)
    }

    /// `typed` is a URL, or a path on the crawled site.
    pub async fn typed_page(&self, id: CrawlId, typed: &str) -> Result<Page> {
        let (_, stored) = self.stored_crawl(id).await?;
        let url = self.typed_url(id, &stored, typed).await?;
        self.page(id, &url).await?.ok_or_else(|| {
            let why =
                format!("crawl {id} has no page {url}; `mannerly crawls pages {id}` lists them");
            Error::NotFound(Note::new("no_such_page", why))
        })
    }

    /// The first of its meanings that is in the inventory, else the likeliest.
    pub(super) async fn typed_url(
        &self,
        id: CrawlId,
        stored: &StoredCrawl<CrawlSettings>,
        typed: &str,
    ) -> Result<Url> {
        let mut meant = stored.settings.page_urls(&stored.start_url, typed).await?;
        for url in &meant {
            if self.page(id, url).await?.is_some() {
                return Ok(url.clone());
            }
        }
        Ok(meant.remove(0))
    }

    /// The pages that differ between two crawls.
    pub async fn diff(
        &self,
        older: CrawlId,
        newer: CrawlId,
        after: i64,
        limit: usize,
    ) -> Result<Part<PageChange>> {
        let (older, before) = self.stored_crawl(older).await?;
        let (newer, now) = self.stored_crawl(newer).await?;
        let fresh = CrawlComparison::new(compared(older.id, &before)?, compared(newer.id, &now)?);
        let comparison = self.comparisons.reuse_or([older, newer], after == 0, fresh);
        Ok(self.store.read(move |tx| comparison.changes(tx, after, limit)).await?)
    }

    /// The ways in which downloads failed, each with its number of pages.
    pub async fn failures(&self, id: CrawlId) -> Result<Vec<(PageFailure, u64)>> {
        Ok(self.store.read(move |tx| failures::kinds(tx, id)).await?)
    }

    pub async fn failed_pages(
        &self,
        id: CrawlId,
        kind: PageFailure,
        after: i64,
        limit: usize,
    ) -> Result<Part<Page>> {
        Ok(self.store.read(move |tx| failures::list(tx, id, kind, after, limit)).await?)
    }

    /// `url` must be spelt as the inventory spells it.
    pub async fn page(&self, id: CrawlId, url: &Url) -> Result<Option<Page>> {
        let key = UrlKey::of(url);
        Ok(self.store.read(move |tx| pages::get(tx, id, key)).await?)
    }

    pub fn config(&self) -> &CrawlConfig {
        &self.config
    }

    async fn runner(&self, is_command: bool) -> Result<CrawlOwner> {
        Ok(CrawlOwner { process: self.process.id().await?, is_command })
    }

    async fn unless_running(
        &self,
        id: CrawlId,
        change: impl FnOnce(&Tx, &Crawl) -> store::Result<()> + Send + 'static,
    ) -> Result<Crawl> {
        self.process.free_dead_claims().await?;
        let change = self.store.write(move |tx| match crawls::get(tx, id)? {
            Some(crawl) if crawl.state != CrawlState::Running => {
                change(tx, &crawl)?;
                Ok(Some(crawl))
            }
            other => Ok(other),
        });
        let crawl = change.await?.ok_or_else(|| unknown(id))?;
        if crawl.state == CrawlState::Running {
            let why =
                format!("crawl {id} is running; wait for it, or `mannerly crawls cancel {id}`");
            return Err(Error::Conflict(Note::new("crawl_running", why)));
        }
        Ok(crawl)
    }

    /// A claimed crawl that cannot be run ends as failed, so that no service claims it for ever.
    async fn crawler(
        &self,
        id: CrawlId,
        runner: CrawlOwner,
        secrets: Option<Secrets>,
    ) -> Result<Crawler> {
        let Self { store, door, process, clock, .. } = self.clone();
        let crawler = Crawler::load(id, runner, secrets, store, door, process, clock).await;
        if let Err(Error::Failed(why) | Error::Invalid(why)) = &crawler {
            let failed = CrawlEnd::plain(CrawlState::Failed, self.clock.now());
            let ending = CrawlEnd { error: Some(why.clone()), ..failed };
            self.store.write(move |tx| ending::record(tx, id, &ending)).await?;
        }
        crawler
    }

    pub(super) async fn stored_crawl(
        &self,
        id: CrawlId,
    ) -> Result<(Crawl, StoredCrawl<CrawlSettings>)> {
        let read = self.store.read(move |tx| {
            let Some(crawl) = crawls::get(tx, id)? else { return Ok(None) };
            Ok(Some((crawl, crawls::stored(tx, id)?)))
        });
        read.await?.ok_or_else(|| unknown(id))
    }
}

fn unknown(id: CrawlId) -> Error {
    let why = format!("there is no crawl {id}; `mannerly crawls list` shows those there are");
    Error::NotFound(Note::new("no_such_crawl", why))
}
