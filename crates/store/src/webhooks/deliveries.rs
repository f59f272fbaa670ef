//! Events that are being sent to a receiver (`due_at` is null), or wait for a retry.

use mannerly_policy::Time;
use mannerly_policy::retry::Failures;

use super::WebhookId;
use crate::events::{EventPosition, EventScan};
use crate::sql::{Rows, from_row, params};
use crate::{Result, Tx};

const CLEARED_PER_STEP: usize = 5000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Delivery {
    pub webhook: WebhookId,
    pub position: EventPosition,
    pub failures: Failures,
}

from_row!(Failures: count, first);
from_row!(Delivery: webhook, position, failures);

/// Makes a delivery of each of the scan's events, and moves the receiver's position past them.
pub fn take_new(tx: &Tx, webhook: WebhookId, scan: &EventScan) -> Result<Vec<Delivery>> {
    tx.execute(
        "UPDATE webhooks SET position = ?2, delivery_count = delivery_count + ?3 WHERE id = ?1",
        params![webhook, scan.reached, scan.found.len()],
    )?;
    let (mut rows, mut deliveries) = (Rows::default(), Vec::new());
    for &position in &scan.found {
        rows.push(params![webhook, position]);
        deliveries.push(Delivery { webhook, position, failures: Failures::default() });
    }
    tx.insert_rows("deliveries (webhook, position)", "", rows)?;
    Ok(deliveries)
}

/// Takes those whose retry is due, to be sent.
pub fn take_due(tx: &Tx, webhook: WebhookId, now: Time, limit: usize) -> Result<Vec<Delivery>> {
    tx.all(
        "UPDATE deliveries SET due_at = NULL
         WHERE webhook = ?1 AND position IN (
             SELECT position FROM deliveries WHERE webhook = ?1 AND due_at <= ?2
             ORDER BY due_at LIMIT ?3)
         RETURNING webhook, position, failures, first_failure",
        params![webhook, now, limit],
    )
}

/// Makes those due that an earlier sender took and did not finish.
pub fn requeue_unfinished(tx: &Tx, webhook: WebhookId, now: Time) -> Result<()> {
    let sql = "UPDATE deliveries SET due_at = ?2 WHERE webhook = ?1 AND due_at IS NULL";
    tx.execute(sql, params![webhook, now])
}

pub fn next_due(tx: &Tx, webhook: WebhookId) -> Result<Option<Time>> {
    tx.one("SELECT min(due_at) FROM deliveries WHERE webhook = ?1", params![webhook])
}

/// Each waits until its time.
pub fn postpone(tx: &Tx, deliveries: &[(Delivery, Time)]) -> Result<()> {
    let mut rows = Rows::default();
    for (Delivery { webhook, position, failures }, until) in deliveries {
        rows.push(params![webhook, position, failures.count, failures.first, until]);
    }
    tx.update_rows("deliveries", "webhook, position", "failures, first_failure, due_at", rows)
}

pub fn remove(tx: &Tx, webhook: WebhookId, positions: &[EventPosition]) -> Result<()> {
    let rows = Rows::each_after(webhook, positions);
    let sql = "DELETE FROM deliveries WHERE (webhook, position) IN (SELECT * FROM batch)
               RETURNING position";
    let removed: Vec<EventPosition> = tx.all_for_rows("webhook, position", sql, rows)?;
    count_off(tx, webhook, removed.len() as u64)
}

/// One step of removing all of a receiver's deliveries. Says whether any may be left.
pub fn clear_some(tx: &Tx, webhook: WebhookId) -> Result<bool> {
    let removed = tx.execute_and_count(
        "DELETE FROM deliveries WHERE webhook = ?1 AND position IN (
             SELECT position FROM deliveries WHERE webhook = ?1 ORDER BY position LIMIT ?2)",
        params![webhook, CLEARED_PER_STEP],
    )?;
    count_off(tx, webhook, removed)?;
    Ok(removed == CLEARED_PER_STEP as u64)
}

fn count_off(tx: &Tx, webhook: WebhookId, removed: u64) -> Result<()> {
    let sql = "UPDATE webhooks SET delivery_count = delivery_count - ?2 WHERE id = ?1";
    tx.execute(sql, params![webhook, removed])
}
