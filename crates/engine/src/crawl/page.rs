//! A page's way through a crawl.

use super::collector::ResultCollector;
use super::download::FetchResult;
use super::page_result::{PageResult, bytes_to_parse};
use super::parse_guard::guarded;
use super::site_queue::{PageStage, SiteQueue};

/// Takes a page through one of its three stages. In between it waits in its site's queue, and
/// [`SiteQueue::next_event`] brings it back here.
///
/// The way continues in [`Frontier::write_batch`](super::frontier::Frontier::write_batch), where
/// the result becomes the page's row, and each new link becomes a pending row.
pub(super) fn crawl_page(stage: PageStage, site: &mut SiteQueue, results: &mut ResultCollector) {
    match stage {
        // 1. Obey robots.txt, and wait for the governor. A page whose robots.txt is still to be
        // fetched waits for that first, and a disallowed one skips to stage 3.
        PageStage::Pending(page) => site.push_if_allowed(page),
        // 2. Send the request and read the response, in a task, so that pages are parsed in
        // parallel. After a refusal the page waits for the governor again.
        PageStage::Permitted(page, queue_entry, permit) => {
            let fetcher = site.fetcher.clone();
            site.in_flight.spawn(async move {
                let request = fetcher.page_request(&page);
                let sent_at = fetcher.clock.now();
                let outcome = permit.send(&request).await;
                let read = async { PageResult::read(&page, &outcome) };
                let bytes = bytes_to_parse(&outcome);
                let result = guarded(&fetcher.markers, &page.url, bytes, read).await;
                let result = result.unwrap_or_else(PageResult::failed);
                fetcher.add_to_archive(request.url, sent_at, &outcome).await;
                FetchResult::of_page(page, result, outcome, queue_entry)
            });
        }
        // 3. Find the pages that it leads to, and add its result to the batch for the next write.
        PageStage::Done(page, mut result) => {
            results.resolve_redirect(&page, &mut result);
            result.sitemaps = site.take_sitemaps(&page, &result);
            results.add_page(page, result);
        }
    }
}
