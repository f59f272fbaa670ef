//! Each site's lasting settings, its governor's memory, and its connections at the last request.

pub mod activity;

use std::collections::HashMap;

use mannerly_policy::governor::{Memory, SiteSettings};
use mannerly_policy::{Site, Time};

use crate::sql::{AsJson, FromRow, Rows, SqlRow, params};
use crate::{Result, Tx};

#[derive(Debug, Clone, PartialEq)]
pub struct StoredSite {
    pub site: Site,
    pub memory: Memory,
    pub settings: SiteSettings,
    pub last_request: Option<LastRequest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LastRequest {
    pub at: Time,
    pub connections: u32,
    pub max_connections: u32,
}

const SELECT: &str = "
    SELECT site, memory, set_connections, set_max_rate, asked_at, connections, max_connections
    FROM sites";

impl FromRow for StoredSite {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let site = row.take()?;
        let memory = row.take::<Option<AsJson<Memory>>>()?.map(|json| json.0).unwrap_or_default();
        let settings = SiteSettings { connections: row.take()?, max_rate: row.take()? };
        let last_request = match row.take()? {
            (Some(at), Some(connections), Some(max_connections)) => {
                Some(LastRequest { at, connections, max_connections })
            }
            _ => None,
        };
        Ok(Self { site, memory, settings, last_request })
    }
}

/// A site that has no row is blank.
pub fn get(tx: &Tx, site: &Site) -> Result<StoredSite> {
    let stored = tx.optional(&format!("{SELECT} WHERE site = ?1"), params![site])?;
    Ok(stored.unwrap_or_else(|| StoredSite {
        site: site.clone(),
        memory: Memory::default(),
        settings: SiteSettings::default(),
        last_request: None,
    }))
}

/// The sites whose memory or settings changed after `revision`.
pub fn changed_after(tx: &Tx, revision: u64) -> Result<Vec<StoredSite>> {
    tx.all(&format!("{SELECT} WHERE revision > ?1"), params![revision])
}

/// The sites whose memory or settings changed last.
pub fn last_changed(tx: &Tx, limit: usize) -> Result<Vec<StoredSite>> {
    let sql = format!("{SELECT} WHERE revision IS NOT NULL ORDER BY revision DESC LIMIT ?1");
    tx.all(&sql, params![limit])
}

pub fn names(tx: &Tx, after: &str, limit: usize) -> Result<Vec<Site>> {
    tx.all("SELECT site FROM sites WHERE site > ?1 ORDER BY site LIMIT ?2", params![after, limit])
}

/// Merges each memory into what is stored, which another process may have written.
pub fn merge_memories(tx: &Tx, mut memories: HashMap<Site, Memory>, now: Time) -> Result<()> {
    let revision = next_revision(tx, "sites")?;
    let sql = format!("{SELECT} JOIN batch ON site = wanted");
    for stored in tx.all_for_rows::<StoredSite>("wanted", &sql, Rows::of(memories.keys()))? {
        if let Some(memory) = memories.get_mut(&stored.site) {
            memory.merge(&stored.memory, now);
        }
    }
    let mut rows = Rows::default();
    for (site, memory) in memories {
        rows.push(params![site, revision, AsJson(memory)]);
    }
    tx.insert_rows(
        "sites (site, revision, memory)",
        "ON CONFLICT (site) DO UPDATE SET revision = excluded.revision, memory = excluded.memory",
        rows,
    )
}

pub(crate) fn replace_memory(tx: &Tx, site: &Site, memory: Memory) -> Result<()> {
    let revision = next_revision(tx, "sites")?;
    tx.execute(
        "INSERT INTO sites (site, revision, memory) VALUES (?1, ?2, ?3)
         ON CONFLICT (site) DO UPDATE SET revision = ?2, memory = ?3",
        params![site, revision, AsJson(memory)],
    )
}

pub fn change_settings(tx: &Tx, site: &Site, change: impl FnOnce(&mut SiteSettings)) -> Result<()> {
    let revision = next_revision(tx, "sites")?;
    let mut settings = get(tx, site)?.settings;
    change(&mut settings);
    tx.execute(
        "INSERT INTO sites (site, revision, set_connections, set_max_rate) VALUES (?1, ?2, ?3, ?4)
         ON CONFLICT (site) DO UPDATE SET revision = ?2, set_connections = ?3, set_max_rate = ?4",
        params![site, revision, settings.connections, settings.max_rate],
    )
}

pub fn set_last_requests<'a>(
    tx: &Tx,
    requests: impl IntoIterator<Item = (&'a Site, LastRequest)>,
) -> Result<()> {
    let mut rows = Rows::default();
    for (site, asked) in requests {
        rows.push(params![site, asked.at, asked.connections, asked.max_connections]);
    }
    tx.insert_rows(
        "sites (site, asked_at, connections, max_connections)",
        "ON CONFLICT (site) DO UPDATE SET asked_at = excluded.asked_at,
             connections = excluded.connections, max_connections = excluded.max_connections",
        rows,
    )
}

pub fn clear_last_request(tx: &Tx, site: &Site) -> Result<()> {
    tx.execute("UPDATE sites SET asked_at = NULL WHERE site = ?1", params![site])
}

/// Of the `limit` sites after this one, forgets those that have no memory or settings, and were
/// last asked before `time`. Returns the last that it looked at.
pub fn remove_idle_since(tx: &Tx, time: Time, after: &str, limit: usize) -> Result<Option<Site>> {
    let last = names(tx, after, limit)?.pop();
    tx.execute(
        "DELETE FROM sites WHERE site > ?2 AND site <= ?3 AND revision IS NULL AND asked_at < ?1",
        params![time, after, last],
    )?;
    Ok(last)
}

#[cfg(test)]
mod tests;

/// How many changes there have been. A change commits together with its count, in order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Revisions {
    pub sites: u64,
    pub optouts: u64,
}

pub fn revisions(tx: &Tx) -> Result<Revisions> {
    let (sites, optouts) = tx.one::<(Option<u64>, Option<u64>)>(
        "SELECT (SELECT revision FROM revisions WHERE topic = 'sites'),
                (SELECT revision FROM revisions WHERE topic = 'optouts')",
        params![],
    )?;
    Ok(Revisions { sites: sites.unwrap_or(0), optouts: optouts.unwrap_or(0) })
}

pub(crate) fn next_revision(tx: &Tx, topic: &str) -> Result<u64> {
    tx.one(
        "INSERT INTO revisions (topic, revision) VALUES (?1, 1)
         ON CONFLICT (topic) DO UPDATE SET revision = revisions.revision + 1 RETURNING revision",
        params![topic],
    )
}
