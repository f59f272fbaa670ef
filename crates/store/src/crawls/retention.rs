//! Which crawls have had their time. Only one that has ended has a `finished_at`.

use mannerly_policy::Time;
use mannerly_policy::crawl::RetentionClock;

use super::CrawlId;
use super::schedules::ScheduleId;
use crate::sql::params;
use crate::{Result, Tx};

pub fn ended_before(tx: &Tx, time: Time, limit: usize) -> Result<Vec<CrawlId>> {
    let sql = "SELECT id FROM crawls WHERE finished_at < ?1 ORDER BY id LIMIT ?2";
    tx.all(sql, params![time, limit])
}

/// The schedule's ended crawls that are older than those it keeps.
pub fn past_keeping(tx: &Tx, schedule: ScheduleId) -> Result<Vec<CrawlId>> {
    let sql = "SELECT keep FROM crawl_schedules WHERE id = ?1 AND keep IS NOT NULL";
    let Some(keep) = tx.optional::<u32>(sql, params![schedule])? else { return Ok(Vec::new()) };
    tx.all(
        "SELECT id FROM crawls WHERE schedule = ?1 AND finished_at IS NOT NULL
         ORDER BY id DESC LIMIT ?2 OFFSET ?3",
        params![schedule, i64::MAX, keep],
    )
}

pub fn clock(tx: &Tx) -> Result<Option<RetentionClock>> {
    let row = tx.optional("SELECT trusted, doubted_since FROM crawl_retention_clock", params![])?;
    Ok(row.map(|(trusted, doubted_since)| RetentionClock { trusted, doubted_since }))
}

pub fn set_clock(tx: &Tx, clock: RetentionClock) -> Result<()> {
    tx.execute("DELETE FROM crawl_retention_clock", params![])?;
    tx.execute(
        "INSERT INTO crawl_retention_clock (trusted, doubted_since) VALUES (?1, ?2)",
        params![clock.trusted, clock.doubted_since],
    )
}

pub fn last_end(tx: &Tx) -> Result<Option<Time>> {
    tx.one("SELECT max(finished_at) FROM crawls", params![])
}
