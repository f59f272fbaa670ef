//! The receivers of webhooks, each with its own position in the outbox.
//!
//! Whoever changes a receiver's deliveries locks its row first, and so needs no other lock.

pub mod backlog;
pub mod deliveries;

use mannerly_policy::{Note, Time};
use url::Url;

use crate::events::{self, EventKind, EventPosition};
use crate::sql::{AsJson, from_row, id_type, json_column, params};
use crate::{Result, Tx};

id_type!(WebhookId);

/// It has no `Debug`, since it holds secrets.
#[derive(Clone)]
pub struct Receiver {
    pub id: WebhookId,
    pub url: Url,
    /// Empty for all.
    pub kinds: Vec<EventKind>,
    pub secret: Vec<u8>,
    pub created_at: Time,
    pub disabled: bool,
    /// Each event up to here is done with, or is among the [`deliveries`].
    pub position: EventPosition,
    pub delivery_count: u64,
    /// Of the last try, if it failed.
    pub error: Option<Note>,
}

const COLUMNS: &str =
    "id, url, kinds, secret, created_at, disabled, position, delivery_count, error";

json_column!(Vec<EventKind>);
from_row!(Receiver: id, url, kinds, secret, created_at, disabled, position, delivery_count, error);

/// It gets the events from now on.
pub fn insert(
    tx: &Tx,
    url: &Url,
    kinds: &[EventKind],
    secret: &[u8],
    now: Time,
) -> Result<Receiver> {
    let sql = format!(
        "INSERT INTO webhooks (url, kinds, secret, created_at, position)
         VALUES (?1, ?2, ?3, ?4, ?5) RETURNING {COLUMNS}"
    );
    tx.one(&sql, params![url, AsJson(kinds), secret, now, events::latest(tx)?])
}

pub fn get(tx: &Tx, id: WebhookId) -> Result<Option<Receiver>> {
    tx.optional(&format!("SELECT {COLUMNS} FROM webhooks WHERE id = ?1"), params![id])
}

pub fn page(tx: &Tx, after: WebhookId, limit: usize) -> Result<Vec<Receiver>> {
    let sql = format!("SELECT {COLUMNS} FROM webhooks WHERE id > ?1 ORDER BY id LIMIT ?2");
    tx.all(&sql, params![after, limit])
}

pub fn enabled(tx: &Tx) -> Result<Vec<Receiver>> {
    tx.all(&format!("SELECT {COLUMNS} FROM webhooks WHERE disabled = 0"), params![])
}

/// Those that are disabled, and whose deliveries have yet to be [cleared](deliveries::clear_some).
pub fn uncleared(tx: &Tx) -> Result<Vec<WebhookId>> {
    tx.all("SELECT id FROM webhooks WHERE disabled = 1 AND delivery_count > 0", params![])
}

/// Reads a receiver, and keeps other writes from it and its deliveries.
pub fn lock(tx: &Tx, id: WebhookId) -> Result<Option<Receiver>> {
    let sql = format!("SELECT {COLUMNS} FROM webhooks WHERE id = ?1 {}", tx.locking("webhooks"));
    tx.optional(&sql, params![id])
}

pub fn set_error(tx: &Tx, id: WebhookId, error: Option<&Note>) -> Result<()> {
    tx.execute("UPDATE webhooks SET error = ?2 WHERE id = ?1", params![id, error])
}

pub fn disable(tx: &Tx, id: WebhookId) -> Result<()> {
    tx.execute("UPDATE webhooks SET disabled = 1 WHERE id = ?1", params![id])
}

/// Whether there was one.
pub fn remove(tx: &Tx, id: WebhookId) -> Result<bool> {
    Ok(tx.execute_and_count("DELETE FROM webhooks WHERE id = ?1", params![id])? > 0)
}
