//! How the service is doing. No figure needs a pass over all feeds.

use std::time::Duration;

use mannerly_fetch::Totals;
use mannerly_policy::Time;
use mannerly_store::feeds::due;
use mannerly_store::webhooks::{self, backlog};
use mannerly_store::{Result, Tx, events};

use crate::events::EventPosition;
use crate::feeds::Tally;
use crate::webhooks::DeliveryCounts;

/// Counts are this process's, since its start.
pub struct Metrics {
    pub checks: Tally,
    pub sites: Totals,
    pub webhooks: DeliveryCounts,
    /// `None` while the database does not answer.
    pub backlog: Option<Backlog>,
}

/// What waits in the database.
pub struct Backlog {
    pub feeds_due: u64,
    /// Of the feed that has been due the longest.
    pub lateness: Duration,
    /// Events that the slowest webhook has not come to, and requests that have yet to succeed.
    pub undelivered: u64,
    pub latest_event: EventPosition,
}

pub(super) fn backlog(tx: &Tx, now: Time) -> Result<Backlog> {
    let (mut unread, mut deliveries) = (0, 0);
    for receiver in webhooks::enabled(tx)? {
        unread = backlog::count(tx, &receiver)?.max(unread);
        deliveries += receiver.delivery_count;
    }
    let (feeds_due, first_due) = due::all(tx, now)?;
    Ok(Backlog {
        feeds_due,
        lateness: now.since(first_due.unwrap_or(now)),
        undelivered: unread + deliveries,
        latest_event: events::latest(tx)?,
    })
}
