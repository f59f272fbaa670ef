//! Feeds: what was last seen of each, and when it is due.

pub mod due;
pub mod history;
mod moves;
mod row;
pub mod settings;
pub mod sites;
pub mod survey;

use mannerly_policy::Site;
use mannerly_policy::identity::Mark;
use url::Url;

pub use moves::{merge, relocate};
pub use row::{Feed, Seen, Validators};

use crate::readers::ReaderId;
use crate::sql::{Json, id_type, params};
use crate::{Error, Result, Tx};
use row::select_feeds;

id_type!(FeedId);

/// Stores a feed that has never been checked, and gives it its id.
pub fn insert(tx: &Tx, feed: &mut Feed) -> Result<()> {
    let audience = &feed.facts.audience;
    feed.id = tx.one(
        "INSERT INTO feeds (url, url_hash, site, mirror_secret, added_at, subscribers,
             active_readers, plan_interval, boosted, readers_stale_at, opted_out, check_interval,
             due_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13) RETURNING id",
        params![
            feed.url,
            url_hash(&feed.url),
            feed.site,
            feed.mirror_secret,
            feed.facts.added,
            audience.subscribers,
            audience.active,
            audience.max_interval,
            audience.boosted,
            audience.stale_at,
            feed.facts.opted_out,
            feed.interval,
            feed.due,
        ],
    )?;
    Ok(())
}

/// Writes all but the feed's URL and site, which only [`relocate`] changes.
pub fn save(tx: &Tx, feed: &Feed) -> Result<()> {
    let Feed { seen, facts, .. } = feed;
    let (audience, posts) = (&facts.audience, &facts.posts);
    tx.execute(
        "UPDATE feeds SET title = ?2, site_url = ?3, offer = ?4, etag = ?5,
             last_modified = ?6, body_hash = ?7, body_bytes = ?8, version = ?9, subscribers = ?10,
             active_readers = ?11, plan_interval = ?12, boosted = ?13, readers_stale_at = ?14,
             recent_posts = ?15, last_post_at = ?16, posts_stale_at = ?17, fetched = ?18,
             checked_at = ?19, failures = ?20, pushed_until = ?21, opted_out = ?22, asked_at = ?23,
             check_interval = ?24, due_at = ?25, gone = ?26, preferred_route = ?27
         WHERE id = ?1",
        params![
            feed.id,
            seen.title,
            seen.site_url,
            seen.offer.as_ref().map(Json),
            seen.validators.etag,
            seen.validators.last_modified,
            seen.body_hash,
            seen.body_bytes,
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
            feed.asked,
            feed.interval,
            feed.due,
            feed.gone,
            feed.preferred_route.as_ref().map(Json),
        ],
    )
    .map(drop)
}

/// The feed with this id, or the one that it was merged into.
pub fn get(tx: &Tx, id: FeedId) -> Result<Option<Feed>> {
    if let Some(feed) = tx.optional(select_feeds!("WHERE id = ?1"), params![id])? {
        return Ok(Some(feed));
    }
    let merged = select_feeds!("WHERE id = (SELECT feed_id FROM merged_feeds WHERE id = ?1)");
    tx.optional(merged, params![id])
}

/// As [`get`], for an id that came from the store: feeds are never removed.
pub fn require(tx: &Tx, id: FeedId) -> Result<Feed> {
    get(tx, id)?.ok_or_else(|| Error::Damaged(format!("feed {id} is missing")))
}

/// The feed that is at this URL, or once was.
pub fn at_url(tx: &Tx, url: &Url) -> Result<Option<Feed>> {
    let id = tx.optional(
        "SELECT id FROM feeds WHERE url_hash = ?1 AND url = ?2
         UNION ALL SELECT feed_id FROM feed_aliases WHERE url_hash = ?1 AND url = ?2",
        params![url_hash(url), url],
    )?;
    id.map_or(Ok(None), |id| get(tx, id))
}

/// The mirror secret that this id was given, also if its feed has since been merged.
pub fn mirror_secret(tx: &Tx, id: FeedId) -> Result<Option<String>> {
    tx.optional(
        "SELECT mirror_secret FROM feeds WHERE id = ?1
         UNION ALL SELECT mirror_secret FROM merged_feeds WHERE id = ?1",
        params![id],
    )
}

/// Which feeds a list holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    All,
    /// Those with a subscriber.
    Followed,
    FollowedBy(ReaderId),
    OptedOut,
}

/// In the order of their ids.
pub fn page(tx: &Tx, selection: Selection, after: FeedId, limit: usize) -> Result<Vec<Feed>> {
    let sql = match selection {
        Selection::All => select_feeds!("WHERE id > ?1 ORDER BY id LIMIT ?2"),
        Selection::Followed => {
            select_feeds!("WHERE id > ?1 AND subscribers > 0 ORDER BY id LIMIT ?2")
        }
        Selection::OptedOut => {
            select_feeds!("WHERE id > ?1 AND opted_out = 1 ORDER BY id LIMIT ?2")
        }
        Selection::FollowedBy(reader) => {
            let sql = select_feeds!(
                "JOIN subscriptions ON feed_id = id
                 WHERE reader_id = ?3 AND feed_id > ?1 ORDER BY feed_id LIMIT ?2"
            );
            return tx.all(sql, params![after, limit, reader]);
        }
    };
    tx.all(sql, params![after, limit])
}

/// The feeds whose site is `suffix` or ends in it, in the order of their ids.
pub fn page_under(tx: &Tx, suffix: &Site, after: FeedId, limit: usize) -> Result<Vec<Feed>> {
    let sql = select_feeds!("WHERE id > ?1 AND (site = ?3 OR site LIKE ?4) ORDER BY id LIMIT ?2");
    tx.all(sql, params![after, limit, suffix, format!("%.{suffix}")])
}

fn url_hash(url: &Url) -> Mark {
    Mark::of(url.as_str())
}
