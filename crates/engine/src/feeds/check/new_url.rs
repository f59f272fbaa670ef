//! A move that a response only suggests. It counts once a feed has been read at the new URL, by a
//! request that any later check could make again.

use std::collections::HashSet;

use mannerly_policy::identity::StableHash;
use mannerly_policy::routes::Preference;
use mannerly_store::feeds::Feed;
use url::Url;

use super::redirects::{feed_link, keeps_credentials};
use super::response::{Content, FeedResponse, Fetcher};

pub(super) struct NewUrl {
    url: Url,
    /// What it must list: a cookie may have been all that showed these posts.
    posts: HashSet<StableHash>,
    route: Preference,
}

pub(super) enum NewUrlTest {
    Confirmed(Box<FeedResponse>),
    /// The URL leads back to the feed, so it need not be tried again.
    Circular,
    Unconfirmed,
}

impl NewUrl {
    /// From a permanent redirect that brought no document or needed a cookie, or from the document's
    /// `itunes:new-feed-url`.
    pub fn named_by(feed: &Feed, response: &FeedResponse) -> Option<Self> {
        let (last_document, parsed) = match &response.content {
            Content::Document(last_document, parsed) => (last_document, Some(parsed)),
            Content::NotModified(last_document) | Content::SameBody(last_document) => {
                (last_document, None)
            }
            Content::WebPage { .. } | Content::Error(..) => return None,
        };
        let (url, posts) =
            match (parsed, &response.redirects.moved_to, &response.redirects.with_cookies) {
                // This response is the move itself.
                (Some(_), Some(_), _) => return None,
                (None, Some(url), _) => (url.clone(), HashSet::new()),
                (Some(parsed), None, Some(url)) => (url.clone(), parsed.post_hashes().collect()),
                _ => {
                    let url = feed_link(&feed.url, last_document.new_url.clone()?);
                    if url == feed.url || !keeps_credentials(feed, &url) {
                        return None;
                    }
                    (url, HashSet::new())
                }
            };
        Some(Self { url, posts, route: response.preferred_route() })
    }

    pub async fn test(self, fetcher: &Fetcher<'_>, feed: &Feed) -> NewUrlTest {
        let mut response = fetcher.fetch_other(feed, self.url.clone(), self.route).await;
        let Content::Document(last_document, parsed) = &response.content else {
            return NewUrlTest::Unconfirmed;
        };
        let points_back = |url: &Url| feed_link(&feed.url, url.clone()) == feed.url;
        if response.redirects.came_back || last_document.new_url.as_ref().is_some_and(points_back) {
            return NewUrlTest::Circular;
        }
        if !self.posts.is_subset(&parsed.post_hashes().collect()) {
            return NewUrlTest::Unconfirmed;
        }
        response.redirects.moved_to.get_or_insert(self.url);
        NewUrlTest::Confirmed(Box::new(response))
    }
}
