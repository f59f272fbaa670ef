//! Positions in the log of entries, which are given out in the order of their commits.

use crate::gaps::Log;
use crate::sql::{id_type, params};
use crate::{Result, Tx};

id_type! {
    /// Taken by a new entry, whose id it is, by a later change to one, or by a subscription, a
    /// move or a merge.
    LogPosition
}

impl LogPosition {
    /// After all that will ever be given out.
    pub const END: Self = Self(i64::MAX);
}

/// The last position that was given out.
pub fn head(tx: &Tx) -> Result<LogPosition> {
    let sql = "SELECT position FROM log_heads WHERE log = ?1";
    Ok(tx.optional(sql, params![Log::Entries])?.unwrap_or_default())
}

/// Takes so many positions in a row, and returns the first. Other writes that need any then wait
/// for this one to end, so do it late.
pub fn reserve(tx: &Tx, count: usize) -> Result<LogPosition> {
    tx.backend.lock_positions()?;
    tx.one(
        "INSERT INTO log_heads AS head (log, position) VALUES (?1, ?2)
         ON CONFLICT (log) DO UPDATE SET position = head.position + ?2
         RETURNING position - ?2 + 1",
        params![Log::Entries, count],
    )
}
