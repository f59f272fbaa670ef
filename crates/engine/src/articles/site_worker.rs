//! The task that fetches one site's articles, one at a time.

use std::sync::Arc;
use std::time::Duration;

use mannerly_fetch::Run;
use mannerly_policy::articles::{Backoff, SiteResponse};
use mannerly_policy::{MINUTE, SECOND, Site, Time};
use mannerly_store::Result;
use mannerly_store::articles::sites::{self, ArticleSite};
use mannerly_store::articles::{self, QueuedArticle};
use mannerly_store::entries::EntryId;
use mannerly_store::feeds::{self, Feed, FeedId};
use mannerly_store::processes::ProcessId;
use tokio::sync::SemaphorePermit;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::download::{self, Download};
use super::extractor::{Extractor, Page};
use super::outcome::Miss;
use super::queue::{self, Settled};
use super::robots::RobotsCache;
use super::tally::ArticleTally;
use crate::feeds::FeedContext;

/// In a service, a site that must wait longer is released meanwhile.
const SHORT_WAIT: Duration = SECOND.saturating_mul(5);
/// And after so long, it gets in line again behind the sites that have waited for a worker.
const LONGEST_VISIT: Duration = MINUTE.saturating_mul(10);
/// How often a download that drags on looks whether it is still wanted.
const RECONSIDER_EVERY: Duration = SECOND.saturating_mul(2);

/// Which of a site's articles to fetch.
#[derive(Debug, Clone, Copy)]
pub(super) enum Scope {
    /// Whatever is due, or falls due meanwhile.
    Ongoing,
    Once {
        feed: Option<FeedId>,
        due_by: Time,
    },
}

/// The same for all workers of one pass or service.
pub(super) struct SiteJob {
    pub context: FeedContext,
    pub process: ProcessId,
    pub extractor: Extractor,
    pub robots: RobotsCache,
    pub scope: Scope,
    pub stop: CancellationToken,
}

struct SiteWorker {
    job: Arc<SiteJob>,
    site: Site,
    run: Run<()>,
    started: Time,
    rests_until: Time,
    backoff: Backoff,
    tally: ArticleTally,
}

/// Fetches the articles, and releases the site.
pub(super) async fn run(job: Arc<SiteJob>, site: ArticleSite) -> Result<ArticleTally> {
    let ArticleSite { site, rests_until, setbacks } = site;
    let mut worker = SiteWorker {
        run: job.context.door.run(&site, download::limits(&job.context)),
        started: job.context.clock.now(),
        backoff: Backoff::after(setbacks),
        tally: ArticleTally::default(),
        job,
        site,
        rests_until,
    };
    let worked = worker.work().await;
    let tally = worker.tally;
    worked.and(worker.release().await).map(|()| tally)
}

impl SiteWorker {
    async fn work(&mut self) -> Result<()> {
        let job = self.job.clone();
        while self.may_go_on() {
            let Some((article, feed)) = self.next_article().await? else { break };
            let Some(feed) = feed else {
                job.context
                    .write_yielding(move |tx| articles::remove(tx, &[article.entry]))
                    .await?;
                continue;
            };
            let Some(link) = queue::link_of(&article) else {
                self.settle(article, Err(Miss::Final(queue::no_link()))).await?;
                continue;
            };
            if queue::is_shared_page(&job.context, &article, &link).await? {
                self.settle(article, Err(Miss::Final(queue::shared_page()))).await?;
                continue;
            }
            let opens_at = self.opens_at();
            if let Some(until) = download::closed_until(&job.context, &link)
                && until > opens_at
            {
                // The site's other hosts need not wait for this one.
                self.settle(article, Err(Miss::Postponed(until))).await?;
            } else if opens_at > self.now() {
                if !self.can_wait_until(opens_at) {
                    break;
                }
                job.stop.run_until_cancelled(job.context.clock.sleep_until(opens_at)).await;
            } else if let Some(result) = self.fetch(article.entry, &feed, link).await? {
                self.settle(article, result).await?;
            }
        }
        Ok(())
    }

    /// `None` if it was broken off.
    async fn fetch(
        &mut self,
        entry: EntryId,
        feed: &Feed,
        link: Url,
    ) -> Result<Option<Result<String, Miss>>> {
        let job = self.job.clone();
        let mut place = job.stop.run_until_cancelled(job.extractor.expect_page()).await.flatten();
        Ok(match self.download(entry, feed, link, &mut place).await? {
            Some(Ok(page)) => Some(job.extractor.extract(page).await.map_err(Miss::Final)),
            Some(Err(miss)) => Some(Err(miss)),
            None => None,
        })
    }

