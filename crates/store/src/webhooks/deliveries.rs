//! Events that are being sent to a receiver (`due_at` is null), or wait for a retry.

use mannerly_policy::Time;
use mannerly_policy::retry::Failures;

use super::WebhookId;
use crate::events::{EventPosition, EventScan};
use crate::sql::{from_row, params};
use crate::{Result, Tx};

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
    let advance =
        "UPDATE webhooks SET position = ?2 WHERE id = ?1 AND position < ?2 AND disabled = 0";
    if tx.execute_and_count(advance, params![webhook, scan.reached])? == 0 {
        return Ok(Vec::new());
    }
    let mut deliveries = Vec::new();
    for &position in &scan.found {
        let sql = "INSERT INTO deliveries (webhook, position) VALUES (?1, ?2)";
        tx.execute(sql, params![webhook, position])?;
        deliveries.push(Delivery { webhook, position, failures: Failures::default() });
    }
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

/// False once its receiver is removed or disabled.
pub fn is_wanted(tx: &Tx, delivery: Delivery) -> Result<bool> {
    let sql = "SELECT count(*) FROM deliveries WHERE webhook = ?1 AND position = ?2";
    tx.one(sql, params![delivery.webhook, delivery.position])
}

pub fn postpone(tx: &Tx, delivery: Delivery, until: Time) -> Result<()> {
    let Delivery { webhook, position, failures } = delivery;
    tx.execute(
        "UPDATE deliveries SET failures = ?3, first_failure = ?4, due_at = ?5
         WHERE webhook = ?1 AND position = ?2",
        params![webhook, position, failures.count, failures.first, until],
    )
}

pub fn remove(tx: &Tx, delivery: Delivery) -> Result<()> {
    let sql = "DELETE FROM deliveries WHERE webhook = ?1 AND position = ?2";
    tx.execute(sql, params![delivery.webhook, delivery.position])
}

pub fn count(tx: &Tx, webhook: WebhookId) -> Result<u64> {
    tx.one("SELECT count(*) FROM deliveries WHERE webhook = ?1", params![webhook])
}

pub fn count_all(tx: &Tx) -> Result<u64> {
    tx.one("SELECT count(*) FROM deliveries", params![])
}
