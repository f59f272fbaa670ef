//! Events that are on their way to a receiver, or wait for another try.

use mannerly_policy::Time;
use mannerly_policy::retry::Failures;

use super::WebhookId;
use crate::events::{Position, Scan};
use crate::sql::{FromRow, Row, params};
use crate::{Result, Tx};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Delivery {
    pub webhook: WebhookId,
    pub position: Position,
    pub failures: Failures,
}

impl FromRow for Delivery {
    fn from_row(row: &mut Row) -> Result<Self> {
        let (webhook, position, count, first) = row.take()?;
        Ok(Self { webhook, position, failures: Failures { count, first } })
    }
}

/// Puts the scan's events on their way, and moves the receiver's place past them.
pub fn take_new(tx: &Tx, webhook: WebhookId, scan: &Scan) -> Result<Vec<Delivery>> {
    let advance =
        "UPDATE webhooks SET position = ?2 WHERE id = ?1 AND position < ?2 AND disabled = 0";
    if tx.execute(advance, params![webhook, scan.reached])? == 0 {
        return Ok(Vec::new());
    }
    let take = |&position: &Position| {
        let sql = "INSERT INTO deliveries (webhook, position) VALUES (?1, ?2)";
        tx.execute(sql, params![webhook, position])?;
        Ok(Delivery { webhook, position, failures: Failures::default() })
    };
    scan.found.iter().map(take).collect()
}

/// Puts those that have waited long enough on their way again.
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

/// Makes those due that an earlier sender left on their way.
pub fn recall(tx: &Tx, webhook: WebhookId, now: Time) -> Result<()> {
    let sql = "UPDATE deliveries SET due_at = ?2 WHERE webhook = ?1 AND due_at IS NULL";
    tx.execute(sql, params![webhook, now]).map(drop)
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
    .map(drop)
}

pub fn remove(tx: &Tx, delivery: Delivery) -> Result<()> {
    let sql = "DELETE FROM deliveries WHERE webhook = ?1 AND position = ?2";
    tx.execute(sql, params![delivery.webhook, delivery.position]).map(drop)
}

pub fn count(tx: &Tx, webhook: WebhookId) -> Result<u64> {
    tx.one("SELECT count(*) FROM deliveries WHERE webhook = ?1", params![webhook])
}

pub fn count_all(tx: &Tx) -> Result<u64> {
    tx.one("SELECT count(*) FROM deliveries", params![])
}
