//! Markers that outlast a process which ends while it parses a large document.

use std::time::Duration;

use mannerly_policy::crashes::{LastParse, ParseDecision};
use mannerly_policy::identity::StableHash;
use mannerly_policy::{DAY, Time};

use crate::processes::ProcessId;
use crate::sql::params;
use crate::{Result, Tx};

/// A marker that is this old belongs to a document that has shrunk, moved or gone.
const KEPT_FOR: Duration = DAY.saturating_mul(90);

/// What became of the last attempt, and how many crashes have been noticed.
pub fn get(tx: &Tx, url: StableHash) -> Result<Option<(LastParse, u32)>> {
    let sql = "SELECT (SELECT id FROM processes WHERE id = process), held_since, crashes
               FROM parse_markers WHERE url_hash = ?1";
    let row: Option<(Option<ProcessId>, Option<Time>, u32)> = tx.optional(sql, params![url.0])?;
    Ok(row.map(|row| match row {
        (Some(_), _, crashes) => (LastParse::Running, crashes),
        (None, None, crashes) => (LastParse::Crashed, crashes),
        (None, Some(since), crashes) => (LastParse::Held(since), crashes),
    }))
}

/// Also removes the markers that are out of date.
pub fn set(
    tx: &Tx,
    url: StableHash,
    decision: ParseDecision,
    process: ProcessId,
    now: Time,
) -> Result<()> {
    let (process, held_since, crashes) = match decision {
        ParseDecision::Parse { crashes } => (Some(process), None, crashes),
        ParseDecision::Hold { crashes, since, .. } => (None, Some(since), crashes),
    };
    tx.execute(
        "DELETE FROM parse_markers WHERE url_hash = ?1 OR updated_at < ?2",
        params![url.0, now - KEPT_FOR],
    )?;
    tx.execute(
        "INSERT INTO parse_markers (url_hash, process, held_since, crashes, updated_at)
         VALUES (?1, ?2, ?3, ?4, ?5)",
        params![url.0, process, held_since, crashes, now],
    )
}

pub fn remove(tx: &Tx, url: StableHash) -> Result<()> {
    tx.execute("DELETE FROM parse_markers WHERE url_hash = ?1", params![url.0])
}
