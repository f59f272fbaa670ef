//! What the database has seen of its users' clocks.

use mannerly_policy::Time;
use mannerly_policy::clock::{ClockReading, ClockRecord};

use crate::sql::{from_row, params};
use crate::{Result, Tx};

from_row!(ClockReading: started_at, now);
from_row!(ClockRecord: latest, doubted, doubted_since, stopwatch);

pub fn get(tx: &Tx) -> Result<Option<ClockRecord>> {
    let sql = "SELECT started_at, read_at, doubted, doubted_since, stopwatch FROM clock_record";
    tx.optional(sql, &[])
}

pub fn save(tx: &Tx, record: ClockRecord) -> Result<()> {
    let ClockRecord { latest, doubted, doubted_since, stopwatch } = record;
    tx.execute(
        "INSERT INTO clock_record (id, started_at, read_at, doubted, doubted_since, stopwatch)
         VALUES (1, ?1, ?2, ?3, ?4, ?5)
         ON CONFLICT (id) DO UPDATE SET
             started_at = ?1, read_at = ?2, doubted = ?3, doubted_since = ?4, stopwatch = ?5",
        params![latest.started_at, latest.now, doubted, doubted_since, stopwatch],
    )
}

/// When the check or the crawl that was stored last took place.
pub fn latest_work(tx: &Tx) -> Result<Option<Time>> {
    let check = tx.optional("SELECT at FROM checks ORDER BY id DESC LIMIT 1", &[])?;
    Ok(check.max(tx.optional("SELECT created_at FROM crawls ORDER BY id DESC LIMIT 1", &[])?))
}
