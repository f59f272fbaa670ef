//! The sites that have feeds: when each is next due, and which process has claimed it.
//!
//! A claim on a site covers all of its feeds, so a check itself costs no claim, and two processes
//! never add up their connections.

use std::collections::{BTreeMap, HashMap};

use mannerly_policy::nodes::Partitions;
use mannerly_policy::{Site, Time};

use crate::processes::ProcessId;
use crate::sql::{Rows, params};
use crate::{Result, Tx};

/// Notes that one of each site's feeds is due then. A site may be named more than once.
pub fn mark_due<'a>(tx: &Tx, due: impl IntoIterator<Item = (&'a Site, Time)>) -> Result<()> {
    let mut earliest = BTreeMap::new();
    for (site, due) in due {
        earliest.entry(site).and_modify(|first| *first = due.min(*first)).or_insert(due);
    }
    let mut rows = Rows::default();
    for (site, due) in earliest {
        rows.push(params![site, site.partition(), due, due, true]);
    }
    tx.insert_rows(
        "feed_sites AS s (site, partition, due_at, ready_at, news)",
        "ON CONFLICT (site) DO UPDATE SET news = 1,
             due_at = CASE WHEN s.due_at < excluded.due_at THEN s.due_at ELSE excluded.due_at END,
             ready_at = CASE WHEN s.ready_at < excluded.due_at THEN s.ready_at ELSE excluded.due_at END
         WHERE s.news = 0 OR s.ready_at IS NULL OR s.ready_at > excluded.due_at
             OR s.due_at > excluded.due_at",
        rows,
    )
}

/// Has the site claimed before all others that are ready, for a check that somebody waits for.
pub fn put_first(tx: &Tx, site: &Site) -> Result<()> {
    let sql = "UPDATE feed_sites SET ready_at = ?2 WHERE site = ?1";
    tx.execute(sql, params![site, Time::UNIX_EPOCH])
}

/// The sites with a feed that is due by then, paused or not, the longest overdue first.
pub fn due(tx: &Tx, by: Time) -> Result<Vec<Site>> {
    tx.all("SELECT site FROM feed_sites WHERE due_at <= ?1 ORDER BY due_at", params![by])
}

/// When the first of the unclaimed sites is ready.
pub fn next_ready(tx: &Tx, partitions: &Partitions) -> Result<Option<Time>> {
    tx.optional(
        "SELECT ready_at FROM feed_sites
         WHERE claimed_by IS NULL AND ready_at IS NOT NULL
             AND substr(?1, CAST(partition + 1 AS INTEGER), 1) = '1'
         ORDER BY ready_at LIMIT 1",
        params![partitions],
    )
}

/// Claims the sites that have been ready the longest.
pub fn claim_ready(
    tx: &Tx,
    process: ProcessId,
    partitions: &Partitions,
    now: Time,
    limit: usize,
) -> Result<Vec<Site>> {
    tx.all(
        "UPDATE feed_sites SET claimed_by = ?1, news = 0 WHERE site IN (
             SELECT site FROM feed_sites
             WHERE claimed_by IS NULL AND ready_at <= ?3
                 AND substr(?2, CAST(partition + 1 AS INTEGER), 1) = '1'
             ORDER BY ready_at LIMIT ?4)
             AND claimed_by IS NULL
         RETURNING site",
        params![process, partitions, now, limit],
    )
}

/// Claims the sites even if they are paused. Returns those that were not claimed already.
pub fn claim(tx: &Tx, process: ProcessId, sites: &[Site]) -> Result<Vec<Site>> {
    let mut rows = Rows::default();
    for site in sites {
        rows.push(params![site, process]);
    }
    let sql = "UPDATE feed_sites SET claimed_by = process, news = 0 FROM batch
               WHERE site = wanted AND claimed_by IS NULL RETURNING site";
    tx.all_for_rows("wanted, process", sql, rows)
}

/// The sites of this process where a feed was made due earlier (`news`) after it claimed them.
pub fn with_new_due_feeds(tx: &Tx, process: ProcessId) -> Result<Vec<Site>> {
    tx.all("SELECT site FROM feed_sites WHERE claimed_by = ?1 AND news = 1", params![process])
}

/// As [`with_new_due_feeds`], and each is then named no more.
pub fn take_new_due_feeds(tx: &Tx, process: ProcessId) -> Result<Vec<Site>> {
    let sql = "UPDATE feed_sites SET news = 0 WHERE claimed_by = ?1 AND news = 1 RETURNING site";
    tx.all(sql, params![process])
}

/// Frees each site until its next feed is due, or until the time given unless one was made due earlier.
pub fn release(tx: &Tx, process: ProcessId, not_before: &HashMap<&Site, Time>) -> Result<()> {
    // The sites are locked before their feeds are read, so none is brought forward unseen.
    let sql = format!(
        "SELECT site, claimed_by, news FROM batch CROSS JOIN feed_sites WHERE site = wanted {}",
        tx.locking("feed_sites")
    );
    let mut sites: Vec<(Site, Option<ProcessId>, bool)> =
        tx.all_for_rows("wanted", &sql, Rows::of(not_before.keys()))?;
    sites.retain(|(_, claimant, _)| *claimant == Some(process));
    let first_due = super::due::next(tx, sites.iter().map(|(site, ..)| (site, Time::MIN)))?;

    let mut rows = Rows::default();
    for (site, _, has_news) in &sites {
        let due = first_due.get(site).copied();
        let ready = if *has_news { due } else { due.map(|due| due.max(not_before[site])) };
        rows.push(params![site, None::<ProcessId>, due, ready]);
    }
    tx.update_rows("feed_sites", "site", "claimed_by, due_at, ready_at", rows)
}

/// In order. A site stays here after its last feed has left.
pub fn names(tx: &Tx, after: &str, limit: usize) -> Result<Vec<Site>> {
    let sql = "SELECT site FROM feed_sites WHERE site > ?1 ORDER BY site LIMIT ?2";
    tx.all(sql, params![after, limit])
}

/// Asks for a check of the sites' feeds that are scheduled at all, `limit` of each at most.
/// Returns the sites that may have more.
pub fn request_checks(tx: &Tx, sites: &[Site], now: Time, limit: usize) -> Result<Vec<Site>> {
    let mut unfinished = Vec::new();
    let later = super::due::next(tx, sites.iter().map(|site| (site, now)))?;
    for site in later.into_keys() {
        tx.execute(
            "UPDATE feeds SET asked_at = ?2, due_at = ?2 WHERE due_at > ?2 AND id IN (
                 SELECT id FROM feeds WHERE site = ?1 AND due_at > ?2 LIMIT ?3)",
            params![site, now, limit],
        )?;
        unfinished.push(site);
    }
    mark_due(tx, sites.iter().map(|site| (site, now)))?;
    Ok(unfinished)
}
