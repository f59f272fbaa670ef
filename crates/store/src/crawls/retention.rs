//! Which crawls have had their time. Only one that has ended has a `finished_at`.

use mannerly_policy::Time;

use super::CrawlId;
use super::schedules::ScheduleId;
use crate::sql::params;
use crate::{Result, Tx};

pub fn ended_before(tx: &Tx, time: Time, limit: usize) -> Result<Vec<CrawlId>> {
    let sql = "SELECT id FROM crawls WHERE finished_at < ?1 ORDER BY id LIMIT ?2";
    tx.all(sql, params![time, limit])
}

/// The schedule's ended crawls that are older than those it keeps. Its newest finished one is
/// never among them, however many have failed since.
pub fn past_keeping(tx: &Tx, schedule: ScheduleId) -> Result<Vec<CrawlId>> {
    let sql = "SELECT keep FROM crawl_schedules WHERE id = ?1 AND keep IS NOT NULL";
    let Some(keep) = tx.optional::<u32>(sql, params![schedule])? else { return Ok(Vec::new()) };
    let mut old = tx.all(
        "SELECT id FROM crawls WHERE schedule = ?1 AND finished_at IS NOT NULL
         ORDER BY id DESC LIMIT ?2 OFFSET ?3",
        params![schedule, i64::MAX, keep],
    )?;
    let sql = "SELECT max(id) FROM crawls WHERE schedule = ?1 AND state = 'finished'";
    let newest_finished: Option<CrawlId> = tx.one(sql, params![schedule])?;
    old.retain(|&id| Some(id) != newest_finished);
    Ok(old)
}
