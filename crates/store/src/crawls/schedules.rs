//! Crawls that are repeated.

use std::time::Duration;

use mannerly_policy::crawl::outage::is_outage;
use mannerly_policy::crawl::recurrence::{Latest, Recurrence};
use mannerly_policy::{Note, Time};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::CrawlId;
use crate::sql::{AsJson, FromRow, SqlRow, id_type, params};
use crate::{Result, Tx};

id_type!(ScheduleId);

pub struct StoredSchedule<O> {
    pub id: ScheduleId,
    pub options: O,
    pub recurrence: Recurrence,
    pub crawl: Option<CrawlId>,
    pub latest: Latest,
    /// How many of its crawls are kept; `None` for all.
    pub keep: Option<u32>,
}

/// A crawl that a command left interrupted waits for its user, and so is not under way. The
/// crawl of a page is spelt for [the index of statuses](super::indexes::BY_STATUS).
const SELECT: &str = "
    SELECT s.id, s.options, s.period, s.next_at, s.resumes, s.crawl,
        CASE WHEN c.state IN ('queued', 'running', 'interrupted')
            AND (c.by_command = 0 OR c.process IS NOT NULL) THEN 1 ELSE 0 END,
        CASE WHEN c.state = 'gave_up' THEN c.finished_at END,
        CASE WHEN c.state = 'failed' THEN c.finished_at END,
        c.error,
        CASE WHEN c.state = 'failed' THEN (
            SELECT max(p.http_status) FROM crawl_pages p
            WHERE p.crawl * 1 = c.id + 0 AND p.status = 'failed' AND p.depth = 0) END,
        s.keep
    FROM crawl_schedules s LEFT JOIN crawls c ON c.id = s.crawl";

impl<O: DeserializeOwned> FromRow for StoredSchedule<O> {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let (id, AsJson(options)) = row.take()?;
        let (every, next, resumes, crawl) = row.take()?;
        let (is_under_way, gave_up_at, failed_at) =
            row.take::<(bool, Option<Time>, Option<Time>)>()?;
        let (error, start_status) = row.take::<(Option<Note>, Option<u16>)>()?;
        let latest = if is_under_way {
            Latest::UnderWay
        } else if let Some(at) = gave_up_at {
            Latest::CutShort(at)
        } else if let Some(at) = failed_at
            && error.is_some_and(|error| is_outage(&error, start_status))
        {
            Latest::CutShort(at)
        } else {
            Latest::Over
        };
        let recurrence = Recurrence { every, next, resumes };
        Ok(Self { id, options, recurrence, crawl, latest, keep: row.take()? })
    }
}

pub fn insert(
    tx: &Tx,
    options: &impl Serialize,
    every: Duration,
    first: Time,
    keep: Option<u32>,
) -> Result<ScheduleId> {
    tx.one(
        "INSERT INTO crawl_schedules (options, period, next_at, keep) VALUES (?1, ?2, ?3, ?4)
         RETURNING id",
        params![AsJson(options), every, first, keep],
    )
}

pub fn get<O: DeserializeOwned>(tx: &Tx, id: ScheduleId) -> Result<Option<StoredSchedule<O>>> {
    tx.optional(&format!("{SELECT} WHERE s.id = ?1"), params![id])
}

pub fn page<O: DeserializeOwned>(
    tx: &Tx,
    after: ScheduleId,
    limit: usize,
) -> Result<Vec<StoredSchedule<O>>> {
    tx.all(&format!("{SELECT} WHERE s.id > ?1 ORDER BY s.id LIMIT ?2"), params![after, limit])
}

pub fn with_period<O: DeserializeOwned>(
    tx: &Tx,
    every: Duration,
) -> Result<Vec<StoredSchedule<O>>> {
    tx.all(&format!("{SELECT} WHERE s.period = ?1 ORDER BY s.id"), params![every])
}

/// Those that may have to start or resume a crawl: they are due, or their crawl gave up or failed
/// and has been resumed fewer than `most_resumes` times.
pub fn candidates<O: DeserializeOwned>(
    tx: &Tx,
    now: Time,
    most_resumes: u32,
) -> Result<Vec<StoredSchedule<O>>> {
    let sql = format!(
        "{SELECT} WHERE s.next_at <= ?1 OR (c.state IN ('gave_up', 'failed') AND s.resumes < ?2)"
    );
    tx.all(&sql, params![now, most_resumes])
}

pub fn advance(tx: &Tx, id: ScheduleId, to: Recurrence, crawl: Option<CrawlId>) -> Result<()> {
    let sql = "UPDATE crawl_schedules SET next_at = ?2, resumes = ?3, crawl = ?4 WHERE id = ?1";
    tx.execute(sql, params![id, to.next, to.resumes, crawl])
}

pub fn set_keep(tx: &Tx, id: ScheduleId, keep: Option<u32>) -> Result<()> {
    tx.execute("UPDATE crawl_schedules SET keep = ?2 WHERE id = ?1", params![id, keep])
}

/// Notes that the schedule has started this crawl.
pub fn adopt(tx: &Tx, id: ScheduleId, crawl: CrawlId) -> Result<()> {
    tx.execute("UPDATE crawls SET schedule = ?1 WHERE id = ?2", params![id, crawl])
}

pub fn of_crawl(tx: &Tx, crawl: CrawlId) -> Result<Option<ScheduleId>> {
    Ok(tx.optional("SELECT schedule FROM crawls WHERE id = ?1", params![crawl])?.flatten())
}

/// Whether there was one. Its crawls stay.
pub fn remove(tx: &Tx, id: ScheduleId) -> Result<bool> {
    Ok(tx.execute_and_count("DELETE FROM crawl_schedules WHERE id = ?1", params![id])? > 0)
}
