//! Crawls that are repeated.

use std::time::Duration;

use mannerly_policy::Time;
use mannerly_policy::crawl::recurrence::{Latest, Recurrence};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::CrawlId;
use crate::sql::{FromRow, Json, Row, id_type, params};
use crate::{Result, Tx};

id_type!(ScheduleId);

pub struct Schedule<O> {
    pub id: ScheduleId,
    pub options: O,
    pub recurrence: Recurrence,
    pub crawl: Option<CrawlId>,
    pub latest: Latest,
}

/// A crawl that a command left interrupted waits for its user, and so is not under way.
const SELECT: &str = "
    SELECT s.id, s.options, s.period, s.next_at, s.resumes, s.crawl,
        CASE WHEN c.state IN ('queued', 'running', 'interrupted')
            AND (c.by_command = 0 OR c.process IS NOT NULL) THEN 1 ELSE 0 END,
        CASE WHEN c.state = 'gave_up' THEN c.finished_at END
    FROM crawl_schedules s LEFT JOIN crawls c ON c.id = s.crawl";

impl<O: DeserializeOwned> FromRow for Schedule<O> {
    fn from_row(row: &mut Row) -> Result<Self> {
        let (id, Json(options)) = row.take()?;
        let (every, next, resumes, crawl) = row.take()?;
        let latest = match row.take()? {
            (true, _) => Latest::UnderWay,
            (false, Some(at)) => Latest::GaveUp(at),
            (false, None) => Latest::Over,
        };
        Ok(Self { id, options, recurrence: Recurrence { every, next, resumes }, crawl, latest })
    }
}

pub fn insert(
    tx: &Tx,
    options: &impl Serialize,
    every: Duration,
    first: Time,
) -> Result<ScheduleId> {
    tx.one(
        "INSERT INTO crawl_schedules (options, period, next_at) VALUES (?1, ?2, ?3) RETURNING id",
        params![Json(options), every, first],
    )
}

pub fn get<O: DeserializeOwned>(tx: &Tx, id: ScheduleId) -> Result<Option<Schedule<O>>> {
    tx.optional(&format!("{SELECT} WHERE s.id = ?1"), params![id])
}

pub fn page<O: DeserializeOwned>(
    tx: &Tx,
    after: ScheduleId,
    limit: usize,
) -> Result<Vec<Schedule<O>>> {
    tx.all(&format!("{SELECT} WHERE s.id > ?1 ORDER BY s.id LIMIT ?2"), params![after, limit])
}

/// Those that may have a turn: their time has come, or their crawl gave up.
pub fn candidates<O: DeserializeOwned>(tx: &Tx, now: Time) -> Result<Vec<Schedule<O>>> {
    tx.all(&format!("{SELECT} WHERE s.next_at <= ?1 OR c.state = 'gave_up'"), params![now])
}

pub fn advance(tx: &Tx, id: ScheduleId, to: Recurrence, crawl: Option<CrawlId>) -> Result<()> {
    let sql = "UPDATE crawl_schedules SET next_at = ?2, resumes = ?3, crawl = ?4 WHERE id = ?1";
    tx.execute(sql, params![id, to.next, to.resumes, crawl]).map(drop)
}

/// Whether there was one. Its crawls stay.
pub fn remove(tx: &Tx, id: ScheduleId) -> Result<bool> {
    Ok(tx.execute("DELETE FROM crawl_schedules WHERE id = ?1", params![id])? > 0)
}
