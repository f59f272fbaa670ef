//! The sites that have feeds: when each is next due, and which process has claimed it.
//!
//! A claim on a site covers all of its feeds, so a check itself costs no claim, and two processes
//! never add up their connections.
//!
//! Many writes change these rows at once. So that they do not deadlock, they lock sites in the order
//! of their names, or pass over those that are locked.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use mannerly_policy::nodes::Partitions;
use mannerly_policy::{Site, Time};

use crate::processes::ProcessId;
use crate::sql::{Rows, from_row, params};
use crate::{Result, Tx};

#[derive(Debug, Clone)]
pub struct ClaimedSite {
    pub site: Site,
    pub was_prompt: bool,
}

from_row!(ClaimedSite: site, was_prompt);

/// When the first of the unclaimed sites is ready, and the first of the prompt ones among them.
#[derive(Debug, Clone, Copy, Default)]
pub struct NextReady {
    pub any: Option<Time>,
    pub prompt: Option<Time>,
}

from_row!(NextReady: any, prompt);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Among {
    All,
    Prompt,
}

#[derive(Debug, Clone, Copy)]
pub struct Release {
    /// It does not hold if a feed was made due earlier.
    pub not_before: Time,
    /// `None` if no feed was checked.
    pub was_prompt: Option<bool>,
}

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

/// The sites with a feed that is due by then, paused or not: prompt ones first, and then the
/// longest overdue.
pub fn due(tx: &Tx, by: Time) -> Result<Vec<Site>> {
    let sql = "SELECT site FROM feed_sites WHERE due_at <= ?1 ORDER BY was_prompt DESC, due_at";
    tx.all(sql, params![by])
}

/// The condition for free sites in the partitions of parameter 1.
fn unclaimed(among: Among) -> String {
    let promptness = match among {
        Among::All => "",
        Among::Prompt => "AND was_prompt = 1",
    };
    format!(
        "claimed_by IS NULL {promptness} AND substr(?1, CAST(partition + 1 AS INTEGER), 1) = '1'"
    )
}

pub fn next_ready(tx: &Tx, partitions: &Partitions) -> Result<NextReady> {
    let first = |among| {
        format!(
            "SELECT ready_at FROM feed_sites WHERE {} AND ready_at IS NOT NULL
             ORDER BY ready_at LIMIT 1",
            unclaimed(among)
        )
    };
    let sql = format!("SELECT ({}), ({})", first(Among::All), first(Among::Prompt));
    tx.one(&sql, params![partitions])
}

/// Claims the sites that have been ready the longest, or the prompt ones that became so last. If
/// many prompt sites begin to hang at once, one that falls due after them is then not the last.
pub fn claim_ready(
    tx: &Tx,
    process: ProcessId,
    partitions: &Partitions,
    now: Time,
    (among, limit): (Among, usize),
) -> Result<Vec<ClaimedSite>> {
    if limit == 0 {
        return Ok(Vec::new());
    }
    let order = if among == Among::Prompt { "DESC" } else { "ASC" };
    let sql = format!(
        "UPDATE feed_sites SET claimed_by = ?2, news = 0 WHERE site IN (
             SELECT site FROM feed_sites WHERE {} AND ready_at <= ?3
             ORDER BY ready_at {order} LIMIT ?4 {})
             AND claimed_by IS NULL
         RETURNING site, was_prompt",
        unclaimed(among),
        tx.locking_free_rows("feed_sites")
    );
    tx.all(&sql, params![partitions, process, now, limit])
}

/// Claims the sites even if they are paused. Returns those that were not claimed already.
pub fn claim(tx: &Tx, process: ProcessId, sites: &[Site]) -> Result<Vec<ClaimedSite>> {
    let rows = Rows::each_after(process, sites.iter().sorted());
    let sql = "UPDATE feed_sites SET claimed_by = process, news = 0 FROM batch
               WHERE site = wanted AND claimed_by IS NULL RETURNING site, was_prompt";
    tx.all_for_rows("process, wanted", sql, rows)
}

/// The sites of this process where a feed was made due earlier (`news`) after it claimed them.
pub fn with_new_due_feeds(tx: &Tx, process: ProcessId) -> Result<Vec<Site>> {
    tx.all("SELECT site FROM feed_sites WHERE claimed_by = ?1 AND news = 1", params![process])
}

/// As [`with_new_due_feeds`], and each is then named no more.
pub fn take_new_due_feeds(tx: &Tx, process: ProcessId) -> Result<Vec<Site>> {
    let sql = format!(
        "UPDATE feed_sites SET news = 0 WHERE site IN (
             SELECT site FROM feed_sites WHERE claimed_by = ?1 AND news = 1 {})
         RETURNING site",
        tx.locking_free_rows("feed_sites")
    );
    tx.all(&sql, params![process])
}

/// Frees each site until its next feed is due.
pub fn release(tx: &Tx, process: ProcessId, releases: &HashMap<&Site, Release>) -> Result<()> {
    // The sites are locked before their feeds are read, so none is brought forward unseen.
    let sql = format!(
        "SELECT site, was_prompt, claimed_by, news FROM batch CROSS JOIN feed_sites
         WHERE site = wanted {}",
        tx.locking("feed_sites")
    );
    let mut sites: Vec<(ClaimedSite, Option<ProcessId>, bool)> =
        tx.all_for_rows("wanted", &sql, Rows::of(releases.keys().sorted()))?;
    sites.retain(|(_, claimant, _)| *claimant == Some(process));
    let first_due = super::due::next(tx, sites.iter().map(|(one, ..)| (&one.site, Time::MIN)))?;

    let mut rows = Rows::default();
    for (ClaimedSite { site, was_prompt }, _, has_news) in &sites {
        let (release, due) = (releases[site], first_due.get(site).copied());
        let ready = if *has_news { due } else { due.map(|due| due.max(release.not_before)) };
        let was_prompt = release.was_prompt.unwrap_or(*was_prompt);
        rows.push(params![site, None::<ProcessId>, due, ready, was_prompt]);
    }
    tx.update_rows("feed_sites", "site", "claimed_by, due_at, ready_at, was_prompt", rows)
}

/// In order. A site stays here after its last feed has left.
pub fn names(tx: &Tx, after: &str, limit: usize) -> Result<Vec<Site>> {
    let sql = "SELECT site FROM feed_sites WHERE site > ?1 ORDER BY site LIMIT ?2";
    tx.all(sql, params![after, limit])
}

/// Asks for a check of the sites' scheduled feeds that have had none since `now`, `limit` of each
/// at most. Returns the sites that may have more.
pub fn request_checks(tx: &Tx, sites: &[Site], now: Time, limit: usize) -> Result<Vec<Site>> {
    let unasked = |now| format!("due_at > {now} AND coalesce(checked_at, {now}) <= {now}");
    let rows = Rows::each_after(now, sites);
    let sql = format!(
        "SELECT wanted FROM batch
         WHERE (SELECT 1 FROM feeds WHERE site = wanted AND {} LIMIT 1) = 1",
        unasked("asked")
    );
    let unfinished: Vec<Site> = tx.all_for_rows("asked, wanted", &sql, rows)?;
    let unasked = unasked("?2");
    let sql = format!(
        "UPDATE feeds SET asked_at = ?2, due_at = ?2 WHERE {unasked} AND id IN (
             SELECT id FROM feeds WHERE site = ?1 AND {unasked} LIMIT ?3)"
    );
    for site in &unfinished {
        tx.execute(&sql, params![site, now, limit])?;
    }
    mark_due(tx, sites.iter().map(|site| (site, now)))?;
    Ok(unfinished)
}
