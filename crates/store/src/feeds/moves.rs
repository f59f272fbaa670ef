//! Moves and merges. A permanent redirect (301 or 308) changes the feed's URL and keeps the old one
//! as an alias; if another feed has the new URL already, the two are merged.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::slice;

use itertools::Itertools;
use mannerly_formats::urls;
use mannerly_policy::Site;
use url::Url;

use super::feed::SELECT;
use super::{Feed, FeedAccess, FeedId, MergedInto, url_hash};
use crate::entries::{LogPosition, withheld};
use crate::sql::{Rows, from_row, params};
use crate::{Result, Tx, articles, subscriptions};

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
    Ok(ever_at_urls(tx, slice::from_ref(url))?.concat())
}

/// As [`ever_at_url`], for each.
pub fn ever_at_urls(tx: &Tx, urls: &[Url]) -> Result<Vec<Vec<FeedAtUrl>>> {
    // A long document's first entries are stored before the feed counts as fetched.
    const WAS_READ: &str = "CASE WHEN fetched = 1 THEN fetched ELSE coalesce(
        (SELECT 1 FROM entry_marks m WHERE m.feed_id = feeds.id LIMIT 1), 0) END";
    let mut rows = Rows::default();
    for (number, url) in urls.iter().enumerate() {
        rows.push(params![number, url_hash(url), url]);
    }
    let sql = format!(
        "SELECT number, id, headers, owner_id, {WAS_READ}, merged_at FROM batch CROSS JOIN feeds
         WHERE url_hash = hash AND url = wanted
         UNION ALL
         SELECT number, id, headers, owner_id, {WAS_READ}, left_at
         FROM batch CROSS JOIN feed_aliases a CROSS JOIN feeds
         WHERE a.url_hash = hash AND a.url = wanted AND id = feed_id"
    );
    let mut found: Vec<(usize, FeedAtUrl)> = tx.all_for_rows("number, hash, wanted", &sql, rows)?;
    found.sort_by_key(|(_, one)| {
        (one.left_at.is_some(), !one.was_read, Reverse(one.left_at), one.feed)
    });
    let mut at_urls = vec![Vec::new(); urls.len()];
    for (number, one) in found {
        at_urls[number].push(one);
    }
    Ok(at_urls)
}

/// Pairs each feed with itself, and with every feed that it has become. It locks none.
pub fn successors(
    tx: &Tx,
    feeds: impl IntoIterator<Item = FeedId>,
) -> Result<HashSet<(FeedId, FeedId)>> {
    let sql = "SELECT * FROM (
                   WITH RECURSIVE chain (origin, link) AS (
                       SELECT wanted, wanted FROM batch
                       UNION ALL
                       SELECT origin, (SELECT merged_into FROM feeds WHERE id = link) FROM chain
                       WHERE link IS NOT NULL)
                   SELECT * FROM chain) AS links
               WHERE link IS NOT NULL";
    let pairs = tx.all_for_rows("wanted", sql, Rows::of(feeds.into_iter().unique()))?;
    Ok(pairs.into_iter().collect())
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
    set_url(tx, feed, url)
}

/// Overwrites the password in the URLs of the feed and of those that were merged into it, and
/// drops their aliases.
pub fn forget_login(tx: &Tx, feed: &Feed) -> Result<()> {
    for mut feed in with_merged(tx, vec![feed.clone()])? {
        if urls::has_login(&feed.url) {
            let hidden = urls::with_login_hidden(feed.url.clone());
            set_url(tx, &mut feed, hidden)?;
            tx.execute("DELETE FROM feed_aliases WHERE feed_id = ?1", params![feed.id])?;
        }
    }
    Ok(())
}

/// The feeds, those that were merged into them, those that were merged into these, and so on.
pub(super) fn with_merged(tx: &Tx, mut feeds: Vec<Feed>) -> Result<Vec<Feed>> {
    let sql = format!("{SELECT} JOIN batch ON merged_into = wanted {}", tx.locking("feeds"));
    let mut searched = 0;
    while searched < feeds.len() {
        let targets = Rows::of(feeds[searched..].iter().map(|feed| feed.id));
        searched = feeds.len();
        feeds.extend(tx.all_for_rows::<Feed>("wanted", &sql, targets)?);
    }
    Ok(feeds)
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
    subscriptions::hand_over(tx, feed.id, into)?;
    articles::queue_latest(tx, [into])?;
    let sql = "UPDATE subscriptions SET moved_to = ?2 WHERE feed_id = ?1 OR moved_to = ?1";
    tx.execute(sql, params![feed.id, into])?;
    feed.merged = Some(merged);
    let sql = "UPDATE feeds SET merged_into = ?2, merged_at = ?3 WHERE id = ?1";
    tx.execute(sql, params![feed.id, into, at])
}
