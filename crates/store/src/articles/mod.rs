//! The entries that wait for their full text, and what their pages gave.
//!
//! An entry joins the queue with no site, since only the engine knows how sites are grouped. It
//! leaves with its result, or with its row in `entries`.

pub mod sites;

use std::collections::BTreeSet;

use mannerly_policy::{Note, Site, Time};

use crate::entries::timeline::POST_TIME;
use crate::ids::{EntryId, FeedId};
use crate::sql::{Dialect, Rows, from_row, params};
use crate::{Result, Tx};

/// So many of the entries that a feed already has get their full text.
const LATEST: usize = 10;

#[derive(Debug, Clone)]
pub struct QueuedArticle {
    pub entry: EntryId,
    pub feed: FeedId,
    pub link: Option<String>,
    /// Earlier attempts.
    pub failures: u32,
}

from_row!(QueuedArticle: entry, feed, link, failures);

/// A feed proxy's link would put all of its publishers in one site's queue.
const SELECT: &str = "SELECT q.entry_id, q.feed_id,
    (SELECT coalesce(original_url, url) FROM entries WHERE id = q.entry_id), q.failures
    FROM article_queue q";

fn has_full_text_reader(feed: &str) -> String {
    format!(
        "(SELECT 1 FROM subscriptions s WHERE s.feed_id = {feed} AND s.full_text = 1 LIMIT 1) = 1"
    )
}

/// Queues the newest entries of those feeds that have a subscription with full text. A page that
/// has been tried is not fetched again.
pub fn queue_latest(tx: &Tx, feeds: impl IntoIterator<Item = FeedId>) -> Result<()> {
    let newest = format!(
        "SELECT e.id FROM entries e WHERE e.feed_id = wanted AND e.withdrawn_at IS NULL
         ORDER BY {POST_TIME} DESC, e.id DESC LIMIT {LATEST}"
    );
    let is_among_newest = match tx.dialect() {
        Dialect::Sqlite => format!("IN ({newest})"),
        Dialect::Postgres => format!("= ANY (ARRAY ({newest}))"),
    };
    let sql = format!(
        "INSERT INTO article_queue (entry_id, feed_id)
         SELECT entries.id, entries.feed_id FROM batch CROSS JOIN entries
         WHERE {} AND entries.id {is_among_newest}
             AND full_text_html IS NULL AND full_text_error IS NULL
         ON CONFLICT DO NOTHING",
        has_full_text_reader("wanted")
    );
    tx.execute_for_rows("wanted", &sql, Rows::of(BTreeSet::from_iter(feeds)))
}

/// Queues those of the entries whose feed has a subscription with full text.
pub fn queue(tx: &Tx, entries: &[(EntryId, FeedId)]) -> Result<()> {
    let mut rows = Rows::default();
    for (entry, feed) in entries {
        rows.push(params![entry, feed]);
    }
    let sql = format!(
        "INSERT INTO article_queue (entry_id, feed_id) SELECT entry, feed FROM batch WHERE {}
         ON CONFLICT DO NOTHING",
        has_full_text_reader("feed")
    );
    tx.execute_for_rows("entry, feed", &sql, rows)
}

/// Those that have no site yet, the oldest first.
pub fn unassigned(tx: &Tx, limit: usize) -> Result<Vec<QueuedArticle>> {
    tx.all(&format!("{SELECT} WHERE q.site IS NULL ORDER BY q.entry_id LIMIT ?1"), params![limit])
}

/// Gives each article its site, and makes that ready. It belongs in a [`Store::write`].
///
/// [`Store::write`]: crate::Store::write
pub fn assign(tx: &Tx, articles: &[(EntryId, Site)], now: Time) -> Result<()> {
    let mut rows = Rows::default();
    for (entry, site) in articles {
        rows.push(params![entry, site]);
    }
    tx.update_rows("article_queue", "entry_id", "site", rows)?;
    sites::mark_ready(tx, articles.iter().map(|(_, site)| site), now)
}

/// The site's next article that is due: the newest of those that are untried, and then the longest
/// overdue.
pub fn next(tx: &Tx, site: &Site, feed: Option<FeedId>, by: Time) -> Result<Option<QueuedArticle>> {
    let sql = format!(
        "{SELECT} WHERE q.site = ?1 AND q.due_at <= ?2 AND q.feed_id = coalesce(?3, q.feed_id)
         ORDER BY q.due_at, q.entry_id DESC LIMIT 1"
    );
    tx.optional(&sql, params![site, by, feed])
}

/// Whether the entry still stands, and lacks the full text that a subscription asks for.
pub fn is_wanted(tx: &Tx, entry: EntryId) -> Result<bool> {
    let sql = format!(
        "SELECT count(*) FROM entries e
         WHERE e.id = ?1 AND withdrawn_at IS NULL AND full_text_html IS NULL AND {}",
        has_full_text_reader("e.feed_id")
    );
    tx.one(&sql, params![entry])
}

/// The links of the feed's latest entries that have another title than the article's.
pub fn links_of_other_posts(tx: &Tx, article: &QueuedArticle) -> Result<Vec<String>> {
    let sql = "SELECT link FROM (
                   SELECT coalesce(original_url, url) AS link, title FROM entries
                   WHERE feed_id = ?1 ORDER BY id DESC LIMIT ?3) AS latest
               WHERE link IS NOT NULL AND title <> (SELECT title FROM entries WHERE id = ?2)";
    tx.all(sql, params![article.feed, article.entry, 2 * LATEST])
}

/// Takes articles out of the queue. Change their entries first: retention locks the two in that order.
pub fn remove(tx: &Tx, entries: &[EntryId]) -> Result<()> {
    let sql = "DELETE FROM article_queue WHERE entry_id IN (SELECT wanted FROM batch)";
    tx.execute_for_rows("wanted", sql, Rows::of(entries))
}

pub fn put_off(tx: &Tx, entry: EntryId, until: Time, failures: u32) -> Result<()> {
    let sql = "UPDATE article_queue SET due_at = ?2, failures = ?3 WHERE entry_id = ?1";
    tx.execute(sql, params![entry, until, failures])
}

/// Says whether it was stored, which it is not if the entry has gone or been withdrawn.
pub fn set_full_text(tx: &Tx, entry: EntryId, html: &str) -> Result<bool> {
    let sql = "UPDATE entries SET full_text_html = ?2, full_text_error = NULL
               WHERE id = ?1 AND withdrawn_at IS NULL";
    Ok(tx.execute_and_count(sql, params![entry, html])? > 0)
}

pub fn set_error(tx: &Tx, entries: &[EntryId], why: &Note) -> Result<()> {
    let mut rows = Rows::default();
    for entry in entries {
        rows.push(params![entry, why]);
    }
    tx.update_rows("entries", "id", "full_text_error", rows)
}

/// How many articles wait, of one feed or of all.
pub fn count(tx: &Tx, feed: Option<FeedId>) -> Result<u64> {
    let sql = "SELECT count(*) FROM article_queue WHERE feed_id = coalesce(?1, feed_id)";
    tx.one(sql, params![feed])
}
