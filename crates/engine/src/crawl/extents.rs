//! What a stored crawl took in, for its comparison with another.

use mannerly_policy::audit::{AuditExtent, Check};
use mannerly_policy::crawl::{CrawlExtent, ReadState, UrlKey};
use mannerly_store::crawls::diff::ComparedCrawl;
use mannerly_store::crawls::{CrawlId, StoredCrawl};
use url::Url;

use super::settings::CrawlSettings;
use crate::Result;

pub(super) fn compared(id: CrawlId, stored: &StoredCrawl<CrawlSettings>) -> Result<ComparedCrawl> {
    let extent = CrawlExtent {
        scope: stored.settings.scope(&stored.start_url)?,
        ignored_parameters: stored.settings.options.ignored_parameters(),
        bounds: stored.settings.bounds,
        pages: stored.progress.pages,
    };
    Ok(ComparedCrawl { id, extent })
}

pub(super) fn audit_extent(
    stored: &StoredCrawl<CrawlSettings>,
    sitemaps: &[(Url, ReadState)],
    is_whole: bool,
) -> Result<AuditExtent> {
    let options = &stored.settings.options;
    let mut left_out = options.left_out();
    if stored.progress.has_spare_targets {
        left_out.extend([Check::Assets, Check::Outside]);
    }
    Ok(AuditExtent {
        scope: stored.settings.scope(&stored.start_url)?,
        left_out,
        ignored: options.ignored_findings()?,
        has_unlisted: stored.progress.unlisted > 0,
        is_whole,
        sitemaps: sitemaps.iter().map(|(url, state)| (UrlKey::of(url), *state)).collect(),
    })
}
