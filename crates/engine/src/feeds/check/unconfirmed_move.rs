//! A move that a response only suggests. It counts once a feed has been read at the new URL, by a
//! request that any later check could make again.

use std::collections::HashSet;

use mannerly_policy::Time;
use mannerly_policy::identity::StableHash;
use mannerly_policy::routes::Preference;
use mannerly_store::Result;
use mannerly_store::feeds::Feed;
use url::Url;

use super::record;
use super::redirects::{feed_link, keeps_credentials};
use super::response::{Content, FeedResponse, Fetcher};

pub(super) struct UnconfirmedMove {
    url: Url,
    /// What it must list: a cookie may have been all that showed these posts.
    posts: HashSet<StableHash>,
    route: Preference,
}

impl UnconfirmedMove {
    pub fn of(feed: &Feed, response: &FeedResponse) -> Option<Self> {
        let last_document = match &response.content {
            Content::Document(last, _) | Content::NotModified(last) | Content::SameBody(last) => {
                last
            }
            Content::WebPage { .. } | Content::Error(..) => return None,
        };
        let to = |url, posts| Some(Self { url, posts, route: response.preferred_route() });
        // A 301 that brought a document is a move already, and one that brought none is not yet.
        if let Some(url) = &response.redirects.moved_to {
            return if response.parsed().is_some() {
                None
            } else {
                to(url.clone(), HashSet::new())
            };
        }
        // A 301 that set a cookie on the way.
        if let (Some(url), Some(parsed)) = (&response.redirects.with_cookies, response.parsed()) {
            return to(url.clone(), parsed.post_hashes().collect());
        }
        // `itunes:new-feed-url`.
        let url = feed_link(&feed.url, last_document.new_url.clone()?);
        if url != feed.url && keeps_credentials(feed, &url) {
            to(url, HashSet::new())
        } else {
            None
        }
    }

    /// Returns the new URL's response, if the feed is there. Otherwise it ends the check.
    pub async fn confirm(
        self,
        fetcher: &Fetcher<'_>,
        feed: &Feed,
        started: Time,
    ) -> Result<Option<Box<FeedResponse>>> {
        let mut response = fetcher.fetch_other(feed, self.url.clone(), self.route).await;
        let mut leads_back = false;
        if let Content::Document(last_document, parsed) = &response.content {
            let is_old_url = |url: &Url| feed_link(&feed.url, url.clone()) == feed.url;
            leads_back = response.redirects.came_back
                || last_document.new_url.as_ref().is_some_and(is_old_url);
            if !leads_back && self.posts.is_subset(&parsed.post_hashes().collect()) {
                response.redirects.moved_to.get_or_insert(self.url);
                return Ok(Some(Box::new(response)));
            }
        }
        // A URL that leads back to the feed need not be tried again.
        record::not_moved(fetcher.context, feed, started, leads_back).await?;
        Ok(None)
    }
}
