//! Creating, claiming, resuming, cancelling and removing crawls.

use std::path::Path;
use std::sync::Arc;

use mannerly_fetch::{Credentials, Purpose};
use mannerly_formats::warc::Redaction;
use mannerly_policy::Note;
use mannerly_policy::crawl::{CrawlState, PageStatus};
use mannerly_store::crawls::{self, Crawl, CrawlId, Ending, Runner, Stored, pages};
use mannerly_store::{self as store, Tx};

use super::Crawls;
use super::archive::{Archive, ArchiveId};
use super::frontier::Frontier;
use super::options::Settings;
use super::queries::unknown;
use super::queue::{NewCrawl, queue_again};
use super::visit::Context;
use super::{CrawlOptions, Crawler, ending};
use crate::{Error, Result};

impl Crawls {
    /// Queues a crawl for a service to [claim](Crawls::claim).
    pub async fn queue(&self, options: CrawlOptions) -> Result<Crawl> {
        let new = NewCrawl::of(self, options)?;
        let id = self.store.write(move |tx| new.queue(tx)).await?;
        self.get(id).await
    }

    /// Creates a crawl for this command to run. The host that was typed passes the address guard.
    pub async fn start(&self, options: CrawlOptions, warc: Option<&Path>) -> Result<Crawler> {
        let mut new = NewCrawl::of(self, options)?;
        let runner = self.crawl_runner(true).await?;
        let user_agent = self.door.bot().user_agent(Purpose::Audit);
        let archive = warc.map(|path| ArchiveId::new(path, self.clock.now(), &user_agent));
        new.0.settings.archive = archive.transpose()?;
        new.0.settings.typed = true;
        // Claimed in the same write, before any service can see it.
        let claim = self.store.write(move |tx| {
            let id = new.queue(tx)?;
            crawls::claim(tx, id, runner).map(|_| id)
        });
        let id = claim.await?;
        self.crawler(id, runner).await
    }

    /// The crawls that wait for a service, oldest first, each with its site's partition: those
    /// queued, and those that a service was running when it stopped.
    pub async fn claimable(&self) -> Result<Vec<(CrawlId, u16)>> {
        Ok(self.store.read(crawls::claimable).await?)
    }

    /// `None` if another process was quicker.
    pub async fn claim(&self, id: CrawlId) -> Result<Option<Crawler>> {
        let runner = self.crawl_runner(false).await?;
        match self.store.write(move |tx| crawls::claim(tx, id, runner)).await? {
            true => self.crawler(id, runner).await.map(Some),
            false => Ok(None),
        }
    }

    /// Queues a crawl that has stopped, for a service to claim.
    pub async fn resume(&self, id: CrawlId) -> Result<Crawl> {
        self.unless_running(id, queue_again).await?;
        self.get(id).await
    }

    /// Takes up a crawl that has stopped or is queued, for this command to run.
    pub async fn resume_here(&self, id: CrawlId) -> Result<Crawler> {
        let runner = self.crawl_runner(true).await?;
        let claim = self.unless_running(id, move |tx, crawl| {
            queue_again(tx, crawl)?;
            crawls::claim(tx, id, runner).map(drop)
        });
        claim.await?;
        self.crawler(id, runner).await
    }

    /// A running crawl stops within a few seconds, whichever process has it. One that has ended
    /// stays as it is.
    pub async fn cancel(&self, id: CrawlId) -> Result<Crawl> {
        self.process.free_dead_claims().await?;
        let at = self.clock.now();
        let cancel = self.store.write(move |tx| {
            let Some(crawl) = crawls::get(tx, id)? else { return Ok(None) };
            match crawl.state {
                CrawlState::Running => crawls::request_cancel(tx, id).map(|()| Some(crawl)),
                CrawlState::Queued | CrawlState::Interrupted => {
                    let (state, advice) = (CrawlState::Cancelled, crawl.advice);
                    ending::record(tx, id, &Ending { state, advice, error: None, at })
                }
                _ => Ok(Some(crawl)),
            }
        });
        cancel.await?.ok_or_else(|| unknown(id))
    }

    /// Returns the crawl as it was. Its WARC file stays.
    pub async fn remove(&self, id: CrawlId) -> Result<Crawl> {
        self.unless_running(id, move |tx, _| crawls::remove(tx, id)).await
    }

    async fn crawl_runner(&self, is_command: bool) -> Result<Runner> {
        Ok(Runner { process: self.process.id().await?, is_command })
    }

    async fn unless_running(
        &self,
        id: CrawlId,
        change: impl FnOnce(&Tx, &Crawl) -> store::Result<()> + Send + 'static,
    ) -> Result<Crawl> {
        self.process.free_dead_claims().await?;
        let change = self.store.write(move |tx| match crawls::get(tx, id)? {
            Some(crawl) if crawl.state != CrawlState::Running => {
                change(tx, &crawl).map(|()| Some(crawl))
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
    async fn crawler(&self, id: CrawlId, runner: Runner) -> Result<Crawler> {
        let crawler = self.prepare_crawler(id, runner).await;
        if let Err(Error::Failed(why) | Error::Invalid(why)) = &crawler {
            let (state, error) = (CrawlState::Failed, Some(why.clone()));
            let ending = Ending { state, advice: Vec::new(), error, at: self.clock.now() };
            self.store.write(move |tx| ending::record(tx, id, &ending)).await?;
        }
        crawler
    }

    async fn prepare_crawler(&self, id: CrawlId, runner: Runner) -> Result<Crawler> {
        let door = self.door.clone();
        let read = self.store.read(move |tx| {
            let Stored::<Settings> { settings, home, progress, .. } = crawls::stored(tx, id)?;
            let frontier = Frontier::open(tx, id, runner.process, settings.bounds, door, progress)?;
            let worked = pages::list(tx, id, &[PageStatus::Ok], 0, 1)?.items.pop();
            Ok((settings, home, frontier, worked))
        });
        let (settings, home, frontier, worked) = read.await?;
        let typed_url = settings.options.typed_url()?;
        let headers = settings.options.headers()?;
        let archive = settings.archive.as_ref().map(|id| {
            Archive::open(id, frontier.progress.warc_length, Redaction::new(&typed_url, &headers))
        });
        let context = Context {
            door: match settings.typed && runner.is_command {
                true => self.door.trusting(&typed_url),
                false => self.door.clone(),
            },
            clock: self.clock,
            limits: settings.limits(),
            credentials: Credentials::new(&typed_url, headers),
            ignore_robots: settings.options.ignore_robots,
            archive: archive.transpose()?.map(Arc::new),
        };
        let mut crawler = Crawler::new(self.clone(), id, settings, context, home, frontier)?;
        if let Some(url) = worked.and_then(|page| page.url.parse().ok()) {
            crawler.add_control(url);
        }
        Ok(crawler)
    }
}
