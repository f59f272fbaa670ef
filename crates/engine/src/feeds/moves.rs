//! A feed that has a new URL for good, which may be that of another feed.

use mannerly_policy::Site;
use mannerly_policy::identity::{Match, identify};
use mannerly_store::entries::marks::{self, FeedHistory};
use mannerly_store::events::EventKind;
use mannerly_store::feeds::{self, Feed, FeedId};
use mannerly_store::{Result, entries};
use serde_json::json;
use url::Url;

use super::Planner;
use super::view::shown;

impl Planner<'_> {
    /// Returns the feed that is at `url` afterwards: this one, or the one that it became part of.
    pub(super) fn move_feed(&self, id: FeedId, url: Url) -> Result<FeedId> {
        let mut feed = feeds::require(self.tx, id)?;
        match feeds::at_url(self.tx, &url)? {
            Some(other) if other.id != feed.id => self.merge(&feed, other),
            _ if url == feed.url => Ok(feed.id),
            _ => {
                let data =
                    json!({"feed_id": feed.id, "url": shown(&url), "old_url": shown(&feed.url)});
                let site = self.site_of(&url);
                self.relocate(&mut feed, url, site)?;
                self.save(&mut feed)?;
                self.announce(EventKind::FeedMoved, feed.id, data)?;
                Ok(feed.id)
            }
        }
    }

    /// The feed must be saved afterwards.
    pub(super) fn relocate(&self, feed: &mut Feed, url: Url, site: Site) -> Result<()> {
        if site != feed.site {
            // To its new site, any due time is news.
            feed.due = None;
        }
        feeds::relocate(self.tx, feed, url, site)
    }

    fn merge(&self, feed: &Feed, mut into: Feed) -> Result<FeedId> {
        let (ids, own): (Vec<_>, Vec<_>) = marks::of_feed(self.tx, feed.id)?.into_iter().unzip();
        let matches = identify(&own, |_| None, &mut FeedHistory::of(self.tx, into.id)?)?;
        for (id, matched) in ids.into_iter().zip(matches) {
            if let Match::Known(current) = matched {
                entries::unite(self.tx, id, current)?;
            }
        }
        self.leave_hub(feed)?;
        feeds::merge(self.tx, feed, into.id)?;

        if !into.facts.fetched {
            (into.seen, into.facts.fetched) = (feed.seen.clone(), feed.facts.fetched);
        }
        into.version += 1;
        self.count_readers(&mut into)?;
        self.count_posts(&mut into)?;
        self.save(&mut into)?;

        let data = json!({
            "feed_id": into.id,
            "url": shown(&into.url),
            "old_feed_id": feed.id,
            "old_url": shown(&feed.url),
        });
        self.announce(EventKind::FeedMerged, into.id, data)?;
        Ok(into.id)
    }
}
