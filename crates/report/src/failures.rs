//! A crawl's failed downloads, by status and HTTP code.

use mannerly_engine::Result;
use mannerly_engine::crawl::{CrawlId, Crawls, Page, PageFailure};

use crate::excerpt::{Excerpt, trim_evenly};

pub type FailedPages = (PageFailure, Excerpt<Page>);

/// Lists `most` pages in all.
pub async fn read(crawls: &Crawls, id: CrawlId, most: usize) -> Result<Vec<FailedPages>> {
    let mut failures = Vec::new();
    for (kind, total) in crawls.failures(id).await? {
        let shown = crawls.failed_pages(id, kind, 0, most).await?.items;
        failures.push((kind, Excerpt { shown, total }));
    }
    trim_evenly(failures.iter_mut().map(|(_, pages)| pages), most);
    Ok(failures)
}
