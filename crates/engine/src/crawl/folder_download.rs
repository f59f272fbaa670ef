//! What takes the place of a request when a folder is audited.

use std::sync::Arc;

use http::StatusCode;
use mannerly_fetch::{FetchEnd, SendOutcome};
use mannerly_policy::crawl::{PageStatus, TargetKind};

use super::download::{CrawlDownload, FetchResult, FileResult, Resource};
use super::fetcher::CrawlFetcher;
use super::folder::FolderReader;
use super::page_result::PageResult;

/// Reads a page or a sitemap from the folder that is audited. That takes no request.
pub(super) async fn read_from_folder(
    fetcher: Arc<CrawlFetcher>,
    folder: Arc<FolderReader>,
    resource: Resource,
) -> (FetchResult, u32) {
    let _turn = folder.turns.acquire().await;
    let Resource::Page(page) = resource else {
        let download = CrawlDownload::new(resource);
        let url = download.url().clone();
        let file = match folder.read(&fetcher.file_request(url.clone())) {
            Ok(response) => FileResult::of(FetchEnd::Answered(response)),
            Err(row) => match (row.status, row.error) {
                (PageStatus::NotFound, _) | (_, None) => FileResult::Absent(StatusCode::NOT_FOUND),
                (_, Some(why)) => FileResult::ServerError(why),
            },
        };
        return (FetchResult::File(download, url, file), 0);
    };
    let mut request = fetcher.page_request(&page);
    if fetcher.renders && page.kind == TargetKind::Page {
        request.url = folder.index.with_app_fallback(request.url);
    }
    let mut result = match folder.read(&request) {
        Ok(response) => fetcher.read(&page, &SendOutcome::Answered(response)).await,
        Err(row) => PageResult::new(*row),
    };
    // No rate limiter's notice stands in for a file.
    result.row.fingerprint = None;
    (FetchResult::Page(page, result), 0)
}
