//! Moves and merges. A permanent redirect (301 or 308) changes the feed's URL and keeps the old one
//! as an alias; if another feed has the new URL already, the two are merged.

use mannerly_formats::urls;
use mannerly_policy::Site;
use url::Url;

use super::{Feed, FeedAccess, FeedId, MergedInto, url_hash};
use crate::entries::{LogPosition, listings, withheld};
use crate::sql::{from_row, params};
use crate::{Result, Tx};

/// A feed that is at a URL, or once was.
#[derive(Clone)]
pub struct FeedAtUrl {
    pub feed: FeedId,
    pub access: FeedAccess,
    pub was_read: bool,
    /// When it moved away or was merged.
    pub left_at: Option<LogPosition>,
}

from_row!(FeedAtUrl: feed, access, was_read, left_at);

/// Those that are there now come first, then those that were read there, the last to leave first.
pub fn ever_at_url(tx: &Tx, url: &Url) -> Result<Vec<FeedAtUrl>> {
    let mut found: Vec<FeedAtUrl> = tx.all(
        "SELECT id, headers, owner_id, fetched, merged_at FROM feeds WHERE url_hash = ?1 AND url = ?2
         UNION ALL
         SELECT id, headers, owner_id, fetched, left_at FROM feed_aliases a CROSS JOIN feeds
         WHERE a.url_hash = ?1 AND a.url = ?2 AND id = feed_id",
        params![url_hash(url), url],
    )?;
    found.sort_by_key(|one| (one.left_at.is_some(), !one.was_read, std::cmp::Reverse(one.left_at)));
    Ok(found)
}

/// Gives a feed another URL, as after a 301, and withholds its entries from later subscribers.
/// The old URL stays an alias, unless its login has been replaced.
pub fn move_to(tx: &Tx, feed: &mut Feed, url: Url, at: LogPosition) -> Result<()> {
    if urls::have_same_login(&feed.url, &url) {
        tx.execute(
            "INSERT INTO feed_aliases (url_hash, url, feed_id, left_at) VALUES (?1, ?2, ?3, ?4)",
            params![url_hash(&feed.url), feed.url, feed.id, at],
        )?;
    }
    let sql = "DELETE FROM feed_aliases WHERE feed_id = ?1 AND url = ?2";
    tx.execute(sql, params![feed.id, url])?;
    withheld::withhold_all(tx, feed.id, at)?;
    listings::forget_digests(tx, feed.id)?;
    set_url(tx, feed, url)
}

/// Overwrites the password in the URLs of the feed and of those that were merged into it, and
/// drops their aliases.
pub fn forget_login(tx: &Tx, feed: FeedId) -> Result<()> {
    let mut pending = vec![feed];
    while let Some(id) = pending.pop() {
        pending.extend(merged_into(tx, id)?);
        let Some(mut feed) = super::get_even_if_merged(tx, id)? else { continue };
        if urls::has_login(&feed.url) {
            let hidden = urls::with_login_hidden(feed.url.clone());
            set_url(tx, &mut feed, hidden)?;
            tx.execute("DELETE FROM feed_aliases WHERE feed_id = ?1", params![id])?;
        }
    }
    Ok(())
}

pub(super) fn merged_into(tx: &Tx, feed: FeedId) -> Result<Vec<FeedId>> {
    tx.all("SELECT id FROM feeds WHERE merged_into = ?1", params![feed])
}

fn set_url(tx: &Tx, feed: &mut Feed, url: Url) -> Result<()> {
    feed.url = url;
    let sql = "UPDATE feeds SET url = ?2, url_hash = ?3 WHERE id = ?1";
    tx.execute(sql, params![feed.id, feed.url, url_hash(&feed.url)])
}

pub fn set_site(tx: &Tx, feed: &mut Feed, site: Site) -> Result<()> {
    feed.site = site;
    tx.execute("UPDATE feeds SET site = ?2 WHERE id = ?1", params![feed.id, feed.site])
}

/// Has the feed's readers follow another in its place. They keep access to its entries.
pub fn merge(tx: &Tx, feed: &mut Feed, merged: MergedInto) -> Result<()> {
    let MergedInto { into, at } = merged;
    tx.execute(
        "INSERT INTO subscriptions (reader_id, feed_id, boost, since)
         SELECT reader_id, ?2, boost, ?3 FROM subscriptions WHERE feed_id = ?1
         ON CONFLICT (reader_id, feed_id) DO UPDATE SET boost = 1 WHERE excluded.boost = 1",
        params![feed.id, into, at],
    )?;
    let sql = "UPDATE subscriptions SET moved_to = ?2 WHERE feed_id = ?1 OR moved_to = ?1";
    tx.execute(sql, params![feed.id, into])?;
    feed.merged = Some(merged);
    let sql = "UPDATE feeds SET merged_into = ?2, merged_at = ?3 WHERE id = ?1";
    tx.execute(sql, params![feed.id, into, at])
}
