//! The receivers of webhooks, each with its own position in the outbox.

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
    /// Of the last try, if it failed.
    pub error: Option<Note>,
}

const COLUMNS: &str = "id, url, kinds, secret, created_at, disabled, position, error";

json_column!(Vec<EventKind>);
from_row!(Receiver: id, url, kinds, secret, created_at, disabled, position, error);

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

pub fn enabled(tx: &Tx) -> Result<Vec<WebhookId>> {
    tx.all("SELECT id FROM webhooks WHERE disabled = 0", params![])
}

/// The position of the receiver that is furthest behind.
pub fn oldest_position(tx: &Tx) -> Result<Option<EventPosition>> {
    tx.one("SELECT min(position) FROM webhooks WHERE disabled = 0", params![])
}

pub fn set_error(tx: &Tx, id: WebhookId, error: Option<&Note>) -> Result<()> {
    tx.execute("UPDATE webhooks SET error = ?2 WHERE id = ?1", params![id, error])
}

pub fn disable(tx: &Tx, id: WebhookId) -> Result<()> {
    tx.execute("DELETE FROM deliveries WHERE webhook = ?1", params![id])?;
    tx.execute("UPDATE webhooks SET disabled = 1 WHERE id = ?1", params![id])
}

/// Whether there was one.
pub fn remove(tx: &Tx, id: WebhookId) -> Result<bool> {
    Ok(tx.execute_and_count("DELETE FROM webhooks WHERE id = ?1", params![id])? > 0)
}
