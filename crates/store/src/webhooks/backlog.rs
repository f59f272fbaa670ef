//! Counting the events that a receiver has yet to come to.
//!
//! There may be millions. So each long stretch of them is counted once, and its tally is stored.

use super::Receiver;
use crate::events::{EventKind, EventPosition};
use crate::gaps::{self, Log};
use crate::sql::params;
use crate::{Result, Tx};

const EVENTS_PER_TALLY: usize = 10_000;

/// Events in a row that are to be tallied.
#[derive(Debug, Clone, Copy)]
pub struct UntalliedEvents {
    after: EventPosition,
    last: EventPosition,
    /// The position of the receiver that is furthest behind.
    slowest: EventPosition,
}

/// The events of the receiver's kinds that come after its position.
pub fn count(tx: &Tx, receiver: &Receiver) -> Result<u64> {
    let counts: Vec<(EventKind, u64)> = tx.all(
        "WITH tallies AS (
             SELECT * FROM event_tallies WHERE after_position >= ?1 AND after_position >= ?2)
         SELECT kind, CAST(sum(events) AS BIGINT) FROM tallies GROUP BY kind
         UNION ALL SELECT kind, count(*) FROM events
             WHERE position > ?1
               AND position <= (SELECT coalesce(min(after_position), ?1) FROM tallies)
             GROUP BY kind
         UNION ALL SELECT kind, count(*) FROM events
             WHERE position > (SELECT coalesce(max(last_position), ?1) FROM tallies)
             GROUP BY kind",
        params![receiver.position, gaps::expired_through(tx, Log::Events)?],
    )?;
    let is_wanted = |kind| receiver.kinds.is_empty() || receiver.kinds.contains(&kind);
    Ok(counts.into_iter().filter(|&(kind, _)| is_wanted(kind)).map(|(_, count)| count).sum())
}

/// `None` until enough events for a tally wait for some receiver.
pub fn untallied(tx: &Tx) -> Result<Option<UntalliedEvents>> {
    let sql = "SELECT min(position),
                   (SELECT last_position FROM event_tallies ORDER BY after_position DESC LIMIT 1)
               FROM webhooks WHERE disabled = 0";
    let (Some(slowest), tallied) = tx.one::<(Option<EventPosition>, Option<_>)>(sql, &[])? else {
        return Ok(None);
    };
    let after = slowest.max(tallied.unwrap_or_default());
    let sql = "SELECT position FROM events WHERE position > ?1 ORDER BY position LIMIT 1 OFFSET ?2";
    let last = tx.optional(sql, params![after, EVENTS_PER_TALLY - 1])?;
    Ok(last.map(|last| UntalliedEvents { after, last, slowest }))
}

/// Also drops the tallies that no receiver needs any more.
pub fn tally(tx: &Tx, events: UntalliedEvents) -> Result<()> {
    tx.execute("DELETE FROM event_tallies WHERE after_position < ?1", params![events.slowest])?;
    tx.execute(
        "INSERT INTO event_tallies (after_position, last_position, kind, events)
         SELECT ?1, ?2, kind, count(*) FROM events
         WHERE position > ?1 AND position <= ?2
           AND NOT EXISTS (SELECT 1 FROM event_tallies WHERE last_position > ?1)
         GROUP BY kind",
        params![events.after, events.last],
    )
}
