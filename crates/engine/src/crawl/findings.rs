//! Reading and comparing what crawls have found.

use mannerly_policy::audit::{FindingCode, Scores, Severity};
use mannerly_policy::crawl::UrlKey;
use mannerly_store::crawls::findings::{
    self, AuditedCrawl, Finding, FindingChange, FindingGroup, GroupId, Selection,
};
use mannerly_store::crawls::{CrawlId, Part, listings};

use super::Crawls;
use super::extents::audit_extent;
use crate::Result;

/// Which findings a list has. What is left empty narrows nothing.
#[derive(Debug, Clone, Default)]
pub struct FindingFilter {
    pub severities: Vec<Severity>,
    pub codes: Vec<FindingCode>,
    pub group: Option<GroupId>,
    /// The page to edit: a URL, or a path on the crawled site.
    pub page: Option<String>,
}

/// A crawl has no findings until it [is reviewed](super::Crawl::is_reviewed).
impl Crawls {
    /// Errors come first, and those about one target stand together.
    pub async fn findings(
        &self,
        id: CrawlId,
        filter: &FindingFilter,
        after: i64,
        limit: usize,
    ) -> Result<Part<Finding>> {
        let selection = self.selection(id, filter).await?;
        Ok(self.store.read(move |tx| findings::list(tx, id, &selection, after, limit)).await?)
    }

    /// By code, and then the most pages first. The filter's page makes no difference.
    pub async fn finding_groups(
        &self,
        id: CrawlId,
        filter: &FindingFilter,
        after: i64,
        limit: usize,
    ) -> Result<Part<FindingGroup>> {
        let selection = self.selection(id, filter).await?;
        Ok(self.store.read(move |tx| findings::groups(tx, id, &selection, after, limit)).await?)
    }

    /// First the findings that are new, then those that were mended.
    pub async fn finding_changes(
        &self,
        older: CrawlId,
        newer: CrawlId,
        after: i64,
        limit: usize,
    ) -> Result<Part<FindingChange>> {
        let older = self.get(older).await?.is_reviewed.then_some(older);
        let Some(newer) = self.audited(newer).await? else {
            return Ok(Part { items: Vec::new(), next: after, has_more: false });
        };
        Ok(self.store.read(move |tx| findings::changes(tx, older, &newer, after, limit)).await?)
    }

    pub async fn scores(&self, older: CrawlId, newer: CrawlId) -> Result<Scores> {
        let (Some(older), Some(newer)) = (self.audited(older).await?, self.audited(newer).await?)
        else {
            return Ok(Scores { old: None, new: None, pages: 0 });
        };
        Ok(self.store.read(move |tx| findings::scores(tx, &older, &newer)).await?)
    }

    async fn selection(&self, id: CrawlId, filter: &FindingFilter) -> Result<Selection> {
        let (crawl, stored) = self.stored_crawl(id).await?;
        let FindingFilter { severities, codes, group, page } = filter;
        let is_wanted = |code: &FindingCode| {
            crawl.is_reviewed
                && (codes.is_empty() || codes.contains(code))
                && (severities.is_empty() || severities.contains(&code.severity()))
        };
        let page = match page {
            Some(page) => Some(self.typed_url(id, &stored, page).await?),
            None => None,
        };
        Ok(Selection {
            codes: FindingCode::ALL.iter().copied().filter(is_wanted).collect(),
            group: *group,
            page: page.as_ref().map(UrlKey::of),
        })
    }

    async fn audited(&self, id: CrawlId) -> Result<Option<AuditedCrawl>> {
        let (_, stored) = self.stored_crawl(id).await?;
        let Some(audit) = &stored.audit else { return Ok(None) };
        let sitemaps = self.store.read(move |tx| listings::states(tx, id)).await?;
        let extent = audit_extent(&stored, &sitemaps, audit.is_whole)?;
        Ok(Some(AuditedCrawl { id, extent, is_online: stored.progress.is_online }))
    }
}
