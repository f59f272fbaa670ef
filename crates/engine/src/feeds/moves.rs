//! A feed that has a new URL for good, which may be that of another feed.
//!
//! Readers move, and entries never do: whoever did not follow a URL gets nothing that only it listed.

use mannerly_formats::urls;
use mannerly_store::events::EventKind;
use mannerly_store::feeds::{self, Access, Feed, FeedId, Merger, Predecessor, Seen};
use mannerly_store::{Result, checks, entries};
use serde_json::json;
use url::Url;

use super::Planner;

/// A feed's URL in an event.
pub(super) fn announced(url: &Url) -> Url {
    urls::without_credentials(url.clone())
}

impl Planner<'_> {
    /// Moves a feed from one URL to another, unless another feed is there: the caller then merges
    /// the two. Returns the feed that is at `to`, or `None` if the first is no longer at `from`.
    pub(super) fn move_unless_taken(
        &self,
        id: FeedId,
        from: &Url,
        to: Url,
    ) -> Result<Option<FeedId>> {
        let Some(mut feed) = feeds::reread(self.tx, id, from)? else { return Ok(None) };
        if let Some(other) = self.feed_at(&to, &feed.access)? {
            return Ok(Some(other.id));
        }
        self.relocate(&mut feed, to)?;
        Ok(Some(id))
    }

    /// The feed that is fetched from this URL, in this way.
    pub(super) fn feed_at(&self, url: &Url, access: &Access) -> Result<Option<Feed>> {
        let occupants = feeds::occupants(self.tx, url)?;
        match occupants.iter().find(|one| one.left_at.is_none() && one.access == *access) {
            Some(occupant) => feeds::row(self.tx, occupant.feed),
            None => Ok(None),
        }
    }

    /// No other feed may be at `url`. The feed stays with its site, which may still be checking it.
    pub(super) fn relocate(&self, feed: &mut Feed, url: Url) -> Result<()> {
        let data =
            json!({"feed_id": feed.id, "url": announced(&url), "old_url": announced(&feed.url)});
        let former = self.predecessors_at(&feeds::occupants(self.tx, &url)?, &feed.access)?;
        let at = entries::reserve(self.tx, 1)?;
        self.inherit(feed, former, at)?;
        feeds::relocate(self.tx, feed, url, at)?;
        // An error may quote what the old URL answered, key included.
        checks::remove_failed(self.tx, feed.id)?;
        feed.seen = Seen { offer: feed.seen.offer.take(), ..Seen::default() };
        feed.version += 1;
        self.save(feed)?;
        self.announce(EventKind::FeedMoved, feed.id, data)
    }

    /// Gives the feed to the site that its URL belongs to. Says whether that is another one, and
    /// the feed must be saved.
    pub(super) fn regroup(&self, feed: &mut Feed) -> Result<bool> {
        let site = self.site_of(&feed.url);
        if site == feed.site {
            return Ok(false);
        }
        // To its new site, any due time is news.
        feed.due = None;
        feeds::set_site(self.tx, feed, site).map(|()| true)
    }

    /// `target` must be saved afterwards.
    pub(super) fn merge(&self, mut feed: Feed, target: &mut Feed) -> Result<()> {
        let at = entries::reserve(self.tx, 1)?;
        let mut predecessors = feed.predecessors.clone();
        if feed.facts.fetched {
            predecessors.push(Predecessor { feed: feed.id, until: at });
        }

        self.leave_hub(&feed)?;
        feed.seen = Seen::default();
        feed.facts.failures = 0;
        feeds::merge(self.tx, &mut feed, Merger { into: target.id, at })?;
        self.save(&mut feed)?;
        self.count_readers(target)?;
        let twins = self.inherit(target, predecessors, at)?;

        let pairs: Vec<_> = (twins.iter().filter(|(earlier_feed, _)| *earlier_feed == feed.id))
            .map(|(_, twins)| json!({"old_id": twins.earlier, "id": twins.later}))
            .collect();
        let data = json!({
            "feed_id": target.id,
            "url": announced(&target.url),
            "old_feed_id": feed.id,
            "old_url": announced(&feed.url),
            "entries": pairs,
        });
        self.announce(EventKind::FeedMerged, feed.id, data)
    }
}
