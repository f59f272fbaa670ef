//! Works out a crawl's findings from its stored results, once it has all that it will get.
//!
//! The [census](census::Census) reads each result once. Then each page, stylesheet and sitemap is
//! [judged](judge::Judge), and its faults go into the [ledger](ledger::Ledger). All of that happens
//! in reads, and only the findings are written, in short writes.

mod census;
mod judge;
mod ledger;

use std::sync::Arc;

use mannerly_policy::Note;
use mannerly_policy::audit::AuditSummary;
use mannerly_policy::crawl::UrlKey;
use mannerly_store::crawls::documents::{self, SourceKind};
use mannerly_store::crawls::findings::{self, AuditedCrawl, NewFinding};
use mannerly_store::crawls::{self, CrawlId, StoredCrawl, history, listings, removal};
use mannerly_store::processes::ProcessId;
use mannerly_store::{self as store, Store, Tx};

use self::census::Census;
use self::judge::{Judge, PageFaults};
use self::ledger::Ledger;
use super::batch::ROWS_PER_STEP;
use super::claim::claim_lost;
use super::extents::audit_extent;
use super::settings::CrawlSettings;
use super::settled::SettledTargets;
use crate::Result;

pub(super) struct Review {
    pub summary: AuditSummary,
    /// Why the crawl saw only what stands in front of the site, if it did.
    pub blindness: Option<Note>,
    pub targets_left: u64,
}

pub(super) struct Reviewer<'a> {
    pub store: &'a Store,
    pub id: CrawlId,
    pub process: ProcessId,
}

impl Reviewer<'_> {
    /// Cancelling this loses nothing: the next review starts afresh.
    pub async fn review(
        &self,
        settled: SettledTargets,
        former_pages: Vec<UrlKey>,
    ) -> Result<Review> {
        let id = self.id;
        while !self.write(move |tx| removal::clear_findings(tx, id)).await? {}

        let read = self.store.read(move |tx| {
            let stored: StoredCrawl<CrawlSettings> = crawls::stored(tx, id)?;
            Ok((stored, listings::states(tx, id)?, history::previous(tx, id)?))
        });
        let (stored, sitemaps, previous) = read.await?;
        let mut extent = audit_extent(&stored, &sitemaps, false)?;
        let sitemaps: Vec<_> = sitemaps.into_iter().map(|(url, _)| url).collect();
        let (is_narrowed, listed_by) = (extent.scope.is_narrowed(), sitemaps.clone());
        let is_folder = stored.settings.folder.is_some();
        let census =
            self.store.read(move |tx| Census::take(tx, id, &stored, &listed_by, is_narrowed));
        let census = census.await?;
        extent.is_whole = census.is_whole;

        let mut ledger = Ledger::new(id, previous, extent.ignored.clone());
        let judge = Arc::new(Judge { id, census, is_folder, settled });
        for kind in [SourceKind::Page, SourceKind::Stylesheet] {
            self.review_documents(&judge, kind, &mut ledger).await?;
        }
        for sitemap in sitemaps {
            let judge = judge.clone();
            let faults = self.store.read(move |tx| judge.sitemap(tx, &sitemap)).await?;
            self.record(&mut ledger, vec![faults]).await?;
        }
        for keys in former_pages.chunks(ROWS_PER_STEP) {
            let (judge, keys) = (judge.clone(), keys.to_vec());
            let faults = self.store.read(move |tx| judge.former_pages(tx, &keys)).await?;
            self.record(&mut ledger, faults).await?;
        }
        let census = &judge.census;
        if let Some(previous) = previous {
            let audited = Arc::new(AuditedCrawl { id, extent, is_online: census.is_online });
            self.carry_over(previous, &audited, &mut ledger).await?;
        }

        let (summary, groups) = ledger.close(census);
        for (step, groups) in groups.chunks(ROWS_PER_STEP).map(<[_]>::to_vec).enumerate() {
            self.write(move |tx| findings::rank_groups(tx, id, &groups, step * ROWS_PER_STEP))
                .await?;
        }
        Ok(Review {
            summary,
            blindness: census.blindness.clone(),
            targets_left: census.targets_left,
        })
    }

    async fn review_documents(
        &self,
        judge: &Arc<Judge>,
        kind: SourceKind,
        ledger: &mut Ledger,
    ) -> Result<()> {
        let mut after = 0;
        loop {
            let judge = judge.clone();
            let read = self.store.read(move |tx| {
                let sources = documents::sources(tx, judge.id, kind, after)?;
                let Some(read_to) = sources.last().map(|last| last.position) else {
                    return Ok(None);
                };
                Ok(Some((judge.documents(tx, &sources)?, read_to)))
            });
            let Some((faults, read_to)) = read.await? else { return Ok(()) };
            self.record(ledger, faults).await?;
            after = read_to;
        }
    }

    /// Counts the previous crawl's findings that are mended, and keeps those that were not tested.
    async fn carry_over(
        &self,
        previous: CrawlId,
        audited: &Arc<AuditedCrawl>,
        ledger: &mut Ledger,
    ) -> Result<()> {
        let mut after = 0;
        loop {
            let audited = audited.clone();
            let read = self.store.read(move |tx| findings::missing(tx, previous, &audited, after));
            let Some(missing) = read.await? else { return Ok(()) };
            after = missing.read_to;
            self.insert(ledger.enter_missing(missing)).await?;
        }
    }

    async fn record(&self, ledger: &mut Ledger, mut pages: Vec<PageFaults>) -> Result<()> {
        ledger.sift(&mut pages);
        let mut standing = Default::default();
        if let Some(previous) = ledger.previous.filter(|_| !pages.is_empty()) {
            let identities: Vec<_> = pages.iter().flat_map(PageFaults::identities).collect();
            let read =
                self.store.read(move |tx| findings::standing_since(tx, previous, identities));
            standing = read.await?;
        }
        self.insert(ledger.enter(pages, &standing)).await
    }

    async fn insert(&self, new: Vec<NewFinding>) -> Result<()> {
        let (id, mut new) = (self.id, new.into_iter());
        while new.len() > 0 {
            let step: Vec<_> = new.by_ref().take(ROWS_PER_STEP).collect();
            self.write(move |tx| findings::insert(tx, id, &step)).await?;
        }
        Ok(())
    }

    async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tx) -> store::Result<T> + Send + 'static,
    ) -> Result<T> {
        let Self { id, process, .. } = *self;
        let write = self.store.write_own(move |tx| {
            crawls::holds_claim(tx, id, process)?.then(|| work(tx)).transpose()
        });
        write.await?.ok_or_else(|| claim_lost(id))
    }
}
