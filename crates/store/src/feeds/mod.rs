//! Feeds: what was last seen of each, and when it is due.
//!
//! A write that reads a feed keeps all others from changing it until it ends. That covers what
//! belongs to the feed too: its entries, its subscribers and its WebSub subscription.
//!
//! A permanent redirect (301 or 308) is stored in `moves.rs`.

pub mod details;
pub mod due;
pub mod erasure;
mod feed;
pub mod history;
mod insertion;
mod moves;
pub mod remains;
pub mod search;
pub mod settings;
pub mod sites;
pub mod witnesses;

use std::collections::HashMap;

use mannerly_policy::Site;
use mannerly_policy::identity::StableHash;
use url::Url;

use feed::SELECT;
pub use feed::{
    Feed, FeedAccess, Headers, LastDocument, MergedInto, OpenGap, Predecessor, Validators,
};
pub use insertion::insert_all;
pub use moves::{
    FeedAtUrl, ever_at_url, ever_at_urls, forget_login, merge, move_to, set_site, successors,
};

pub use crate::ids::FeedId;
use crate::readers::ReaderId;
use crate::sql::{AsJson, Rows, params};
use crate::{Result, Tx};

/// Writes all but what has a function of its own: the URL, the site, a merge and the mirror.
pub fn save_all<'a>(tx: &Tx, feeds: impl IntoIterator<Item = &'a Feed>) -> Result<()> {
    let columns = "title, site_url, offer, etag, last_modified, body_hash, body_bytes, version,
        subscribers, active_readers, plan_interval, boosted, readers_stale_at, recent_posts,
        last_post_at, posts_stale_at, fetched, checked_at, failures, pushed_until, opted_out,
        extra_check_at,
        asked_at, check_interval, due_at, gone, preferred_route, missing_since, source_url, new_url,
        predecessors, abandoned_at, abandoned_by, outage_since, put_off_at, known_causes,
        last_error, open_gap";
    let mut rows = Rows::default();
    for feed in feeds {
        let Feed { last_document, facts, .. } = feed;
        let audience = &facts.audience;
        let posts = &facts.posts;
        rows.push(params![
            feed.id,
            last_document.title,
            last_document.site_url,
            last_document.offer,
            last_document.validators.etag,
            last_document.validators.last_modified,
            last_document.body_hash,
            last_document.body_bytes,
            feed.version,
            audience.subscribers,
            audience.active,
            audience.max_interval,
            audience.boosted,
            audience.stale_at,
            posts.recent,
            posts.last,
            posts.stale_at,
            facts.fetched,
            facts.last_check,
            facts.failures,
            facts.pushed_until,
            facts.opted_out,
            feed.extra_checks.last_start,
            feed.extra_checks.due,
            feed.interval,
            feed.due,
            feed.presence.is_gone(),
            feed.preferred_route.as_ref().map(AsJson),
            feed.presence.missing_since(),
            last_document.source,
            last_document.new_url,
            stored_predecessors(feed),
            feed.abandoned,
            feed.abandoned_by,
            facts.network_wait.map(|wait| wait.outage_since),
            facts.network_wait.map(|wait| wait.put_off_at),
            (!feed.known_causes.is_empty()).then_some(AsJson(&feed.known_causes)),
            feed.last_error,
            last_document.open_gap,
        ]);
    }
    tx.update_rows("feeds", "id", columns, rows)
}

fn stored_predecessors(feed: &Feed) -> Option<AsJson<&[Predecessor]>> {
    if feed.predecessors.is_empty() { None } else { Some(AsJson(&feed.predecessors)) }
}

pub fn set_mirror_secret(tx: &Tx, feed: &mut Feed, secret: String) -> Result<()> {
    feed.mirror_secret = secret;
    let sql = "UPDATE feeds SET mirror_secret = ?2 WHERE id = ?1";
    tx.execute(sql, params![feed.id, feed.mirror_secret])
}

/// The feed with this id, also if it was merged. `None` once it is erased.
pub fn get_even_if_merged(tx: &Tx, id: FeedId) -> Result<Option<Feed>> {
    tx.optional(&format!("{SELECT} WHERE id = ?1 {}", tx.locking("feeds")), params![id])
}

/// As [`get_even_if_merged`], for many.
pub fn get_all(tx: &Tx, ids: impl IntoIterator<Item = FeedId>) -> Result<HashMap<FeedId, Feed>> {
    let sql = format!("{SELECT} JOIN batch ON id = wanted {}", tx.locking("feeds"));
    let ids = Rows::of(ids);
    // A feed is large, so each move and each growth of the table counts.
    let mut feeds = HashMap::with_capacity(ids.len());
    tx.each_for_rows("wanted", &sql, ids, |feed: Feed| {
        feeds.insert(feed.id, feed);
    })?;
    Ok(feeds)
}

/// The feed with this id, or the one that it became.
pub fn get(tx: &Tx, mut id: FeedId) -> Result<Option<Feed>> {
    loop {
        match get_even_if_merged(tx, id)? {
            Some(Feed { merged: Some(merged), .. }) => id = merged.into,
            found => return Ok(found),
        }
    }
}

/// The feed as it is now, unless it has moved, merged or been erased since it was read. What was
/// fetched for it must then not be stored.
pub fn reread(tx: &Tx, id: FeedId, url: &Url) -> Result<Option<Feed>> {
    Ok(get_even_if_merged(tx, id)?.filter(|feed| feed.is_still_at(url)))
}

/// Which feeds a list holds. No merged one is among them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FeedSelection {
    All,
    /// Those with a subscriber.
    Followed,
    FollowedBy(ReaderId),
    OptedOut,
}

/// In the order of their ids.
pub fn page(tx: &Tx, selection: FeedSelection, after: FeedId, limit: usize) -> Result<Vec<Feed>> {
    let locking = tx.locking("feeds");
    let filter = match selection {
        FeedSelection::All => "",
        FeedSelection::Followed => "AND subscribers > 0",
        FeedSelection::OptedOut => "AND opted_out = 1",
        FeedSelection::FollowedBy(reader) => {
            let sql = format!(
                "{SELECT} JOIN subscriptions ON feed_id = id
                 WHERE reader_id = ?3 AND feed_id > ?1 AND moved_to IS NULL
                 ORDER BY feed_id LIMIT ?2 {locking}"
            );
            return tx.all(&sql, params![after, limit, reader]);
        }
    };
    let sql = format!(
        "{SELECT} WHERE id > ?1 {filter} AND merged_into IS NULL ORDER BY id LIMIT ?2 {locking}"
    );
    tx.all(&sql, params![after, limit])
}

/// The feeds whose site is `suffix` or ends in it, in order. It may have to read all feeds.
pub fn ids_under(tx: &Tx, suffix: &Site, after: FeedId, limit: usize) -> Result<Vec<FeedId>> {
    let sql =
        "SELECT id FROM feeds WHERE id > ?1 AND (site = ?3 OR site LIKE ?4) ORDER BY id LIMIT ?2";
    tx.all(sql, params![after, limit, suffix, format!("%.{suffix}")])
}

fn url_hash(url: &Url) -> StableHash {
    StableHash::of(url.as_str())
}
