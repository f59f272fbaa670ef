//! A feed that has a new URL for good, which may be that of another feed.
//!
//! Subscriptions move, and entries never do. So nobody gets an entry that was listed only at a URL
//! which they did not follow.

use mannerly_formats::urls;
use mannerly_store::entries::{LogPosition, listings};
use mannerly_store::feeds::{
    self, Feed, FeedAccess, FeedId, LastDocument, MergedInto, Predecessor,
};
use mannerly_store::{Result, checks, entries};
use url::Url;

use super::predecessors::{self, Succession};
use super::{FeedTransaction, hub, schedule};
use crate::events::{FeedMerged, FeedMoved, MergedEntry};

/// A feed's URL in an event.
pub(super) fn event_url(url: &Url) -> Url {
    urls::without_credentials(url.clone())
}

/// Moves a feed from one URL to another, unless another feed is there: the caller then merges
/// the two. Returns the feed that is at `to`, or `None` if the first is no longer at `from`.
pub(crate) fn move_unless_taken(
    tx: &FeedTransaction,
    id: FeedId,
    from: &Url,
    to: Url,
) -> Result<Option<FeedId>> {
    let Some(mut feed) = feeds::reread(tx, id, from)? else { return Ok(None) };
    if let Some(other) = feed_at(tx, &to, &feed.access)? {
        return Ok(Some(other.id));
    }
    relocate(tx, &mut feed, to)?;
    Ok(Some(id))
}

/// The feed that is fetched from this URL, in this way.
pub(crate) fn feed_at(
    tx: &FeedTransaction,
    url: &Url,
    access: &FeedAccess,
) -> Result<Option<Feed>> {
    let at_url = feeds::ever_at_url(tx, url)?;
    match at_url.iter().find(|one| one.left_at.is_none() && one.access == *access) {
        Some(one) => feeds::get_even_if_merged(tx, one.feed),
        None => Ok(None),
    }
}

/// No other feed may be at `url`. The feed stays with its site, which may still be checking it.
pub(crate) fn relocate(tx: &FeedTransaction, feed: &mut Feed, url: Url) -> Result<()> {
    let data = FeedMoved { feed_id: feed.id, url: event_url(&url), old_url: event_url(&feed.url) };
    let at_url = feeds::ever_at_url(tx, &url)?;
    let former: Vec<_> = predecessors::formerly_at(&at_url, &feed.access).collect();
    let former_feeds = feeds::get_all(tx, former.iter().map(|one| one.feed))?;
    let succession =
        Succession::begin(tx, feed, predecessors::with_ancestors(former, &former_feeds))?;
    // An error may quote what the old URL answered, key included.
    checks::remove_failed(tx, feed.id)?;
    feed.last_error = None;
    listings::forget_digests(tx, feed.id)?;

    let at = entries::reserve(tx, 1)?;
    succession.end(tx, feed, at)?;
    feeds::move_to(tx, feed, url, at)?;
    feed.last_document =
        LastDocument { offer: feed.last_document.offer.take(), ..LastDocument::default() };
    feeds::details::remove(tx, feed.id)?;
    feed.version += 1;
    schedule::save(tx, feed)?;
    tx.emit(feed.id, data)
}

/// Gives the feed to the site that its URL belongs to. Says whether that is another one, and
/// the feed must be saved.
pub(crate) fn regroup(tx: &FeedTransaction, feed: &mut Feed) -> Result<bool> {
    let site = tx.site_of(&feed.url);
    if site == feed.site {
        return Ok(false);
    }
    // With no earlier due time, saving the feed marks its new site as due.
    feed.due = None;
    feeds::set_site(tx, feed, site)?;
    Ok(true)
}

/// `target` must be saved afterwards.
pub(crate) fn merge(tx: &FeedTransaction, mut feed: Feed, target: &mut Feed) -> Result<()> {
    let mut predecessors = feed.predecessors.clone();
    if feed.may_have_entries() {
        predecessors.push(Predecessor { feed: feed.id, until: LogPosition::END });
    }
    let succession = Succession::begin(tx, target, predecessors)?;
    hub::leave(tx, &feed)?;
    feed.last_document = LastDocument::default();
    feeds::details::remove(tx, feed.id)?;
    feed.facts.failures = 0;
    feed.last_error = None;

    let at = entries::reserve(tx, 1)?;
    feeds::merge(tx, &mut feed, MergedInto { into: target.id, at })?;
    schedule::save(tx, &mut feed)?;
    schedule::count_readers(tx, [&mut *target])?;
    let mut pairs = Vec::new();
    for pair in succession.end(tx, target, at)? {
        if pair.predecessor.feed == feed.id {
            pairs.push(MergedEntry { old_id: pair.earlier, id: pair.later });
        }
    }
    let data = FeedMerged {
        feed_id: target.id,
        url: event_url(&target.url),
        old_feed_id: feed.id,
        old_url: event_url(&feed.url),
        entries: pairs,
    };
    tx.emit(feed.id, data)
}
