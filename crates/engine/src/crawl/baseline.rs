//! Holding a crawl's findings against a baseline.

use std::collections::BTreeSet;

use mannerly_policy::audit::{
    AuditExtent, FindingCounts, KnownFindings, PrintedFinding, Relocation, Retest, Retester,
    Severity, origin_of,
};
use mannerly_policy::crawl::PageStatus;
use mannerly_store::crawls::findings::Finding;
use mannerly_store::crawls::{CrawlId, StoredCrawl, listings, results};
use serde::Serialize;

use super::Crawls;
use super::baseline_file::Baseline;
use super::batch::ROWS_PER_STEP;
use super::extents::audit_extent;
use super::findings::FindingFilter;
use super::settings::CrawlSettings;
use crate::Result;

/// What a crawl has that its baseline lacks, and what became of the baseline's findings.
#[derive(Debug, Clone, Default, Serialize)]
pub struct BaselineComparison {
    /// The baseline, as it was named.
    pub file: String,
    /// Set if the baseline was made while the site was served elsewhere.
    pub moved: Option<Relocation>,
    pub new: FindingCounts,
    pub known: FindingCounts,
    /// In the order of the crawl's list: errors first, and those about one target together.
    pub new_findings: Vec<Finding>,
    /// These two are the baseline's, with their URLs as this crawl would name them.
    pub mended: Vec<Finding>,
    pub not_tested: Vec<Finding>,
    /// How many of the baseline's findings have a code that this release does not give.
    pub unknown_codes: u64,
}

impl Crawls {
    /// `None` if the crawl has no findings yet, because it stopped early.
    pub async fn compare_with_baseline(
        &self,
        id: CrawlId,
        baseline: Baseline,
    ) -> Result<Option<BaselineComparison>> {
        let (_, stored) = self.stored_crawl(id).await?;
        let Some(audit) = &stored.audit else { return Ok(None) };
        let sitemaps = self.store.read(move |tx| listings::states(tx, id)).await?;
        let mut origins = self.origins_of_pages(id).await?;
        origins.extend(distinct_origins(sitemaps.iter().map(|(url, _)| url.as_str())));

        let moved = relocation(&baseline, &stored, &origins);
        let printed: Vec<_> = baseline.findings.iter().map(as_printed).collect();
        let mut known =
            KnownFindings::new(&printed, moved.as_ref(), stored.settings.options.render);
        let mut comparison = BaselineComparison {
            file: baseline.path.display().to_string(),
            moved,
            unknown_codes: baseline.unknown_codes,
            ..BaselineComparison::default()
        };
        self.sort_out_new(id, &mut known, &mut comparison).await?;

        let mut missing = Vec::new();
        for (index, finding) in baseline.findings.into_iter().enumerate() {
            // What was only unverified was no fault, and cannot be mended.
            if known.is_missing(index) && finding.severity != Severity::Unknown {
                missing.push(finding);
            }
        }
        let extent = audit_extent(&stored, &sitemaps, audit.is_whole)?;
        let retester = Retester::new(extent, origins, stored.settings.folder.is_some());
        let is_online = stored.progress.is_online;
        self.sort_out_mended(id, is_online, &retester, missing, &mut comparison).await?;
        Ok(Some(comparison))
    }

    async fn sort_out_new(
        &self,
        id: CrawlId,
        known: &mut KnownFindings,
        comparison: &mut BaselineComparison,
    ) -> Result<()> {
        let mut after = 0;
        loop {
            let part = self.findings(id, &FindingFilter::default(), after, ROWS_PER_STEP).await?;
            for finding in part.items {
                if known.tick_off(as_printed(&finding)) {
                    comparison.known[finding.severity] += 1;
                } else {
                    comparison.new[finding.severity] += 1;
                    comparison.new_findings.push(finding);
                }
            }
            if !part.has_more {
                return Ok(());
            }
            after = part.next;
        }
    }

    async fn sort_out_mended(
        &self,
        id: CrawlId,
        is_online: bool,
        retester: &Retester,
        missing: Vec<Finding>,
        comparison: &mut BaselineComparison,
    ) -> Result<()> {
        let moved = comparison.moved.as_ref();
        for step in missing.chunks(ROWS_PER_STEP) {
            let now: Vec<_> = step.iter().map(|known| relocated(known, moved)).collect();
            let other_urls = |known: &Finding| {
                [known.url.clone(), Relocation::apply_to_origin(moved, &known.url)]
            };
            let mut keys = Vec::new();
            for (before, finding) in step.iter().zip(&now) {
                for url in other_urls(before).iter().chain([&finding.url]) {
                    keys.extend(AuditExtent::keys_to_test(&finding.page, url));
                }
            }
            let read =
                self.store.read(move |tx| results::following_redirects(tx, id, keys, is_online));
            let targets = read.await?;
            for (before, finding) in step.iter().zip(now) {
                match retester.judge(as_printed(&finding), &other_urls(before), &targets) {
                    Retest::Mended => comparison.mended.push(finding),
                    Retest::NotTested => comparison.not_tested.push(finding),
                }
            }
        }
        Ok(())
    }

    /// Those at which the crawl has read a page.
    async fn origins_of_pages(&self, id: CrawlId) -> Result<BTreeSet<String>> {
        let read = self.store.read(move |tx| {
            let mut origins = BTreeSet::new();
            results::each_page(tx, id, |(page, _)| {
                if page.status == PageStatus::Ok {
                    origins.extend(origin_of(&page.url).map(str::to_owned));
                }
            })?;
            Ok(origins)
        });
        Ok(read.await?)
    }
}

/// `read` are the origins at which the crawl has read something.
fn relocation(
    baseline: &Baseline,
    stored: &StoredCrawl<CrawlSettings>,
    read: &BTreeSet<String>,
) -> Option<Relocation> {
    let known = &baseline.findings;
    let files = known.iter().filter_map(|found| Some((found.file.as_deref()?, &*found.page)));
    if let Some(folder) = &stored.settings.folder
        && let Some(moved) = Relocation::of_base(folder, files)
    {
        return (moved.from != moved.to).then_some(moved);
    }
    let former = distinct_origins(known.iter().map(|found| found.page.as_str()));
    Relocation::of_origin(&former, read, &stored.start_url)
}

fn as_printed(finding: &Finding) -> PrintedFinding<'_> {
    PrintedFinding { code: finding.code, page: &finding.page, url: &finding.url }
}

fn relocated(finding: &Finding, moved: Option<&Relocation>) -> Finding {
    Finding {
        page: Relocation::apply(moved, &finding.page).into_owned(),
        url: Relocation::apply(moved, &finding.url).into_owned(),
        ..finding.clone()
    }
}

fn distinct_origins<'a>(urls: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    urls.filter_map(origin_of).map(str::to_owned).collect()
}
