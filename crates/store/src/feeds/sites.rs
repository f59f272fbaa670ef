//! The sites that have feeds: when each is next due, and which process has claimed it.
//!
//! A claim on a site covers all of its feeds, so a check itself costs no claim, and two processes
//! never add up their connections.

use mannerly_policy::nodes::Partitions;
use mannerly_policy::{Site, Time};

use crate::processes::ProcessId;
use crate::sql::params;
use crate::{Result, Tx};

/// Notes that one of the site's feeds is due then.
pub fn mark_due(tx: &Tx, site: &Site, due: Time) -> Result<()> {
    tx.execute(
        "INSERT INTO feed_sites AS s (site, partition, due_at, ready_at, news) VALUES (?1, ?2, ?3, ?3, 1)
         ON CONFLICT (site) DO UPDATE SET news = 1,
             due_at = CASE WHEN s.due_at < ?3 THEN s.due_at ELSE ?3 END,
             ready_at = CASE WHEN s.ready_at < ?3 THEN s.ready_at ELSE ?3 END
         WHERE s.news = 0 OR s.ready_at IS NULL OR s.ready_at > ?3 OR s.due_at > ?3",
        params![site, site.partition(), due],
    )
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
         RETURNING site",
        params![process, partitions, now, limit],
    )
}

/// Claims a site even if it is paused. False if it is claimed already.
pub fn claim(tx: &Tx, process: ProcessId, site: &Site) -> Result<bool> {
    let sql =
        "UPDATE feed_sites SET claimed_by = ?1, news = 0 WHERE site = ?2 AND claimed_by IS NULL";
    Ok(tx.execute_and_count(sql, params![process, site])? > 0)
}

/// The sites of this process where a feed was made due earlier (`news`) after it claimed them.
pub fn with_new_due_feeds(tx: &Tx, process: ProcessId) -> Result<Vec<Site>> {
    tx.all("SELECT site FROM feed_sites WHERE claimed_by = ?1 AND news = 1", params![process])
}

pub fn clear_new_due_feeds(tx: &Tx, site: &Site) -> Result<()> {
    tx.execute("UPDATE feed_sites SET news = 0 WHERE site = ?1", params![site])
}

/// Frees a site until its next feed is due, or until `not_before` unless one was made due earlier.
pub fn release(tx: &Tx, process: ProcessId, site: &Site, not_before: Option<Time>) -> Result<()> {
    let due = super::due::next(tx, site, Time::MIN)?;
    let ready = due.map(|due| due.max(not_before.unwrap_or(due)));
    tx.execute(
        "UPDATE feed_sites SET claimed_by = NULL, due_at = ?3,
             ready_at = CASE WHEN news = 1 THEN ?3 ELSE ?4 END
         WHERE site = ?2 AND claimed_by = ?1",
        params![process, site, due, ready],
    )
}

/// In order. A site stays here after its last feed has left.
pub fn names(tx: &Tx, after: &str, limit: usize) -> Result<Vec<Site>> {
    let sql = "SELECT site FROM feed_sites WHERE site > ?1 ORDER BY site LIMIT ?2";
    tx.all(sql, params![after, limit])
}

/// Asks for a check of each of the site's feeds that is scheduled at all.
pub fn request_checks(tx: &Tx, site: &Site, now: Time) -> Result<()> {
    tx.execute(
        "UPDATE feeds SET asked_at = ?2, due_at = ?2 WHERE site = ?1 AND due_at > ?2",
        params![site, now],
    )?;
    mark_due(tx, site, now)
}
