//! The sites that have articles in the queue: when each is ready, and which process is at it.
//!
//! A claim on a site covers all of its articles. These rows change only in a [`Store::write`], so
//! no article arrives unseen while its site is released.
//!
//! [`Store::write`]: crate::Store::write

use std::collections::BTreeSet;

use mannerly_policy::nodes::Partitions;
use mannerly_policy::{Site, Time};

use crate::ids::{FeedId, ProcessId};
use crate::sql::{Rows, from_row, params};
use crate::{Result, Tx};

#[derive(Debug, Clone)]
pub struct ArticleSite {
    pub site: Site,
    /// None of its pages is asked for before then.
    pub rests_until: Time,
    pub setbacks: u32,
}

from_row!(ArticleSite: site, rests_until, setbacks);

pub(super) fn mark_ready<'a>(
    tx: &Tx,
    sites: impl IntoIterator<Item = &'a Site>,
    now: Time,
) -> Result<()> {
    let mut rows = Rows::default();
    for site in BTreeSet::from_iter(sites) {
        rows.push(params![site, site.partition(), now]);
    }
    tx.insert_rows(
        "article_sites AS s (site, partition, ready_at)",
        "ON CONFLICT (site) DO UPDATE SET ready_at =
             CASE WHEN s.rests_until > excluded.ready_at THEN s.rests_until
                  ELSE excluded.ready_at END
         WHERE s.ready_at > excluded.ready_at",
        rows,
    )
}

/// The free sites in these partitions that have been ready the longest.
pub fn ready(tx: &Tx, partitions: Partitions, now: Time, limit: usize) -> Result<Vec<Site>> {
    let sql = "SELECT site FROM article_sites
               WHERE claimed_by IS NULL AND ready_at <= ?2
                   AND substr(?1, CAST(partition + 1 AS INTEGER), 1) = '1'
               ORDER BY ready_at LIMIT ?3";
    tx.all(sql, params![partitions, now, limit])
}

/// In the order of their names, the sites with an article that is due, of one feed or of any.
pub fn with_due_articles(
    tx: &Tx,
    after: Option<&Site>,
    feed: Option<FeedId>,
    by: Time,
    limit: usize,
) -> Result<Vec<Site>> {
    let sql = "SELECT site FROM article_sites s WHERE site > ?1 AND (
                   SELECT 1 FROM article_queue q WHERE q.site = s.site AND q.due_at <= ?3
                       AND q.feed_id = coalesce(?2, q.feed_id) LIMIT 1) = 1
               ORDER BY site LIMIT ?4";
    tx.all(sql, params![after.map_or("", Site::as_str), feed, by, limit])
}

/// Returns those that were free.
pub fn claim(tx: &Tx, process: ProcessId, sites: &[Site]) -> Result<Vec<ArticleSite>> {
    let sql = "UPDATE article_sites SET claimed_by = process FROM batch
               WHERE site = wanted AND claimed_by IS NULL RETURNING site, rests_until, setbacks";
    tx.all_for_rows("process, wanted", sql, Rows::each_after(process, sites))
}

/// Frees a site until its rest is over and an article is due. With neither to wait for, it goes.
pub fn release(tx: &Tx, process: ProcessId, site: &ArticleSite, now: Time) -> Result<()> {
    let ArticleSite { site, rests_until, setbacks } = site;
    let first_due: Option<Time> =
        tx.one("SELECT min(due_at) FROM article_queue WHERE site = ?1", params![site])?;
    if first_due.is_none() && *rests_until <= now {
        let sql = "DELETE FROM article_sites WHERE site = ?1 AND claimed_by = ?2";
        return tx.execute(sql, params![site, process]);
    }
    let ready_at = first_due.unwrap_or(now).max(*rests_until).max(now);
    tx.execute(
        "UPDATE article_sites SET claimed_by = NULL, ready_at = ?3, rests_until = ?4, setbacks = ?5
         WHERE site = ?1 AND claimed_by = ?2",
        params![site, process, ready_at, rests_until, setbacks],
    )
}

/// Ends the waits that last beyond `horizon`.
pub fn end_waits_beyond(tx: &Tx, horizon: Time, now: Time) -> Result<()> {
    tx.execute("UPDATE article_queue SET due_at = ?2 WHERE due_at > ?1", params![horizon, now])?;
    let sql = "UPDATE article_sites SET ready_at = ?2, rests_until = ?2 WHERE ready_at > ?1";
    tx.execute(sql, params![horizon, now])
}
