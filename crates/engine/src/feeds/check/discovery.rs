//! A web page that was added as a feed, and which of its links takes its place.

use mannerly_store::feeds::{Feed, Validators};

use super::redirects::{Redirects, feed_link, keeps_credentials};
use super::response::{Content, FeedResponse, Fetcher};

/// How many of a page's `rel=alternate` links are tried.
pub(crate) const MOST_ALTERNATES: usize = 10;

/// The response of the first link that is a feed, or of an earlier one that may yet be.
pub(super) async fn first_linked_feed(
    fetcher: &Fetcher<'_>,
    feed: &Feed,
    page: FeedResponse,
) -> FeedResponse {
    let Content::WebPage { feed_links, hub, .. } = &page.content else { return page };
    // A link that fails for now is waited for, but only until the feed is `gone_after` old.
    let age = fetcher.context.clock.now().since(feed.facts.added);
    let waits_for_links = age < fetcher.context.config.feeds.gone_after();
    for link in feed_links.iter().take(MOST_ALTERNATES) {
        let link = feed_link(&feed.url, link.clone());
        let mut response = fetcher.fetch_other(feed, link.clone(), page.preferred_route()).await;
        let Content::Document(last_document, _) = &mut response.content else {
            if response.is_refusal() || (response.is_transient && waits_for_links) {
                return response;
            }
            continue;
        };
        // A stranger's page must not choose the hub of a feed that others may come to follow.
        let is_pages_own = link.host() == feed.url.host() && response.redirects.moved_to.is_none();
        if last_document.offer.is_none() && is_pages_own {
            last_document.offer = hub.as_deref().cloned();
        }
        if keeps_credentials(feed, &link) {
            response.redirects.moved_to.get_or_insert(link);
        } else {
            // The page stays the feed's URL, and is followed again at each check.
            last_document.validators = Validators::default();
            last_document.body_hash = None;
            response.redirects = Redirects::default();
        }
        return response;
    }
    page
}
