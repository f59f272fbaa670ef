//! A page's way through a crawl. An asset or an outside URL goes the same way.

use mannerly_policy::crawl::{PageStatus, TargetKind};

use super::download::FetchResult;
use super::page_result::PageResult;
use super::pending_page::PendingPage;
use super::session::Session;
use super::site_queue::{PageStage, SiteQueue};

/// Takes a page through one of its three stages, and returns its result after the last. In between
/// it waits in its site's queue, and [`SiteQueue::next_event`] brings it back here.
///
/// The way continues in [`Frontier::write_batch`](super::frontier::Frontier::write_batch), where
/// the result becomes the page's row, and each new link becomes a pending row.
pub(super) fn crawl_page(
    stage: PageStage,
    site: &mut SiteQueue,
) -> Option<(PendingPage, Box<PageResult>)> {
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
                let Some(outcome) = fetcher.send_page(&page, &request, permit).await else {
                    return (FetchResult::still_pending(page), fetcher.take_session_requests());
                };
                let result = fetcher.read(&page, &outcome).await;
                fetcher.add_to_archive(request.url, sent_at, &outcome).await;
                let (result, requests) = FetchResult::of_page(page, result, outcome, queue_entry);
                (result, requests + fetcher.take_session_requests())
            });
        }
        PageStage::Done(page, _) if page.is_abandoned() => {}
        // A page that met no session starts anew, unless the crawl cannot sign in again.
        PageStage::Done(page, result) if result.row.status == PageStatus::Pending => {
            match site.fetcher.session.as_ref().and_then(Session::failure) {
                Some(why) => {
                    site.outage = Some(why);
                    site.is_closed = true;
                }
                None => site.push_if_allowed(page),
            }
        }
        // 3. Add the sitemaps that its robots.txt named. The result goes into the next batch.
        PageStage::Done(page, mut result) => {
            if page.kind == TargetKind::Page {
                result.sitemaps = site.take_sitemaps(&page, &result);
            }
            return Some((page, result));
        }
    }
    None
}
