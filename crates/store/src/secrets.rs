//! The secrets that all nodes share.

use crate::sql::params;
use crate::{Result, Tx};

/// The secret of that name. The first caller's `fresh` one is kept for good.
pub fn get_or_insert(tx: &Tx, name: &str, fresh: &str) -> Result<String> {
    tx.execute(
        "INSERT INTO secrets (name, value) VALUES (?1, ?2) ON CONFLICT DO NOTHING",
        params![name, fresh],
    )?;
    tx.one("SELECT value FROM secrets WHERE name = ?1", params![name])
}