    async fn settle(&mut self, article: QueuedArticle, result: Result<String, Miss>) -> Result<()> {
        let write = self.job.context.write_yielding(move |tx| queue::settle(tx, &article, &result));
        match write.await? {
            Settled::Stored => self.tally.stored += 1,
            Settled::Failed => self.tally.failed += 1,
            Settled::Waiting => {}
        }
        Ok(())
    }

    fn may_go_on(&self) -> bool {
        let has_had_its_turn = matches!(self.job.scope, Scope::Ongoing)
            && self.now().since(self.started) > LONGEST_VISIT;
        !self.job.stop.is_cancelled() && self.owns_site() && !has_had_its_turn
    }

    fn owns_site(&self) -> bool {
        self.job.context.door.ownership().owns(&self.site)
    }

    /// It comes without its feed if nobody wants it any more.
    async fn next_article(&self) -> Result<Option<(QueuedArticle, Option<Feed>)>> {
        let (feed, due_by) = match self.job.scope {
            Scope::Ongoing => (None, self.now()),
            Scope::Once { feed, due_by } => (feed, due_by),
        };
        let site = self.site.clone();
        let read = self.job.context.store.read(move |tx| {
            let Some(article) = articles::next(tx, &site, feed, due_by)? else { return Ok(None) };
            if !articles::is_wanted(tx, article.entry)? {
                return Ok(Some((article, None)));
            }
            let feed = feeds::get_even_if_merged(tx, article.feed)?;
            Ok(Some((article, feed)))
        });
        read.await
    }

    /// When the site's pause is over, and the rest that its articles take.
    fn opens_at(&self) -> Time {
        self.run.status().pause.map_or(self.rests_until, |(until, _)| until.max(self.rests_until))
    }

    fn can_wait_until(&self, time: Time) -> bool {
        time.since(self.now()) <= SHORT_WAIT
            || match self.job.scope {
                Scope::Ongoing => false,
                Scope::Once { .. } => time <= self.deadline() && !self.backoff.is_site_failing(),
            }
    }

    /// A service has its patience for each article, and a single pass for each site.
    fn deadline(&self) -> Time {
        let patience = download::limits(&self.job.context).patience;
        match self.job.scope {
            Scope::Ongoing => self.now() + patience,
            Scope::Once { .. } => self.started + patience,
        }
    }

    async fn download(
        &mut self,
        entry: EntryId,
        feed: &Feed,
        link: Url,
        place: &mut Option<SemaphorePermit<'_>>,
    ) -> Result<Option<Result<Page, Miss>>> {
        let mut download = Download {
            context: &self.job.context,
            robots: &self.job.robots,
            run: &self.run,
            deadline: self.deadline(),
            crawl_delay: Duration::ZERO,
            has_tested_site: false,
        };
        let result = tokio::select! {
            biased;
            () = self.job.stop.cancelled() => return Ok(None),
            result = download.article(feed, link) => result,
            ended = self.until_unwanted(entry, place) => return ended.map(|()| None),
        };
        let response = match &result {
            Ok(_) => Some(SiteResponse::Answer),
            Err(miss) => miss.site_response(),
        };
        if download.has_tested_site
            && let Some(response) = response
        {
            let crawl_delay = download.crawl_delay.min(download::limits(&self.job.context).cap);
            self.rests_until = self.now() + self.backoff.on_response(response).max(crawl_delay);
        }
        Ok(Some(result))
    }

    /// A download may wait for minutes, in which its feed can be erased or its site be handed over.
    /// It soon gives up its place in the extractor's line, so that slow sites hold up no others.
    async fn until_unwanted(
        &self,
        entry: EntryId,
        place: &mut Option<SemaphorePermit<'_>>,
    ) -> Result<()> {
        let store = &self.job.context.store;
        loop {
            sleep(RECONSIDER_EVERY).await;
            *place = None;
            if !self.owns_site() || !store.read(move |tx| articles::is_wanted(tx, entry)).await? {
                return Ok(());
            }
        }
    }

    fn now(&self) -> Time {
        self.job.context.clock.now()
    }

    async fn release(self) -> Result<()> {
        // Feeds that a pause has put off are then in line before the articles are.
        let reopens = self.run.status().pause.map(|(until, _)| until + SHORT_WAIT);
        let rests_until = reopens.map_or(self.rests_until, |time| time.max(self.rests_until));
        let Self { job, site, backoff, run, .. } = self;
        drop(run);
        let site = ArticleSite { site, rests_until, setbacks: backoff.setbacks() };
        let process = job.process;
        job.context.write(move |tx| sites::release(tx, process, &site, tx.now)).await
    }
}
