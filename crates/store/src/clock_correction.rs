//! Corrects due times and pauses that were computed while the clock was ahead.
//!
//! Only waits are moved, and never a record of what happened: it may be today's clock that is wrong.

use mannerly_policy::governor::Memory;
use mannerly_policy::{Site, Time};

use crate::sql::{AsJson, params};
use crate::{Result, Tx, sites};

/// When the check or the crawl that was stored last took place.
pub fn latest_time(tx: &Tx) -> Result<Option<Time>> {
    let check = tx.optional("SELECT at FROM checks ORDER BY id DESC LIMIT 1", &[])?;
    Ok(check.max(tx.optional("SELECT created_at FROM crawls ORDER BY id DESC LIMIT 1", &[])?))
}

/// Resets to `now` the waits that began after `horizon`, and returns how many there were.
pub fn reset_waits(tx: &Tx, horizon: Time, now: Time) -> Result<u64> {
    let feeds = tx.execute_and_count(
        "UPDATE feeds SET asked_at = ?2, due_at = ?2
         WHERE due_at > ?2 AND coalesce(checked_at, added_at) > ?1",
        params![horizon, now],
    )?;
    if feeds > 0 {
        let sql = "UPDATE feed_sites SET due_at = ?1, ready_at = ?1 WHERE ready_at > ?1";
        tx.execute(sql, params![now])?;
    }
    let deliveries = tx.execute_and_count(
        "UPDATE deliveries SET due_at = ?2 WHERE first_failure > ?1 AND due_at > ?2",
        params![horizon, now],
    )?;
    let schedules = tx.execute_and_count(
        "UPDATE crawl_schedules SET next_at = period + ?2 WHERE next_at > period + ?1",
        params![horizon, now],
    )?;
    Ok(feeds + deliveries + schedules + reset_pauses(tx, horizon, now)?)
}

fn reset_pauses(tx: &Tx, horizon: Time, now: Time) -> Result<u64> {
    let sql = "SELECT site, memory FROM sites WHERE memory IS NOT NULL";
    let mut moved = 0;
    for (site, AsJson(mut memory)) in tx.all::<(Site, AsJson<Memory>)>(sql, &[])? {
        if memory.rewind(horizon, now) {
            sites::replace_memory(tx, &site, memory)?;
            moved += 1;
        }
    }
    Ok(moved)
}
