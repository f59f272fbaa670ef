//! Sign-in links and browser sessions, by the hashes of their secrets.

use mannerly_policy::Time;

use crate::sql::{from_row, params};
use crate::tokens::{SecretHash, TokenId};
use crate::{Result, Tx};

pub struct SignIn {
    /// The stored token that it was made with, if any.
    pub token: Option<TokenId>,
    pub expires_at: Time,
}

from_row!(SignIn: token, expires_at);

pub fn insert(tx: &Tx, hash: &SecretHash, pass: &SignIn) -> Result<()> {
    let sql = "INSERT INTO passes (hash, token, expires_at) VALUES (?1, ?2, ?3)";
    tx.execute(sql, params![hash, pass.token, pass.expires_at])
}

pub fn unexpired(tx: &Tx, hash: &SecretHash, now: Time) -> Result<Option<SignIn>> {
    let sql = "SELECT token, expires_at FROM passes WHERE hash = ?1 AND expires_at > ?2";
    tx.optional(sql, params![hash, now])
}

pub fn remove(tx: &Tx, hash: &SecretHash) -> Result<()> {
    tx.execute("DELETE FROM passes WHERE hash = ?1", params![hash])
}

pub fn remove_expired(tx: &Tx, now: Time) -> Result<()> {
    tx.execute("DELETE FROM passes WHERE expires_at <= ?1", params![now])
}

pub fn flash(tx: &Tx, hash: &SecretHash) -> Result<Option<String>> {
    Ok(tx.optional("SELECT flash FROM passes WHERE hash = ?1", params![hash])?.flatten())
}

pub fn set_flash(tx: &Tx, hash: &SecretHash, flash: Option<&str>) -> Result<()> {
    tx.execute("UPDATE passes SET flash = ?2 WHERE hash = ?1", params![hash, flash])
}
