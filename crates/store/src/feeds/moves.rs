use mannerly_policy::Site;
use url::Url;

use super::{Feed, FeedId, url_hash};
use crate::sql::params;
use crate::{Result, Tx};

/// Gives a feed another URL or site. Its old URL stays an alias.
pub fn relocate(tx: &Tx, feed: &mut Feed, url: Url, site: Site) -> Result<()> {
    if url != feed.url {
        add_alias(tx, &feed.url, feed.id)?;
        tx.execute(
            "DELETE FROM feed_aliases WHERE url_hash = ?1 AND url = ?2",
            params![url_hash(&url), url],
        )?;
    }
    (feed.url, feed.site) = (url, site);
    tx.execute(
        "UPDATE feeds SET url = ?2, url_hash = ?3, site = ?4 WHERE id = ?1",
        params![feed.id, feed.url, url_hash(&feed.url), feed.site],
    )
    .map(drop)
}

/// Hands all that belongs to `feed` to `into`, and removes it. Its id and URLs go on resolving.
///
/// Entries that both have must be [united](crate::entries::unite) first, and `into` recounted afterwards.
pub fn merge(tx: &Tx, feed: &Feed, into: FeedId) -> Result<()> {
    for sql in [
        "INSERT INTO subscriptions (reader_id, feed_id, boost)
         SELECT reader_id, ?2, boost FROM subscriptions WHERE feed_id = ?1
         ON CONFLICT (reader_id, feed_id) DO UPDATE SET boost = 1 WHERE excluded.boost = 1",
        "INSERT INTO merged_feeds (id, mirror_secret, feed_id)
         SELECT id, mirror_secret, ?2 FROM feeds WHERE id = ?1",
        "UPDATE merged_feeds SET feed_id = ?2 WHERE feed_id = ?1",
        "UPDATE feed_aliases SET feed_id = ?2 WHERE feed_id = ?1",
        "UPDATE entry_marks SET feed_id = ?2 WHERE feed_id = ?1",
        "UPDATE entries SET feed_id = ?2 WHERE feed_id = ?1",
        "DELETE FROM feed_listings WHERE feed_id IN (?1, ?2)",
        "UPDATE checks SET feed_id = ?2 WHERE feed_id = ?1",
    ] {
        tx.execute(sql, params![feed.id, into])?;
    }
    for sql in ["DELETE FROM subscriptions WHERE feed_id = ?1", "DELETE FROM feeds WHERE id = ?1"] {
        tx.execute(sql, params![feed.id])?;
    }
    add_alias(tx, &feed.url, into)
}

fn add_alias(tx: &Tx, url: &Url, feed: FeedId) -> Result<()> {
    tx.execute(
        "INSERT INTO feed_aliases (url_hash, url, feed_id) VALUES (?1, ?2, ?3)",
        params![url_hash(url), url, feed],
    )
    .map(drop)
}
